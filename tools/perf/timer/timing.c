// SPDX-License-Identifier: GPL-2.0
/*
 * The arithmetic: when a timer was due, and how late it ran.
 *
 *   armed     requested   deadline    batch     entry   waking   exit   switch-in
 *     |-timeout-->|--slack-->|---------late------>|------run------>|
 *                            |          |-queued->|        |-------wake----->|
 *                            |--------------------delay--------------------->|
 *
 * Firing before the deadline is policy and not lateness. Nor can a timer be late
 * for longer than it has been armed. Where the recording leaves room for doubt,
 * the result is TIMER_UNKNOWN.
 */
#include <linux/kernel.h>
#include <linux/time64.h>

#include "timer/state.h"

/* How far off an offset can be that was read apart from the event. */
#define OFFSET_ERROR_NS		((s64)NSEC_PER_MSEC)
/* No batch of callbacks takes this long. */
#define MAX_BATCH_NS		((s64)NSEC_PER_SEC)
/* No uptime is this long, and no wall clock this short: 20 years. */
#define MIN_WALL_CLOCK_NS	(20 * 365 * 86400LL * NSEC_PER_SEC)

static s64 not_negative(struct timer_pairing *p, s64 ns)
{
	if (ns >= 0)
		return ns;
	p->totals.negative++;
	return 0;
}

static bool same_offset(s64 a, s64 b)
{
	s64 error = timer__sub(a, b);

	return error >= -OFFSET_ERROR_NS && error <= OFFSET_ERROR_NS;
}

static s64 jiffies_between(struct timer_pairing *p, const struct timer_event *ev, s64 from, s64 to)
{
	return timer_clock__jiffies_to_ns(&p->clock, timer_event__jiffies_sub(ev, to, from));
}

static void wheel_rounding(struct timer_pairing *p, struct timer_instance *inst,
			   const struct timer_event *ev)
{
	s64 from = inst->past ? inst->arm_jiffies : inst->expires;

	inst->clamped = !inst->past && timer_event__jiffies_sub(ev, ev->bucket, from) < 0;
	inst->granted = jiffies_between(p, ev, from, ev->bucket);
	if (inst->granted < 0)
		inst->granted = TIMER_UNKNOWN;
}

static void wheel_start(struct timer_pairing *p, struct timer_instance *inst,
			const struct timer_event *ev)
{
	timer_clock__observe(&p->clock, ev);
	inst->expires = ev->expires;
	inst->arm_jiffies = ev->now;
	inst->past = timer_event__jiffies_sub(ev, ev->expires, ev->now) < 0;
	inst->timeout = jiffies_between(p, ev, ev->now, ev->expires);
	if (ev->has & TIMER_HAS_BUCKET) {
		wheel_rounding(p, inst, ev);
		inst->deadline = timer_clock__jiffy_time(&p->clock, ev, ev->bucket);
	}
}

static s64 assumed_offset(struct timer_pairing *p, const struct timer_instance *inst)
{
	const s64 *offset = timer_clock__offset(&p->clock, inst->clockid);

	if (inst->clockid == CLOCK_MONOTONIC)
		return 0;
	if (offset)
		return *offset;

	/* Until the machine has slept, both clocks that count from boot are alike. */
	if (inst->expires < MIN_WALL_CLOCK_NS && same_offset(p->clock.boottime_offset, 0))
		return 0;
	return TIMER_UNKNOWN;
}

static void hrtimer_start(struct timer_pairing *p, struct timer_instance *inst,
			  const struct timer_event *ev)
{
	s64 offset;

	inst->expires = ev->expires;
	inst->softexpires = ev->softexpires;
	if (ev->has & TIMER_HAS_BASE)
		inst->offset = ev->offset;

	/* KTIME_MAX means never. */
	if (ev->expires == INT64_MAX)
		return;
	inst->granted = timer__sub(ev->expires, ev->softexpires);

	offset = ev->has & TIMER_HAS_BASE ? ev->offset : assumed_offset(p, inst);
	if (offset == TIMER_UNKNOWN || !p->clock.monotonic)
		return;
	inst->deadline = timer__sub(ev->expires, offset);
	inst->timeout = timer__sub(timer__sub(ev->softexpires, offset), ev->time);
	inst->past = inst->deadline < ev->time;
}

void timer_timing__start(struct timer_pairing *p, struct timer_instance *inst,
			 const struct timer_event *ev)
{
	if (ev->wheel)
		wheel_start(p, inst, ev);
	else
		hrtimer_start(p, inst, ev);
}

/* The callback began @overdue after the deadline. Returns false if that is in doubt. */
static bool set_late(struct timer_pairing *p, struct timer_instance *inst, s64 overdue)
{
	s64 late = max_t(s64, overdue, 0);

	if (inst->armed != TIMER_UNKNOWN)
		late = min(late, not_negative(p, timer__sub(inst->ended, inst->armed)));
	/* It could have been armed after its deadline, where we could not see. */
	else if (timer_loss__since(&p->loss, inst->ended - late) ||
		 (inst->type != TIMER_TYPE_WHEEL && inst->ended - late < p->first))
		return false;

	inst->late = late;
	return true;
}

static void wheel_expire(struct timer_pairing *p, struct timer_instance *inst,
			 const struct timer_event *ev)
{
	struct timer_cpu *cpu = &p->cpus[ev->cpu];

	timer_clock__observe(&p->clock, ev);
	if (cpu->bucket != ev->bucket || !cpu->bucket_time) {
		cpu->bucket = ev->bucket;
		cpu->bucket_time = ev->time;
	}

	/* mod_timer() within one bucket changes the request without an event. */
	if (ev->has & TIMER_HAS_REQUEST)
		inst->expires = ev->expires;
	if (ev->has & TIMER_HAS_REQUEST || inst->armed != TIMER_UNKNOWN)
		wheel_rounding(p, inst, ev);

	inst->deadline = timer_clock__jiffy_time(&p->clock, ev, ev->bucket);
	if (inst->deadline == TIMER_UNKNOWN ||
	    !set_late(p, inst, not_negative(p, timer__sub(ev->time, inst->deadline))))
		return;
	inst->slack = inst->granted;
	inst->queued = min(inst->late, not_negative(p, ev->time - cpu->bucket_time));
}

/* When the batch of @ev began, in CLOCK_MONOTONIC, if that can be known exactly. */
static s64 batch_time(struct timer_pairing *p, struct timer_instance *inst,
		      const struct timer_event *ev)
{
	s64 *known = timer_clock__offset(&p->clock, inst->clockid);
	s64 age;

	if (ev->has & TIMER_HAS_DEADLINE) {
		s64 offset = timer__sub(ev->now, ev->now_mono);

		if (inst->offset != TIMER_UNKNOWN)
			inst->stepped = offset != inst->offset;
		else if (known && *known != TIMER_UNKNOWN)
			inst->stepped = !same_offset(offset, *known);
		return ev->now_mono;
	}
	if (!p->clock.monotonic)
		return TIMER_UNKNOWN;

	age = timer__sub(ev->time, ev->now);
	if (!known) {
		if (inst->clockid == CLOCK_MONOTONIC || (age >= 0 && age < MAX_BATCH_NS))
			return ev->now;
		return TIMER_UNKNOWN;
	}

	/* A small step back would look like a slow batch, so only look for steps. */
	if (*known != TIMER_UNKNOWN) {
		age = timer__add(age, *known);
		inst->stepped = age < -OFFSET_ERROR_NS || age > MAX_BATCH_NS;
		if (inst->stepped)
			*known = timer__sub(ev->now, ev->time);
	}
	return TIMER_UNKNOWN;
}

static void hrtimer_expire(struct timer_pairing *p, struct timer_instance *inst,
			   const struct timer_event *ev)
{
	s64 batch, queued = TIMER_UNKNOWN, now = ev->now, overdue, slack;

	if (ev->has & TIMER_HAS_DEADLINE) {
		inst->expires = ev->expires;
		inst->softexpires = ev->softexpires;
		inst->clockid = ev->clockid;
		inst->granted = timer__sub(ev->expires, ev->softexpires);
	}

	/* The kernel reads the clock once for a whole batch of callbacks. */
	batch = batch_time(p, inst, ev);
	if (batch != TIMER_UNKNOWN && p->clock.monotonic) {
		queued = not_negative(p, timer__sub(ev->time, batch));
		now = timer__add(now, queued);
	}
	if (inst->stepped || (inst->armed == TIMER_UNKNOWN && !(ev->has & TIMER_HAS_DEADLINE)))
		return;

	overdue = timer__sub(now, inst->expires);
	if (!set_late(p, inst, overdue))
		return;
	inst->deadline = timer__sub(ev->time, overdue);
	inst->past |= overdue > inst->late;
	if (queued != TIMER_UNKNOWN)
		inst->queued = min(queued, inst->late);

	slack = timer__sub(min(now, inst->expires), inst->softexpires);
	if (inst->armed != TIMER_UNKNOWN)
		slack = min(slack, ev->time - inst->armed - inst->late);
	inst->slack = max_t(s64, slack, 0);
}

void timer_timing__expire(struct timer_pairing *p, struct timer_instance *inst,
			  const struct timer_event *ev)
{
	if (ev->wheel)
		wheel_expire(p, inst, ev);
	else
		hrtimer_expire(p, inst, ev);
}

void timer_timing__finish(struct timer_instance *inst)
{
	s64 end = inst->running != TIMER_UNKNOWN ? inst->running : inst->exited;

	if (inst->late == TIMER_UNKNOWN || end == TIMER_UNKNOWN)
		return;

	inst->delay = timer__add(inst->late, end - inst->ended);
	if (inst->slack != TIMER_UNKNOWN)
		inst->total = timer__add(inst->slack, inst->delay);
}
