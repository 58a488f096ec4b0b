// SPDX-License-Identifier: GPL-2.0
/* perf timer report: which timers there are, and what becomes of them. */
#include <math.h>
#include <linux/kernel.h>

#include "timer/view.h"

struct report {
	struct timer_row_view	rv;
	struct type_counts {
		int	type;
		s64	armed, unseen, outcomes[TIMER_NR_OUTCOMES];
	} types[TIMER_NR_TYPES];
};

#define TYPE(name, width, member) \
	TIMER_COLUMN(struct type_counts, name, width, COUNT, member, 0, NULL)
#define TYPE_NAME(name, width) \
	TIMER_COLUMN(struct type_counts, name, width, ENUM, type, 0, timer_type_names)

static const struct timer_column types_text[] = {
	TYPE_NAME("Type", 14),
	TYPE("Armed", 10, armed),
	TYPE("Armed unseen", 13, unseen),
	TYPE("Expired", 10, outcomes[TIMER_EXPIRED]),
	TYPE("Cancelled", 10, outcomes[TIMER_CANCELLED]),
	TYPE("Re-armed", 10, outcomes[TIMER_REARMED]),
	TYPE("Already due", 12, outcomes[TIMER_ALREADY_DUE]),
	TYPE("Pending", 10, outcomes[TIMER_PENDING]),
	{}
};

static const struct timer_column types_data[] = {
	TYPE_NAME("type", 0),
	TYPE("armed", 0, armed),
	TYPE("armed_unseen", 0, unseen),
	TYPE("rearmed", 0, outcomes[TIMER_REARMED]),
	TYPE("cancelled", 0, outcomes[TIMER_CANCELLED]),
	TYPE("expired", 0, outcomes[TIMER_EXPIRED]),
	TYPE("already_due", 0, outcomes[TIMER_ALREADY_DUE]),
	TYPE("pending", 0, outcomes[TIMER_PENDING]),
	TYPE("discarded", 0, outcomes[TIMER_DISCARDED]),
	{}
};

static const struct timer_column counts_text[] = {
	ROW_FUNCTION(21), ROW_SITE, ROW_CALLER, ROW_TIMER, ROW_SHORT_TYPE,
	ROW_PHASE, ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Armed", 6, COUNT, armed),
	ROW("Expire", 6, COUNT, outcomes[TIMER_EXPIRED]),
	ROW("Cancel", 6, COUNT, outcomes[TIMER_CANCELLED]),
	ROW("Re-arm", 6, COUNT, outcomes[TIMER_REARMED]),
	ROW("Late max", 9, NS, late.max),
	ROW("Run max", 8, NS, run.max),
	ROW("Due", 6, COUNT, outcomes[TIMER_ALREADY_DUE]),
	ROW("Late p50", 8, NS, late.p50),
	ROW("Late p99", 8, NS, late.p99),
	ROW("Run avg", 7, NS, run.avg),
	{}
};

static const struct timer_column lat_text[] = {
	ROW_FUNCTION(19), ROW_SITE, ROW_CALLER, ROW_TIMER, ROW_TYPE,
	ROW_PHASE, ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Avg", 6, NS, late.avg),
	ROW("p50", 6, NS, late.p50),
	ROW("p99", 6, NS, late.p99),
	ROW("Max", 6, NS, late.max),
	ROW("Max at (s)", 13, TIME, late.max_time),
	{}
};

static const struct timer_column runtime_text[] = {
	ROW_FUNCTION(26), ROW_SITE, ROW_CALLER, ROW_TIMER, ROW_TYPE,
	ROW_PHASE, ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Calls", 6, COUNT, run.nr),
	ROW("Avg", 6, NS, run.avg),
	ROW("Max", 6, NS, run.max),
	ROW("Max at (s)", 13, TIME, run.max_time),
	{}
};

static const struct timer_column cancelled_text[] = {
	ROW_FUNCTION(24), ROW_SITE, ROW_CALLER, ROW_TIMER, ROW_SHORT_TYPE,
	ROW_PHASE, ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Armed", 7, COUNT, armed),
	ROW("Cancelled", 9, COUNT, outcomes[TIMER_CANCELLED]),
	ROW("%", 5, REAL, cancelled_share),
	ROW("Timeout", 9, NS, timeout.p50),
	ROW("Lifetime", 9, NS, lifetime.p50),
	{}
};

static const struct timer_column churn_text[] = {
	ROW_FUNCTION(20), ROW_SITE, ROW_CALLER, ROW_TIMER, ROW_SHORT_TYPE,
	ROW_PHASE, ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Arms/s", 6, REAL, armed_rate),
	ROW("Rearm%", 6, REAL, rearmed_share),
	ROW("Canc%", 5, REAL, cancelled_share),
	ROW("Timeout", 7, NS, timeout.p50),
	ROW("Lived", 6, NS, lifetime.p50),
	ROW("Round", 6, NS, granted.avg),
	ROW("Rem%", 5, REAL, remote_share),
	{}
};

static double by_activity(const struct timer_row *row)
{
	return row->armed + row->unseen;
}

static double by_lateness(const struct timer_row *row)
{
	return timer_row__lateness(row, row->late.max);
}

static double by_runtime(const struct timer_row *row)
{
	return row->run.nr ? (double)row->run.max : NAN;
}

static double by_cancels(const struct timer_row *row)
{
	s64 nr = row->outcomes[TIMER_CANCELLED];

	return nr ? (double)nr : NAN;
}

static double by_churn(const struct timer_row *row)
{
	s64 nr = row->outcomes[TIMER_CANCELLED] + row->outcomes[TIMER_REARMED];

	return nr ? (double)nr : NAN;
}

static void report__instance(struct timer_view *view, const struct timer_instance *inst)
{
	struct report *report = container_of(view, struct report, rv.view);
	struct type_counts *counts = &report->types[inst->type];

	counts->outcomes[inst->outcome]++;
	if (inst->armed == TIMER_UNKNOWN)
		counts->unseen++;
	else
		counts->armed++;
	timer_row_view__add(view, inst);
}

static void print_types(struct report *report, unsigned int types)
{
	struct timer_table *table = &report->rv.opts->table;

	timer_table__begin(table, "types", "Timers by type", types_text, types_data);
	for (int i = 0; i < TIMER_NR_TYPES; i++) {
		report->types[i].type = i;
		if (!types || types & (1U << i))
			timer_table__row(table, &report->types[i]);
	}
	timer_table__end(table);
}

static void print_folded(struct report *report, struct timer_analysis *an)
{
	struct timer_rows *rows = &report->rv.rows;
	struct timer_options *opts = report->rv.opts;
	size_t nr = timer_rows__sort(rows, by_activity, report->rv.order);

	for (size_t i = 0; i < nr && (!opts->top || i < opts->top); i++)
		timer_row__print_folded(rows->rows[i], opts->table.fp);

	/* As with CSV, the output is for a program, and all else goes to the standard error. */
	opts->table.sep = " ";
	timer_row_view__check_keys(&report->rv);
	timer_quality__print(an, &opts->table);
}

static void report__print(struct timer_view *view, struct timer_analysis *an)
{
	struct report *report = container_of(view, struct report, rv.view);
	struct timer_options *opts = report->rv.opts;
	bool plain = !(opts->print_lat || opts->print_runtime || opts->cancelled || opts->churn);
	const struct {
		bool				wanted;
		const char			*title;
		const struct timer_column	*text;
		timer_score_fn			score;
	} tables[] = {
		{ plain, "Timers; the busiest first", counts_text, by_activity },
		{ opts->print_lat,
		  "Latency from the deadline to the callback; deferrable and CPU-time timers last",
		  lat_text, by_lateness },
		{ opts->print_runtime, "Runtime of the callback", runtime_text, by_runtime },
		{ opts->cancelled, "Cancelled while pending (times are medians)",
		  cancelled_text, by_cancels },
		{ opts->churn, "Churn: armed in vain (times are medians, rounding is the average)",
		  churn_text, by_churn },
	};

	timer_rows__finish(&report->rv.rows, timer_analysis__duration(an));
	if (opts->folded) {
		print_folded(report, an);
		return;
	}
	if (opts->table.json || (plain && !opts->table.sep))
		print_types(report, an->filter.types);

	/* In JSON and CSV every table has all columns, so one is enough. */
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (!tables[i].wanted)
			continue;
		timer_row_view__table(&report->rv, tables[i].title, tables[i].text,
				      tables[i].score, opts->top);
		if (!timer_table__is_text(&opts->table))
			break;
	}
	timer_quality__print(an, &opts->table);
}

struct timer_view *timer_report__new(struct timer_options *opts)
{
	const struct timer_column *first = opts->print_lat ? lat_text :
					   opts->print_runtime ? runtime_text :
					   opts->cancelled ? cancelled_text :
					   opts->churn ? churn_text : counts_text;
	struct report *report = timer_row_view__new(sizeof(*report), opts, first);

	if (!report)
		return NULL;
	report->rv.view.instance = report__instance;
	report->rv.view.print = report__print;
	return &report->rv.view;
}
