// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings from within a pid namespace.
 *
 * perf's own records number a task as the recorder sees it, and as 0, like the
 * idle task, if it is outside. The fields of tracepoints have its global number.
 * Each sample has both for the current task, which is how we learn the mapping.
 *
 * From here on, a task has the recorder's number if it has one, and else a
 * negative one, which is shown as unknown.
 */
#include <limits.h>

#include "timer/alloc.h"
#include "timer/pidns.h"

/* -1 stays free for "no task". */
static int outside(int global)
{
	return -2 - (global & (INT_MAX / 2));
}

/* A task that has not run yet is taken for an outside one. Its event may tell its name. */
static int local_tid(struct timer_names *names, int global, const char *name)
{
	long tid;

	if (!global)
		return 0;
	if (hashmap__find(&names->local_tids, global, &tid))
		return tid;
	if (name)
		timer_names__set_task(names, outside(global), name);
	return outside(global);
}

void timer_pidns__translate(struct timer_names *names, struct timer_event *ev)
{
	bool named = ev->has & TIMER_HAS_NAME;
	int global = ev->common_pid;

	/* A task that is all but gone is -1, in any namespace. */
	if (ev->tid != global && ev->tid != -1)
		names->in_namespace = true;
	if (!names->in_namespace)
		return;

	if (ev->tid > 0) {
		timer__need_memory(!hashmap__set(&names->local_tids, global, ev->tid, NULL, NULL));
	} else if (!ev->tid && global) {
		hashmap__delete(&names->local_tids, global, NULL, NULL);
		ev->tid = outside(global);
		ev->pid = ev->tid;
	}

	/* Its global number may have been another task's. */
	if (ev->kind == TIMER_EV_NEW_TASK)
		hashmap__delete(&names->local_tids, (int)ev->task, NULL, NULL);
	if (ev->kind == TIMER_EV_SWITCH)
		ev->prev_task = local_tid(names, ev->prev_task, named ? ev->prev_name : NULL);
	if (ev->kind == TIMER_EV_SWITCH || ev->kind == TIMER_EV_WAKING ||
	    ev->kind == TIMER_EV_MIGRATE || ev->kind == TIMER_EV_NEW_TASK ||
	    ev->kind == TIMER_EV_ITIMER_EXPIRE)
		ev->task = local_tid(names, ev->task, named ? ev->name : NULL);
}
