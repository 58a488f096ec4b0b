// SPDX-License-Identifier: GPL-2.0
/*
 * A quick walk over the record headers of a file, before it is read in earnest.
 * perf's reader takes a file that is cut off for a short one, or for one of
 * another format. A file without loss need not be searched for it. And the notes
 * at the end of a file are needed from its first sample on.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/header.h"
#include "timer/alloc.h"
#include "timer/prescan.h"

#define CHUNK_SIZE	(128 * 1024)
/* The longest start of a record that is looked at */
#define PEEK_SIZE	(sizeof(struct perf_event_header) + sizeof(u64))

static int cut_off(const char *name, u64 size)
{
	pr_err("%s is cut off: it ends after %" PRIu64 " bytes.\n", name, size);
	return -EINVAL;
}

/* Of a record that is cut off, the whole notes count. */
static void read_notes(int fd, u64 pos, size_t size, struct timer_prescan *scan)
{
	size_t offset = offsetof(struct perf_record_event_update, notes);
	char text[PERF_SAMPLE_MAX_SIZE];
	ssize_t got = size > offset ? pread(fd, text, size - offset, pos + offset) : 0;

	if (got > 0)
		timer_notes__parse(scan->notes, scan->names, text, got);
}

/* Returns where the last record ends, or 0 if one is malformed. */
static u64 walk_records(int fd, u64 pos, u64 end, struct timer_prescan *scan)
{
	char *chunk = timer__zalloc(CHUNK_SIZE + PEEK_SIZE);
	u64 chunk_start = 0, chunk_end = 0;

	while (pos < end) {
		struct perf_event_header header;
		const char *record;
		u64 extra = 0, type;
		u32 extra32;

		if (end - pos < sizeof(header)) {
			if (pread(fd, &scan->last_type, sizeof(u32), pos) != sizeof(u32))
				scan->last_type = 0;
			pos = end + 1;
			break;
		}
		if (min_t(u64, pos + PEEK_SIZE, end) > chunk_end) {
			ssize_t got = pread(fd, chunk, CHUNK_SIZE, pos);

			if (got < (ssize_t)sizeof(header)) {
				pos = end + 1;
				break;
			}
			chunk_start = pos;
			chunk_end = pos + got;
		}
		record = chunk + (pos - chunk_start);
		memcpy(&header, record, sizeof(header));
		if (header.size < sizeof(header)) {
			pos = 0;
			break;
		}

		scan->last_type = header.type;
		switch (header.type) {
		case PERF_RECORD_SAMPLE:
			scan->has_samples = true;
			break;
		case PERF_RECORD_COMPRESSED:
		case PERF_RECORD_COMPRESSED2:
			scan->has_samples = true;
			fallthrough;
		case PERF_RECORD_LOST:
		case PERF_RECORD_LOST_SAMPLES:
			scan->may_have_loss = true;
			break;
		case PERF_RECORD_EVENT_UPDATE:
			memcpy(&type, record + sizeof(header), sizeof(type));
			if (type == PERF_EVENT_UPDATE__NOTES)
				read_notes(fd, pos, header.size, scan);
			break;
		case PERF_RECORD_HEADER_TRACING_DATA:
			memcpy(&extra32, record + sizeof(header), sizeof(extra32));
			extra = extra32;
			break;
		case PERF_RECORD_AUXTRACE:
			memcpy(&extra, record + sizeof(header), sizeof(extra));
			break;
		default:
			break;
		}
		pos += header.size + min(extra, end);
	}
	free(chunk);
	return pos;
}

static bool within(const struct perf_file_section *section, u64 size)
{
	return section->offset <= size && section->size <= size - section->offset;
}

static bool has_all_sections(int fd, const struct perf_file_header *header, u64 size)
{
	int nr = bitmap_weight(header->adds_features, HEADER_FEAT_BITS);
	u64 table = header->data.offset + header->data.size;
	struct perf_file_section section;

	if (!within(&header->data, size))
		return false;

	for (int i = 0; i < nr; i++, table += sizeof(section)) {
		if (pread(fd, &section, sizeof(section), table) != sizeof(section) ||
		    !within(&section, size))
			return false;
	}
	return true;
}

static int check_end(const char *name, u64 reached, u64 end, u64 size)
{
	if (reached > size)
		return cut_off(name, size);
	if (reached == end)
		return 0;
	pr_err("%s is damaged: a record has an impossible size.\n", name);
	return -EINVAL;
}

/* Returns 1 for a file that only perf's reader understands. */
static int scan_file(int fd, const char *name, u64 size, struct timer_prescan *scan)
{
	struct perf_file_header header = {};
	u64 start, end, reached;
	ssize_t got;

	got = pread(fd, &header, sizeof(header), 0);
	if (got < 0) {
		pr_err("Cannot read %s: %m\n", name);
		return -EIO;
	}
	if (!got) {
		pr_err("%s is empty.\n", name);
		return -EINVAL;
	}
	if (!is_perf_magic(header.magic)) {
		pr_err("%s is not a perf data file.\n", name);
		return -EINVAL;
	}
	if (got < (ssize_t)sizeof(struct perf_pipe_file_header))
		return cut_off(name, size);

	if (header.size == sizeof(struct perf_pipe_file_header)) {
		start = header.size;
		end = size;
	} else if (header.size == sizeof(header)) {
		if (got == sizeof(header) && !header.data.size) {
			pr_err("%s is cut off: the recording was killed, or is still running.\n",
			       name);
			return -EINVAL;
		}
		if (got < (ssize_t)sizeof(header) || !has_all_sections(fd, &header, size))
			return cut_off(name, size);
		start = header.data.offset;
		end = start + header.data.size;
	} else {
		/* The other byte order */
		scan->may_have_loss = true;
		return 1;
	}

	reached = walk_records(fd, start, end, scan);

	/* A pipe has its header first, so what came before the cut can be read. */
	if (reached > size && header.size != sizeof(header) && scan->has_samples) {
		scan->cut_off = true;
		scan->may_have_loss = true;
		return 0;
	}
	return check_end(name, reached, end, size);
}

/* The file "data" has the header, and each "data.N" the records of one ring. */
static int scan_member(int dir, const char *dir_name, const char *member,
		       struct timer_prescan *scan)
{
	int fd = openat(dir, member, O_RDONLY | O_CLOEXEC | O_NONBLOCK), err = 0;
	char name[PATH_MAX + NAME_MAX];
	struct stat st;

	snprintf(name, sizeof(name), "%s/%s", dir_name, member);
	if (fd < 0 || fstat(fd, &st)) {
		pr_err("Cannot open %s: %m\n", name);
		err = -EIO;
	} else if (!strcmp(member, "data")) {
		err = scan_file(fd, name, st.st_size, scan);
	} else if (S_ISREG(st.st_mode)) {
		scan->directory_bytes += st.st_size;
		err = check_end(name, walk_records(fd, 0, st.st_size, scan), st.st_size,
				st.st_size);
	}
	if (fd >= 0)
		close(fd);
	return err;
}

static int scan_directory(int fd, const char *name, struct timer_prescan *scan)
{
	DIR *dir = timer__checked(fdopendir(dup(fd)));
	int err = scan_member(fd, name, "data", scan);
	struct dirent *entry;

	while (!err && (entry = readdir(dir))) {
		if (strstarts(entry->d_name, "data."))
			err = scan_member(fd, name, entry->d_name, scan);
	}
	closedir(dir);

	/* A file can be missing, or end between two records. */
	if (!err && scan->directory_bytes < (u64)scan->notes->directory_bytes) {
		pr_err("%s is cut off: its files data.N have %" PRIu64 " of %" PRId64 " bytes.\n",
		       name, scan->directory_bytes, scan->notes->directory_bytes);
		return -EINVAL;
	}
	return err;
}

int timer_prescan(int fd, const char *name, struct timer_prescan *scan)
{
	struct stat st;

	if (fstat(fd, &st) || !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode))) {
		scan->may_have_loss = true;
		return 0;
	}
	if (S_ISDIR(st.st_mode))
		return min(scan_directory(fd, name, scan), 0);
	return min(scan_file(fd, name, st.st_size, scan), 0);
}
