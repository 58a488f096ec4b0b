/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_LIVE_H
#define __PERF_TIMER_LIVE_H

#include <stdbool.h>
#include "util/env.h"
#include "util/ordered-events.h"
#include "util/record.h"
#include "timer/filter.h"

struct timer_analysis;
struct timer_options;

/* An analysis of the running system, straight from the rings */
struct timer_live {
	struct timer_analysis	*an;
	/* The CPUs, or NULL for all, and the size of a ring, or 0. The rest is set by live.c. */
	struct record_opts	opts;
	/* If set, it gets each record in time order, after the analysis. */
	int			(*analyzed)(struct timer_live *live, union perf_event *event,
					    u64 time);

	struct evlist		*evlist;
	struct machine		*machine;
	struct perf_env		env;
	struct ordered_events	queue;
};

/* live.c */
int timer_live__open(struct timer_live *live, const char *events);
int timer_live__start(struct timer_live *live, unsigned int sets);
void timer_live__enable(struct timer_live *live, unsigned int sets);
int timer_live__read(struct timer_live *live, s64 until);
void timer_live__check_hits(struct timer_live *live);
void timer_live__close(struct timer_live *live);

/* record.c */
int timer_live__check_access(const char *command);
char *timer_live__events(unsigned int sets, const char *stacks);
int timer_record(int argc, const char **argv);

/* threshold.c */
struct timer_threshold_args {
	const char			*time, *history;
	unsigned int			spikes;
	struct timer_filter_args	filter;
	/* For timer_live__events() */
	unsigned int			sets;
	const char			*stacks;
};

int timer_threshold(struct timer_threshold_args *args, int argc, const char **argv,
		    const char **command);

/* top.c */
int timer_top(struct timer_analysis *an, struct timer_options *opts, double delay,
	      unsigned int iterations);

#endif /* __PERF_TIMER_LIVE_H */
