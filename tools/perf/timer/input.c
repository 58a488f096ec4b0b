// SPDX-License-Identifier: GPL-2.0
/*
 * Read a recording. Losses must be known before the events around them are
 * paired, so a file that has any is read twice, and a pipe is first copied to a
 * temporary file.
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

#include "util/callchain.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "timer/analysis.h"
#include "timer/overwrite.h"
#include "timer/prescan.h"

/* How much of the mapped file to keep in memory behind the reader */
#define RESIDENT_BYTES	SZ_16M

struct input {
	struct timer_analysis	*analysis;
	/* The analysis's handler, which needs prepare() first */
	event_op		inject;
	struct perf_session	*session;
	struct perf_data	data;
	const char		*name;
	int			spool;
	u64			released;
	struct timer_prescan	scan;
	/* The time of the latest sample, and what that was when the last round ended */
	s64			latest, round;
	/* perf's handler of compressed records */
	event_op4		decompress;
	/* Sample IDs have been told their CPUs. */
	bool			indexed;
};

static struct input *to_input(const struct perf_tool *tool)
{
	return container_of(tool, struct timer_analysis, tool)->source;
}

static void release_pages(struct input *in, u64 offset)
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
	release_pages(to_input(tool), offset);
	return to_input(tool)->decompress(tool, session, event, offset, path);
}

static int scan_round(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		      struct ordered_events *oe __maybe_unused)
{
	to_input(tool)->round = to_input(tool)->latest;
	return 0;
}

static int scan_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
		       struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct input *in = to_input(tool);

	release_pages(in, sample->file_offset);
	in->latest = max_t(s64, in->latest, sample->time);
	timer_loss__sample(&in->analysis->pairing.loss, sample->cpu, sample->time);
	return 0;
}

static int scan_lost(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct timer_pairing *p = &to_input(tool)->analysis->pairing;
	/* A ring reports with its next record, which can be the first of the next file. */
	bool earlier = p->notes.earlier_files && !timer_loss__has_samples(&p->loss, sample->cpu);

	timer_loss__report(&p->loss, sample->cpu, sample->time, earlier ? 0 : event->lost.lost);
	return 0;
}

static int scan_lost_samples(const struct perf_tool *tool, union perf_event *event,
			     struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct input *in = to_input(tool);
	struct perf_sample_id *sid = evlist__id2sid(in->session->evlist, sample->id);

	/* perf record writes these itself, and only the ID tells the CPU. */
	timer_loss__count(&in->analysis->pairing.loss, sid && in->indexed ? sid->cpu.cpu : -1,
			  event->lost_samples.lost);
	return 0;
}

static int scan_id_index(const struct perf_tool *tool, struct perf_session *session,
			 union perf_event *event)
{
	to_input(tool)->indexed = true;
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

/* In a pipe, the events and the header are complete only by the first kernel record. */
static int prepare(struct input *in)
{
	struct perf_env *env = perf_session__env(in->session);
	struct timer_analysis *an = in->analysis;
	struct timer_clock *clock = &an->pairing.clock;

	if (an->formats)
		return 0;

	if (env->clock.clockid_res_ns && env->clock.clockid == CLOCK_MONOTONIC)
		clock->hrtimer_res_ns = env->clock.clockid_res_ns;
	timer_clock__set_params(clock, &env->timer_params, TIMER_HZ_HEADER);
	if (timer_analysis__set_events(an, in->session->evlist))
		return -EINVAL;
	if (timer_overwrite__is_used(in->session->evlist))
		timer_overwrite__prepare(an, in->session);
	return 0;
}

/* Overwritten rings are written out last, but hold events of any age. */
static int process_round(const struct perf_tool *tool, union perf_event *event,
			 struct ordered_events *oe)
{
	struct evlist *evlist = to_input(tool)->session->evlist;

	if (evlist && timer_overwrite__is_used(evlist))
		return 0;
	return perf_event__process_finished_round(tool, event, oe);
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct input *in = to_input(tool);

	release_pages(in, sample->file_offset);
	return prepare(in) ?: timer_analysis__sample(in->analysis, sample);
}

static int process_inject(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct input *in = to_input(tool);

	return prepare(in) ?: in->inject(tool, event, sample, machine);
}

/* Only sites need the programs' symbols. */
static int process_mmap(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	if (sample->cpumode != PERF_RECORD_MISC_KERNEL &&
	    !to_input(tool)->analysis->pairing.names.find_sites)
		return 0;
	return machine__process_event(machine, event, sample);
}

static int open_session(struct input *in)
{
	struct perf_tool *tool = &in->analysis->tool;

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

static int process_events(struct input *in)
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

static int find_losses(struct input *in)
{
	struct perf_tool *tool = &in->analysis->tool, saved = *tool;
	int err;

	perf_tool__init(tool, /*ordered_events=*/false);
	tool->sample		= scan_sample;
	tool->finished_round	= scan_round;
	tool->tracing_data	= skip_tracing_data;
	tool->id_index		= scan_id_index;
	tool->lost		= scan_lost;
	tool->lost_samples	= scan_lost_samples;

	err = open_session(in);
	if (err)
		return err;
	err = process_events(in);
	in->analysis->pairing.loss.cut_off = in->scan.cut_off;
	if (is_cut_in_round(&in->scan))
		timer_loss__cut(&in->analysis->pairing.loss, in->round);
	timer_loss__finish(&in->analysis->pairing.loss);

	/* Such a ring only drops events while it is read, which is outside of its span. */
	if (in->session->evlist && timer_overwrite__is_used(in->session->evlist)) {
		timer_loss__exit(&in->analysis->pairing.loss);
		in->analysis->pairing.loss = (struct timer_loss) { .cut_off = in->scan.cut_off };
	}
	perf_session__delete(in->session);
	*tool = saved;
	return err;
}

static int analyze(struct input *in)
{
	struct timer_analysis *an = in->analysis;
	struct perf_tool *tool = &an->tool;
	int err;

	in->inject		= tool->inject;
	tool->sample		= process_sample;
	tool->inject		= process_inject;
	tool->finished_round	= process_round;
	tool->tracing_data	= perf_event__process_tracing_data;
	tool->mmap		= process_mmap;
	tool->mmap2		= process_mmap;

	err = open_session(in);
	if (err)
		return err;
	an->pairing.names.machine = &in->session->machines.host;

	dwarf_callchain_users = an->pairing.names.find_sites;
	err = symbol__init(in->data.is_pipe ? NULL : perf_session__env(in->session)) ?:
	      process_events(in);
	if (!err && !an->pairing.totals.events) {
		pr_err("%s has no timer events. Record them with 'perf timer record'.\n", in->name);
		err = -ENOENT;
	}
	if (!err) {
		timer_analysis__count_missed(an, in->session->evlist);
		timer_analysis__finish(an);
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

static int open_input(struct input *in, const char *path)
{
	struct sigaction once = { .sa_handler = ignore_signal, .sa_flags = SA_RESETHAND }, old;
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat st;

	in->name = is_stdin ? "the standard input" : path;
	if (fd < 0 || fstat(fd, &st)) {
		pr_err("Cannot open %s: %m%s\n", in->name,
		       errno == ENOENT ? ". Record with 'perf timer record'." : "");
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

/* Feed the recording at @path, which may be NULL, to the views, and let them print. */
int timer_analysis__read(struct timer_analysis *an, const char *path, bool force)
{
	struct input in = { .analysis = an, .spool = -1 };
	struct stat st;
	int fd, err;

	if (!path)
		path = !fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode) ? "-" : "perf.data";
	in.data = (struct perf_data) { .path = path, .mode = PERF_DATA_MODE_READ, .force = force };

	an->source = &in;
	fd = open_input(&in, path);
	if (fd < 0)
		return -1;
	in.scan.notes = &an->pairing.notes;
	in.scan.names = &an->pairing.names;
	err = timer_prescan(fd, in.name, &in.scan);
	timer_symbols__sort(&an->pairing.names.symbols);
	if (an->pairing.notes.report_from && !an->filter.time.start && !an->filter.time.end)
		an->filter.time.start = an->pairing.notes.report_from;
	else
		an->pairing.notes.report_from = 0;
	close(fd);

	if (!err && in.scan.may_have_loss)
		err = find_losses(&in);
	if (!err)
		err = analyze(&in);
	if (in.spool >= 0)
		close(in.spool);
	return err;
}
