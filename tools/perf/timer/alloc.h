/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_ALLOC_H
#define __PERF_TIMER_ALLOC_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/compiler.h>
#include <linux/zalloc.h>
#include <tools/libc_compat.h>

/* A report that lacks part of its input would mislead, so there is no recovery. */
static inline void timer__need_memory(bool got)
{
	if (unlikely(!got)) {
		fputs("perf: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
}

static inline void *timer__checked(void *p)
{
	timer__need_memory(p);
	return p;
}

static inline void *timer__zalloc(size_t size)
{
	return timer__checked(zalloc(size));
}

static inline void *timer__resize(void *array, size_t nr, size_t size)
{
	return timer__checked(reallocarray(array, nr, size));
}

#endif /* __PERF_TIMER_ALLOC_H */
