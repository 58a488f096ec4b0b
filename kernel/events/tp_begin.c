// SPDX-License-Identifier: GPL-2.0
/*
 * The first half of a tracepoint hit: what can be done before there is a record.
 *
 * A counter with no filter wants to know that the hit happened and nothing
 * else. Such counters are served here, from the head of the CPU's list up to
 * the first event that needs more. If there is none, the probe returns without
 * measuring a string or assigning a field. Otherwise perf_trace_submit() takes
 * the list up at that event, so that each one is visited once.
 *
 * See Documentation/trace/perf-delivery.rst.
 */
#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "internal.h"

static __always_inline bool perf_tp_needs_record(struct perf_event *event)
{
	/*
	 * A filter that is being set applies to this hit or not: both are right.
	 * A disabled PMU is a miss, and the long way counts those.
	 */
	return is_sampling_event(event) ||
	       READ_ONCE((event->parent ?: event)->filter) ||
	       event->attr.exclude_kernel || !perf_pmu_enabled(event->pmu);
}

static __always_inline void perf_tp_count_one(struct perf_event *event, u64 count)
{
	if (likely(!(event->hw.state & PERF_HES_STOPPED)))
		local64_add(count, &event->count);
}

/* Returns the first event, from @event on, that needs the record. */
static __always_inline struct perf_event *
perf_tp_count(struct perf_event *event, u64 count)
{
	hlist_for_each_entry_from_rcu(event, hlist_entry) {
		if (perf_tp_needs_record(event))
			break;
		perf_tp_count_one(event, count);
	}

	return event;
}

/* False if @task has no event to which a hit of @call would go as the target's. */
static __always_inline bool perf_tp_target_listens(struct trace_event_call *call,
						   struct task_struct *task)
{
	struct perf_event_context *ctx;

	if (!perf_trace_has_target(call, task))
		return false;

	ctx = rcu_dereference_sched(task->perf_event_ctxp);
	return ctx && !RB_EMPTY_ROOT(&ctx->tp_targets);
}

/**
 * perf_trace_begin - start a hit of a trace event
 * @hit:	filled in for the calls that follow
 * @call:	the trace event
 * @count:	what the hit adds to a counter
 * @task:	the hit's target, or NULL
 *
 * Return: NULL if the hit is over. Otherwise a buffer for its record: the
 * caller passes it to perf_trace_set_size(), fills in it and @hit->regs, and
 * calls perf_trace_submit(), all with preemption disabled.
 */
void *perf_trace_begin(struct perf_trace_hit *hit, struct trace_event_call *call,
		       u64 count, struct task_struct *task)
{
	int rctx = get_recursion_context(current->perf_recursion);
	struct perf_event *event;

	lockdep_assert_preemption_disabled();

	if (unlikely(task) && !perf_tp_target_listens(call, task))
		task = NULL;

	if (unlikely(rctx < 0)) {
		perf_tp_miss_nested(call, task);
		return NULL;
	}

	event = perf_tp_first(this_cpu_ptr(call->perf_events));

	/* A BPF program reads the record, and decides for the counters too. */
	if (likely(!bpf_prog_array_valid(call))) {
		event = perf_tp_count(event, count);
		if (!event && likely(!task)) {
			put_recursion_context(current->perf_recursion, rctx);
			return NULL;
		}
	}

	perf_tp_hit_init(hit, event, count, task);
	hit->rctx = rctx;
	hit->regs = this_cpu_ptr(&__perf_regs[rctx]);
	hit->record = this_cpu_ptr(perf_trace_buf[rctx]);

	return hit->record;
}
EXPORT_SYMBOL_GPL(perf_trace_begin);

/**
 * perf_trace_count_only - count a hit, if that is all that its listeners want
 * @head:	this CPU's list of the trace event
 *
 * For a probe that may sleep or migrate before it has a record, and so cannot
 * take the list up half-way. BPF programs must have had their say.
 *
 * Return: true if the hit is over, false if nobody has been given it.
 */
bool perf_trace_count_only(struct hlist_head *head)
{
	struct perf_event *event;
	unsigned long flags;

	/* The list changes only in an IPI. Raw, so as not to cause a hit. */
	raw_local_irq_save(flags);

	hlist_for_each_entry_rcu(event, head, hlist_entry) {
		if (perf_tp_needs_record(event)) {
			raw_local_irq_restore(flags);
			return false;
		}
	}

	if (unlikely(current->perf_recursion[interrupt_context_level()])) {
		perf_trace_miss_recursion(head);
	} else {
		hlist_for_each_entry_rcu(event, head, hlist_entry)
			perf_tp_count_one(event, 1);
	}

	raw_local_irq_restore(flags);
	return true;
}

void perf_trace_oversize(struct perf_trace_hit *hit)
{
	perf_tp_miss_from(hit->first, PERF_MISS_SIZE);
	put_recursion_context(current->perf_recursion, hit->rctx);
}
EXPORT_SYMBOL_GPL(perf_trace_oversize);
