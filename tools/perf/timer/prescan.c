// SPDX-License-Identifier: GPL-2.0
/*
 * A quick walk over the record headers of a file, before it is read in earnest.
 * perf's reader takes a file that is cut off for a short one, or for one of
 * another format. And a file without loss need not be searched for it.
 */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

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

/* Returns where the last record ends, or 0 if one is malformed. */
static u64 walk_records(int fd, u64 pos, u64 end, bool *may_have_loss)
{
	char *chunk = timer__zalloc(CHUNK_SIZE + PEEK_SIZE);
	u64 chunk_start = 0, chunk_end = 0;

	while (pos < end) {
		struct perf_event_header header;
		const char *record;
		u64 extra = 0;
		u32 extra32;

		if (end - pos < sizeof(header)) {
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

		switch (header.type) {
		case PERF_RECORD_LOST:
		case PERF_RECORD_LOST_SAMPLES:
		case PERF_RECORD_COMPRESSED:
		case PERF_RECORD_COMPRESSED2:
			*may_have_loss = true;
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

int timer_prescan(int fd, const char *name, bool *may_have_loss)
{
	struct perf_file_header header = {};
	u64 start, end, size, reached;
	struct stat st;
	ssize_t got;

	*may_have_loss = true;
	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return 0;

	size = st.st_size;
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
		/* The other byte order: leave it all to perf's reader. */
		return 0;
	}

	*may_have_loss = false;
	reached = walk_records(fd, start, end, may_have_loss);
	if (reached > size)
		return cut_off(name, size);
	if (reached != end) {
		pr_err("%s is damaged: a record has an impossible size.\n", name);
		return -EINVAL;
	}
	return 0;
}
