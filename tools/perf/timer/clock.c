// SPDX-License-Identifier: GPL-2.0
/*
 * Jiffies and the other clocks, as CLOCK_MONOTONIC time.
 *
 * HZ turns a number of jiffies into a duration. To know when a given jiffy
 * began takes the tick offset as well. The jiffies value in an event is no
 * substitute: it says nothing below one tick, and stands still along with the
 * CPU that keeps the time.
 */
#include <linux/perf_event.h>
#include <linux/time64.h>

#include "util/timer-params.h"
#include "timer/clock.h"

void timer_clock__init(struct timer_clock *clock)
{
	*clock = (struct timer_clock) {
		.hz		 = TIMER_UNKNOWN,
		.tick_ns	 = TIMER_UNKNOWN,
		.hrtimer_res_ns	 = TIMER_UNKNOWN,
		.realtime_offset = TIMER_UNKNOWN,
		.boottime_offset = TIMER_UNKNOWN,
		.tai_offset	 = TIMER_UNKNOWN,
	};
}

void timer_clock__set_hz(struct timer_clock *clock, u64 hz, enum timer_hz_source source)
{
	if (source < clock->hz_source || !hz || hz > TIMER_MAX_HZ)
		return;

	clock->hz = hz;
	clock->tick_ns = (NSEC_PER_SEC + hz / 2) / hz;
	clock->hz_source = source;
}

static void set_tick(struct timer_clock *clock, u64 tick_ns, enum timer_hz_source source)
{
	if (tick_ns)
		timer_clock__set_hz(clock, (NSEC_PER_SEC + tick_ns / 2) / tick_ns, source);
}

void timer_clock__set_params(struct timer_clock *clock, const struct timer_params *params,
			     enum timer_hz_source source)
{
	if (!params->tick_ns)
		return;

	set_tick(clock, params->tick_ns, source);
	clock->hrtimer_res_ns = params->hrtimer_res_ns;
	clock->realtime_offset = params->realtime_offset;
	clock->boottime_offset = params->boottime_offset;
	clock->tai_offset = params->tai_offset;
}

/* NULL for CLOCK_MONOTONIC, and for what is not an hrtimer clock. */
s64 *timer_clock__offset(struct timer_clock *clock, int clockid)
{
	switch (clockid) {
	case CLOCK_REALTIME:
		return &clock->realtime_offset;
	case CLOCK_BOOTTIME:
		return &clock->boottime_offset;
	case CLOCK_TAI:
		return &clock->tai_offset;
	default:
		return NULL;
	}
}

/* A kernel parameter, from a PERF_RECORD_INJECT that was written at @time. */
void timer_clock__injected(struct timer_clock *clock, u64 id, u64 value, u64 time)
{
	s64 offset = clock->monotonic ? (s64)(value - time) : TIMER_UNKNOWN;

	switch (id) {
	case PERF_INJECT_PARAM_HZ:
		timer_clock__set_hz(clock, value, TIMER_HZ_INJECTED);
		break;
	case PERF_INJECT_PARAM_TICK_NSEC:
		set_tick(clock, value, TIMER_HZ_INJECTED);
		break;
	case PERF_INJECT_PARAM_TICK_PHASE:
		if (value && clock->monotonic && clock->hz_source != TIMER_HZ_OPTION) {
			clock->tick_offset = value;
			clock->phase_source = TIMER_OFFSET_INJECTED;
		}
		break;
	case PERF_INJECT_PARAM_HRTIMER_RES:
		clock->hrtimer_res_ns = value;
		break;
	case PERF_INJECT_PARAM_REALTIME:
		clock->realtime_offset = offset;
		break;
	case PERF_INJECT_PARAM_TAI:
		clock->tai_offset = offset;
		break;
	case PERF_INJECT_PARAM_BOOTTIME:
		/* This one includes the recorder's time namespace. The header's does not. */
		if (clock->boottime_offset == TIMER_UNKNOWN)
			clock->boottime_offset = offset;
		break;
	default:
		break;
	}
}

s64 timer_clock__jiffies_to_ns(const struct timer_clock *clock, s64 jiffies)
{
	s64 ns;

	if (clock->tick_ns == TIMER_UNKNOWN || __builtin_mul_overflow(jiffies, clock->tick_ns, &ns))
		return TIMER_UNKNOWN;
	return ns;
}

/* How many jiffies @jiffy is ahead of the one that should be current at @ev. */
static s64 jiffies_ahead(const struct timer_clock *clock, const struct timer_event *ev, s64 jiffy)
{
	return timer_event__jiffies_sub(ev, jiffy,
					(ev->time - clock->tick_offset) / clock->tick_ns);
}

/*
 * Fit the offset to an event of the timer wheel. With high resolution timers,
 * ticks fall on multiples of their length, and jiffies can lag but never lead.
 * One event with fresh jiffies makes the fit exact. Until then it understates
 * lateness.
 */
void timer_clock__observe(struct timer_clock *clock, const struct timer_event *ev)
{
	s64 ahead;

	if (clock->phase_source == TIMER_OFFSET_INJECTED || !clock->monotonic ||
	    clock->tick_ns == TIMER_UNKNOWN || clock->hrtimer_res_ns != 1)
		return;

	if (clock->phase_source == TIMER_OFFSET_NONE) {
		clock->tick_offset = (ev->time / clock->tick_ns - (u64)ev->now) * clock->tick_ns;
		clock->phase_source = TIMER_OFFSET_FITTED;
	}
	/* The event's time is taken after its jiffies, so it cannot be too early. */
	ahead = jiffies_ahead(clock, ev, ev->now);
	if (ahead > 0)
		clock->tick_offset -= (u64)ahead * clock->tick_ns;
}

/* When @jiffy begins. Without the offset, that is in whole ticks from @ev. */
s64 timer_clock__jiffy_time(const struct timer_clock *clock, const struct timer_event *ev,
			    s64 jiffy)
{
	s64 from = ev->time, ahead, ns;

	if (clock->tick_ns == TIMER_UNKNOWN)
		return TIMER_UNKNOWN;

	if (clock->phase_source == TIMER_OFFSET_NONE) {
		ahead = timer_event__jiffies_sub(ev, jiffy, ev->now);
	} else {
		ahead = jiffies_ahead(clock, ev, jiffy);
		from -= (ev->time - clock->tick_offset) % clock->tick_ns;
	}
	ns = timer_clock__jiffies_to_ns(clock, ahead);
	return ns == TIMER_UNKNOWN ? ns : timer__add(from, ns);
}
