// SPDX-License-Identifier: GPL-2.0
/*
 * Who armed a timer.
 *
 * The task that is current at the start event is the answer only some of the
 * time. A periodic timer is armed again by its own callback, or by the task that
 * reads its expiry, and then keeps the owner that it had.
 */
#include "timer/owner.h"
#include "timer/site.h"

struct timer_owner timer_owner__current(struct timer_pairing *p, const struct timer_event *ev)
{
	return (struct timer_owner) { timer_names__task(&p->names, ev->tid), ev->pid, ev->tid };
}

/* In an interrupt, and in the scheduler's own timers, the current task is a bystander. */
static struct timer_owner armed_by(struct timer_pairing *p, const struct timer_instance *inst,
				   const struct timer_event *ev)
{
	const char *name;

	if (timer_instance__runs(inst, TIMER_FUNC_SCHED))
		name = "[sched]";
	else if (ev->ctx != TIMER_CTX_TASK)
		name = ev->ctx == TIMER_CTX_HARD ? "[irq]" : "[softirq]";
	/* Without symbols, this is all that marks the tick. */
	else if (!ev->wheel && timer_instance__runs(inst, TIMER_FUNC_NAMELESS) &&
		 ev->mode & MODE_HARD && ev->mode & MODE_PINNED)
		name = "[kernel]";
	else if (!ev->tid)
		name = "[idle]";
	else
		return timer_owner__current(p, ev);
	return (struct timer_owner) { name, -1, -1 };
}

/* The period is not traced. The shortest step seen so far is a multiple of it. */
static void count_missed(struct timer_memory *mem, struct timer_instance *inst,
			 const struct timer_event *ev)
{
	s64 step = timer__sub(ev->softexpires, mem->softexpires);

	if (!mem->expired || !mem->softexpires || step <= 0 ||
	    timer_instance__runs(inst, TIMER_FUNC_TICK))
		return;
	if (!mem->period || step < mem->period)
		mem->period = step;
	if (step % mem->period == 0)
		inst->missed = step / mem->period - 1;
}

/*
 * Give the new instance @inst its owner and caller, and the periods that it missed.
 * @restart: its callback returned HRTIMER_RESTART.
 * @in_callback: its callback is running, and has armed it.
 */
void timer_owner__assign(struct timer_pairing *p, struct timer_memory *mem,
			 struct timer_instance *inst, const struct timer_event *ev,
			 bool restart, bool in_callback)
{
	bool by_itself = restart || in_callback, by_consumer;

	/* timerfd and POSIX timers are set up anew whenever user space sets them. */
	by_consumer = !by_itself && !mem->fresh && mem->expired && !(ev->mode & MODE_REL) &&
		      (timer_instance__runs(inst, TIMER_FUNC_PERIODIC) ||
		       timer_instance__runs(inst, TIMER_FUNC_ITIMER));

	if (by_itself || (by_consumer && mem->owner.name)) {
		inst->owner = mem->owner;
	} else {
		inst->owner = armed_by(p, inst, ev);
		mem->caller = ev->callchain ? timer_names__caller(&p->names, ev->callchain) : NULL;
		mem->cgroup = NULL;
		if (inst->owner.tid != -1)
			mem->cgroup = timer_names__cgroup(&p->names, ev->cgroup);
		timer_site__find(&p->names, ev, inst->owner.tid != -1, &mem->site, &mem->stack);
	}
	inst->caller = mem->caller;
	inst->cgroup = mem->cgroup;
	inst->site = mem->site;
	inst->stack = mem->stack;

	if (by_consumer)
		inst->rearm_delay = ev->time - mem->expired;
	if (restart || by_consumer)
		count_missed(mem, inst, ev);
	else
		mem->period = 0;
	mem->expired = 0;
}
