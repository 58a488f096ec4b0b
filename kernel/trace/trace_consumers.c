// SPDX-License-Identifier: GPL-2.0
/*
 * One probe on a tracepoint for all the consumers of its trace event.
 *
 * A consumer is perf, or one ftrace instance. If there is only one, its own probe
 * is registered, and it pays nothing for sharing. For two or more, the ftrace
 * probe is registered once, in such a way that it builds the record in scratch
 * memory and hands it to all of them: see trace_shared.c.
 *
 * The set of consumers is never edited. Each change makes a new set and swaps
 * the probe in one step, so a hit goes to the old set or to the new, and a
 * consumer that is in both gets it exactly once.
 */
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>

#include "trace_shared.h"

/* Protects call->consumers */
static DEFINE_MUTEX(consumers_mutex);

/* The probes of a dynamic event are not generated from a TP_fast_assign(). */
static bool can_share(struct trace_event_call *call)
{
	return !(call->flags & TRACE_EVENT_FL_DYNAMIC);
}

static struct tracepoint_func own_probe(struct trace_event_call *call,
					struct trace_event_file *file)
{
#ifdef CONFIG_PERF_EVENTS
	if (file == TRACE_CONSUMER_PERF)
		return (struct tracepoint_func){ .func = call->class->perf_probe, .data = call };
#endif
	return (struct tracepoint_func){ .func = call->class->probe, .data = file };
}

static int nr_consumers(struct trace_consumers *set)
{
	return set->nr_files + set->perf;
}

static struct tracepoint_func probe_of(struct trace_consumers *set)
{
	struct trace_event_call *call = set->shared.event_call;

	if (nr_consumers(set) > 1)
		return own_probe(call, &set->shared);

	return own_probe(call, set->perf ? TRACE_CONSUMER_PERF : set->files[0]);
}

/* The consumers of @call, with @file or without it. */
static struct trace_consumers *make_set(struct trace_event_call *call,
					struct trace_event_file *file,
					bool with, gfp_t gfp)
{
	struct trace_consumers *old = call->consumers, *set;
	int nr_old = old ? old->nr_files : 0;

	set = kzalloc_flex(*set, files, nr_old + 1, gfp);
	if (!set)
		return NULL;

	set->shared.event_call = call;
	set->shared.flags = EVENT_FILE_FL_SHARED;
	set->scratch = old ? old->scratch : NULL;
	set->perf = old && old->perf;
	for (int i = 0; i < nr_old; i++) {
		if (old->files[i] != file)
			set->files[set->nr_files++] = old->files[i];
	}

	if (file == TRACE_CONSUMER_PERF)
		set->perf = with;
	else if (with)
		set->files[set->nr_files++] = file;

	return set;
}

static void free_set(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct trace_consumers, rcu));
}

static void replace_set(struct trace_event_call *call, struct trace_consumers *set)
{
	struct trace_consumers *old = call->consumers;
	struct tracepoint_func from = probe_of(old), to = probe_of(set);

	lockdep_assert_held(&consumers_mutex);

	tracepoint_probe_replace(call->tp, from.func, from.data, to.func, to.data);
	call->consumers = set;

	if (tracepoint_is_faultable(call->tp))
		call_rcu_tasks_trace(&old->rcu, free_set);
	else
		call_srcu(&tracepoint_srcu, &old->rcu, free_set);
}

int trace_consumer_add(struct trace_event_call *call, struct trace_event_file *file)
{
	struct tracepoint_func own = own_probe(call, file);
	struct trace_consumers *set __free(kfree) = NULL;
	int ret;

	if (!can_share(call))
		return tracepoint_probe_register(call->tp, own.func, own.data);

	guard(mutex)(&consumers_mutex);

	set = make_set(call, file, true, GFP_KERNEL);
	if (!set)
		return -ENOMEM;

	if (call->consumers) {
		ret = trace_shared_init(set);
		if (!ret)
			replace_set(call, no_free_ptr(set));
	} else {
		ret = tracepoint_probe_register(call->tp, own.func, own.data);
		if (!ret)
			call->consumers = no_free_ptr(set);
	}

	return ret;
}

/* Hits may still reach @file until tracepoint_synchronize_unregister(). */
void trace_consumer_remove(struct trace_event_call *call, struct trace_event_file *file)
{
	struct tracepoint_func own = own_probe(call, file);

	guard(mutex)(&consumers_mutex);

	if (call->consumers && nr_consumers(call->consumers) > 1) {
		replace_set(call, make_set(call, file, false, GFP_KERNEL | __GFP_NOFAIL));
		return;
	}

	tracepoint_probe_unregister(call->tp, own.func, own.data);

	/* No hit has seen the set of a lone consumer. */
	kfree(call->consumers);
	call->consumers = NULL;
}
