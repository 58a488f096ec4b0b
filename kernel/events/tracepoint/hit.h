/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way of a tracepoint hit through perf
 *
 * A *hit* is one execution of a tracepoint, kprobe or uprobe, and its *record*
 * holds the fields of the trace event. A *listener* is a perf event that is
 * active on the CPU where the hit happens. The running task's are on a list in
 * its context, which lists.c keeps. CPU and cgroup events are on a list that the
 * trace event has for each CPU. for_each_listener() walks the two as one list.
 * A few hits also name a *target*, such as the task that is being woken.
 *
 * A hit is delivered with preemption disabled, and holds a recursion context of
 * the current task. Another hit at the same interrupt level is dropped.
 *
 * perf_trace_begin(), in hit.c, walks the list for as long as it finds counters
 * that have no filter. If those are all the listeners, the record is never built.
 * Otherwise the probe fills it in and calls perf_trace_submit(), which runs the
 * BPF programs and resumes the walk. So each listener is visited once. Probes
 * that build the record first call perf_tp_event(), which does the whole walk.
 *
 * A listener gets the hit if it passes perf_tp_event_match(), below. That runs
 * the filter, before anything is written to a ring buffer. Most hits that a filter
 * rejects do not get that far: perf_tp_gates() makes one of its tests beforehand.
 *
 * sample.h turns the hit into a sample, for the listeners that want one.
 *
 * target.c then gives the hit to the target's events. These are not listeners,
 * since their task is not running here.
 *
 * missed.c counts, for each event, the hits that were dropped on the way.
 *
 * See also Documentation/trace/perf-delivery.rst.
 */
#ifndef _KERNEL_EVENTS_TRACEPOINT_HIT_H
#define _KERNEL_EVENTS_TRACEPOINT_HIT_H

#include <linux/perf_event.h>
#include <linux/perf_hit.h>
#include <linux/perf_missed.h>
#include <linux/trace_events.h>
#include <linux/trace_filter.h>

#include "../internal.h"
#include "hooks.h"

/* In event->tp.flags, beside those of <linux/perf_missed.h> */
#define PERF_TP_SAMPLES		BIT(0)	/* is_sampling_event() */
#define PERF_TP_PLAIN		BIT(2)	/* an overflow means nothing but a sample */
#define PERF_TP_DIRECT		BIT(3)	/* which perf_tp_write_sample() can write */
#define PERF_TP_USUAL		BIT(4)	/* see perf_tp_is_usual() */
#define PERF_TP_WAKEUP_EVENTS	BIT(5)	/* the reader is woken by a number of samples */

bool perf_tp_filter_match_ctx(struct event_filter *filter, struct perf_trace_hit *hit);
void perf_tp_event_target_task(struct perf_trace_hit *hit, bool vetoed);
void *perf_tp_miss_nested(struct trace_event_call *call, struct task_struct *task);

/* Whether @event, of a task's context, is enabled and yet no listener. */
static __always_inline bool perf_tp_event_waits(struct perf_event *event)
{
	enum perf_event_state state = __perf_effective_state(event);

	return state == PERF_EVENT_STATE_INACTIVE ||
	       (state == PERF_EVENT_STATE_ACTIVE && READ_ONCE(event->ctx->parked));
}

/* See perf_tp_mark_served(). */
DECLARE_PER_CPU(unsigned long, perf_tp_serial);

/*
 * Complete the record's header before anyone reads it. Must come before
 * interrupts are disabled or a lock is taken, both of which would show in it.
 */
static __always_inline void perf_tp_hit_fill_ctx(struct perf_trace_hit *hit)
{
	if (!hit->has_ctx) {
		hit->has_ctx = true;
		tracing_entry_set_ctx(hit->record, tracing_gen_ctx());
	}
}

/* Only top level events have one. */
static __always_inline struct event_filter *perf_tp_filter(struct perf_event *event)
{
	/* Pairs with the release in ftrace_profile_set_filter(). */
	return smp_load_acquire(&event->tp.top->filter);
}

static __always_inline bool perf_tp_filter_match(struct perf_event *event,
						 struct perf_trace_hit *hit)
{
	struct event_filter *filter = perf_tp_filter(event);

	if (likely(!filter))
		return true;

	if (unlikely(filter->reads_ctx))
		return perf_tp_filter_match_ctx(filter, hit);

	return filter_match_preds(filter, hit->record);
}

static __always_inline bool perf_tp_pmu_disabled(struct perf_event *event)
{
	return unlikely(__this_cpu_read(perf_hit_cpu.nr_disabled)) &&
	       !perf_pmu_enabled(event->pmu);
}

/* A BPF program has returned 0 for the hit. Is that the end of it for @event? */
static __always_inline bool perf_tp_event_vetoed(struct perf_event *event)
{
	if (event->attr.bypass_bpf)
		return false;

	perf_tp_miss(event, PERF_MISS_BPF);
	return true;
}

/* Whether @event has asked for hits such as @hit. */
static __always_inline bool perf_tp_event_match(struct perf_event *event,
						struct perf_trace_hit *hit)
{
	/*
	 * If exclude_kernel, only trace user-space tracepoints (uprobes)
	 */
	if (unlikely(event->tp.flags & PERF_TP_USER_ONLY) && !user_mode(hit->regs))
		return false;

	return perf_tp_filter_match(event, hit);
}

/* Whether it can have this one. If not, it has missed it. */
static __always_inline bool perf_tp_event_gets(struct perf_event *event, bool vetoed)
{
	if (vetoed && perf_tp_event_vetoed(event))
		return false;

	if (perf_tp_pmu_disabled(event)) {
		perf_tp_miss(event, PERF_MISS_SELF);
		return false;
	}

	return true;
}

/* Start the sample of @hit for @event. @data will point to @raw. */
static __always_inline void
perf_tp_sample_init(struct perf_sample_data *data, struct perf_raw_record *raw,
		    struct perf_event *event, struct perf_trace_hit *hit)
{
	if (event->attr.sample_type & PERF_SAMPLE_RAW)
		perf_tp_hit_fill_ctx(hit);

	*raw = (struct perf_raw_record){
		.frag = { .size = hit->size, .data = hit->record },
	};
	perf_sample_data_init(data, 0, hit->count);
	perf_sample_save_raw_data(data, event, raw);
}

#endif /* _KERNEL_EVENTS_TRACEPOINT_HIT_H */
