/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_CLOCK_H
#define __PERF_TIMER_CLOCK_H

#include <time.h>
#include "timer/event.h"

struct timer_params;

/* Ascending: a later source overrides an earlier one. */
enum timer_hz_source {
	TIMER_HZ_UNKNOWN,
	TIMER_HZ_SYSTEM,
	TIMER_HZ_HEADER,
	TIMER_HZ_INJECTED,
	TIMER_HZ_OPTION,
};

enum timer_phase_source {
	TIMER_OFFSET_NONE,
	TIMER_OFFSET_FITTED,
	TIMER_OFFSET_INJECTED,
};

#define TIMER_MAX_HZ	100000

/* How the recording machine kept time. Never filled from the reporting one. */
struct timer_clock {
	s64	hz, tick_ns, hrtimer_res_ns;
	/* Jiffy J begins at tick_offset + J * tick_ns, modulo 2^64. */
	u64	tick_offset;
	/* Each clock less CLOCK_MONOTONIC, to within microseconds */
	s64	realtime_offset, boottime_offset, tai_offset;
	enum timer_hz_source	hz_source;
	enum timer_phase_source	phase_source;
	/* Samples carry CLOCK_MONOTONIC times. */
	bool	monotonic;
};

void timer_clock__init(struct timer_clock *clock);
void timer_clock__set_hz(struct timer_clock *clock, u64 hz, enum timer_hz_source source);
void timer_clock__set_params(struct timer_clock *clock, const struct timer_params *params,
			     enum timer_hz_source source);
void timer_clock__injected(struct timer_clock *clock, u64 id, u64 value, u64 time);
s64 *timer_clock__offset(struct timer_clock *clock, int clockid);

s64 timer_clock__jiffies_to_ns(const struct timer_clock *clock, s64 jiffies);
void timer_clock__observe(struct timer_clock *clock, const struct timer_event *ev);
s64 timer_clock__jiffy_time(const struct timer_clock *clock, const struct timer_event *ev,
			    s64 jiffy);

/* @a - @b, for jiffies that wrap at the width that @ev recorded. */
static inline s64 timer_event__jiffies_sub(const struct timer_event *ev, s64 a, s64 b)
{
	s64 delta = timer__sub(a, b);

	return ev->jiffies_bits == 32 ? (s32)delta : delta;
}

#endif /* __PERF_TIMER_CLOCK_H */
