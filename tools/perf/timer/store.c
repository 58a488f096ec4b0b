// SPDX-License-Identifier: GPL-2.0
/*
 * What is known about each timer, found by its address.
 *
 * A timer that is pending holds its open instance. One that is not is dormant:
 * it is kept for what the next instance inherits, but only the most recent ones
 * are, so that memory stays bounded. Everything about a timer is forgotten if
 * events were lost since it was last seen.
 */
#include "timer/alloc.h"
#include "timer/store.h"

/* These bound the memory for timers that are not pending. */
#define MAX_DORMANT		16384
#define MAX_HELD		16384

static const struct timer_memory no_memory = {
	.owner = { NULL, -1, -1 }, .clockid = -1, .context = -1, .pinned = -1,
};

void timer_store__init(struct timer_pairing *p)
{
	hashmap__init(&p->timers, timer__hash_u64, timer__equal_u64, NULL);
	INIT_LIST_HEAD(&p->dormant);
}

/* No two kinds share a key. The top two bits of an address tell no timers apart. */
static u64 timer_key(enum timer_type type, u64 addr)
{
	if (timer_type__is_cpu_time(type))
		return addr << 2 | (type == TIMER_TYPE_PROF ? 3 : 2);
	return addr << 2 | (type == TIMER_TYPE_WHEEL);
}

struct timer *timer_store__find(struct timer_pairing *p, enum timer_type type, u64 addr)
{
	u64 key = timer_key(type, addr);
	struct timer *t = NULL;

	hashmap__find(&p->timers, &key, &t);
	return t;
}

void timer_store__close(struct timer_pairing *p, struct timer_instance *inst,
			enum timer_outcome outcome)
{
	struct timer *t;

	inst->outcome = outcome;
	if (p->hold_work && timer_instance__runs(inst, TIMER_FUNC_WORK) && !inst->work &&
	    (outcome == TIMER_CANCELLED || outcome == TIMER_REARMED) && p->nr_held < MAX_HELD) {
		t = timer_store__find(p, inst->type, inst->addr);
		if (t) {
			inst->next = t->held;
			t->held = inst;
			p->nr_held++;
			return;
		}
	}
	timer_instance__put(p, inst);
}

void timer_store__release_held(struct timer_pairing *p, struct timer *t)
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
void timer_store__discard(struct timer_pairing *p, struct timer_instance **inst, bool unpaired)
{
	if (!*inst)
		return;
	if (unpaired && !timer_instance__runs(*inst, TIMER_FUNC_SCHED))
		timer_pairing__unpaired(p);
	timer_store__close(p, *inst, TIMER_DISCARDED);
	*inst = NULL;
}

void timer_store__forget(struct timer_pairing *p, struct timer *t, bool unpaired)
{
	timer_store__discard(p, &t->firing, unpaired);
	timer_store__discard(p, &t->queued, unpaired);
	timer_store__release_held(p, t);
	t->mem = no_memory;
}

struct timer *timer_store__get(struct timer_pairing *p, enum timer_type type, u64 addr, s64 time)
{
	struct timer *t = timer_store__find(p, type, addr);

	if (!t) {
		t = timer__zalloc(sizeof(*t));
		t->key = timer_key(type, addr);
		t->mem = no_memory;
		INIT_LIST_HEAD(&t->dormant);
		timer__need_memory(!hashmap__add(&p->timers, &t->key, t));
	} else if (timer_loss__since(&p->loss, t->touched)) {
		timer_store__forget(p, t, false);
	}
	if (!list_empty(&t->dormant)) {
		list_del_init(&t->dormant);
		p->nr_dormant--;
	}
	p->compared = t->touched ?: time;
	t->touched = time;
	return t;
}

void timer_store__put(struct timer_pairing *p, struct timer *t)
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
	timer_store__release_held(p, t);
	hashmap__delete(&p->timers, &t->key, NULL, NULL);
	free(t);
}

struct timer_instance *timer_store__unseen(struct timer_pairing *p, struct timer *t,
					   enum timer_type type, u64 addr)
{
	struct timer_instance *inst = timer_instance__new(type, addr);

	p->totals.unseen++;
	if (t->mem.tracked && !t->mem.of_scheduler && timer_pairing__has(p, TIMER_EV_START))
		timer_pairing__unpaired(p);
	inst->work = t->mem.work;
	return inst;
}

/* The instance that @ev takes off the queue. */
struct timer_instance *timer_store__dequeue(struct timer_pairing *p, struct timer *t,
					    enum timer_type type, u64 addr,
					    const struct timer_event *ev)
{
	struct timer_instance *inst = t->queued ?: timer_store__unseen(p, t, type, addr);

	t->queued = NULL;
	timer_instance__end(inst, ev);
	return inst;
}

void timer_store__open(struct timer_pairing *p, struct timer *t, struct timer_instance *inst,
		       const struct timer_event *ev)
{
	inst->armed = ev->time;
	inst->arm_cpu = ev->cpu;
	inst->cpu = ev->cpu;
	t->queued = inst;
	t->mem.owner = inst->owner;
	t->mem.of_scheduler = timer_instance__runs(inst, TIMER_FUNC_SCHED);
	t->mem.fresh = false;
	p->totals.armed++;
}

/* Deliver the instances that are still pending, and free all timers. */
void timer_store__finish(struct timer_pairing *p)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(&p->timers, entry, bucket) {
		struct timer *t = entry->pvalue;

		if (t->queued && !timer_loss__since(&p->loss, t->touched)) {
			timer_store__close(p, t->queued, TIMER_PENDING);
			t->queued = NULL;
		}
		timer_store__forget(p, t, false);
		free(t);
	}
	hashmap__clear(&p->timers);
	INIT_LIST_HEAD(&p->dormant);
	p->nr_dormant = 0;
}
