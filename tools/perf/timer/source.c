// SPDX-License-Identifier: GPL-2.0
/*
 * Open a recording for a tool that pairs events. Losses must be known before the
 * events around them are paired, so a file that has any is read twice, and a pipe
 * is first copied to a temporary file.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/err.h>
#include <linux/sizes.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "timer/loss.h"
#include "timer/overwrite.h"
#include "timer/source.h"

/* How much of the mapped file to keep in memory behind the reader */
#define RESIDENT_BYTES	SZ_16M

/* The source whose session is open, for the callbacks of a tool that is not ours */
static struct timer_source *reading;

/* Call with the offset of each sample. */
void timer_source__release(struct timer_source *in, u64 offset)
{
	const struct perf_session *session = in->session;
	u64 start = session->one_mmap_offset + in->released;

	/* Swapped records are changed in place, and would be lost. */
	if (offset < start + 2 * RESIDENT_BYTES || !session->one_mmap ||
	    session->header.needs_swap || session->data->is_dir)
		return;
	madvise(session->one_mmap_addr + in->released, RESIDENT_BYTES, MADV_DONTNEED);
	in->released += RESIDENT_BYTES;
}

/* perf keeps all that it has decompressed, for the queued events that point there. */
static int decompress(const struct perf_tool *tool, struct perf_session *session,
		      union perf_event *event, u64 offset, const char *path)
{
	struct decomp_data *buffers = session->active_decomp;

	while (buffers->decomp != buffers->decomp_last) {
		struct decomp *old = buffers->decomp;

		buffers->decomp = old->next;
		munmap(old, old->mmap_len);
	}
	timer_source__release(reading, offset);
	return reading->decompress(tool, session, event, offset, path);
}

static int scan_round(const struct perf_tool *tool __maybe_unused,
		      union perf_event *event __maybe_unused,
		      struct ordered_events *oe __maybe_unused)
{
	reading->round = reading->latest;
	return 0;
}

static int scan_sample(const struct perf_tool *tool __maybe_unused,
		       union perf_event *event __maybe_unused, struct perf_sample *sample,
		       struct machine *machine __maybe_unused)
{
	struct timer_source *in = reading;

	timer_source__release(in, sample->file_offset);
	in->latest = max_t(s64, in->latest, sample->time);
	timer_loss__sample(in->loss, sample->cpu, sample->time);
	return 0;
}

static int scan_lost(const struct perf_tool *tool __maybe_unused, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct timer_loss *loss = reading->loss;
	/* A ring reports with its next record, which can be the first of the next file. */
	bool earlier = reading->scan.notes->earlier_files &&
		       !timer_loss__has_samples(loss, sample->cpu);

	timer_loss__report(loss, sample->cpu, sample->time, earlier ? 0 : event->lost.lost);
	return 0;
}

static int scan_lost_samples(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			     struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct timer_source *in = reading;
	struct perf_sample_id *sid = evlist__id2sid(in->session->evlist, sample->id);

	/* perf record writes these itself, and only the ID tells the CPU. */
	timer_loss__count(in->loss, sid && in->indexed ? sid->cpu.cpu : -1,
			  event->lost_samples.lost);
	return 0;
}

static int scan_id_index(const struct perf_tool *tool, struct perf_session *session,
			 union perf_event *event)
{
	reading->indexed = true;
	return perf_event__process_id_index(tool, session, event);
}

/* perf can parse the formats in a pipe only once, and the scan has no use for them. */
static int skip_tracing_data(const struct perf_tool *tool __maybe_unused,
			     struct perf_session *session, union perf_event *event)
{
	u32 size = event->tracing_data.size;

	if (size > INT_MAX || lseek(perf_data__fd(session->data), size, SEEK_CUR) < 0)
		return -EINVAL;
	return size;
}

/* Make @in->session, for the caller to delete. */
int timer_source__start(struct timer_source *in, struct perf_tool *tool)
{
	reading = in;
	tool->attr		= perf_event__process_attr;
	tool->feature		= perf_event__process_feature;
	tool->build_id		= perf_event__process_build_id;
	tool->no_warn		= true;

	if (in->spool >= 0) {
		in->data.file.fd = dup(in->spool);
		lseek(in->spool, 0, SEEK_SET);
	}
	in->released = 0;
	in->session = perf_session__new(&in->data, tool);
	if (IS_ERR(in->session)) {
		pr_err("Cannot read %s.\n", in->name);
		return PTR_ERR(in->session);
	}

	/* A pipe's events are always copied. */
	if (perf_header__has_feat(&in->session->header, HEADER_COMPRESSED))
		ordered_events__set_copy_on_queue(&in->session->ordered_events, true);
	if (in->session->ordered_events.copy_on_queue || in->data.is_pipe) {
		in->decompress = tool->compressed;
		tool->compressed = decompress;
	}
	return 0;
}

int timer_source__process(struct timer_source *in)
{
	int err = perf_session__process_events(in->session);

	if (err)
		pr_err("Cannot read %s to its end.\n", in->name);
	return err;
}

/* Were the rings being written out when the pipe ended? */
static bool is_cut_in_round(const struct timer_prescan *scan)
{
	return scan->cut_off && (scan->last_type < PERF_RECORD_USER_TYPE_START ||
				 scan->last_type == PERF_RECORD_COMPRESSED ||
				 scan->last_type == PERF_RECORD_COMPRESSED2);
}

static int find_losses(struct timer_source *in)
{
	struct perf_tool scan, *tool = &scan;
	int err;

	perf_tool__init(tool, /*ordered_events=*/false);
	tool->sample		= scan_sample;
	tool->finished_round	= scan_round;
	tool->tracing_data	= skip_tracing_data;
	tool->id_index		= scan_id_index;
	tool->lost		= scan_lost;
	tool->lost_samples	= scan_lost_samples;

	err = timer_source__start(in, tool);
	if (err)
		return err;
	err = timer_source__process(in);
	in->loss->cut_off = in->scan.cut_off;
	if (is_cut_in_round(&in->scan))
		timer_loss__cut(in->loss, in->round);
	timer_loss__finish(in->loss);

	/* Such a ring only drops events while it is read, which is outside of its span. */
	if (in->session->evlist && timer_overwrite__is_used(in->session->evlist)) {
		timer_loss__exit(in->loss);
		*in->loss = (struct timer_loss) { .cut_off = in->scan.cut_off };
	}
	perf_session__delete(in->session);
	return err;
}

/* Returns a file without a name that holds all that @from had to give. */
static int spool(int from, const char *name)
{
	const char *dir = getenv("TMPDIR") ?: "/tmp";
	char path[PATH_MAX], buf[SZ_64K];
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "%s/perf-timer-XXXXXX", dir);
	fd = mkstemp(path);
	if (fd < 0) {
		pr_err("Cannot copy %s to %s: %m. Set TMPDIR.\n", name, dir);
		return -1;
	}
	unlink(path);

	while ((got = read(from, buf, sizeof(buf))) > 0 || (got && errno == EINTR)) {
		if (got > 0 && writen(fd, buf, got) != got) {
			got = -1;
			break;
		}
	}
	if (got < 0) {
		pr_err("Cannot copy %s to %s: %m\n", name, dir);
		close(fd);
		return -1;
	}
	return fd;
}

static void ignore_signal(int sig __maybe_unused)
{
}

static int open_input(struct timer_source *in, const char *path)
{
	struct sigaction once = { .sa_handler = ignore_signal, .sa_flags = SA_RESETHAND }, old;
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat st;

	in->name = is_stdin ? "the standard input" : path;
	if (fd < 0 || fstat(fd, &st)) {
		pr_err("Cannot open %s: %m%s\n", in->name, errno == ENOENT ? in->hint : "");
		return -1;
	}
	if (isatty(fd)) {
		pr_err("Cannot read a recording from a terminal.\n");
		close(fd);
		return -1;
	}
	if (!is_stdin && !S_ISFIFO(st.st_mode))
		return fd;

	/* Ctrl-C reaches the whole pipeline. Let the first one end only the recorder. */
	sigaction(SIGINT, &once, &old);
	in->spool = spool(fd, in->name);
	sigaction(SIGINT, &old, NULL);
	close(fd);
	in->data.path = "-";
	return in->spool < 0 ? -1 : dup(in->spool);
}

/*
 * Open the recording at @path, which may be NULL, and fill in the notes and the
 * losses. Call timer_source__close() even if it fails.
 */
int timer_source__open(struct timer_source *in, const char *path, bool force)
{
	struct stat st;
	int fd, err;

	if (!path)
		path = !fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode) ? "-" : "perf.data";
	in->data = (struct perf_data) { .path = path, .mode = PERF_DATA_MODE_READ, .force = force };
	in->spool = -1;

	fd = open_input(in, path);
	if (fd < 0)
		return -1;
	err = timer_prescan(fd, in->name, &in->scan);
	close(fd);

	return !err && in->scan.may_have_loss ? find_losses(in) : err;
}

void timer_source__close(struct timer_source *in)
{
	if (in->spool >= 0)
		close(in->spool);
}
