/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reports of 'perf region'.
 *
 * The session pairs the events (util/region/region.h). analysis.c gets each region
 * as it is closed, throws it out if it overlaps a loss, and adds it to a summary
 * and perhaps to a timeline. The distributions, the tables, the timeline's format
 * and the reading of a file are those of 'perf timer'.
 */
#ifndef __PERF_REGION_ANALYSIS_H
#define __PERF_REGION_ANALYSIS_H

#include "timer/loss.h"
#include "timer/notes.h"
#include "timer/source.h"
#include "timer/table.h"
#include "region/options.h"

struct region_options {
	struct timer_table	table;
	struct region_pairs	pairs;
	const char		*name_by, *order;
	struct strlist		*phases;
	s64			min_ns;
	unsigned int		top;		/* 0 for the default */
	bool			hist;
};

/* summary.c */

struct region_summary {
	struct region_options	*opts;
	/* The column to sort by, or NULL for the total */
	const struct timer_column *order;
	struct hashmap		by_name;
	struct region_row	**rows;
	size_t			nr_rows;
	/* Candidates for the slowest, and what a further one must exceed */
	struct region_slow	*slowest;
	size_t			nr_slowest;
	s64			slow_enough;
};

int region_summary__init(struct region_summary *summary, struct region_options *opts);
void region_summary__exit(struct region_summary *summary);
void region_summary__step_order(struct region_summary *summary, int step);
void region_summary__add(struct region_summary *summary, const struct region *region,
			 enum region_outcome outcome, u64 end);
void region_summary__print(struct region_summary *summary, const char *when, size_t max_rows);
char *region__describe(const struct region *region, bool json);

/* timeline.c */

struct region_analysis;

struct region_timeline {
	/* NULL for no timeline */
	FILE		*fp;
	/* Each tid and negated pid whose track has a name; NULL until there is output */
	struct intlist	*named;
	u64		nr_spans;
};

FILE *region_timeline__start(struct region_timeline *timeline);
void region_timeline__add(struct region_timeline *timeline, const struct region *region,
			  enum region_outcome outcome, u64 end);
void region_timeline__finish(struct region_timeline *timeline, struct region_analysis *an);

/* analysis.c */

struct region_analysis {
	struct perf_tool	tool;
	struct region_options	*opts;
	struct timer_source	source;
	struct timer_loss	loss;
	struct timer_notes	notes;
	struct regions		*regions;
	struct region_summary	summary;
	struct region_timeline	timeline;
	/* Of all regions, whatever the filters */
	s64			outcomes[REGION_DISCARDED + 1], open_at_end;
};

int region_analysis__init(struct region_analysis *an, struct region_options *opts);
void region_analysis__exit(struct region_analysis *an);
int region_analysis__process(struct region_analysis *an);
int region_report(struct region_options *opts, const char *path, bool force, FILE *timeline);

/* top.c */

int region_top__fork(struct region_options *opts, u64 interval, unsigned int iterations);

/* quality.c */

void region_quality__print(struct region_analysis *an, struct timer_table *table);

#endif /* __PERF_REGION_ANALYSIS_H */
