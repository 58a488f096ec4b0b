// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <linux/time64.h>

#include "timer-params.h"

#define NR_TRIES	5

static s64 read_ns(int (*read)(clockid_t, struct timespec *), clockid_t clock)
{
	struct timespec ts;

	return read(clock, &ts) ? 0 : (s64)ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

/* Take the try in which we were held up the least. */
static s64 measure_offset(clockid_t clock)
{
	s64 best = INT64_MAX, offset = 0;

	for (int i = 0; i < NR_TRIES; i++) {
		s64 before = read_ns(clock_gettime, CLOCK_MONOTONIC);
		s64 value = read_ns(clock_gettime, clock);
		s64 took = read_ns(clock_gettime, CLOCK_MONOTONIC) - before;

		if (took < best) {
			best = took;
			offset = value - before - took / 2;
		}
	}
	return offset;
}

/* What our time namespace adds to the clock @name. */
static s64 namespace_offset(const char *name)
{
	FILE *fp = fopen("/proc/self/timens_offsets", "r");
	s64 sec, nsec, offset = 0;
	char clock[16];

	if (!fp)
		return 0;
	while (fscanf(fp, "%15s %" SCNd64 " %" SCNd64, clock, &sec, &nsec) == 3) {
		if (!strcmp(clock, name))
			offset = sec * NSEC_PER_SEC + nsec;
	}
	fclose(fp);
	return offset;
}

/* Those of the running kernel. */
void timer_params__read(struct timer_params *params)
{
	s64 shift = namespace_offset("monotonic");

	/* The coarse clocks advance once a tick. sysconf() would give USER_HZ. */
	params->tick_ns = read_ns(clock_getres, CLOCK_MONOTONIC_COARSE);
	params->hrtimer_res_ns = read_ns(clock_getres, CLOCK_MONOTONIC);
	params->realtime_offset = measure_offset(CLOCK_REALTIME) + shift;
	params->tai_offset = measure_offset(CLOCK_TAI) + shift;
	params->boottime_offset = measure_offset(CLOCK_BOOTTIME) + shift -
				  namespace_offset("boottime");
}
