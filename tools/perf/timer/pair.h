/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_PAIR_H
#define __PERF_TIMER_PAIR_H

#include <linux/list.h>
#include "timer/clock.h"
#include "timer/instance.h"
#include "timer/loss.h"
#include "timer/names.h"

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
	int			curr;
	struct timer_callback	recent[TIMER_NR_PRECEDING];
	/* The wheel bucket that is being run, and since when */
	s64			bucket, bucket_time;
	/* One sleep of the CPU, up to the end of the wake-up */
	struct {
		bool			open;
		s64			entered, left, charged;
		struct timer_instance	*tick;
	} idle;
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
	unsigned int		kinds;		/* Bit mask of the recorded event kinds */
	unsigned int		lacks;		/* enum timer_feature */

	struct timer_clock	clock;
	struct timer_loss	loss;
	struct timer_names	names;
	struct timer_totals	totals;
	s64			first, last;

	struct timer_cpu	*cpus;
	int			nr_cpus;
	struct hashmap		timers, wakees;
	struct list_head	dormant;
	int			nr_dormant, nr_held;
};

static inline bool timer_pairing__has(const struct timer_pairing *p, enum timer_event_kind kind)
{
	return p->kinds & (1U << kind);
}

/* pair.c */
void timer_pairing__init(struct timer_pairing *p);
void timer_pairing__exit(struct timer_pairing *p);
void timer_pairing__event(struct timer_pairing *p, const struct timer_event *ev);
void timer_pairing__process_exit(struct timer_pairing *p, int pid, int cpu, s64 time);
void timer_pairing__finish(struct timer_pairing *p);

/* instance.c */
struct timer_instance *timer_instance__new(enum timer_type type, u64 addr);
void timer_instance__put(struct timer_pairing *p, struct timer_instance *inst);

/* timing.c */
void timer_timing__start(struct timer_pairing *p, struct timer_instance *inst,
			 const struct timer_event *ev);
void timer_timing__expire(struct timer_pairing *p, struct timer_instance *inst,
			  const struct timer_event *ev);
void timer_timing__finish(struct timer_instance *inst);

/* effects.c */
void timer_effects__entry(struct timer_pairing *p, struct timer_instance *inst,
			  const struct timer_event *ev);
void timer_effects__exit(struct timer_pairing *p, const struct timer_instance *inst);
void timer_effects__event(struct timer_pairing *p, const struct timer_event *ev);
void timer_effects__finish(struct timer_pairing *p);

#endif /* __PERF_TIMER_PAIR_H */
