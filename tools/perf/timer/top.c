// SPDX-License-Identifier: GPL-2.0
/* perf timer top: the timers of the last few seconds, straight from the rings. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/mmap.h>

#include "util/debug.h"
#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/mmap.h"
#include "util/ordered-events.h"
#include "util/parse-events.h"
#include "util/record.h"
#include "util/rlimit.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/synthetic-events.h"
#include "util/term.h"
#include "util/timer-params.h"
#include "util/top.h"
#include "timer/alloc.h"
#include "timer/live.h"
#include "timer/view.h"

#define RING_PAGES	1024
/* A ring with less room than this may have dropped a record. */
#define RING_FULL_BYTES	512
/* From an event's timestamp until it is visible in its ring */
#define IN_FLIGHT_NS	(10 * NSEC_PER_MSEC)
/* Lines on the screen that are not rows */
#define FRAME_LINES	8

struct top {
	struct timer_row_view	rv;
	struct timer_analysis	*an;
	struct evlist		*evlist;
	struct ordered_events	queue;
};

static const struct timer_column text[] = {
	ROW_FUNCTION(21), ROW_CALLER, ROW_TIMER, ROW_SHORT_TYPE,
	ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Arms/s", 7, REAL, armed_rate),
	ROW("Fires/s", 7, REAL, expired_rate),
	ROW("Wakes/s", 7, REAL, wakeup_rate),
	ROW("Late max", 8, NS, late.max),
	ROW("Run max", 7, NS, run.max),
	ROW("%CPU", 5, REAL, cpu_share),
	{}
};

static void stop(int sig __maybe_unused)
{
	session_done = 1;
}

static int process_task(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	switch (event->header.type) {
	case PERF_RECORD_COMM:
		return tool->comm(tool, event, sample, machine);
	case PERF_RECORD_FORK:
		return tool->fork(tool, event, sample, machine);
	case PERF_RECORD_EXIT:
		return tool->exit(tool, event, sample, machine);
	default:
		return 0;
	}
}

static int deliver(struct ordered_events *oe, struct ordered_event *queued)
{
	struct top *top = container_of(oe, struct top, queue);
	struct perf_sample sample;
	int err;

	perf_sample__init(&sample, /*all=*/false);
	err = evlist__parse_sample(top->evlist, queued->event, &sample);
	if (!err && queued->event->header.type == PERF_RECORD_SAMPLE)
		err = timer_analysis__sample(top->an, &sample);
	else if (!err)
		err = process_task(&top->an->tool, queued->event, &sample, NULL);
	perf_sample__exit(&sample);
	return err;
}

static int read_ring(struct top *top, struct perf_mmap *ring)
{
	struct timer_loss *loss = &top->an->pairing.loss;
	union perf_event *event;
	u64 head, time;
	int err = 0;
	bool full;

	if (perf_mmap__read_init(ring) < 0)
		return 0;

	head = ring->end;
	full = head - ring->start + RING_FULL_BYTES > (u64)ring->mask;
	while (!err && (event = perf_mmap__read_event(ring))) {
		err = evlist__parse_sample_timestamp(top->evlist, event, &time);
		if (!err && event->header.type == PERF_RECORD_LOST) {
			timer_loss__report(loss, ring->cpu.cpu, time, event->lost.lost);
		} else if (!err) {
			timer_loss__sample(loss, ring->cpu.cpu, time);
			err = ordered_events__queue(&top->queue, event, time, 0, NULL);
		}
		perf_mmap__consume(ring);

		/* The kernel owns up to a loss only with its next record, which can take long. */
		if (full && ring->start == head)
			timer_loss__report(loss, ring->cpu.cpu, rdclock(), 0);
		if (ring->start == head)
			break;
	}
	return err;
}

/* Process all that happened up to @until, sleeping as long as the rings allow. */
static int read_until(struct top *top, u64 until)
{
	for (;;) {
		u64 now = rdclock(), safe = now - IN_FLIGHT_NS;
		int err = 0;

		for (int i = 0; !err && i < evlist__core(top->evlist)->nr_mmaps; i++)
			err = read_ring(top, &evlist__mmap(top->evlist)[i].core);
		err = err ?: ordered_events__flush_time(&top->queue, min(safe, until));
		if (err || session_done() || safe >= until)
			return err;

		evlist__poll(top->evlist, DIV_ROUND_UP(until - safe, NSEC_PER_MSEC));
		/* The events of a CPU that went offline would end every poll at once. */
		evlist__filter_pollfd(top->evlist, POLLERR | POLLHUP);
	}
}

static double by_rate(const struct timer_row *row)
{
	return row->armed + row->unseen + row->outcomes[TIMER_EXPIRED];
}

static void show(struct top *top, u64 duration)
{
	const struct timer_pairing *p = &top->an->pairing;
	struct timer_options *opts = top->rv.opts;
	char title[128], ns[TIMER_NS_SIZE];
	size_t limit = opts->top;

	if (isatty(STDOUT_FILENO)) {
		struct winsize ws;

		get_term_dimensions(&ws);
		/* A long name takes two lines. */
		limit = limit ?: (size_t)max(1, (ws.ws_row - FRAME_LINES) * 3 / 4);
		fputs(CONSOLE_CLEAR, stdout);
	}
	snprintf(title, sizeof(title),
		 "Timers that ended in the last %s; so far %" PRIu64 " lost, %" PRId64 " unpaired",
		 timer__format_ns(ns, duration), timer_loss__total(&p->loss), p->totals.unpaired);

	timer_rows__finish(&top->rv.rows, duration);
	timer_row_view__table(&top->rv, title, text, by_rate, limit);
	fflush(stdout);
	timer_rows__exit(&top->rv.rows);
	timer_rows__init(&top->rv.rows, opts->table.keys);
}

static int open_events(struct top *top)
{
	char *events = timer_live__events(TIMER_SET_EXPIRY | TIMER_SET_ARMING | TIMER_SET_IDLE,
					  /*callchains=*/false);
	struct record_opts opts = {
		.target		= { .system_wide = true, .uses_mmap = true },
		.user_freq	= UINT_MAX,
		.user_interval	= 1,
		.default_interval = 1,
		.mmap_pages	= RING_PAGES,
		.raw_samples	= true,
		.sample_time	= true,
		.no_bpf_event	= true,
		.use_clockid	= true,
		.clockid	= CLOCK_MONOTONIC,
	};
	enum rlimit_action nofile = NO_CHANGE;
	int err;

	err = parse_event(top->evlist, events) ?: evlist__create_maps(top->evlist, &opts.target);
	free(events);
	if (err) {
		pr_err("Cannot set up the timer tracepoints.\n");
		return -EINVAL;
	}

	evlist__config(top->evlist, &opts, NULL);
	rlimit__increase_nofile(&nofile);
	if (evlist__open(top->evlist) < 0) {
		pr_err("Cannot open the timer tracepoints: %m\n");
		return -EINVAL;
	}
	if (evlist__do_mmap(top->evlist, RING_PAGES) < 0) {
		pr_err("Cannot map the ring buffers: %m. See kernel.perf_event_mlock_kb.\n");
		return -ENOMEM;
	}
	return timer_analysis__set_events(top->an, top->evlist);
}

static int run(struct top *top, struct machine *machine, u64 interval, unsigned int iterations)
{
	struct timer_pairing *p = &top->an->pairing;
	struct timer_params params;
	u64 start;
	int err;

	timer_params__read(&params);
	timer_clock__set_params(&p->clock, &params, TIMER_HZ_SYSTEM);
	p->names.machine = machine;
	machine__load_kallsyms(machine, "/proc/kallsyms");

	start = rdclock();
	evlist__enable(top->evlist);
	err = perf_event__synthesize_threads(&top->an->tool, process_task, machine,
					     /*needs_mmap=*/false, /*mmap_data=*/false, 1);

	for (unsigned int i = 0; !iterations || i < iterations; i++) {
		if (err || session_done())
			break;
		err = read_until(top, start + interval);
		if (!err && !session_done())
			show(top, interval);
		start += interval;
	}
	if (err)
		return err;

	timer_pairing__finish(p);
	timer_quality__print(top->an, &top->rv.opts->table);
	return 0;
}

/* Show @iterations screens, or all until a signal if that is 0, @delay seconds apart. */
int timer_top(struct timer_analysis *an, struct timer_options *opts, double delay,
	      unsigned int iterations)
{
	struct machine *machine = NULL;
	struct perf_env env;
	struct top *top;
	int err;

	err = timer_live__check_access("top") ?: symbol__init(NULL);
	if (err)
		return err;

	top = timer_row_view__new(sizeof(*top), opts);
	top->rv.view.in_order = true;
	timer_analysis__add_view(an, &top->rv.view);
	top->an = an;
	top->evlist = timer__checked(evlist__new());
	ordered_events__init(&top->queue, deliver, NULL);
	ordered_events__set_copy_on_queue(&top->queue, true);
	perf_env__init(&env);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);

	err = open_events(top);
	if (!err) {
		machine = machine__new_host(&env);
		if (!machine)
			pr_err("Cannot read the kernel's maps.\n");
		err = machine ? run(top, machine, delay * NSEC_PER_SEC, iterations) : -EINVAL;
	}

	ordered_events__free(&top->queue);
	evlist__put(top->evlist);
	machine__delete(machine);
	perf_env__exit(&env);
	return err;
}
