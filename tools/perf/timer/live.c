// SPDX-License-Identifier: GPL-2.0
/* Feed an analysis from the rings of the running system. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <perf/mmap.h>

#include "util/callchain.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/mmap.h"
#include "util/parse-events.h"
#include "util/rlimit.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/synthetic-events.h"
#include "timer/alloc.h"
#include "timer/analysis.h"
#include "timer/live.h"
#include "timer/survey.h"

#define RING_PAGES	1024
/* A ring with less room than this may have dropped a record. */
#define RING_FULL_BYTES	2048
/* From an event's timestamp until it is visible in its ring. A virtual CPU can stall. */
#define IN_FLIGHT_NS	(100 * (s64)NSEC_PER_MSEC)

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
	case PERF_RECORD_CGROUP:
		return tool->cgroup(tool, event, sample, machine);
	default:
		return 0;
	}
}

static int deliver(struct ordered_events *oe, struct ordered_event *queued)
{
	struct timer_live *live = container_of(oe, struct timer_live, queue);
	struct perf_sample sample;
	int err;

	perf_sample__init(&sample, /*all=*/false);
	err = evlist__parse_sample(live->evlist, queued->event, &sample);
	if (!err && queued->event->header.type == PERF_RECORD_SAMPLE)
		err = timer_analysis__sample(live->an, &sample);
	else if (!err)
		err = process_task(&live->an->tool, queued->event, &sample, NULL);
	perf_sample__exit(&sample);
	if (!err && live->analyzed)
		err = live->analyzed(live, queued->event, queued->timestamp);
	return err;
}

static int read_ring(struct timer_live *live, struct perf_mmap *ring)
{
	struct timer_loss *loss = &live->an->pairing.loss;
	union perf_event *event;
	u64 head, time;
	int err = 0;
	bool full;

	if (perf_mmap__read_init(ring) < 0)
		return 0;

	head = ring->end;
	full = head - ring->start + RING_FULL_BYTES > (u64)ring->mask;
	while (!err && (event = perf_mmap__read_event(ring))) {
		err = evlist__parse_sample_timestamp(live->evlist, event, &time);
		if (!err && event->header.type == PERF_RECORD_LOST)
			timer_loss__report(loss, ring->cpu.cpu, time, event->lost.lost);
		else if (!err)
			timer_loss__sample(loss, ring->cpu.cpu, time);
		err = err ?: ordered_events__queue(&live->queue, event, time, 0, NULL);
		perf_mmap__consume(ring);

		/* The kernel owns up to a loss only with its next record, which can take long. */
		if (full && ring->start == head)
			timer_loss__report(loss, ring->cpu.cpu, timer_survey__now(), 0);
		if (ring->start == head)
			break;
	}
	return err;
}

/*
 * Process what has happened before the time @until, and return 1 if that is all.
 * Otherwise sleep until then, or until a ring, another descriptor of the evlist
 * or a signal wants attention, and return 0.
 */
int timer_live__read(struct timer_live *live, s64 until)
{
	s64 safe = timer_survey__now() - IN_FLIGHT_NS;
	int err = 0;

	for (int i = 0; !err && i < evlist__core(live->evlist)->nr_mmaps; i++)
		err = read_ring(live, &evlist__mmap(live->evlist)[i].core);
	err = err ?: ordered_events__flush_time(&live->queue, min(safe, until));
	if (err || session_done())
		return err;
	if (safe >= until)
		return 1;

	evlist__poll(live->evlist, DIV_ROUND_UP(until - safe, NSEC_PER_MSEC));
	/* The events of a CPU that went offline would end every poll at once. */
	evlist__filter_pollfd(live->evlist, POLLERR | POLLHUP);
	return 0;
}

/* Bring up to date what the quality says about missed hits. */
void timer_live__check_hits(struct timer_live *live)
{
	struct evsel *evsel;

	evlist__for_each_entry(live->evlist, evsel)
		evsel__read_missed(evsel, &evsel->missed);
	timer_analysis__count_missed(live->an, live->evlist);
	timer_survey__bpf(&live->an->pairing.notes, live->evlist);
}

static void set_options(struct record_opts *opts)
{
	opts->target.system_wide = true;
	opts->target.uses_mmap	 = true;
	opts->user_freq		 = UINT_MAX;
	opts->user_interval	 = 1;
	opts->default_interval	 = 1;
	opts->mmap_pages	 = opts->mmap_pages ?: RING_PAGES;
	opts->raw_samples	 = true;
	opts->sample_time	 = true;
	opts->no_bpf_event	 = true;
	opts->record_cgroup	 = timer_survey__has_cgroups();
	opts->use_clockid	 = true;
	opts->clockid		 = CLOCK_MONOTONIC;
}

/* SIGINT, SIGTERM and SIGHUP then set session_done. Call timer_live__close() even if it fails. */
int timer_live__open(struct timer_live *live, const char *events)
{
	enum rlimit_action nofile = NO_CHANGE;

	live->evlist = timer__checked(evlist__new());
	ordered_events__init(&live->queue, deliver, NULL);
	ordered_events__set_copy_on_queue(&live->queue, true);
	perf_env__init(&live->env);
	set_options(&live->opts);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	if (signal(SIGHUP, stop) == SIG_IGN)
		signal(SIGHUP, SIG_IGN);

	/* Tasks are named on any CPU. */
	if (symbol__init(NULL) || parse_event(live->evlist, events) ||
	    evlist__create_maps(live->evlist, &live->opts.target) ||
	    !evlist__findnew_tracking_event(live->evlist, /*system_wide=*/true)) {
		pr_err("Cannot set up the timer tracepoints.\n");
		return -EINVAL;
	}

	evlist__config(live->evlist, &live->opts, &callchain_param);
	rlimit__increase_nofile(&nofile);
	if (evlist__open(live->evlist) < 0) {
		pr_err("Cannot open the timer tracepoints: %m\n");
		return -EINVAL;
	}
	if (evlist__do_mmap(live->evlist, live->opts.mmap_pages) < 0) {
		pr_err("Cannot map the ring buffers: %m. See kernel.perf_event_mlock_kb.\n");
		return -ENOMEM;
	}
	live->machine = machine__new_host(&live->env);
	if (!live->machine) {
		pr_err("Cannot read the kernel's maps.\n");
		return -EINVAL;
	}
	return timer_analysis__set_events(live->an, live->evlist);
}

/* Enable each group whose first tracepoint is of one of the @sets. */
void timer_live__enable(struct timer_live *live, unsigned int sets)
{
	struct evsel *evsel;

	evlist__for_each_entry(live->evlist, evsel) {
		const struct timer_format *format = evsel->priv;

		if (evsel__is_group_leader(evsel) && (!format || format->tp->set & sets))
			evsel__enable(evsel);
	}
}

int timer_live__start(struct timer_live *live, unsigned int sets)
{
	struct timer_pairing *p = &live->an->pairing;
	struct perf_tool *tool = &live->an->tool;

	timer_params__read(&live->env.timer_params);
	timer_clock__set_params(&p->clock, &live->env.timer_params, TIMER_HZ_SYSTEM);
	p->names.machine = live->machine;
	timer_symbols__read(&p->names.symbols, "/proc/kallsyms");

	timer_live__enable(live, sets);
	timer_survey__start(&p->notes, live->evlist);
	p->names.in_namespace = p->notes.pid_namespace;

	perf_event__synthesize_cgroups(tool, process_task, live->machine);
	return perf_event__synthesize_threads(tool, process_task, live->machine,
					      /*needs_mmap=*/false, /*mmap_data=*/false, 1);
}

void timer_live__close(struct timer_live *live)
{
	ordered_events__free(&live->queue);
	evlist__put(live->evlist);
	machine__delete(live->machine);
	perf_env__exit(&live->env);
}
