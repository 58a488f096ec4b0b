/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_ALLOC_H
#define __PERF_TIMER_ALLOC_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/compiler.h>
#include <linux/zalloc.h>

/* A report that lacks part of its input would mislead, so there is no recovery. */
static inline void timer__need_memory(bool got)
{
	if (unlikely(!got)) {
		fputs("perf timer: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
}

static inline void *timer__checked(void *p)
{
	timer__need_memory(p);
	return p;
}

#define timer__zalloc(size)	timer__checked(zalloc(size))
#define timer__resize(p, nr)	((p) = timer__checked(reallocarray(p, nr, sizeof(*(p)))))

#endif /* __PERF_TIMER_ALLOC_H */
