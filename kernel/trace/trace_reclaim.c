// SPDX-License-Identifier: GPL-2.0
/*
 * Freeing what a hit in flight may still be using, without waiting for it.
 *
 * This is call_rcu() for trace events, with three differences. It covers the
 * readers of every kind of event. Its callbacks can sleep. And its backlog is
 * bounded, because unprivileged users can add to it in a loop, and a faultable
 * reader can hold up a grace period for as long as its page fault takes.
 *
 * The weakness is that one such reader holds up everything that is queued.
 */
#include <linux/atomic.h>
#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <linux/uprobes.h>
#include <linux/workqueue.h>

#include "trace_reclaim.h"

/* About as many events as a large kernel has, so that a tool can close them all. */
#define TRACE_RECLAIM_MAX	2048

static LLIST_HEAD(reclaim_list);
static atomic_t reclaim_backlog;

static void trace_reclaim_workfn(struct work_struct *work)
{
	struct llist_node *batch = llist_del_all(&reclaim_list);
	struct trace_reclaim *reclaim, *next;

	if (!batch)
		return;

	tracepoint_synchronize_unregister();
	uprobe_unregister_sync();
	synchronize_rcu();	/* kprobes */

	llist_for_each_entry_safe(reclaim, next, batch, node) {
		reclaim->func(reclaim);
		atomic_dec(&reclaim_backlog);
		cond_resched();
	}
}

static DECLARE_WORK(reclaim_work, trace_reclaim_workfn);

/**
 * trace_reclaim - call a function once all hits now in flight have finished
 * @reclaim:	part of the object to free, which new hits can no longer reach
 * @func:	called from a worker, in no particular order. It must not take
 *		event_mutex.
 *
 * Follow this with trace_reclaim_throttle(), if possible outside any lock.
 */
void trace_reclaim(struct trace_reclaim *reclaim, trace_reclaim_func_t func)
{
	reclaim->func = func;
	atomic_inc(&reclaim_backlog);
	llist_add(&reclaim->node, &reclaim_list);
	queue_work(system_dfl_long_wq, &reclaim_work);
}

/**
 * trace_reclaim_throttle - wait for the worker if it is too far behind
 */
void trace_reclaim_throttle(void)
{
	might_sleep();

	if (atomic_read(&reclaim_backlog) > TRACE_RECLAIM_MAX)
		flush_work(&reclaim_work);
}
