// SPDX-License-Identifier: GPL-2.0
/*
 * Telling a tracing event about the hits that it did not get.
 *
 * Each path that drops a hit walks the list that the hit was bound for, and
 * adds one to the top level event of each listener.
 *
 * For an event with no filter, the count plus the missed hits is the number of
 * hits. For one with a filter, the missed hits are an upper bound, because most
 * are dropped before the filter could reject them.
 *
 * These are not lost samples. Those were counted, and then found no room in the
 * ring buffer.
 *
 * See Documentation/trace/perf-missed.rst.
 */
#include <linux/kprobes.h>
#include <linux/seq_file.h>
#include <linux/syscalls.h>

#include "hit.h"

static const char * const perf_miss_names[PERF_MISS_NR] = {
	[PERF_MISS_BPF]		= "bpf",
	[PERF_MISS_RECURSION]	= "recursion",
	[PERF_MISS_SIZE]	= "size",
	[PERF_MISS_SELF]	= "self",
};

/* No recursion context guards the counting, so it must not cause a hit in turn. */
notrace void __perf_tp_miss(struct perf_event *event, enum perf_miss why)
{
	struct trace_event_call *call = event->tp_event;

	/* Its owner may have no right to know how often the kernel gets here. */
	if (event->attr.exclude_kernel &&
	    !(call->flags & TRACE_EVENT_FL_UPROBE) && !is_syscall_trace_event(call))
		return;

	if (event->parent)
		atomic64_inc(&event->parent->child_missed[why]);
	else
		local64_inc(&event->missed[why]);
}
NOKPROBE_SYMBOL(__perf_tp_miss);

/* @event and those after it on this CPU's list missed a hit. */
notrace void perf_tp_miss_from(struct perf_event *event, enum perf_miss why)
{
	hlist_for_each_entry_from_rcu(event, hlist_entry) {
		if (!(event->hw.state & PERF_HES_STOPPED))
			perf_tp_miss(event, why);
	}
}
NOKPROBE_SYMBOL(perf_tp_miss_from);

notrace void perf_trace_miss(struct hlist_head *head, enum perf_miss why)
{
	perf_tp_miss_from(perf_tp_first(head), why);
}
NOKPROBE_SYMBOL(perf_trace_miss);

/* Why a hit found its recursion context taken. */
static __always_inline enum perf_miss perf_recursion_cause(void)
{
	if (current->perf_recursion[interrupt_context_level()] == PERF_RECURSION_SELF)
		return PERF_MISS_SELF;

	return PERF_MISS_RECURSION;
}

notrace void perf_trace_miss_recursion(struct hlist_head *head)
{
	perf_trace_miss(head, perf_recursion_cause());
}
NOKPROBE_SYMBOL(perf_trace_miss_recursion);

/* The same for a hit that may have a target, @task. */
notrace void perf_tp_miss_nested(struct trace_event_call *call, struct task_struct *task)
{
	struct hlist_head *head = this_cpu_ptr(call->perf_events);
	struct perf_event_context *ctx;
	struct perf_event *event;
	unsigned long served;

	perf_trace_miss_recursion(head);

	if (!task || task == current)
		return;

	ctx = rcu_dereference_sched(task->perf_event_ctxp);
	if (!ctx)
		return;

	/* An event and its children miss a hit once, just as they get it once. */
	served = this_cpu_inc_return(perf_tp_serial);
	hlist_for_each_entry_rcu(event, head, hlist_entry) {
		if (event->cpu >= 0)
			(event->parent ?: event)->tp_served = served;
	}

	/* Without ctx->lock, which the outer hit may hold. */
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (event->tp_event == call && event->cpu == smp_processor_id() &&
		    !event->attr.sigtrap &&
		    READ_ONCE(event->state) == PERF_EVENT_STATE_INACTIVE &&
		    READ_ONCE(event->group_leader->state) == PERF_EVENT_STATE_INACTIVE &&
		    (event->parent ?: event)->tp_served != served)
			perf_tp_miss(event, perf_recursion_cause());
	}
}
NOKPROBE_SYMBOL(perf_tp_miss_nested);

void perf_tp_missed_reset(struct perf_event *event)
{
	for (int why = 0; why < PERF_MISS_NR; why++) {
		local64_set(&event->missed[why], 0);
		atomic64_set(&event->child_missed[why], 0);
	}
}

void perf_tp_missed_show(struct seq_file *m, struct perf_event *event)
{
	if (!event->tp_event)
		return;

	for (int why = 0; why < PERF_MISS_NR; why++) {
		u64 missed = local64_read(&event->missed[why]) +
			     atomic64_read(&event->child_missed[why]);

		seq_printf(m, "missed_%s:\t%llu\n", perf_miss_names[why], missed);
	}
}
