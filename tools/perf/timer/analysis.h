/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_ANALYSIS_H
#define __PERF_TIMER_ANALYSIS_H

#include <linux/bitmap.h>
#include "perf.h"
#include "util/time-utils.h"
#include "util/tool.h"
#include "timer/pair.h"

struct evlist;
struct intlist;
struct strlist;
struct timer_analysis;

/* Filters choose among finished instances. The pairing always sees everything. */
struct timer_filter {
	struct perf_time_interval	time;
	unsigned int			types;		/* Bit mask; 0 for all */
	bool				by_cpu;
	DECLARE_BITMAP(cpus, MAX_NR_CPUS);
	struct intlist			*pids;
	struct strlist			*functions;	/* Glob patterns */
};

/* A consumer of instances. Only @instance is mandatory. */
struct timer_view {
	/* Before the first instance */
	void	(*begin)(struct timer_view *view, struct timer_analysis *an);
	void	(*instance)(struct timer_view *view, const struct timer_instance *inst);
	/* Events of TIMER_SET_IDLE */
	void	(*idle_event)(struct timer_view *view, const struct timer_event *ev);
	/* After the last instance */
	void	(*print)(struct timer_view *view, struct timer_analysis *an);
	void	(*free)(struct timer_view *view);
	/* It shows instances in time order, so do not hold any back. */
	bool	in_order;
};

#define TIMER_MAX_VIEWS	2

struct timer_analysis {
	struct perf_tool	tool;
	struct timer_pairing	pairing;
	struct timer_filter	filter;
	struct timer_view	*views[TIMER_MAX_VIEWS];
	int			nr_views;

	void			*source;	/* For whoever feeds it */
	struct timer_format	*formats;
	struct timer_event	event;
	bool			begun;
};

void timer_analysis__init(struct timer_analysis *an);
void timer_analysis__exit(struct timer_analysis *an);
void timer_analysis__add_view(struct timer_analysis *an, struct timer_view *view);
int timer_analysis__set_events(struct timer_analysis *an, struct evlist *evlist);
int timer_analysis__sample(struct timer_analysis *an, struct perf_sample *sample);
void timer_analysis__finish(struct timer_analysis *an);
s64 timer_analysis__duration(const struct timer_analysis *an);

/* input.c */
int timer_analysis__read(struct timer_analysis *an, const char *path, bool force);

#endif /* __PERF_TIMER_ANALYSIS_H */
