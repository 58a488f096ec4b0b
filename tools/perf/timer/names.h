/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_NAMES_H
#define __PERF_TIMER_NAMES_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/hashmap.h"

struct ip_callchain;
struct machine;

enum timer_func_kind {
	TIMER_FUNC_PLAIN,
	TIMER_FUNC_NAMELESS,
	TIMER_FUNC_TICK,
	TIMER_FUNC_SCHED,	/* Armed on behalf of no task in particular */
	TIMER_FUNC_WORK,	/* Queues the function that matters */
	TIMER_FUNC_PERIODIC,	/* Re-armed when user space consumes the expiry */
	TIMER_FUNC_ITIMER,
};

struct timer_func {
	u64			addr;
	const char		*name;
	enum timer_func_kind	kind;
};

/* Equal names are equal pointers, and live until timer_names__exit(). */
struct timer_names {
	struct machine	*machine;
	struct hashmap	strings, tasks, funcs, module_funcs;
	bool		modules_read;
	/* Callbacks that have only an address */
	s64		nameless;
};

void timer_names__init(struct timer_names *names);
void timer_names__exit(struct timer_names *names);
const char *timer_names__intern(struct timer_names *names, const char *name);
void timer_names__set_task(struct timer_names *names, int tid, const char *comm);
const char *timer_names__task(struct timer_names *names, int tid);
struct timer_func *timer_names__func(struct timer_names *names, u64 addr);
const char *timer_names__caller(struct timer_names *names, const struct ip_callchain *chain);

/* For hashmaps whose keys are integers, and pointers to u64 */
size_t timer__hash_long(long key, void *ctx);
bool timer__equal_long(long a, long b, void *ctx);
size_t timer__hash_u64(long key, void *ctx);
bool timer__equal_u64(long a, long b, void *ctx);

#endif /* __PERF_TIMER_NAMES_H */
