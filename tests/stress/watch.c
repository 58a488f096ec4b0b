// SPDX-License-Identifier: GPL-2.0
/*
 * Counters that stay on the steady CPUs while every other consumer comes and
 * goes, held against the module's own totals. No worker may run during a call.
 */
#include "stress.h"
#include "lib/missed.h"

static struct source sources[NR_MODULE_EVENTS];
static int fds[HOTPLUG_CPU][NR_MODULE_EVENTS];
static struct totals before;

static void read_totals(struct totals *totals)
{
	if (pread(sources[EVENT_HIT].control, totals, sizeof(*totals), 0) != sizeof(*totals))
		tp_die("cannot read the module's totals: %m");
}

void watch_start(void)
{
	source_get(&sources[EVENT_HIT], ON_MODULE);
	source_get(&sources[EVENT_VEILED], ON_VEILED);
	for (int cpu = 0; cpu < HOTPLUG_CPU; cpu++) {
		for (int i = 0; i < NR_MODULE_EVENTS; i++)
			fds[cpu][i] = tp_open(sources[i].attr, -1, cpu, -1);
	}
	read_totals(&before);
}

void watch_settle(void)
{
	struct totals after;

	read_totals(&after);
	for (int cpu = 0; cpu < HOTPLUG_CPU; cpu++) {
		for (int i = 0; i < NR_MODULE_EVENTS; i++) {
			struct tally t = read_tally(fds[cpu][i]);

			balance(RUN_COUNTS, t.count, t.bpf + t.recursion + t.size + t.self,
				after.hits[cpu][i] - before.hits[cpu][i], sources[i].event);
		}
	}
}
