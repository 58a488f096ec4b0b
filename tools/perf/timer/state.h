/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the pairing share. pair.h has the overview. */
#ifndef __PERF_TIMER_STATE_H
#define __PERF_TIMER_STATE_H

#include <linux/list.h>
#include "timer/clock.h"
#include "timer/instance.h"
#include "timer/loss.h"
#include "timer/names.h"
#include "timer/notes.h"

/* What is in progress in one context of one CPU. */
struct timer_frame {
	struct timer_instance	*running;
	/* Taken off its queue. The next event says why, unless @reason does. */
	struct timer_instance	*dequeued;
	int			reason;
	/* The latest timer event */
	enum timer_event_kind	last_kind;
	s64			last_addr;
};

struct timer_cpu {
	struct timer_frame	frames[TIMER_NR_CTX];
	/* When its last callback ended */
	s64			last_exit;
	/* The wheel bucket that is being run, and since when */
	s64			bucket, bucket_time;
};

struct timer_totals {
	s64	events, armed, unseen, outcomes[TIMER_NR_OUTCOMES];
	s64	unpaired, past, stepped, clamped, negative, migrated;
};

struct timer_pairing {
	/* Gets each instance once, when all about it is known. */
	void			(*deliver)(struct timer_pairing *p,
					   const struct timer_instance *inst);
	/* Delay delayed work that did not run, in the hope of learning its name. */
	bool			hold_work;
	/* Keep what timer_causes__find() needs. */
	bool			find_causes;
	unsigned int		kinds;		/* Bit mask of the recorded event kinds */
	unsigned int		lacks;		/* enum timer_feature */

	struct timer_clock	clock;
	struct timer_loss	loss;
	struct timer_names	names;
	struct timer_notes	notes;
	struct timer_totals	totals;
	s64			first, last;
	/* The current event is checked against what was seen at this time. */
	s64			compared;

	struct timer_cpu	*cpus;
	int			nr_cpus;
	/* CPUs that went offline or came online. No event of perf's survives that. */
	DECLARE_BITMAP(hotplugged, MAX_NR_CPUS);

	/* Private to store.c */
	struct hashmap		timers;
	struct list_head	dormant;
	int			nr_dormant, nr_held;

	/* Private to effects.c */
	struct hashmap		wakees;
	struct effects_cpu	*effects;
	int			nr_effects;

	/* Private to holders.c */
	struct holders_cpu	*holders;
	int			nr_holders;
};

static inline bool timer_pairing__has(const struct timer_pairing *p, enum timer_event_kind kind)
{
	return p->kinds & (1U << kind);
}

/*
 * The current event contradicts an earlier one. That is to be expected while the
 * CPUs start or stop recording, which they do one after the other.
 */
static inline void timer_pairing__unpaired(struct timer_pairing *p)
{
	if (!p->clock.monotonic ||
	    (p->compared >= p->notes.start && (!p->notes.end || p->last <= p->notes.end)))
		p->totals.unpaired++;
}

static inline bool timer_instance__runs(const struct timer_instance *inst,
					enum timer_func_kind kind)
{
	return inst->func && inst->func->kind == kind;
}

static inline void timer_instance__end(struct timer_instance *inst, const struct timer_event *ev)
{
	inst->ended = ev->time;
	inst->cpu = ev->cpu;
}

/* instance.c */
struct timer_instance *timer_instance__new(enum timer_type type, u64 addr);
void timer_instance__put(struct timer_pairing *p, struct timer_instance *inst);

/* timing.c */
void timer_timing__start(struct timer_pairing *p, struct timer_instance *inst,
			 const struct timer_event *ev);
void timer_timing__expire(struct timer_pairing *p, struct timer_instance *inst,
			  const struct timer_event *ev);
void timer_timing__finish(struct timer_instance *inst);

#endif /* __PERF_TIMER_STATE_H */
