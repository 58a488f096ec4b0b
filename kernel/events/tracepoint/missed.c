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

/* @event and the listeners after it missed a hit. */
notrace void perf_trace_miss(struct perf_event *event, enum perf_miss why)
{
	for_each_listener_from(event) {
		if (!(event->hw.state & PERF_HES_STOPPED))
			perf_tp_miss(event, why);
	}
}
NOKPROBE_SYMBOL(perf_trace_miss);

/* Why a hit found its recursion context taken. */
static __always_inline enum perf_miss perf_recursion_cause(void)
{
	if (current->perf_recursion[interrupt_context_level()] == PERF_RECURSION_SELF)
		return PERF_MISS_SELF;

	return PERF_MISS_RECURSION;
}

notrace void perf_trace_miss_recursion(struct perf_event *first)
{
	perf_trace_miss(first, perf_recursion_cause());
}
NOKPROBE_SYMBOL(perf_trace_miss_recursion);

/* The same for a hit that may have a target, @task. Returns NULL, for a tail call. */
notrace void *perf_tp_miss_nested(struct trace_event_call *call, struct task_struct *task)
{
	struct perf_event_context *ctx;
	struct perf_event *event;
	unsigned long served;

	perf_trace_miss_recursion(perf_trace_listeners(call));

	if (!task || task == current)
		return NULL;

	ctx = rcu_dereference_sched(task->perf_event_ctxp);
	if (!ctx)
		return NULL;

	/* An event and its children miss a hit once, just as they get it once. */
	served = this_cpu_inc_return(perf_tp_serial);
	for_each_listener(event, call) {
		if (event->cpu >= 0)
			(event->parent ?: event)->tp_served = served;
	}

	/* Without ctx->lock, which the outer hit may hold. */
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry) {
		if (event->tp_event == call && event->cpu == smp_processor_id() &&
		    !event->attr.sigtrap && perf_tp_event_waits(event) &&
		    (event->parent ?: event)->tp_served != served)
			perf_tp_miss(event, perf_recursion_cause());
	}

	return NULL;
}
NOKPROBE_SYMBOL(perf_tp_miss_nested);

static u64 perf_tp_missed_by(struct perf_event *event, enum perf_miss why)
{
	return local64_read(&event->missed[why]) + atomic64_read(&event->child_missed[why]);
}

/* For PERF_FORMAT_MISSED. A child has no count of its own, and gives its family's. */
u64 perf_tp_missed(struct perf_event *event)
{
	struct perf_event *top = event->tp.top;

	return perf_tp_missed_by(top, PERF_MISS_BPF) + perf_tp_missed_by(top, PERF_MISS_SIZE) +
	       perf_tp_missed_by(top, PERF_MISS_RECURSION);
}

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

	for (int why = 0; why < PERF_MISS_NR; why++)
		seq_printf(m, "missed_%s:\t%llu\n", perf_miss_names[why],
			   perf_tp_missed_by(event, why));
}
