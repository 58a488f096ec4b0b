// SPDX-License-Identifier: GPL-2.0
/* The three timers of setitimer(2), which have tracepoints of their own. */
#include <sys/time.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "timer/itimer.h"
#include "timer/owner.h"

/* ITIMER_REAL is an hrtimer and is counted as that. Its own events add to it. */
static void handle_real_itimer(struct timer_pairing *p, struct timer_frame *frame,
			       const struct timer_event *ev)
{
	struct timer_instance *inst = frame->running;
	struct timer *t;

	if (ev->kind == TIMER_EV_ITIMER_STATE) {
		if (frame->last_kind != TIMER_EV_START || !(ev->value_sec || ev->value_nsec))
			return;
		t = timer_store__find(p, TIMER_TYPE_HRTIMER, frame->last_addr);
		inst = t ? t->queued : NULL;
		if (!inst || timer_loss__since(&p->loss, inst->armed))
			return;
		t->mem.clockid = CLOCK_MONOTONIC;
		t->mem.period = (u64)ev->interval_sec * NSEC_PER_SEC + ev->interval_nsec;
		if (t->mem.period < 0)
			t->mem.period = 0;
	} else if (!inst || timer_loss__since(&p->loss, inst->ended)) {
		return;
	} else if (!inst->owner.name) {
		inst->owner.name = timer_names__task(&p->names, ev->task);
		inst->owner.pid = ev->task;
	}

	if (timer_instance__runs(inst, TIMER_FUNC_NAMELESS))
		inst->func->kind = TIMER_FUNC_ITIMER;
}

static void arm_cpu_itimer(struct timer_pairing *p, struct timer *t, enum timer_type type,
			   struct timer_owner owner, s64 expires, const struct timer_event *ev)
{
	struct timer_instance *inst = timer_instance__new(type, ev->pid);

	inst->owner = owner;
	inst->cgroup = timer_names__cgroup(&p->names, ev->cgroup);
	inst->expires = expires;
	inst->timeout = t->mem.period;
	inst->granted = 0;
	if (ev->kind == TIMER_EV_ITIMER_STATE) {
		inst->timeout = (u64)ev->value_sec * NSEC_PER_SEC + ev->value_nsec;
		/* setitimer() adds one tick. A reload does not. */
		inst->granted = p->clock.tick_ns;
	}
	timer_store__open(p, t, inst, ev);
}

/* These run on their process's CPU time, in its context, and reload without an event. */
static void handle_cpu_itimer(struct timer_pairing *p, const struct timer_event *ev)
{
	enum timer_type type = ev->which == ITIMER_PROF ? TIMER_TYPE_PROF : TIMER_TYPE_VIRTUAL;
	struct timer *t = timer_store__get(p, type, ev->pid, ev->time);
	struct timer_instance *inst;

	if (ev->kind == TIMER_EV_ITIMER_STATE) {
		if (t->queued)
			timer_store__close(p, timer_store__dequeue(p, t, type, ev->pid, ev),
					   ev->expires ? TIMER_REARMED : TIMER_CANCELLED);
		t->mem.period = (u64)ev->interval_sec * NSEC_PER_SEC + ev->interval_nsec;
		if (ev->expires)
			arm_cpu_itimer(p, t, type, timer_owner__current(p, ev), ev->expires, ev);
		timer_store__put(p, t);
		return;
	}

	/* With an interval that we did not see, each reload is unseen too. */
	t->mem.tracked = false;
	inst = timer_store__dequeue(p, t, type, ev->pid, ev);
	if (inst->armed == TIMER_UNKNOWN) {
		inst->owner = timer_owner__current(p, ev);
	} else {
		if (ev->now >= inst->expires) {
			inst->late = timer__sub(ev->now, inst->expires);
			inst->slack = inst->granted;
		}
		if (t->mem.period)
			arm_cpu_itimer(p, t, type, inst->owner,
				       timer__add(inst->expires, t->mem.period), ev);
	}
	timer_store__close(p, inst, TIMER_EXPIRED);
	timer_store__put(p, t);
}

/* No event marks the end of the CPU itimers of a process that exits. */
void timer_itimer__process_exit(struct timer_pairing *p, int pid, int cpu, s64 time)
{
	static const enum timer_type types[] = { TIMER_TYPE_VIRTUAL, TIMER_TYPE_PROF };
	const struct timer_event ev = { .cpu = cpu, .time = time };

	timer_loss__advance(&p->loss, time);
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		enum timer_type type = types[i];
		struct timer *t;

		if (!timer_store__find(p, type, pid))
			continue;
		t = timer_store__get(p, type, pid, time);
		if (t->queued)
			timer_store__close(p, timer_store__dequeue(p, t, type, pid, &ev),
					   TIMER_CANCELLED);
		timer_store__put(p, t);
	}
}

void timer_itimer__event(struct timer_pairing *p, struct timer_frame *frame,
			 const struct timer_event *ev)
{
	if (ev->which == ITIMER_REAL)
		handle_real_itimer(p, frame, ev);
	else
		handle_cpu_itimer(p, ev);
}
