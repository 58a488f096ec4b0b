/* SPDX-License-Identifier: GPL-2.0 */
/* The inline part of kernel/events/tracepoint/missed.c */
#ifndef _LINUX_PERF_MISSED_H
#define _LINUX_PERF_MISSED_H

#include <linux/perf_event.h>
#include <linux/perf_listeners.h>
#include <linux/trace_events.h>

#if defined(CONFIG_PERF_EVENTS) && defined(CONFIG_EVENT_TRACING)

void __perf_tp_miss(struct perf_event *event, enum perf_miss why);

/* In event->tp.flags, beside those of kernel/events/tracepoint/hit.h */
#define PERF_TP_USER_ONLY	BIT(1)	/* attr.exclude_kernel */
#define PERF_TP_CHILD		BIT(7)

/* Call this where the hit would have been counted: on its CPU, not preemptible. */
static __always_inline void perf_tp_miss(struct perf_event *event, enum perf_miss why)
{
	if (unlikely(event->tp.flags & (PERF_TP_CHILD | PERF_TP_USER_ONLY)))
		__perf_tp_miss(event, why);
	else
		local64_inc(&event->missed[why]);
}

/*
 * For a probe that runs BPF programs before it has a record, when one of them
 * has returned 0. Returns true if the hit is over; otherwise the probe goes on,
 * and passes the veto to perf_tp_event().
 *
 * Most programs always return 0, so their users pay for this at every hit.
 */
static __always_inline bool __perf_trace_veto(struct trace_event_call *call)
{
	struct perf_event *event;

	lockdep_assert_preemption_disabled();

	if (unlikely(atomic_read(&call->perf_nr_bypass)))
		return false;

	for_each_listener(event, call) {
		if (likely(!(event->hw.state & PERF_HES_STOPPED)))
			perf_tp_miss(event, PERF_MISS_BPF);
	}

	return true;
}

/* The same for a probe that is preemptible. */
static __always_inline bool perf_trace_veto(struct trace_event_call *call)
{
	guard(preempt_notrace)();

	return __perf_trace_veto(call);
}

#endif
#endif /* _LINUX_PERF_MISSED_H */
