/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_VIEW_H
#define __PERF_TIMER_VIEW_H

#include "timer/analysis.h"
#include "timer/rows.h"
#include "timer/table.h"

struct timer_options {
	struct timer_table	table;
	unsigned int		top;		/* 0 for the view's default */
	const char		*order;
	const char		*top_view;
	bool			print_lat, print_runtime, cancelled, churn, hist;
	bool			stacks, folded;
};

/* These return NULL, and say why, if an option does not suit the view. */
struct timer_view *timer_report__new(struct timer_options *opts);
struct timer_view *timer_latency__new(struct timer_options *opts);
struct timer_view *timer_wakeups__new(struct timer_options *opts);
struct timer_view *timer_timehist__new(struct timer_options *opts);
struct timer_view *timer_perfetto__new(FILE *fp, s64 min_delay);

double timer_latency__score(const struct timer_row *row);
double timer_wakeups__score(const struct timer_row *row);

/* view.c */
extern const char * const timer_type_names[];
extern const char * const timer_short_type_names[];
extern const char * const timer_outcome_names[];
extern const char * const timer_context_names[];
extern const char * const timer_class_names[];
extern const struct timer_column timer_row_data[];
extern const struct timer_column timer_instance_data[];

/* A view that sums instances up */
struct timer_row_view {
	struct timer_view	view;
	struct timer_options	*opts;
	struct timer_rows	rows;
	/* The column to sort by, or NULL */
	const struct timer_column *order;
};

void *timer_row_view__new(size_t size, struct timer_options *opts,
			  const struct timer_column *text);
void timer_row_view__add(struct timer_view *view, const struct timer_instance *inst);
void timer_row_view__free(struct timer_view *view);
void timer_row_view__check_keys(struct timer_row_view *rv);
void timer_row_view__table(struct timer_row_view *rv, const char *title,
			   const struct timer_column *text, timer_score_fn score, size_t limit);

/* quality.c */
void timer_quality__print(struct timer_analysis *an, struct timer_table *table);

#define TIMER_COLUMN(type, name, width, cell, member, ...) \
	{ name, width, TIMER_CELL_##cell, offsetof(type, member), __VA_ARGS__ }

#define ROW(name, width, cell, member) \
	TIMER_COLUMN(struct timer_row, name, width, cell, member, 0, NULL)
#define ROW_KEY(name, width, cell, member, which, names) \
	TIMER_COLUMN(struct timer_row, name, width, cell, key.member, TIMER_KEY_##which, names)
#define INST(name, width, cell, member) \
	TIMER_COLUMN(struct timer_instance, name, width, cell, member, 0, NULL)
#define INST_ENUM(name, width, member, names) \
	TIMER_COLUMN(struct timer_instance, name, width, ENUM, member, 0, names)

/* The text columns that say which row it is */
#define ROW_FUNCTION(width) \
	TIMER_COLUMN(struct timer_row, "Function", width, TEXT, label, TIMER_KEY_FUNCTION, NULL)
#define ROW_SITE		ROW_KEY("Site", 36, TEXT, site, SITE, NULL)
#define ROW_CALLER		ROW_KEY("Caller", 24, TEXT, caller, CALLER, NULL)
#define ROW_TIMER		ROW_KEY("Timer", 18, ADDR, addr, TIMER, NULL)
#define ROW_TYPE		ROW_KEY("Type", 14, ENUM, type, TYPE, timer_type_names)
#define ROW_SHORT_TYPE		ROW_KEY("Type", 7, ENUM, type, TYPE, timer_short_type_names)
#define ROW_PHASE \
	TIMER_COLUMN(struct timer_row, "Phase", 12, TEXT, phase, TIMER_KEY_PHASE, NULL)
#define ROW_CGROUP		ROW_KEY("Cgroup", 28, TEXT, cgroup, CGROUP, NULL)
#define ROW_OWNER \
	ROW_KEY("Armed by", 15, TEXT, owner, OWNER | TIMER_KEY_COMM, NULL)
#define ROW_PID			ROW_KEY("PID", 7, ID, pid, OWNER, NULL)
#define ROW_TID			ROW_KEY("TID", 7, ID, tid, TID, NULL)
#define ROW_CPU			ROW_KEY("CPU", 4, ID, cpu, CPU, NULL)

#endif /* __PERF_TIMER_VIEW_H */
