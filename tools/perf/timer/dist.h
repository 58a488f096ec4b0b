/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_DIST_H
#define __PERF_TIMER_DIST_H

#include "timer/event.h"

/* A distribution of durations. All zeroes is an empty one. */
struct timer_dist {
	s64	nr, max, max_time;
	/* Set by timer_dist__finish(), to TIMER_UNKNOWN if there are no values */
	s64	avg, p50, p99;
	double	sum;
	/* The first values, and after those a histogram for each power of two */
	s64	*values;
	u64	**octaves;
};

/* Enough for the average and the maximum. Ignores TIMER_UNKNOWN. */
static inline bool timer_dist__note(struct timer_dist *dist, s64 ns, s64 time)
{
	if (ns == TIMER_UNKNOWN)
		return false;
	if (ns < 0)
		ns = 0;
	if (!dist->nr++ || ns > dist->max) {
		dist->max = ns;
		dist->max_time = time;
	}
	dist->sum += ns;
	return true;
}

void timer_dist__add(struct timer_dist *dist, s64 ns, s64 time);
void timer_dist__finish(struct timer_dist *dist);
void timer_dist__exit(struct timer_dist *dist);

#endif /* __PERF_TIMER_DIST_H */
