// SPDX-License-Identifier: GPL-2.0
/*
 * The lists of a task's active tracing events. hit.h has the overview.
 *
 * A task's context has a list for each trace event that it has events of, in a
 * hash table. While the task runs and any of those is active, the CPU points to
 * the table. So they can all stop or start listening with one store.
 *
 * The lists, and the pointers to the table, change under ctx->lock. Keys are
 * added by whoever adds an event to the context: under ctx->mutex, or in fork()
 * before the child can be seen. A hit reads with preemption disabled, which
 * keeps a table that has been replaced from being freed.
 */
#include <linux/slab.h>

#include "hit.h"

/* Make ctx->tp_lists those that ctx->tp_cpu sees. */
static void perf_tp_lists_publish(struct perf_event_context *ctx)
{
	struct perf_hit_cpu *cpu = per_cpu_ptr(&perf_hit_cpu, ctx->tp_cpu);

	/* Pairs with the address dependency in perf_trace_listeners(). */
	smp_store_release(&cpu->task_lists, ctx->tp_lists);
	WRITE_ONCE(cpu->task_bits, ctx->tp_lists->bits);
}

/* From now on, the hits on this CPU see the active events of @ctx. */
void perf_tp_lists_enter(struct perf_event_context *ctx)
{
	if (!ctx->tp_nr_active)
		return;

	WRITE_ONCE(ctx->tp_cpu, smp_processor_id());
	perf_tp_lists_publish(ctx);
}

void perf_tp_lists_leave(struct perf_event_context *ctx)
{
	/* @ctx is parked, and another task may be running here. */
	if (ctx->tp_cpu < 0)
		return;

	__this_cpu_write(perf_hit_cpu.task_bits, 0);
	__this_cpu_write(perf_hit_cpu.task_lists, NULL);
	WRITE_ONCE(ctx->tp_cpu, -1);
}

void perf_task_list_add(struct perf_event *event)
{
	struct perf_event_context *ctx = event->ctx;

	hlist_add_head_rcu(&event->hlist_entry, perf_task_list(ctx->tp_lists, event->tp_event));
	ctx->tp_nr_active++;
	if (ctx->tp_cpu < 0)
		perf_tp_lists_enter(ctx);
}

void perf_task_list_del(struct perf_event *event)
{
	struct perf_event_context *ctx = event->ctx;

	hlist_del_rcu(&event->hlist_entry);
	if (!--ctx->tp_nr_active)
		perf_tp_lists_leave(ctx);
}

static struct hlist_head *perf_tp_lists_claim(struct perf_task_lists *lists,
					      struct trace_event_call *call)
{
	unsigned int hash = call->perf_hash;

	if (perf_task_list(lists, call) == &lists->none) {
		while (perf_task_list_at(lists, hash)->call)
			hash += sizeof(struct perf_task_list);
		WRITE_ONCE(perf_task_list_at(lists, hash)->call, call);
		lists->bits |= call->perf_bit;
		lists->nr_used++;
	}

	return perf_task_list(lists, call);
}

/* Replace the table with one that has only the keys that are still in use. */
static void perf_tp_lists_move(struct perf_event_context *ctx, struct perf_task_lists *lists)
{
	struct perf_event *event;

	list_for_each_entry(event, &ctx->event_list, event_entry) {
		struct hlist_head *head;

		if (!event->tp.cpu_lists)
			continue;

		/* The old head stays as it is, for the hits that are using it. */
		head = perf_tp_lists_claim(lists, event->tp_event);
		head->first = perf_task_list(ctx->tp_lists, event->tp_event)->first;
		if (head->first)
			WRITE_ONCE(head->first->pprev, &head->first);
	}

	ctx->tp_lists = lists;
}

/* Make sure that @ctx, a task's, has a list for @event, which is about to be added to it. */
int perf_tp_lists_prepare(struct perf_event_context *ctx, struct perf_event *event)
{
	struct perf_task_lists *old = ctx->tp_lists, *lists = NULL;
	unsigned int nr;

	if (!event->tp.cpu_lists || (old && perf_task_list(old, event->tp_event) != &old->none))
		return 0;

	/* Start afresh if it is half full, or has keys that only get in the way. */
	nr = old ? umin(old->nr_used, READ_ONCE(ctx->nr_events)) : 0;
	if (!old || nr < old->nr_used || nr * 2 * sizeof(*old->list) > old->mask) {
		unsigned int length = roundup_pow_of_two(3 * (nr + 1));

		lists = kvzalloc(struct_size(lists, list, length), GFP_KERNEL);
		if (!lists)
			return -ENOMEM;
		lists->mask = (length - 1) * sizeof(*lists->list);
	}

	scoped_guard(raw_spinlock_irq, &ctx->lock) {
		if (lists)
			perf_tp_lists_move(ctx, lists);
		perf_tp_lists_claim(ctx->tp_lists, event->tp_event);
		if (ctx->tp_cpu >= 0)
			perf_tp_lists_publish(ctx);
	}

	if (lists && old)
		kvfree_rcu(old, rcu);
	return 0;
}

void perf_tp_lists_init(struct perf_event_context *ctx)
{
	ctx->tp_cpu = -1;
}

void perf_tp_lists_free(struct perf_event_context *ctx)
{
	kvfree(ctx->tp_lists);
}
