/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_NAMES_H
#define __PERF_TIMER_NAMES_H

#include <stdbool.h>
#include <linux/types.h>
#include "util/hashmap.h"
#include "timer/symbols.h"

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

struct timer_task {
	const char	*comm;
	/* It is the recorder's command, or a descendant of that. */
	bool		in_command;
	bool		exited;
};

/* A task's last events come after its exit, so this many are remembered. */
#define TIMER_NR_EXITED	4096

/* Equal names are equal pointers, and live until timer_names__exit(). */
struct timer_names {
	struct machine	*machine;
	struct hashmap	strings, tasks, funcs, cgroups;
	/* The functions that the recording carries, and else those of late modules */
	struct timer_symbols symbols, modules;
	bool		modules_read;
	int		exited[TIMER_NR_EXITED];
	size_t		nr_exited;
	/* For pidns.c */
	bool		in_namespace;
	struct hashmap	local_tids;
	/* Callbacks that have only an address */
	s64		nameless;
	/* For site.c: whether to look, and the armings with no site or a doubtful one */
	bool		find_sites;
	s64		siteless, sites_by_fp;
};

void timer_names__init(struct timer_names *names);
void timer_names__exit(struct timer_names *names);
const char *timer_names__intern(struct timer_names *names, const char *name);
struct timer_task *timer_names__get_task(struct timer_names *names, int tid);
void timer_names__exit_task(struct timer_names *names, int tid);
bool timer_names__in_command(struct timer_names *names, int tid);
void timer_names__set_task(struct timer_names *names, int tid, const char *comm);
const char *timer_names__task(struct timer_names *names, int tid);
void timer_names__set_cgroup(struct timer_names *names, u64 id, const char *path);
const char *timer_names__cgroup(struct timer_names *names, u64 id);
struct timer_func *timer_names__func(struct timer_names *names, u64 addr);
const char *timer_names__symbol(struct timer_names *names, u64 addr);
const char *timer_names__caller(struct timer_names *names, const struct ip_callchain *chain);

/* For hashmaps whose keys are integers, and pointers to u64 */
size_t timer__hash_long(long key, void *ctx);
bool timer__equal_long(long a, long b, void *ctx);
size_t timer__hash_u64(long key, void *ctx);
bool timer__equal_u64(long a, long b, void *ctx);

#endif /* __PERF_TIMER_NAMES_H */
