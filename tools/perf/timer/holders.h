/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_HOLDERS_H
#define __PERF_TIMER_HOLDERS_H

#include "timer/state.h"

/* In the order of timer_cause_kinds[]. The first four are what a CPU can be seen to run. */
enum timer_cause_kind {
	TIMER_CAUSE_TASK,
	TIMER_CAUSE_TIMER,
	TIMER_CAUSE_IRQ,
	TIMER_CAUSE_SOFTIRQ,
	TIMER_CAUSE_IRQS_OFF,
	TIMER_CAUSE_PREEMPT_OFF,
	TIMER_CAUSE_SLACK,
	TIMER_CAUSE_IDLE_EXIT,
	TIMER_CAUSE_UNKNOWN,
};

/* A stretch of time in which one thing ran on a CPU. It lasts until the next one starts. */
struct timer_span {
	s64			start;
	/* When the task got the CPU. For the idle task, when it last went to sleep. */
	s64			since;
	const char		*name;
	/* At the interrupt, soft interrupt or context switch that ended it */
	struct ip_callchain	*stack;
	int			tid, prio;
	u8			kind;		/* enum timer_cause_kind */
	bool			irqs_off;	/* By its nature */
	bool			resched;	/* It began with a preemption pending. */
	bool			switched;	/* A context switch ended it. */
};

void timer_holders__event(struct timer_pairing *p, const struct timer_event *ev);
void timer_holders__entry(struct timer_pairing *p, struct timer_instance *inst);
const struct timer_span *timer_holders__span(const struct timer_pairing *p, int cpu, size_t age);
void timer_holders__exit(struct timer_pairing *p);

#endif /* __PERF_TIMER_HOLDERS_H */
