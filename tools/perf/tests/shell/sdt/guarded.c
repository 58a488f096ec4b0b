// SPDX-License-Identifier: GPL-2.0
/* A marker that fires only while its semaphore is up. */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

#include "oracle.h"

#define IN_PROBES section(".probes")
#define SEMAPHORE __attribute__((visibility("hidden"), IN_PROBES))

SEMAPHORE unsigned short oracle_guarded_semaphore;

static __attribute__((noipa)) int fire(int value)
{
	int semaphore = __atomic_load_n(&oracle_guarded_semaphore, __ATOMIC_RELAXED);

	if (semaphore)
		STAP_PROBE1(oracle, guarded, value);
	return semaphore;
}

void fire_guarded(int value)
{
	fire(value);
	printf("guarded arg1=%d\n", value);
}

int fire_if_enabled(void)
{
	return fire(0);
}
