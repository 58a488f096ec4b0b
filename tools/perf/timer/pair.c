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
#include <sys/time.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "timer/alloc.h"
#include "timer/pair.h"

/* Values in the kernel's trace records */
#define WHEEL_CPUMASK		0x0003ffff
#define WHEEL_DEFERRABLE	0x00080000
#define WHEEL_PINNED		0x00100000
#define MODE_REL		0x01
#define MODE_PINNED		0x02
#define MODE_SOFT		0x04
#define MODE_HARD		0x08
#define START_SOFT		0x02
#define START_RESTART		0x04
#define START_MIGRATE		0x08

enum { REASON_UNKNOWN = -1, REASON_DELETE, REASON_REARM, REASON_EXPIRE, REASON_MIGRATE };

/* These bound the memory for timers that are not pending. */
#define MAX_DORMANT		16384
#define MAX_HELD		16384

/* How long a preempted soft interrupt may take from a dequeue to the callback */
#define MAX_DEQUEUE_NS		(100 * (s64)NSEC_PER_MSEC)

struct timer {
	u64			key;
	struct timer_instance	*queued, *firing;
	/* Ended delayed work whose function is not known yet */
	struct timer_instance	*held;
	struct list_head	dormant;
	s64			touched;

	/* What one instance passes on to the next */
	struct timer_memory {
		bool			tracked;	/* We know whether it is pending. */
		bool			fresh;		/* Not armed since its setup */
		struct timer_owner	owner;
		const char		*caller;
		struct timer_func	*work;
		int			clockid, context, pinned;
		s64			expired, softexpires, period;
	} mem;
};

static const struct timer_memory no_memory = {
	.owner = { NULL, -1, -1 }, .clockid = -1, .context = -1, .pinned = -1,
};

void timer_pairing__init(struct timer_pairing *p)
{
	memset(p, 0, sizeof(*p));
	timer_clock__init(&p->clock);
	timer_names__init(&p->names);
	hashmap__init(&p->timers, timer__hash_u64, timer__equal_u64, NULL);
	hashmap__init(&p->wakees, timer__hash_long, timer__equal_long, NULL);
	INIT_LIST_HEAD(&p->dormant);
}

/* No two kinds share a key. The top two bits of an address tell no timers apart. */
static u64 timer_key(enum timer_type type, u64 addr)
{
	if (timer_type__is_cpu_time(type))
		return addr << 2 | (type == TIMER_TYPE_PROF ? 3 : 2);
	return addr << 2 | (type == TIMER_TYPE_WHEEL);
}

static int event_type(const struct timer_event *ev)
{
	return ev->wheel ? TIMER_TYPE_WHEEL : TIMER_TYPE_HRTIMER;
}

static bool is_event_of(const struct timer_instance *inst, const struct timer_event *ev)
{
	return inst && inst->addr == (u64)ev->addr && inst->type == event_type(ev);
}

static bool func_is(const struct timer_instance *inst, enum timer_func_kind kind)
{
	return inst->func && inst->func->kind == kind;
}

static struct timer *find_timer(struct timer_pairing *p, enum timer_type type, u64 addr)
{
	u64 key = timer_key(type, addr);
	struct timer *t = NULL;

	hashmap__find(&p->timers, &key, &t);
	return t;
}

static void close_instance(struct timer_pairing *p, struct timer_instance *inst,
			   enum timer_outcome outcome)
{
	struct timer *t;

	inst->outcome = outcome;
	if (p->hold_work && func_is(inst, TIMER_FUNC_WORK) && !inst->work &&
	    (outcome == TIMER_CANCELLED || outcome == TIMER_REARMED) && p->nr_held < MAX_HELD) {
		t = find_timer(p, inst->type, inst->addr);
		if (t) {
			inst->next = t->held;
			t->held = inst;
			p->nr_held++;
			return;
		}
	}
	timer_instance__put(p, inst);
}

static void release_held(struct timer_pairing *p, struct timer *t)
{
	while (t->held) {
		struct timer_instance *inst = t->held;

		t->held = inst->next;
		p->nr_held--;
		inst->work = t->mem.work;
		timer_instance__put(p, inst);
	}
}

/* Give up on an instance whose end we will not see. */
static void discard(struct timer_pairing *p, struct timer_instance **inst, bool unpaired)
{
	if (!*inst)
		return;
	p->totals.unpaired += unpaired;
	close_instance(p, *inst, TIMER_DISCARDED);
	*inst = NULL;
}

static void forget(struct timer_pairing *p, struct timer *t, bool unpaired)
{
	discard(p, &t->firing, unpaired);
	discard(p, &t->queued, unpaired);
	release_held(p, t);
	t->mem = no_memory;
}

static struct timer *get_timer(struct timer_pairing *p, enum timer_type type, u64 addr, s64 time)
{
	struct timer *t = find_timer(p, type, addr);

	if (!t) {
		t = timer__zalloc(sizeof(*t));
		t->key = timer_key(type, addr);
		t->mem = no_memory;
		INIT_LIST_HEAD(&t->dormant);
		timer__need_memory(!hashmap__add(&p->timers, &t->key, t));
	} else if (timer_loss__since(&p->loss, t->touched)) {
		forget(p, t, false);
	}
	if (!list_empty(&t->dormant)) {
		list_del_init(&t->dormant);
		p->nr_dormant--;
	}
	t->touched = time;
	return t;
}

static void put_timer(struct timer_pairing *p, struct timer *t)
{
	t->mem.tracked = true;
	if (t->queued || t->firing)
		return;

	list_add_tail(&t->dormant, &p->dormant);
	if (++p->nr_dormant <= MAX_DORMANT)
		return;

	t = list_first_entry(&p->dormant, struct timer, dormant);
	list_del(&t->dormant);
	p->nr_dormant--;
	release_held(p, t);
	hashmap__delete(&p->timers, &t->key, NULL, NULL);
	free(t);
}

static struct timer_instance *armed_unseen(struct timer_pairing *p, struct timer *t,
					   enum timer_type type, u64 addr)
{
	struct timer_instance *inst = timer_instance__new(type, addr);

	p->totals.unseen++;
	if (t->mem.tracked && timer_pairing__has(p, TIMER_EV_START))
		p->totals.unpaired++;
	inst->work = t->mem.work;
	return inst;
}

static void set_end(struct timer_instance *inst, const struct timer_event *ev)
{
	inst->ended = ev->time;
	inst->cpu = ev->cpu;
}

/* The instance that @ev takes off the queue. */
static struct timer_instance *dequeue(struct timer_pairing *p, struct timer *t,
				      enum timer_type type, u64 addr, const struct timer_event *ev)
{
	struct timer_instance *inst = t->queued ?: armed_unseen(p, t, type, addr);

	t->queued = NULL;
	set_end(inst, ev);
	return inst;
}

/* Neither a start nor an expiry followed the dequeue. */
static void settle(struct timer_pairing *p, struct timer_frame *frame, bool at_end)
{
	bool lost = timer_loss__since(&p->loss, frame->dequeued->ended);

	if (frame->reason == REASON_REARM)
		close_instance(p, frame->dequeued, TIMER_REARMED);
	else if (frame->reason == REASON_DELETE || (frame->reason == REASON_UNKNOWN && !lost))
		close_instance(p, frame->dequeued, TIMER_CANCELLED);
	else
		discard(p, &frame->dequeued, !lost && !at_end);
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
		if (ctx == TIMER_CTX_SOFT && (ev->ctx != ctx || ev->kind >= TIMER_EV_WORK) &&
		    (ev->ctx == TIMER_CTX_HARD || ev->time - inst->ended < MAX_DEQUEUE_NS))
			continue;
		settle(p, frame, false);
	}
}

static void handle_init(struct timer_pairing *p, struct timer *t, const struct timer_event *ev)
{
	forget(p, t, true);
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
	struct timer_instance *inst = dequeue(p, t, event_type(ev), ev->addr, ev);
	int reason = REASON_UNKNOWN;

	if (ev->has & TIMER_HAS_REASON)
		reason = ev->reason;
	else if (!ev->wheel && !(p->lacks & TIMER_HAS_WAS_ARMED))
		reason = REASON_DELETE;

	/* setitimer() replaces a pending timer by cancelling it first. */
	if (reason == REASON_DELETE && !func_is(inst, TIMER_FUNC_ITIMER)) {
		close_instance(p, inst, TIMER_CANCELLED);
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
		       !func_is(old, TIMER_FUNC_WORK);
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

static struct timer_owner current_task(struct timer_pairing *p, const struct timer_event *ev)
{
	return (struct timer_owner) { timer_names__task(&p->names, ev->tid), ev->pid, ev->tid };
}

/* In an interrupt, and in the scheduler's own timers, the current task is a bystander. */
static struct timer_owner armed_by(struct timer_pairing *p, const struct timer_instance *inst,
				   const struct timer_event *ev)
{
	const char *name;

	if (func_is(inst, TIMER_FUNC_SCHED))
		name = "[sched]";
	else if (ev->ctx != TIMER_CTX_TASK)
		name = ev->ctx == TIMER_CTX_HARD ? "[irq]" : "[softirq]";
	else if (!ev->tid)
		name = "[idle]";
	/* Without symbols, this is all that marks the tick. */
	else if (!ev->wheel && func_is(inst, TIMER_FUNC_NAMELESS) &&
		 ev->mode & MODE_HARD && ev->mode & MODE_PINNED)
		name = "[kernel]";
	else
		return current_task(p, ev);
	return (struct timer_owner) { name, -1, -1 };
}

/* The period is not traced. The shortest step seen so far is a multiple of it. */
static void count_missed(struct timer_memory *mem, struct timer_instance *inst,
			 const struct timer_event *ev)
{
	s64 step = timer__sub(ev->softexpires, mem->softexpires);

	if (!mem->expired || !mem->softexpires || step <= 0 || func_is(inst, TIMER_FUNC_TICK))
		return;
	if (!mem->period || step < mem->period)
		mem->period = step;
	if (step % mem->period == 0)
		inst->missed = step / mem->period - 1;
}

static void open_instance(struct timer_pairing *p, struct timer *t, struct timer_instance *inst,
			  const struct timer_event *ev)
{
	inst->armed = ev->time;
	inst->arm_cpu = ev->cpu;
	inst->cpu = ev->cpu;
	t->queued = inst;
	t->mem.owner = inst->owner;
	t->mem.fresh = false;
	p->totals.armed++;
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
		old = dequeue(p, t, event_type(ev), ev->addr, ev);
	} else if (tells && t->queued) {
		/* It is off the queue, so its callback is about to run elsewhere. */
		discard(p, &t->firing, true);
		t->firing = t->queued;
		t->queued = NULL;
	}
	discard(p, &t->queued, true);
	if (!old)
		return false;

	old->func = old->func ?: func;
	if (!is_migration(p, old, reason, ev)) {
		close_instance(p, old, TIMER_REARMED);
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
	bool restart = is_restart(frame, ev), by_itself, by_consumer;
	struct timer_memory *mem = &t->mem;
	struct timer_instance *inst;

	if (replace_pending(p, frame, t, func, ev))
		return;

	inst = timer_instance__new(event_type(ev), ev->addr);
	inst->func = func;
	if (func_is(inst, TIMER_FUNC_WORK))
		inst->work = mem->work;
	if (ev->wheel)
		set_wheel_flags(inst, ev->flags);
	else
		describe_hrtimer(mem, inst, restart, ev);

	/* timerfd and POSIX timers are set up anew whenever user space sets them. */
	by_itself = restart || is_event_of(frame->running, ev);
	by_consumer = !by_itself && !mem->fresh && mem->expired && !(ev->mode & MODE_REL) &&
		      (func_is(inst, TIMER_FUNC_PERIODIC) || func_is(inst, TIMER_FUNC_ITIMER));

	if (by_itself || (by_consumer && mem->owner.name)) {
		inst->owner = mem->owner;
	} else {
		inst->owner = armed_by(p, inst, ev);
		mem->caller = ev->callchain ? timer_names__caller(&p->names, ev->callchain) : NULL;
	}
	inst->caller = mem->caller;

	if (by_consumer)
		inst->rearm_delay = ev->time - mem->expired;
	if (restart || by_consumer)
		count_missed(mem, inst, ev);
	else
		mem->period = 0;
	mem->expired = 0;

	open_instance(p, t, inst, ev);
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
		return armed_unseen(p, t, event_type(ev), ev->addr);
	if (ev->wheel)
		return dequeue(p, t, TIMER_TYPE_WHEEL, ev->addr, ev);

	/* In the race, the batch began before the timer was armed again. */
	if (t->firing && t->queued && could_expire(t->queued, ev) && p->clock.monotonic &&
	    ev->now <= ev->time && ev->now > t->queued->armed)
		discard(p, &t->firing, true);

	if (could_expire(t->firing, ev)) {
		inst = t->firing;
		t->firing = NULL;
	} else if (could_expire(t->queued, ev)) {
		inst = t->queued;
		t->queued = NULL;
	}
	discard(p, &t->firing, true);
	return inst ?: armed_unseen(p, t, TIMER_TYPE_HRTIMER, ev->addr);
}

static void abandon_callback(struct timer_pairing *p, struct timer_frame *frame, bool at_end)
{
	if (!frame->running)
		return;
	p->totals.unpaired += !at_end && !timer_loss__since(&p->loss, frame->running->ended);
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
	if (!func_is(inst, TIMER_FUNC_WORK))
		inst->work = NULL;
	if (ev->has & TIMER_HAS_REQUEST)
		set_wheel_flags(inst, ev->flags);
	if (ev->ctx != TIMER_CTX_TASK)
		inst->context = ev->ctx;
	inst->outcome = TIMER_EXPIRED;
	set_end(inst, ev);

	timer_timing__expire(p, inst, ev);
	timer_effects__entry(p, inst, ev);
	t->mem.expired = ev->time;
	t->mem.softexpires = inst->softexpires;
}

/* The caller does the callback's work itself, so a periodic timer goes on from here. */
static void handle_already_due(struct timer_pairing *p, struct timer *t,
			       const struct timer_event *ev)
{
	struct timer_instance *inst = dequeue(p, t, TIMER_TYPE_HRTIMER, ev->addr, ev);

	t->mem.expired = ev->time;
	t->mem.softexpires = inst->softexpires;
	close_instance(p, inst, TIMER_ALREADY_DUE);
}

static void handle_exit(struct timer_pairing *p, struct timer_cpu *cpu,
			const struct timer_event *ev)
{
	struct timer_frame *frame = &cpu->frames[ev->ctx];
	struct timer_instance *inst = frame->running, *outer;

	if (!is_event_of(inst, ev) || timer_loss__since(&p->loss, inst->ended)) {
		/* A lost entry is at most as old as the last callback here. */
		if (!inst && !timer_loss__since(&p->loss, cpu->recent[0].exited))
			p->totals.unpaired++;
		abandon_callback(p, frame, false);
		return;
	}

	inst->exited = max(ev->time, inst->ended);
	inst->run = max_t(s64, inst->exited - inst->ended - inst->nested, 0);
	outer = cpu->frames[TIMER_CTX_SOFT].running;
	if (outer && ev->ctx == TIMER_CTX_HARD)
		outer->nested += min_t(s64, inst->run, INT64_MAX - outer->nested);

	timer_effects__exit(p, inst);
	frame->running = NULL;
	timer_instance__put(p, inst);
}

static void handle_work(struct timer_pairing *p, struct timer_frame *frame,
			const struct timer_event *ev)
{
	struct timer_instance *inst = frame->running;
	struct timer *t;

	if (!inst || !func_is(inst, TIMER_FUNC_WORK) || timer_loss__since(&p->loss, inst->ended))
		return;

	inst->work = timer_names__func(&p->names, ev->function);
	t = find_timer(p, inst->type, inst->addr);
	if (t) {
		t->mem.work = inst->work;
		release_held(p, t);
	}
}

/* ITIMER_REAL is an hrtimer and is counted as that. Its own events add to it. */
static void handle_real_itimer(struct timer_pairing *p, struct timer_frame *frame,
			       const struct timer_event *ev)
{
	struct timer_instance *inst = frame->running;
	struct timer *t;

	if (ev->kind == TIMER_EV_ITIMER_STATE) {
		if (frame->last_kind != TIMER_EV_START || !(ev->value_sec || ev->value_nsec))
			return;
		t = find_timer(p, TIMER_TYPE_HRTIMER, frame->last_addr);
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

	if (func_is(inst, TIMER_FUNC_NAMELESS))
		inst->func->kind = TIMER_FUNC_ITIMER;
}

static void arm_cpu_itimer(struct timer_pairing *p, struct timer *t, enum timer_type type,
			   struct timer_owner owner, s64 expires, const struct timer_event *ev)
{
	struct timer_instance *inst = timer_instance__new(type, ev->pid);

	inst->owner = owner;
	inst->expires = expires;
	inst->timeout = t->mem.period;
	inst->granted = 0;
	if (ev->kind == TIMER_EV_ITIMER_STATE) {
		inst->timeout = (u64)ev->value_sec * NSEC_PER_SEC + ev->value_nsec;
		/* setitimer() adds one tick. A reload does not. */
		inst->granted = p->clock.tick_ns;
	}
	open_instance(p, t, inst, ev);
}

/* These run on their process's CPU time, in its context, and reload without an event. */
static void handle_cpu_itimer(struct timer_pairing *p, const struct timer_event *ev)
{
	enum timer_type type = ev->which == ITIMER_PROF ? TIMER_TYPE_PROF : TIMER_TYPE_VIRTUAL;
	struct timer *t = get_timer(p, type, ev->pid, ev->time);
	struct timer_instance *inst;

	if (ev->kind == TIMER_EV_ITIMER_STATE) {
		if (t->queued)
			close_instance(p, dequeue(p, t, type, ev->pid, ev),
				       ev->expires ? TIMER_REARMED : TIMER_CANCELLED);
		t->mem.period = (u64)ev->interval_sec * NSEC_PER_SEC + ev->interval_nsec;
		if (ev->expires)
			arm_cpu_itimer(p, t, type, current_task(p, ev), ev->expires, ev);
		put_timer(p, t);
		return;
	}

	/* With an interval that we did not see, each reload is unseen too. */
	t->mem.tracked = false;
	inst = dequeue(p, t, type, ev->pid, ev);
	if (inst->armed == TIMER_UNKNOWN) {
		inst->owner = current_task(p, ev);
	} else {
		if (ev->now >= inst->expires) {
			inst->late = timer__sub(ev->now, inst->expires);
			inst->slack = inst->granted;
		}
		if (t->mem.period)
			arm_cpu_itimer(p, t, type, inst->owner,
				       timer__add(inst->expires, t->mem.period), ev);
	}
	close_instance(p, inst, TIMER_EXPIRED);
	put_timer(p, t);
}

/* No event marks the end of the CPU itimers of a process that exits. */
void timer_pairing__process_exit(struct timer_pairing *p, int pid, int cpu, s64 time)
{
	const struct timer_event ev = { .cpu = cpu, .time = time };

	timer_loss__advance(&p->loss, time);
	for (enum timer_type type = TIMER_TYPE_VIRTUAL; type <= TIMER_TYPE_PROF; type++) {
		struct timer *t;

		if (!find_timer(p, type, pid))
			continue;
		t = get_timer(p, type, pid, time);
		if (t->queued)
			close_instance(p, dequeue(p, t, type, pid, &ev), TIMER_CANCELLED);
		put_timer(p, t);
	}
}

static void handle_timer_event(struct timer_pairing *p, struct timer_frame *frame,
			       const struct timer_event *ev)
{
	struct timer *t = get_timer(p, event_type(ev), ev->addr, ev->time);

	if (ev->kind == TIMER_EV_START)
		handle_start(p, frame, t, ev);
	else if (ev->kind == TIMER_EV_ENTRY)
		handle_entry(p, frame, t, ev);
	else if (ev->kind == TIMER_EV_CANCEL)
		handle_cancel(p, frame, t, ev);
	else if (ev->kind == TIMER_EV_INIT)
		handle_init(p, t, ev);
	else
		handle_already_due(p, t, ev);
	put_timer(p, t);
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
	cpu->curr = ev->tid;

	if (!p->first)
		p->first = ev->time;
	p->last = max(p->last, ev->time);
	timer_loss__advance(&p->loss, ev->time);
	settle_overtaken(p, cpu, ev);

	if (ev->kind > TIMER_EV_WORK) {
		timer_effects__event(p, ev);
		return;
	}
	if (ev->kind == TIMER_EV_WORK) {
		handle_work(p, frame, ev);
		return;
	}

	if (ev->kind == TIMER_EV_EXIT)
		handle_exit(p, cpu, ev);
	else if (ev->kind < TIMER_EV_ITIMER_STATE)
		handle_timer_event(p, frame, ev);
	else if (ev->which == ITIMER_REAL)
		handle_real_itimer(p, frame, ev);
	else
		handle_cpu_itimer(p, ev);

	p->totals.events++;
	frame->last_kind = ev->kind;
	frame->last_addr = ev->addr;
}

/* Deliver all that is still open. */
void timer_pairing__finish(struct timer_pairing *p)
{
	struct hashmap_entry *entry;
	size_t bucket;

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

	hashmap__for_each_entry(&p->timers, entry, bucket) {
		struct timer *t = entry->pvalue;

		if (t->queued && !timer_loss__since(&p->loss, t->touched)) {
			close_instance(p, t->queued, TIMER_PENDING);
			t->queued = NULL;
		}
		forget(p, t, false);
		free(t);
	}
	hashmap__clear(&p->timers);
	INIT_LIST_HEAD(&p->dormant);
	p->nr_dormant = 0;
}

static void ignore_instance(struct timer_pairing *p __maybe_unused,
			    const struct timer_instance *inst __maybe_unused)
{
}

void timer_pairing__exit(struct timer_pairing *p)
{
	p->deliver = ignore_instance;
	timer_pairing__finish(p);
	zfree(&p->cpus);
	timer_loss__exit(&p->loss);
	timer_names__exit(&p->names);
}
