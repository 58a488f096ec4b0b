/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_STACK_H
#define __PERF_TIMER_STACK_H

#include <stdbool.h>

struct ip_callchain;
struct timer_names;

#define TIMER_MAX_FRAMES	64

/* The kernel's part of a call chain, the innermost function first. NULL has no symbol. */
struct timer_stack {
	const char	*frames[TIMER_MAX_FRAMES];
	int		nr;
};

void timer_stack__resolve(struct timer_stack *stack, struct timer_names *names,
			  const struct ip_callchain *chain);
int timer_stack__find(const struct timer_stack *stack, int from, const char * const *patterns);
int timer_stack__skip(const struct timer_stack *stack, int from, const char * const *patterns);
bool timer__matches(const char *name, const char * const *patterns);

/* The functions at which an interrupt enters the kernel. Such lists end with NULL. */
extern const char * const timer_interrupt_entries[];

#endif /* __PERF_TIMER_STACK_H */
