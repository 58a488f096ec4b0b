/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_STORE_H
#define __PERF_TIMER_STORE_H

#include "timer/state.h"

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
		/* Waking perf can arm or cancel it, and the kernel hides that from perf. */
		bool			of_scheduler;
		struct timer_owner	owner;
		const char		*caller, *cgroup, *site, *stack;
		struct timer_func	*work;
		int			clockid, context, pinned;
		s64			expired, softexpires, period;
	} mem;
};

void timer_store__init(struct timer_pairing *p);
struct timer *timer_store__find(struct timer_pairing *p, enum timer_type type, u64 addr);
void timer_store__close(struct timer_pairing *p, struct timer_instance *inst,
			enum timer_outcome outcome);
void timer_store__release_held(struct timer_pairing *p, struct timer *t);
void timer_store__discard(struct timer_pairing *p, struct timer_instance **inst, bool unpaired);
void timer_store__forget(struct timer_pairing *p, struct timer *t, bool unpaired);
struct timer *timer_store__get(struct timer_pairing *p, enum timer_type type, u64 addr, s64 time);
void timer_store__put(struct timer_pairing *p, struct timer *t);
struct timer_instance *timer_store__unseen(struct timer_pairing *p, struct timer *t,
					   enum timer_type type, u64 addr);
struct timer_instance *timer_store__dequeue(struct timer_pairing *p, struct timer *t,
					    enum timer_type type, u64 addr,
					    const struct timer_event *ev);
void timer_store__open(struct timer_pairing *p, struct timer *t, struct timer_instance *inst,
		       const struct timer_event *ev);
void timer_store__finish(struct timer_pairing *p);

#endif /* __PERF_TIMER_STORE_H */
