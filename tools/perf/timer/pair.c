// SPDX-License-Identifier: GPL-2.0
/*
 * Pair events, in time order, into instances: one arming and its outcome.
 *
 * An instance opens with a start event and waits in its timer's @queued. A
 * timer's address is only a key for that wait, as stacks and slabs reuse it.
 *
 * On the wheel, and for hrtimers before hrtimer_start had was_armed, "cancel"
 * is traced for every dequeue. The instance then moves to its CPU's frame until
 * the next event there tells what that was: an expiry, a re-arm or a real
 * cancellation. This also keeps it safe from a start on another CPU, which can
 * slip in between the dequeue and the expiry event. Newer hrtimers have no such
 * event, and use @firing for that race.
 *
 * An end without a start makes an instance that was "armed unseen". No instance
 * is paired across a loss of events.
 */
#include <string.h>
#include <time.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "timer/alloc.h"
#include "timer/effects.h"
#include "timer/holders.h"
#include "timer/itimer.h"
#include "timer/owner.h"
#include "timer/pair.h"
#include "timer/store.h"

/* Values in the kernel's trace records */
#define WHEEL_CPUMASK		0x0003ffff
#define WHEEL_DEFERRABLE	0x00080000
#define WHEEL_PINNED		0x00100000
#define START_SOFT		0x02
#define START_RESTART		0x04
#define START_MIGRATE		0x08
#define CPUHP_CREATE_THREADS	1

enum { REASON_UNKNOWN = -1, REASON_DELETE, REASON_REARM, REASON_EXPIRE, REASON_MIGRATE };

/* How long a preempted soft interrupt may take from a dequeue to the callback */
#define MAX_DEQUEUE_NS		(100 * (s64)NSEC_PER_MSEC)

void timer_pairing__init(struct timer_pairing *p)
{
	memset(p, 0, sizeof(*p));
	timer_clock__init(&p->clock);
	timer_names__init(&p->names);
	timer_store__init(p);
	timer_effects__init(p);
}

static int event_type(const struct timer_event *ev)
{
	return ev->wheel ? TIMER_TYPE_WHEEL : TIMER_TYPE_HRTIMER;
}

static bool is_event_of(const struct timer_instance *inst, const struct timer_event *ev)
{
	return inst && inst->addr == (u64)ev->addr && inst->type == event_type(ev);
}

/* Neither a start nor an expiry followed the dequeue. */
static void settle(struct timer_pairing *p, struct timer_frame *frame, bool at_end)
{
	bool lost = timer_loss__since(&p->loss, frame->dequeued->ended);

	if (frame->reason == REASON_REARM)
		timer_store__close(p, frame->dequeued, TIMER_REARMED);
	else if (frame->reason == REASON_DELETE || (frame->reason == REASON_UNKNOWN && !lost))
		timer_store__close(p, frame->dequeued, TIMER_CANCELLED);
	else
		timer_store__discard(p, &frame->dequeued, !lost && !at_end);
	frame->dequeued = NULL;
}

/*
 * A re-arm keeps interrupts off from the dequeue to the start. A soft expiry
 * does not, so hard interrupts and, on PREEMPT_RT, tasks can come between.
 */
static void settle_overtaken(struct timer_pairing *p, struct timer_cpu *cpu,
			     const struct timer_event *ev)
{
	for (enum timer_context ctx = 0; ctx < TIMER_NR_CTX; ctx++) {
		struct timer_frame *frame = &cpu->frames[ctx];
		const struct timer_instance *inst = frame->dequeued;

		if (!inst)
			continue;
		if (ctx == ev->ctx && (ev->kind == TIMER_EV_START || ev->kind == TIMER_EV_ENTRY) &&
		    is_event_of(inst, ev) && !timer_loss__since(&p->loss, inst->ended))
			continue;
		if (ctx == TIMER_CTX_SOFT && (ev->ctx != ctx || timer_event__is_effect(ev)) &&
		    (ev->ctx == TIMER_CTX_HARD || ev->time - inst->ended < MAX_DEQUEUE_NS))
			continue;
		settle(p, frame, false);
	}
}

static void handle_init(struct timer_pairing *p, struct timer_frame *frame __maybe_unused,
			struct timer *t, const struct timer_event *ev)
{
	timer_store__forget(p, t, true);
	t->mem.fresh = true;
	if (ev->wheel)
		return;

	/* The event comes before the kernel applies this rule. */
	t->mem.clockid = ev->clockid;
	if (ev->clockid == CLOCK_REALTIME && ev->mode & MODE_REL)
		t->mem.clockid = CLOCK_MONOTONIC;
}

static void handle_cancel(struct timer_pairing *p, struct timer_frame *frame, struct timer *t,
			  const struct timer_event *ev)
{
	struct timer_instance *inst = timer_store__dequeue(p, t, event_type(ev), ev->addr, ev);
	int reason = REASON_UNKNOWN;

	if (ev->has & TIMER_HAS_REASON)
		reason = ev->reason;
	else if (!ev->wheel && !(p->lacks & TIMER_HAS_WAS_ARMED))
		reason = REASON_DELETE;

	/* setitimer() replaces a pending timer by cancelling it first. */
	if (reason == REASON_DELETE && !timer_instance__runs(inst, TIMER_FUNC_ITIMER)) {
		timer_store__close(p, inst, TIMER_CANCELLED);
		return;
	}
	if (frame->dequeued)
		settle(p, frame, false);
	frame->dequeued = inst;
	frame->reason = reason;
}

static void set_wheel_flags(struct timer_instance *inst, s64 flags)
{
	inst->class = flags & WHEEL_DEFERRABLE ? TIMER_CLASS_DEFERRABLE : TIMER_CLASS_NORMAL;
	inst->pinned = !!(flags & WHEEL_PINNED);
	inst->base_cpu = flags & WHEEL_CPUMASK;
}

/* Does @ev merely move @old off a CPU that goes offline? */
static bool is_migration(struct timer_pairing *p, const struct timer_instance *old, int reason,
			 const struct timer_event *ev)
{
	const char *comm;

	if (ev->has & TIMER_HAS_BASE)
		return ev->flags & START_MIGRATE;
	if (ev->wheel && reason != REASON_UNKNOWN)
		return reason == REASON_MIGRATE;
	if (ev->ctx != TIMER_CTX_TASK)
		return false;

	/* A mod_timer() that changes nothing is not traced. */
	if (ev->wheel) {
		return old->armed != TIMER_UNKNOWN && old->expires == ev->expires &&
		       old->base_cpu != (ev->flags & WHEEL_CPUMASK) && old->base_cpu != ev->cpu &&
		       !timer_instance__runs(old, TIMER_FUNC_WORK);
	}
	if (old->armed != TIMER_UNKNOWN && old->expires != ev->expires)
		return false;
	comm = timer_names__task(&p->names, ev->tid);
	return comm && strstarts(comm, "migration/");
}

static bool is_restart(const struct timer_frame *frame, const struct timer_event *ev)
{
	if (ev->has & TIMER_HAS_BASE)
		return ev->flags & START_RESTART;
	return !ev->wheel && ev->ctx != TIMER_CTX_TASK && !ev->mode &&
	       frame->last_kind == TIMER_EV_EXIT && frame->last_addr == ev->addr;
}

static void describe_hrtimer(struct timer_memory *mem, struct timer_instance *inst, bool restart,
			     const struct timer_event *ev)
{
	/* A restart is traced with the plainest mode, whatever the timer is. */
	if (restart) {
		mem->context = ev->ctx;
	} else {
		mem->context = ev->mode & MODE_SOFT ? TIMER_CTX_SOFT : TIMER_CTX_HARD;
		mem->pinned = !!(ev->mode & MODE_PINNED);
	}
	if (ev->has & TIMER_HAS_BASE) {
		mem->context = ev->flags & START_SOFT ? TIMER_CTX_SOFT : TIMER_CTX_HARD;
		mem->clockid = ev->clockid;
		inst->base_cpu = ev->base_cpu;
	}
	inst->context = mem->context;
	inst->pinned = mem->pinned;
	inst->clockid = mem->clockid;
}

/* Deal with the instance that @ev replaces. Returns true if it lives on instead. */
static bool replace_pending(struct timer_pairing *p, struct timer_frame *frame, struct timer *t,
			    struct timer_func *func, const struct timer_event *ev)
{
	bool tells = ev->has & TIMER_HAS_WAS_ARMED;
	struct timer_instance *old = NULL;
	int reason = REASON_UNKNOWN;

	if (is_event_of(frame->dequeued, ev)) {
		old = frame->dequeued;
		reason = frame->reason;
		frame->dequeued = NULL;
	} else if (tells && ev->was_armed) {
		old = timer_store__dequeue(p, t, event_type(ev), ev->addr, ev);
	} else if (tells && t->queued) {
		/* It is off the queue, so its callback is about to run elsewhere. */
		timer_store__discard(p, &t->firing, true);
		t->firing = t->queued;
		t->queued = NULL;
	}
	timer_store__discard(p, &t->queued, true);
	if (!old)
		return false;

	old->func = old->func ?: func;
	if (!is_migration(p, old, reason, ev)) {
		timer_store__close(p, old, TIMER_REARMED);
		return false;
	}

	if (ev->wheel)
		set_wheel_flags(old, ev->flags);
	else if (ev->has & TIMER_HAS_BASE)
		old->base_cpu = ev->base_cpu;
	old->ended = TIMER_UNKNOWN;
	t->queued = old;
	p->totals.migrated++;
	return true;
}

static void handle_start(struct timer_pairing *p, struct timer_frame *frame, struct timer *t,
			 const struct timer_event *ev)
{
	struct timer_func *func = timer_names__func(&p->names, ev->function);
	bool restart = is_restart(frame, ev);
	struct timer_memory *mem = &t->mem;
	struct timer_instance *inst;

	if (replace_pending(p, frame, t, func, ev))
		return;

	inst = timer_instance__new(event_type(ev), ev->addr);
	inst->func = func;
	if (timer_instance__runs(inst, TIMER_FUNC_WORK))
		inst->work = mem->work;
	if (ev->wheel)
		set_wheel_flags(inst, ev->flags);
	else
		describe_hrtimer(mem, inst, restart, ev);

	timer_owner__assign(p, mem, inst, ev, restart, is_event_of(frame->running, ev));
	timer_store__open(p, t, inst, ev);
	timer_timing__start(p, inst, ev);
}

static bool could_expire(const struct timer_instance *inst, const struct timer_event *ev)
{
	if (!inst || inst->armed == TIMER_UNKNOWN)
		return inst;
	if (ev->has & TIMER_HAS_DEADLINE)
		return inst->expires == ev->expires && inst->softexpires == ev->softexpires;
	return ev->now >= inst->softexpires;
}

/* The instance whose callback @ev begins. */
static struct timer_instance *take_expiring(struct timer_pairing *p, struct timer_frame *frame,
					    struct timer *t, const struct timer_event *ev)
{
	struct timer_instance *inst = NULL;

	if (is_event_of(frame->dequeued, ev)) {
		inst = frame->dequeued;
		frame->dequeued = NULL;
		return inst;
	}

	/* Where each dequeue is traced, what is queued now cannot be what runs. */
	if (timer_pairing__has(p, TIMER_EV_CANCEL) &&
	    (ev->wheel || p->lacks & TIMER_HAS_WAS_ARMED))
		return timer_store__unseen(p, t, event_type(ev), ev->addr);
	if (ev->wheel)
		return timer_store__dequeue(p, t, TIMER_TYPE_WHEEL, ev->addr, ev);

	/* In the race, the batch began before the timer was armed again. */
	if (t->firing && t->queued && could_expire(t->queued, ev) && p->clock.monotonic &&
	    ev->now <= ev->time && ev->now > t->queued->armed)
		timer_store__discard(p, &t->firing, true);

	if (could_expire(t->firing, ev)) {
		inst = t->firing;
		t->firing = NULL;
	} else if (could_expire(t->queued, ev)) {
		inst = t->queued;
		t->queued = NULL;
	}
	timer_store__discard(p, &t->firing, true);
	return inst ?: timer_store__unseen(p, t, TIMER_TYPE_HRTIMER, ev->addr);
}

static void abandon_callback(struct timer_pairing *p, struct timer_frame *frame, bool at_end)
{
	if (!frame->running)
		return;
	if (!at_end && !timer_loss__since(&p->loss, frame->running->ended))
		timer_pairing__unpaired(p);
	timer_instance__put(p, frame->running);
	frame->running = NULL;
}

static void handle_entry(struct timer_pairing *p, struct timer_frame *frame, struct timer *t,
			 const struct timer_event *ev)
{
	struct timer_instance *inst = take_expiring(p, frame, t, ev);

	abandon_callback(p, frame, false);
	frame->running = inst;

	/* The function can have changed, but a racing shutdown makes it NULL. */
	if (ev->function && (!inst->func || inst->func->addr != (u64)ev->function))
		inst->func = timer_names__func(&p->names, ev->function);
	if (!timer_instance__runs(inst, TIMER_FUNC_WORK))
		inst->work = NULL;
	if (ev->has & TIMER_HAS_REQUEST)
		set_wheel_flags(inst, ev->flags);
	if (ev->ctx != TIMER_CTX_TASK)
		inst->context = ev->ctx;
	inst->outcome = TIMER_EXPIRED;
	timer_instance__end(inst, ev);

	timer_timing__expire(p, inst, ev);
	timer_effects__entry(p, inst, ev);
	if (p->find_causes)
		timer_holders__entry(p, inst);
	t->mem.of_scheduler = timer_instance__runs(inst, TIMER_FUNC_SCHED);
	t->mem.expired = ev->time;
	t->mem.softexpires = inst->softexpires;
}

/* The caller does the callback's work itself, so a periodic timer goes on from here. */
static void handle_already_due(struct timer_pairing *p, struct timer_frame *frame __maybe_unused,
			       struct timer *t, const struct timer_event *ev)
{
	struct timer_instance *inst = timer_store__dequeue(p, t, TIMER_TYPE_HRTIMER, ev->addr, ev);

	t->mem.expired = ev->time;
	t->mem.softexpires = inst->softexpires;
	timer_store__close(p, inst, TIMER_ALREADY_DUE);
}

static void handle_exit(struct timer_pairing *p, struct timer_cpu *cpu,
			const struct timer_event *ev)
{
	struct timer_frame *frame = &cpu->frames[ev->ctx];
	struct timer_instance *inst = frame->running, *outer;

	if (!is_event_of(inst, ev) || timer_loss__since(&p->loss, inst->ended)) {
		/* A lost entry is at most as old as the last callback here. */
		if (!inst && !timer_loss__since(&p->loss, cpu->last_exit))
			timer_pairing__unpaired(p);
		abandon_callback(p, frame, false);
		return;
	}

	inst->exited = max(ev->time, inst->ended);
	inst->run = max_t(s64, inst->exited - inst->ended - inst->nested, 0);
	outer = cpu->frames[TIMER_CTX_SOFT].running;
	if (outer && ev->ctx == TIMER_CTX_HARD)
		outer->nested += min_t(s64, inst->run, INT64_MAX - outer->nested);

	cpu->last_exit = inst->exited;
	timer_effects__exit(p, inst);
	frame->running = NULL;
	timer_instance__put(p, inst);
}

static void handle_work(struct timer_pairing *p, struct timer_frame *frame,
			const struct timer_event *ev)
{
	struct timer_instance *inst = frame->running;
	struct timer *t;

	if (!inst || !timer_instance__runs(inst, TIMER_FUNC_WORK) ||
	    timer_loss__since(&p->loss, inst->ended))
		return;

	inst->work = timer_names__func(&p->names, ev->function);
	t = timer_store__find(p, inst->type, inst->addr);
	if (t) {
		t->mem.work = inst->work;
		timer_store__release_held(p, t);
	}
}

/*
 * A driver that registers a step also has it run on each CPU, but never the
 * first, and not downwards. Before 6.2, the boot CPU's target is always 0.
 */
static void handle_hotplug(struct timer_pairing *p, const struct timer_event *ev)
{
	if ((u64)ev->target_cpu < MAX_NR_CPUS &&
	    (ev->state == CPUHP_CREATE_THREADS || (ev->target_cpu && ev->target_state < ev->state)))
		__set_bit(ev->target_cpu, p->hotplugged);
}

typedef void (*handler_t)(struct timer_pairing *p, struct timer_frame *frame, struct timer *t,
			  const struct timer_event *ev);

/* Call @handle with the timer that @ev is about. */
static void with_timer(struct timer_pairing *p, struct timer_frame *frame,
		       const struct timer_event *ev, handler_t handle)
{
	struct timer *t = timer_store__get(p, event_type(ev), ev->addr, ev->time);

	handle(p, frame, t, ev);
	timer_store__put(p, t);
}

void timer_pairing__event(struct timer_pairing *p, const struct timer_event *ev)
{
	struct timer_frame *frame;
	struct timer_cpu *cpu;

	if (ev->cpu >= p->nr_cpus) {
		p->cpus = timer__resize(p->cpus, ev->cpu + 1, sizeof(*p->cpus));
		memset(p->cpus + p->nr_cpus, 0, (ev->cpu + 1 - p->nr_cpus) * sizeof(*p->cpus));
		p->nr_cpus = ev->cpu + 1;
	}
	cpu = &p->cpus[ev->cpu];
	frame = &cpu->frames[ev->ctx];

	if (!p->first)
		p->first = ev->time;
	p->last = max(p->last, ev->time);
	p->compared = ev->time;
	timer_loss__advance(&p->loss, ev->time);
	if (p->find_causes)
		timer_holders__event(p, ev);
	/* It can come between any two events. */
	if (ev->kind == TIMER_EV_NMI)
		return;
	settle_overtaken(p, cpu, ev);
	timer_effects__event(p, ev, frame->running);

	switch ((int)ev->kind) {
	case TIMER_EV_INIT:
		with_timer(p, frame, ev, handle_init);
		break;
	case TIMER_EV_START:
		with_timer(p, frame, ev, handle_start);
		break;
	case TIMER_EV_CANCEL:
		with_timer(p, frame, ev, handle_cancel);
		break;
	case TIMER_EV_ENTRY:
		with_timer(p, frame, ev, handle_entry);
		break;
	case TIMER_EV_ALREADY_DUE:
		with_timer(p, frame, ev, handle_already_due);
		break;
	case TIMER_EV_EXIT:
		handle_exit(p, cpu, ev);
		break;
	case TIMER_EV_ITIMER_STATE:
	case TIMER_EV_ITIMER_EXPIRE:
		timer_itimer__event(p, frame, ev);
		break;
	case TIMER_EV_WORK:
		handle_work(p, frame, ev);
		return;
	case TIMER_EV_NEW_TASK:
		if (ev->has & TIMER_HAS_NAME)
			timer_names__set_task(&p->names, ev->task, ev->name);
		return;
	case TIMER_EV_HOTPLUG:
		handle_hotplug(p, ev);
		return;
	default:
		return;
	}

	p->totals.events++;
	frame->last_kind = ev->kind;
	frame->last_addr = ev->addr;
}

/* Deliver all that is still open. */
void timer_pairing__finish(struct timer_pairing *p)
{
	timer_loss__advance(&p->loss, INT64_MAX);
	for (int i = 0; i < p->nr_cpus; i++) {
		for (int ctx = 0; ctx < TIMER_NR_CTX; ctx++) {
			struct timer_frame *frame = &p->cpus[i].frames[ctx];

			if (frame->dequeued)
				settle(p, frame, true);
			abandon_callback(p, frame, true);
		}
	}
	timer_effects__finish(p);
	timer_store__finish(p);
}

static void ignore_instance(struct timer_pairing *p __maybe_unused,
			    const struct timer_instance *inst __maybe_unused)
{
}

void timer_pairing__exit(struct timer_pairing *p)
{
	p->deliver = ignore_instance;
	timer_pairing__finish(p);
	timer_holders__exit(p);
	zfree(&p->cpus);
	timer_loss__exit(&p->loss);
	timer_names__exit(&p->names);
}
