// SPDX-License-Identifier: GPL-2.0
/* Reading kernel stacks by the names of their functions. */
#include "util/event.h"
#include "util/string2.h"
#include "timer/names.h"
#include "timer/stack.h"

const char * const timer_interrupt_entries[] = {
	"asm_sysvec_*", "asm_common_interrupt", "asm_fred_entrypoint_*",	/* x86 */
	"el[01][ht]_64_irq", "el0t_32_irq", "__irq_svc", "__irq_usr",		/* Arm */
	"decrementer_common*", "hardware_interrupt_common*",			/* PowerPC */
	"handle_exception", "ret_from_exception",				/* RISC-V */
	"ext_int_handler", "io_int_handler",					/* s390 */
	NULL
};

bool timer__matches(const char *name, const char * const *patterns)
{
	while (name && *patterns) {
		if (strglobmatch(name, *patterns++))
			return true;
	}
	return false;
}

/* @chain may be NULL. */
void timer_stack__resolve(struct timer_stack *stack, struct timer_names *names,
			  const struct ip_callchain *chain)
{
	stack->nr = 0;
	for (u64 i = 0; chain && i < chain->nr && chain->ips[i] != PERF_CONTEXT_USER; i++) {
		if (chain->ips[i] < PERF_CONTEXT_MAX && stack->nr < TIMER_MAX_FRAMES)
			stack->frames[stack->nr++] = timer_names__symbol(names, chain->ips[i]);
	}
}

/* The first frame from @from on that matches, or @stack->nr */
int timer_stack__find(const struct timer_stack *stack, int from, const char * const *patterns)
{
	while (from < stack->nr && !timer__matches(stack->frames[from], patterns))
		from++;
	return from;
}

/* The first that does not */
int timer_stack__skip(const struct timer_stack *stack, int from, const char * const *patterns)
{
	while (from < stack->nr && timer__matches(stack->frames[from], patterns))
		from++;
	return from;
}
