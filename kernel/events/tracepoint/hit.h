/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The way of a tracepoint hit through perf
 *
 * A *hit* is one execution of a tracepoint, kprobe or uprobe, and its *record*
 * holds the fields of the trace event. A *listener* is a perf event that is
 * active on the CPU where the hit happens. Each trace event has a list of its
 * listeners for each CPU, which changes as events are scheduled in and out.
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
 * the filter, before anything is written to a ring buffer.
 *
 * sample.c turns the hit into a sample, for the listeners that want one.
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
#include <linux/perf_missed.h>
#include <linux/trace_events.h>

#include "../internal.h"
#include "hooks.h"

bool perf_tp_filter_match_ctx(struct event_filter *filter, struct perf_trace_hit *hit);
void perf_tp_event_sample(struct perf_event *event, struct perf_trace_hit *hit);
void perf_tp_event_target_task(struct perf_trace_hit *hit, bool vetoed);
void perf_tp_miss_from(struct perf_event *event, enum perf_miss why);
void perf_tp_miss_nested(struct trace_event_call *call, struct task_struct *task);

/* See perf_tp_mark_served(). */
DECLARE_PER_CPU(unsigned long, perf_tp_serial);

static __always_inline struct perf_event *perf_tp_first(struct hlist_head *head)
{
	return hlist_entry_safe(rcu_dereference_sched(hlist_first_rcu(head)),
				struct perf_event, hlist_entry);
}

static __always_inline void
perf_tp_hit_init(struct perf_trace_hit *hit, struct perf_event *first, u64 count,
		 struct task_struct *task)
{
	hit->first = first;
	hit->count = count;
	hit->task = task;
	hit->has_ctx = false;
	hit->callchain = NULL;
}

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

static __always_inline bool perf_tp_filter_match(struct perf_event *event,
						 struct perf_trace_hit *hit)
{
	struct event_filter *filter;

	/* only top level events have filters set */
	if (event->parent)
		event = event->parent;

	/* Pairs with the release in ftrace_profile_set_filter(). */
	filter = smp_load_acquire(&event->filter);
	if (likely(!filter))
		return true;

	if (unlikely(event->filter_reads_ctx))
		return perf_tp_filter_match_ctx(filter, hit);

	return filter_match_preds(filter, hit->record);
}

/* A BPF program has returned 0 for the hit. Is that the end of it for @event? */
static __always_inline bool perf_tp_event_vetoed(struct perf_event *event)
{
	if (event->attr.bypass_bpf)
		return false;

	perf_tp_miss(event, PERF_MISS_BPF);
	return true;
}

static __always_inline bool perf_tp_event_match(struct perf_event *event,
						struct perf_trace_hit *hit, bool vetoed)
{
	/*
	 * If exclude_kernel, only trace user-space tracepoints (uprobes)
	 */
	if (event->attr.exclude_kernel && !user_mode(hit->regs))
		return false;

	if (!perf_tp_filter_match(event, hit))
		return false;

	if (vetoed && perf_tp_event_vetoed(event))
		return false;

	if (unlikely(!perf_pmu_enabled(event->pmu))) {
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
