// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --marks: collecting marks and replayed events from the workload.
 *
 * They come by two ways. Any kernel has the socket (socket.c, inbox.c), which
 * also takes the marks that perf adds itself.
 *
 * Where the kernel can inject, the workload also gets the descriptor of a ring
 * buffer that holds nothing else. It can put any bytes there, and they must not
 * harm the rest of the recording. So kernel parameters in that buffer are dropped,
 * and timestamps are clamped: one from the future would upset the ordering of all
 * events.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include <internal/evlist.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "injected.h"
#include "recorder.h"
#include "util/clockid.h"
#include "util/cpumap.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/perf_api_probe.h"
#include "util/record.h"
#include "util/trace-event.h"

#define MARKS_RING_SIZE		(256 * 1024)

/* Above the descriptors that scripts pick for themselves. */
#define MARKS_MIN_FD		100

/* Limited, because finding the format for an ID takes a search through tracefs. */
#define MARKS_MAX_FORMATS	64

/**
 * struct record_marks - the marks of one recording
 * @evlist: its events
 * @target: what they watch
 * @inbox: the marks from the socket, and perf's own
 * @shared: the workload's ring buffer; NULL if the kernel cannot inject
 * @exported_fd: the workload's copy of @shared's descriptor, until it is forked
 * @write: puts a record in the output file
 * @data: @write's argument
 * @earliest: the oldest timestamp that the next record in @shared can have
 * @latest: the newest that it can have in this round; 0 until it is needed
 * @rounds: when the last round began, and the one before it
 * @carry: the marks that the next output file must start with
 * @nr_carry: their number
 * @switching: the output file is being switched, so @carry collects every mark;
 *	otherwise it holds only the newest
 * @formats: IDs of the trace events that were replayed
 * @nr_formats: their number
 */
struct record_marks {
	struct evlist		*evlist;
	struct target		*target;
	struct mark_inbox	*inbox;
	struct inject_ring	*shared;
	int			exported_fd;
	inject_entry_cb		write;
	void			*data;
	u64			earliest;
	u64			latest;
	u64			rounds[2];
	struct inject_entry	*carry;
	size_t			nr_carry;
	bool			switching;
	u64			formats[MARKS_MAX_FORMATS];
	int			nr_formats;
};

static int use_monotonic_clock(struct record_opts *opts)
{
	struct timespec res;

	/* perf's default clock is not ordered between CPUs. */
	if (opts->use_clockid && opts->clockid != CLOCK_MONOTONIC) {
		pr_err("--marks needs CLOCK_MONOTONIC: it conflicts with -k/--clockid %s.\n",
		       clockid_name(opts->clockid));
		return -EINVAL;
	}

	opts->use_clockid = true;
	opts->clockid = CLOCK_MONOTONIC;
	if (!clock_getres(CLOCK_MONOTONIC, &res))
		opts->clockid_res_ns = res.tv_sec * NSEC_PER_SEC + res.tv_nsec;
	return 0;
}

static int open_ring(struct record_marks *marks, struct record_opts *opts)
{
	marks->shared = inject_ring__new(opts);
	if (!marks->shared)
		return -EINVAL;

	return perf_evlist__add_pollfd(evlist__core(marks->evlist), marks->shared->fd, NULL, POLLIN,
				       fdarray_flag__nonfilterable | fdarray_flag__non_perf_event);
}

/*
 * Call this before the workload is forked, from the thread that will drain.
 * @users is from mark_users__parse().
 */
struct record_marks *record_marks__new(struct record_opts *opts, struct evlist *evlist,
				       struct intlist *users)
{
	struct record_marks *marks;

	if (use_monotonic_clock(opts) || inject_ring__configure(opts, evlist, "--marks"))
		return NULL;

	marks = zalloc(sizeof(*marks));
	if (!marks)
		return NULL;

	marks->evlist = evlist;
	marks->target = &opts->target;
	marks->exported_fd = -1;
	marks->inbox = mark_inbox__new(evlist, users);
	marks->carry = malloc(sizeof(*marks->carry));
	if (!marks->inbox || !marks->carry || (perf_can_inject() && open_ring(marks, opts) < 0)) {
		record_marks__delete(marks);
		return NULL;
	}

	return marks;
}

void record_marks__delete(struct record_marks *marks)
{
	if (!marks)
		return;

	inject_ring__delete(marks->shared);
	mark_inbox__delete(marks->inbox);
	free(marks->carry);
	free(marks);
}

/* Tells any child that is forked before record_marks__unexport() where to send marks. */
int record_marks__export(struct record_marks *marks)
{
	char number[16];
	int err;

	if (!marks)
		return 0;

	err = mark_socket__export();
	if (err || !marks->shared)
		return err;

	marks->exported_fd = fcntl(marks->shared->fd, F_DUPFD, MARKS_MIN_FD);
	if (marks->exported_fd < 0)
		marks->exported_fd = dup(marks->shared->fd);

	scnprintf(number, sizeof(number), "%d", marks->exported_fd);
	if (marks->exported_fd < 0 || setenv(PERF_MARK_FD_ENV, number, /*overwrite=*/1)) {
		pr_err("Cannot pass " PERF_MARK_FD_ENV " to the workload: %m\n");
		return -EINVAL;
	}

	return 0;
}

void record_marks__unexport(struct record_marks *marks)
{
	if (!marks)
		return;

	close(marks->exported_fd);
	unsetenv(PERF_MARK_FD_ENV);
	unsetenv(PERF_MARK_PID_ENV);
}

static int record_marks__remember(struct record_marks *marks, const struct inject_entry *entry)
{
	struct inject_entry *slot = marks->carry;

	if (marks->switching) {
		slot = realloc(marks->carry, (marks->nr_carry + 1) * sizeof(*slot));
		if (!slot)
			return -ENOMEM;
		marks->carry = slot;
		slot += marks->nr_carry++;
	} else {
		if (marks->nr_carry && entry->time < slot->time)
			return 0;
		marks->nr_carry = 1;
	}

	memcpy(slot, entry, inject_entry__size(entry));
	return 0;
}

static void record_marks__need_format(struct record_marks *marks, u64 id)
{
	for (int i = 0; i < marks->nr_formats; i++) {
		if (marks->formats[i] == id)
			return;
	}

	if (marks->nr_formats < MARKS_MAX_FORMATS)
		marks->formats[marks->nr_formats++] = id;
	else
		pr_warning_once("Only the formats of the first %d replayed events are saved.\n",
				MARKS_MAX_FORMATS);
}

static int take(struct inject_entry *entry, void *data)
{
	const struct perf_record_inject *rec = &entry->event.inject;
	struct record_marks *marks = data;

	if (entry->cpu >= (u32)cpu__max_cpu().cpu)
		entry->cpu = -1;

	if (rec->kind == PERF_INJECT_TRACE)
		record_marks__need_format(marks, rec->id);
	if (rec->kind == PERF_INJECT_USER && record_marks__remember(marks, entry))
		return -ENOMEM;

	return marks->write(entry, marks->data);
}

static int take_shared(struct inject_entry *entry, void *data)
{
	const struct perf_record_inject *rec = &entry->event.inject;
	struct record_marks *marks = data;

	if (rec->kind != PERF_INJECT_USER && rec->kind != PERF_INJECT_TRACE) {
		pr_warning_once("Ignoring what is not a mark in " PERF_MARK_FD_ENV ".\n");
		return 0;
	}

	/* Clamp a forged timestamp. One that the kernel wrote is within both limits. */
	if (!marks->latest)
		marks->latest = mark_clock();
	entry->time = max(min(entry->time, marks->latest), marks->earliest);
	marks->earliest = entry->time;

	return take(entry, marks);
}

/* The ring buffer is enough for the workload, so with it the socket may fail. */
static int record_marks__open(struct record_marks *marks)
{
	int err = mark_inbox__start(marks->inbox, marks->evlist, marks->target);

	marks->earliest = mark_clock();
	return marks->shared ? inject_ring__mmap(marks->shared, MARKS_RING_SIZE) : err;
}

/* Starts an output file. After a switch, it starts in the phase in which the last file ended. */
int record_marks__start(struct record_marks *marks, inject_entry_cb write, void *data)
{
	size_t nr;
	int err = 0;

	if (!marks)
		return 0;

	marks->write = write;
	marks->data = data;
	if (!marks->earliest)
		return record_marks__open(marks);

	nr = marks->nr_carry;
	marks->nr_carry = 0;
	marks->switching = false;
	for (size_t i = 0; !err && i < nr; i++) {
		struct inject_entry entry = marks->carry[i];

		err = take(&entry, marks);
	}

	return err;
}

/*
 * Call this in every round, before the samples are read. A mark then reaches
 * the file no later than one round after any sample that follows it, which is
 * what a reader needs to put the two in order.
 */
int record_marks__drain(struct record_marks *marks)
{
	if (!marks)
		return 0;

	marks->rounds[1] = marks->rounds[0] ?: marks->earliest;
	marks->rounds[0] = mark_clock();
	marks->latest = 0;
	return inject_ring__drain(marks->shared, take_shared, marks) ?:
	       mark_inbox__drain(marks->inbox, take, marks);
}

/* Ends an output file. */
int record_marks__end(struct record_marks *marks, bool last_file)
{
	int err;

	if (!marks)
		return 0;

	/* The phases that began since the last round may have samples in both files. */
	marks->switching = !last_file;

	/* A process that marks after the recording has ended must get an error. */
	if (last_file && marks->shared)
		ioctl(marks->shared->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
	if (last_file)
		mark_inbox__close(marks->inbox);

	err = record_marks__drain(marks);

	if (last_file && marks->shared && marks->shared->nr_damaged)
		pr_warning("The workload damaged the ring buffer of " PERF_MARK_FD_ENV
			   ": marks may be missing or wrong.\n");
	return err;
}

/* Adds a mark of perf's own. Returns 0 or -errno. */
int record_marks__mark(void *data, const char *text)
{
	struct record_marks *marks = data;
	struct inject_entry entry;

	if (strlen(text) > PERF_INJECT_MAX_SIZE)
		return -E2BIG;

	inject_entry__init(&entry, PERF_INJECT_USER, 0, text, strlen(text));
	entry.pid = getpid();
	entry.tid = entry.pid;
	entry.cpu = sched_getcpu();
	entry.time = mark_clock();
	return mark_inbox__add(marks->inbox, &entry);
}

/*
 * Says that samples may be missing: now, or if @since_last_round is set ever since
 * the round before this one. It must reach the file before this round ends.
 */
int record_marks__gap(struct record_marks *marks, bool since_last_round)
{
	u64 now = mark_clock();
	struct inject_entry entry;

	inject_entry__init(&entry, PERF_MARK_GAP, now, "", 0);
	entry.pid = getpid();
	entry.tid = entry.pid;
	entry.time = since_last_round ? marks->rounds[1] : now;
	return marks->write(&entry, marks->data);
}

/* Adds the formats of the replayed events to the tracing data. Returns true if there are any. */
bool record_marks__save_formats(struct record_marks *marks)
{
	bool any = false;

	for (int i = 0; marks && i < marks->nr_formats; i++) {
		if (!tracing_data__add_event(marks->formats[i]))
			any = true;
		else
			pr_warning("Cannot find the format of the replayed event %" PRIu64 ".\n",
				   marks->formats[i]);
	}

	return any;
}
