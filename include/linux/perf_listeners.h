/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding the listeners of a trace event: the perf events that are active here.
 * Those of the running task come first, and then those of the CPU.
 * Preemption must be disabled for as long as any of them is used.
 */
#ifndef _LINUX_PERF_LISTENERS_H
#define _LINUX_PERF_LISTENERS_H

#include <linux/perf_event.h>
#include <linux/trace_events.h>

#if defined(CONFIG_PERF_EVENTS) && defined(CONFIG_EVENT_TRACING)

struct perf_task_list {
	struct trace_event_call	*call;
	struct hlist_head	head;
};

/**
 * struct perf_task_lists - a task's active events, by trace event
 * @rcu:	for freeing it
 * @bits:	has the ->perf_bit of each trace event in @list
 * @none:	always empty
 * @nr_used:	at most half of @list
 * @mask:	makes a hash the offset in bytes of an element of @list
 * @list:	a hash table with linear probing. No key is ever removed.
 */
struct perf_task_lists {
	struct rcu_head		rcu;
	unsigned long		bits;
	struct hlist_head	none;
	unsigned int		nr_used;
	unsigned int		mask;
	struct perf_task_list	list[];
};

static __always_inline struct perf_task_list *
perf_task_list_at(struct perf_task_lists *lists, unsigned int hash)
{
	return (void *)lists + (hash & lists->mask) + offsetof(struct perf_task_lists, list);
}

/* The list of @call, or an empty one that must not be changed. */
static __always_inline struct hlist_head *
perf_task_list(struct perf_task_lists *lists, struct trace_event_call *call)
{
	struct perf_task_list *list = perf_task_list_at(lists, call->perf_hash);

	while (unlikely(READ_ONCE(list->call) != call)) {
		if (!READ_ONCE(list->call))
			return &lists->none;
		/* Load the mask again, rather than make the usual case keep it. */
		barrier();
		list = perf_task_list_at(lists, (list + 1 - lists->list) * sizeof(*list));
	}

	return &list->head;
}

void perf_task_list_add(struct perf_event *event);
void perf_task_list_del(struct perf_event *event);

static __always_inline struct perf_event *perf_listener_of(struct hlist_node *node)
{
	return hlist_entry_safe(node, struct perf_event, hlist_entry);
}

static __always_inline struct hlist_node *perf_cpu_list_first(struct hlist_head __percpu *lists)
{
	return this_cpu_read(lists->first);
}

/* The first listener of @call, or NULL. */
static __always_inline struct perf_event *perf_trace_listeners(struct trace_event_call *call)
{
	struct perf_task_lists *lists = this_cpu_read(perf_hit_cpu.task_lists);
	struct hlist_node *first = NULL;

	if (lists)
		first = rcu_dereference_sched(hlist_first_rcu(perf_task_list(lists, call)));

	return perf_listener_of(first ?: perf_cpu_list_first(call->perf_events));
}

static __always_inline struct perf_event *perf_next_listener(struct perf_event *event)
{
	struct hlist_node *next = rcu_dereference_sched(hlist_next_rcu(&event->hlist_entry));

	if (!next && event->tp.cpu_lists)
		next = perf_cpu_list_first(event->tp.cpu_lists);

	return perf_listener_of(next);
}

/* @event, which may be NULL, and the listeners after it. */
#define for_each_listener_from(event) \
	for (; event; event = perf_next_listener(event))

#define for_each_listener(event, call) \
	for (event = perf_trace_listeners(call); event; event = perf_next_listener(event))

#endif
#endif /* _LINUX_PERF_LISTENERS_H */
