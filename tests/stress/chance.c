// SPDX-License-Identifier: GPL-2.0
/* A worker's choices. They follow from the seed; how workers interleave does not. */
#include "stress.h"
#include "lib/random.h"

void seed(__u64 value, unsigned int stream)
{
	tp_random_state = value ^ (__u64)stream << 48;
}

unsigned int below(unsigned int n)
{
	return tp_below(n);
}

bool one_in(unsigned int n)
{
	return tp_one_in(n);
}

void nap(unsigned int max_ms)
{
	usleep(below(max_ms * 1000));
}

/* Move to some of @cpus. If those are offline, stay. */
void wander(unsigned int cpus)
{
	unsigned int chosen = (below(ALL_CPUS + 1) & cpus) ?: cpus;
	cpu_set_t set;

	CPU_ZERO(&set);
	for (int cpu = 0; cpu < NR_GUEST_CPUS; cpu++) {
		if (chosen & 1 << cpu)
			CPU_SET(cpu, &set);
	}
	if (sched_setaffinity(0, sizeof(set), &set) && (errno != EINVAL || cpus != ALL_CPUS))
		tp_die("cannot move to CPUs %#x: %m", chosen);
}
