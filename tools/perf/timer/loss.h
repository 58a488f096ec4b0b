/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_LOSS_H
#define __PERF_TIMER_LOSS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct timer_loss {
	struct timer_loss_cpu {
		s64	last;		/* Time of the latest sample */
		u64	reported;	/* By PERF_RECORD_LOST */
		u64	counted;	/* By PERF_RECORD_LOST_SAMPLES */
	} *cpus;
	int	nr_cpus;
	u64	reported, counted;
	/* Hits that never reached a ring, at unknown times; TIMER_UNKNOWN if not counted */
	s64	missed;
	/* The tracepoint with the most, or NULL if all are of hrtimer_rearm */
	const char *most_missed;
	/* The recording lacks its end. */
	bool	cut_off;

	struct timer_loss_window {
		s64	start, end;
	} *windows;
	size_t	nr, allocated, next;
	bool	sorted;
	/* The latest end of all windows that have begun */
	s64	until;
};

void timer_loss__exit(struct timer_loss *loss);
void timer_loss__sample(struct timer_loss *loss, int cpu, s64 time);
void timer_loss__report(struct timer_loss *loss, int cpu, s64 time, u64 lost);
void timer_loss__count(struct timer_loss *loss, int cpu, u64 lost);
void timer_loss__cut(struct timer_loss *loss, s64 complete);
void timer_loss__finish(struct timer_loss *loss);
void timer_loss__advance(struct timer_loss *loss, s64 time);

/* Could an event be missing between @since and the last timer_loss__advance()? */
static inline bool timer_loss__since(const struct timer_loss *loss, s64 since)
{
	return loss->until && loss->until > since;
}

static inline bool timer_loss__has_samples(const struct timer_loss *loss, int cpu)
{
	return cpu >= 0 && cpu < loss->nr_cpus && loss->cpus[cpu].last;
}

static inline u64 timer_loss__total(const struct timer_loss *loss)
{
	return loss->reported > loss->counted ? loss->reported : loss->counted;
}

#endif /* __PERF_TIMER_LOSS_H */
