/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_FILTER_H
#define __PERF_TIMER_FILTER_H

#include <linux/bitmap.h>
#include "perf.h"
#include "util/time-utils.h"
#include "timer/instance.h"

struct intlist;
struct machine;
struct strlist;
struct timer_names;

/* As the user typed them, or NULL */
struct timer_filter_args {
	const char	*time, *cpus, *pids, *types, *functions, *comms;
	struct strlist	*phases;
};

/* Filters choose among finished instances. The pairing always sees everything. */
struct timer_filter {
	struct perf_time_interval	time;
	unsigned int			types;		/* Bit mask; 0 for all */
	bool				by_cpu;
	DECLARE_BITMAP(cpus, MAX_NR_CPUS);
	struct intlist			*pids;
	struct strlist			*functions, *comms;	/* Glob patterns */
	/* From phase_filter__parse(), and the machine that has the phases */
	struct strlist			*phases;
	struct machine			*machine;
};

int timer_filter__parse(struct timer_filter *filter, const struct timer_filter_args *args);
int timer_filter__parse_cpus(struct timer_filter *filter, const char *cpus);
void timer_filter__exit(struct timer_filter *filter);
bool timer_filter__is_set(const struct timer_filter *filter);
bool timer_filter__wants_time(struct timer_filter *filter, s64 time);
bool timer_filter__wants_place(struct timer_filter *filter, s64 time, int cpu);
bool timer_filter__wants(struct timer_filter *filter, struct timer_names *names,
			 const struct timer_instance *inst);

int timer__bad_value(const char *option, const char *value, const char *expected);
unsigned int timer__parse_words(const char *list, const char * const *names, size_t nr);

#endif /* __PERF_TIMER_FILTER_H */
