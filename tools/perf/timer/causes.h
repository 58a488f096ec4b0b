/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_CAUSES_H
#define __PERF_TIMER_CAUSES_H

#include <stdio.h>
#include "timer/holders.h"

/* One share of a delay. Names are interned. */
struct timer_cause {
	int		kind;		/* enum timer_cause_kind */
	const char	*name;
	s64		ns;
	/* For a task */
	int		tid, prio;
	/* For a section: the function @name and its callers, a line for each */
	const char	*stack;
	/* Nothing on that stack says that interrupts had been off. */
	bool		doubtful;
};

/* The largest share first. They add up to the instance's delay and slack. */
struct timer_causes {
	struct timer_cause	*all;
	size_t			nr;
};

void timer_causes__find(struct timer_causes *causes, struct timer_pairing *p,
			const struct timer_instance *inst);
void timer_causes__exit(struct timer_causes *causes);

/* explain.c */
extern const char * const timer_cause_kinds[];

void timer_causes__print(const struct timer_causes *causes, FILE *fp);
void timer_causes__print_sentence(const struct timer_causes *causes, FILE *fp);

#endif /* __PERF_TIMER_CAUSES_H */
