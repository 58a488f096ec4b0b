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

/*
 * One arming of one timer and what came of it: all that the views get to see.
 * Times are on the samples' clock, durations in nanoseconds. What is not known
 * is TIMER_UNKNOWN in an s64, -1 in an int and NULL in a pointer.
 */
struct timer_instance {
	u64			addr;
	const char		*function;	/* For delayed work, the work's */
	const char		*caller;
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
	s64	expires, softexpires, offset, arm_jiffies, nested, waking, running;
};

static inline bool timer_type__is_cpu_time(int type)
{
	return type == TIMER_TYPE_VIRTUAL || type == TIMER_TYPE_PROF;
}

#endif /* __PERF_TIMER_INSTANCE_H */
