// SPDX-License-Identifier: GPL-2.0
/* The life of a struct timer_instance. It is delivered when the last user lets go. */
#include "timer/alloc.h"
#include "timer/state.h"

static const struct timer_instance blank = {
	.owner		= { NULL, -1, -1 },
	.class		= -1,
	.context	= -1,
	.clockid	= -1,
	.pinned		= -1,
	.arm_cpu	= -1,
	.base_cpu	= -1,
	.cpu		= -1,
	.wakee_tid	= -1,
	.refs		= 1,
	.armed		= TIMER_UNKNOWN,
	.deadline	= TIMER_UNKNOWN,
	.ended		= TIMER_UNKNOWN,
	.exited		= TIMER_UNKNOWN,
	.timeout	= TIMER_UNKNOWN,
	.granted	= TIMER_UNKNOWN,
	.slack		= TIMER_UNKNOWN,
	.late		= TIMER_UNKNOWN,
	.queued		= TIMER_UNKNOWN,
	.run		= TIMER_UNKNOWN,
	.wake		= TIMER_UNKNOWN,
	.delay		= TIMER_UNKNOWN,
	.total		= TIMER_UNKNOWN,
	.missed		= TIMER_UNKNOWN,
	.rearm_delay	= TIMER_UNKNOWN,
	.idle		= TIMER_UNKNOWN,
	.offset		= TIMER_UNKNOWN,
	.running	= TIMER_UNKNOWN,
	.preceding	= { [0 ... TIMER_NR_PRECEDING - 1] = { .run = TIMER_UNKNOWN } },
};

struct timer_instance *timer_instance__new(enum timer_type type, u64 addr)
{
	struct timer_instance *inst = timer__checked(malloc(sizeof(*inst)));

	*inst = blank;
	inst->type = type;
	inst->addr = addr;
	if (type == TIMER_TYPE_WHEEL)
		inst->context = TIMER_CTX_SOFT;
	else
		inst->class = TIMER_CLASS_NORMAL;
	return inst;
}

void timer_instance__put(struct timer_pairing *p, struct timer_instance *inst)
{
	struct timer_totals *totals = &p->totals;

	if (--inst->refs)
		return;

	if (inst->func) {
		inst->function = (inst->work ?: inst->func)->name;
		if (inst->func->kind == TIMER_FUNC_ITIMER)
			inst->type = TIMER_TYPE_REAL;
		if (inst->func->kind == TIMER_FUNC_TICK) {
			inst->class = TIMER_CLASS_TICK;
			inst->owner = (struct timer_owner) { "[tick]", -1, -1 };
		}
	} else if (timer_type__is_cpu_time(inst->type)) {
		inst->function = "check_cpu_itimer";
	}
	if (inst->clockid >= TIMER_NR_CLOCKS)
		inst->clockid = -1;
	/* Their key is the process. */
	if (timer_type__is_cpu_time(inst->type))
		inst->addr = 0;
	inst->of_command = inst->owner.pid > 0 &&
			   timer_names__in_command(&p->names, inst->owner.pid);
	timer_timing__finish(inst);

	totals->outcomes[inst->outcome]++;
	totals->past += inst->past;
	totals->stepped += inst->stepped;
	totals->clamped += inst->clamped;
	p->deliver(p, inst);
	free(inst);
}
