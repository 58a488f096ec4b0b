/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_PARAMS_H
#define __PERF_TIMER_PARAMS_H

#include <linux/types.h>

/* What it takes to turn the values in timer tracepoints into CLOCK_MONOTONIC time. */
struct timer_params {
	/* 0 if none of this is known */
	u64	tick_ns;
	u64	hrtimer_res_ns;
	/* Each clock less CLOCK_MONOTONIC, outside of any time namespace */
	s64	realtime_offset;
	s64	boottime_offset;
	s64	tai_offset;
};

void timer_params__read(struct timer_params *params);

#endif /* __PERF_TIMER_PARAMS_H */
