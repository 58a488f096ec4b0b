// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a hit from the probe to each of its listeners. hit.h has the overview.
 */
#include "hit.h"

static __always_inline bool perf_tp_needs_record(struct perf_event *event)
{
	/*
	 * If a filter is being set right now, it may apply to this hit or not.
	 * A hit while the PMU is disabled is missed: perf_tp_event_match() counts it.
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

/* False if @task, the target of a hit of @call, has no event that could get it. */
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
 * This is for a probe that may sleep or migrate while it builds its record. The
 * list can change meanwhile, so such a probe cannot serve some listeners first
 * and resume the iteration later, as perf_trace_begin() lets the others do.
 * Call it after the BPF programs have run.
 *
 * Return: true if all listeners have counted the hit, false if none has.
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

bool perf_tp_filter_match_ctx(struct event_filter *filter, struct perf_trace_hit *hit)
{
	perf_tp_hit_fill_ctx(hit);

	return filter_match_preds(filter, hit->record);
}

static __always_inline void perf_tp_deliver(struct perf_trace_hit *hit, u16 type,
					    bool vetoed)
{
	struct trace_entry *entry = hit->record;
	struct perf_event *event = hit->first;

	/*
	 * Per being a tracepoint, this runs with preemption disabled.
	 */
	lockdep_assert_preemption_disabled();

	entry->type = type;
	entry->pid = current->pid;

	hlist_for_each_entry_from_rcu(event, hlist_entry) {
		if (event->hw.state & PERF_HES_STOPPED)
			continue;

		if (!perf_tp_event_match(event, hit, vetoed))
			continue;

		if (!is_sampling_event(event))
			local64_add(hit->count, &event->count);
		else
			perf_tp_event_sample(event, hit);
	}

	/*
	 * If we got specified a target task, also iterate its context and
	 * deliver this event there too.
	 */
	if (hit->task && hit->task != current)
		perf_tp_event_target_task(hit, vetoed);
}

void perf_tp_event(u16 event_type, u64 count, void *record, int entry_size,
		   struct pt_regs *regs, struct hlist_head *head, int rctx,
		   struct task_struct *task, bool vetoed)
{
	struct perf_trace_hit hit __uninitialized;

	perf_tp_hit_init(&hit, perf_tp_first(head), count, task);
	hit.regs = regs;
	hit.record = record;
	hit.size = entry_size;

	perf_tp_deliver(&hit, event_type, vetoed);
	put_recursion_context(current->perf_recursion, rctx);
}
EXPORT_SYMBOL_GPL(perf_tp_event);

/* End a hit that perf_trace_begin() started, now that its record is filled in. */
void perf_trace_submit(struct perf_trace_hit *hit, struct trace_event_call *call)
{
	u16 type = call->event.type;

	if (unlikely(bpf_prog_array_valid(call))) {
		*(struct pt_regs **)hit->record = hit->regs;
		if (!trace_call_bpf(call, hit->record)) {
			perf_tp_deliver(hit, type, true);
			goto out;
		}
	}

	perf_tp_deliver(hit, type, false);
out:
	put_recursion_context(current->perf_recursion, hit->rctx);
}
EXPORT_SYMBOL_GPL(perf_trace_submit);
