/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_INSTANCE_H
#define __PERF_TIMER_INSTANCE_H

#include "timer/event.h"

struct timer_func;

enum timer_type {
	TIMER_TYPE_HRTIMER,
	TIMER_TYPE_WHEEL,
	TIMER_TYPE_REAL,
	TIMER_TYPE_VIRTUAL,
	TIMER_TYPE_PROF,
	TIMER_NR_TYPES,
};

enum timer_outcome {
	TIMER_EXPIRED,
	TIMER_CANCELLED,
	TIMER_REARMED,
	TIMER_ALREADY_DUE,
	TIMER_PENDING,
	TIMER_DISCARDED,
	TIMER_NR_OUTCOMES,
};

enum timer_class {
	TIMER_CLASS_NORMAL,
	TIMER_CLASS_TICK,
	TIMER_CLASS_DEFERRABLE,
};

struct timer_owner {
	const char	*name;
	int		pid, tid;
};

#define TIMER_NR_PRECEDING	3
#define TIMER_NR_CLOCKS		16
#define TIMER_NR_QUEUES		3

/* The kernel's priorities: the lower, the more urgent */
#define TIMER_MAX_RT_PRIO	100
#define TIMER_NO_PRIO		INT32_MIN

/*
 * One arming of one timer and what came of it: all that the views get to see.
 * Times are on the samples' clock, durations in nanoseconds. What is not known
 * is TIMER_UNKNOWN in an s64, -1 in an int and NULL in a pointer.
 */
struct timer_instance {
	u64			addr;
	const char		*function;	/* For delayed work, the work's */
	const char		*caller, *cgroup;
	/* Only if they were asked for. The stack is "OUTERMOST;...;INNERMOST". */
	const char		*site, *stack;
	struct timer_owner	owner;
	int			type;		/* enum timer_type */
	int			outcome;	/* enum timer_outcome */
	int			class;		/* enum timer_class */
	int			context;	/* enum timer_context, of the callback */
	int			clockid;
	int			pinned;
	int			arm_cpu, base_cpu;
	int			cpu;		/* Where it ended, or else was armed */
	bool			past;		/* Armed with a deadline that had passed */
	bool			stepped;	/* Its clock was set while it was pending */
	bool			clamped;	/* Beyond the range of the wheel */
	bool			woke_cpu, piggybacked;
	bool			of_command;	/* Its owner is part of the recorder's command. */

	s64	armed, deadline, ended, exited;
	s64	timeout;
	s64	granted;	/* The slack or rounding that it may use */
	s64	slack;		/* The part of that which it did use */
	s64	late;		/* From the deadline to the callback */
	s64	queued;		/* The part of @late behind other callbacks */
	s64	run;		/* Without nested callbacks */
	s64	wake;		/* From the wake-up until the task ran */
	s64	delay;		/* From the deadline until the task ran, or @exited */
	s64	total;		/* @slack + @delay */
	s64	missed;		/* Periods skipped since the previous expiry */
	s64	rearm_delay;	/* From that expiry until user space consumed it */
	s64	idle;		/* How long the CPU had slept, if @woke_cpu */

	const char		*interrupted, *wakee;
	int			wakee_tid;
	/* Callbacks that ran on this CPU past the deadline, the latest first */
	struct timer_callback {
		const char	*function;
		s64		run, exited;
	} preceding[TIMER_NR_PRECEDING];

	/* Private to the pairing */
	struct timer_func	*func, *work;
	struct timer_instance	*next;
	int			refs;
	/* Where the woken task has waited, in order. The CPU can be -1. */
	struct timer_queue {
		s64	since;
		int	cpu;
	} queues[TIMER_NR_QUEUES];
	int			nr_queues, wakee_prio;
	/* Its interrupt was programmed for later than its deadline. */
	bool			put_off;
	/* When its soft interrupt was raised, or 0 */
	s64			raised;
	s64	expires, softexpires, offset, arm_jiffies, nested, waking, running;
};

static inline bool timer_type__is_cpu_time(int type)
{
	return type == TIMER_TYPE_VIRTUAL || type == TIMER_TYPE_PROF;
}

/* Does its delay matter? One of unknown class may be deferrable, and those are late by design. */
static inline bool timer_instance__is_urgent(const struct timer_instance *inst)
{
	return inst->class >= 0 && inst->class != TIMER_CLASS_DEFERRABLE &&
	       !timer_type__is_cpu_time(inst->type);
}

/* When it counts, for filters and phases */
static inline s64 timer_instance__time(const struct timer_instance *inst)
{
	return inst->ended != TIMER_UNKNOWN ? inst->ended : inst->armed;
}

#endif /* __PERF_TIMER_INSTANCE_H */
