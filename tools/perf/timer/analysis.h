/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_ANALYSIS_H
#define __PERF_TIMER_ANALYSIS_H

#include "util/tool.h"
#include "timer/filter.h"
#include "timer/pair.h"

struct evlist;
struct timer_analysis;

/* A consumer of instances. Only @instance is mandatory. */
struct timer_view {
	/* Before any of the others */
	void	(*begin)(struct timer_view *view, struct timer_analysis *an);
	void	(*instance)(struct timer_view *view, const struct timer_instance *inst);
	/* Each event and each mark at the times and on the CPUs that the filter wants */
	void	(*event)(struct timer_view *view, const struct timer_event *ev);
	void	(*mark)(struct timer_view *view, const char *text, size_t len, s64 time);
	/* After the last instance */
	void	(*print)(struct timer_view *view, struct timer_analysis *an);
	void	(*free)(struct timer_view *view);
	/* Set when the view is added */
	struct timer_analysis	*an;
	bool	begun;
	/* It shows instances in time order, so do not hold any back. */
	bool	in_order;
	/* It calls timer_causes__find(). */
	bool	finds_causes;
};

#define TIMER_MAX_VIEWS	2

struct timer_analysis {
	struct perf_tool	tool;
	struct timer_pairing	pairing;
	struct timer_filter	filter;
	s64			nr_selected;
	struct timer_view	*views[TIMER_MAX_VIEWS];
	int			nr_views;

	void			*source;	/* For whoever feeds it */
	struct timer_format	*formats;
	u64			arming_sample_type;
	struct timer_event	event;
	/* Some CPU's events before this time were overwritten, so all are left out. */
	s64			shared_from;
};

void timer_analysis__init(struct timer_analysis *an);
void timer_analysis__exit(struct timer_analysis *an);
void timer_analysis__add_view(struct timer_analysis *an, struct timer_view *view);
int timer_analysis__set_events(struct timer_analysis *an, struct evlist *evlist);
void timer_analysis__count_missed(struct timer_analysis *an, struct evlist *evlist);
int timer_analysis__sample(struct timer_analysis *an, struct perf_sample *sample);
void timer_analysis__finish(struct timer_analysis *an);
s64 timer_analysis__phase_duration(const struct timer_analysis *an, const char *phase);

static inline s64 timer_analysis__duration(const struct timer_analysis *an)
{
	return timer_analysis__phase_duration(an, NULL);
}

/* input.c */
int timer_analysis__read(struct timer_analysis *an, const char *path, bool force);

#endif /* __PERF_TIMER_ANALYSIS_H */
