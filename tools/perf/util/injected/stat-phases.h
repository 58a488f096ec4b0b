/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INJECTED_STAT_PHASES_H
#define __PERF_INJECTED_STAT_PHASES_H

struct evlist;
struct intlist;
struct perf_stat_config;
struct stat_phases;
struct target;

struct stat_phases *stat_phases__new(struct evlist *evlist, struct target *target,
				     struct intlist *users, int (*read_counters)(void));

/* These do nothing if @phases is NULL. */
void stat_phases__delete(struct stat_phases *phases);
void stat_phases__start(struct stat_phases *phases);
void stat_phases__receive(struct stat_phases *phases);
void stat_phases__stop(struct stat_phases *phases);
void stat_phases__end(struct stat_phases *phases);
void stat_phases__print(struct stat_phases *phases, struct perf_stat_config *config,
			void (*show_counts)(void));

#endif /* __PERF_INJECTED_STAT_PHASES_H */
