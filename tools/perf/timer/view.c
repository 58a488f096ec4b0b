// SPDX-License-Identifier: GPL-2.0
/* What the views share. The names and keys here are read by users' scripts: only add. */
#include <linux/kernel.h>
#include <linux/perf_event.h>

#include "util/debug.h"
#include "timer/alloc.h"
#include "timer/view.h"

const char * const timer_type_names[] = {
	[TIMER_TYPE_HRTIMER]	= "HRTIMER",
	[TIMER_TYPE_WHEEL]	= "TIMER",
	[TIMER_TYPE_REAL]	= "ITIMER_REAL",
	[TIMER_TYPE_VIRTUAL]	= "ITIMER_VIRTUAL",
	[TIMER_TYPE_PROF]	= "ITIMER_PROF",
};

const char * const timer_short_type_names[] = {
	[TIMER_TYPE_HRTIMER]	= "HRTIMER",
	[TIMER_TYPE_WHEEL]	= "TIMER",
	[TIMER_TYPE_REAL]	= "REAL",
	[TIMER_TYPE_VIRTUAL]	= "VIRTUAL",
	[TIMER_TYPE_PROF]	= "PROF",
	[TIMER_NR_TYPES]	= "DEFER",
};

const char * const timer_outcome_names[] = {
	[TIMER_EXPIRED]		= "expired",
	[TIMER_CANCELLED]	= "cancelled",
	[TIMER_REARMED]		= "rearmed",
	[TIMER_ALREADY_DUE]	= "already_due",
	[TIMER_PENDING]		= "pending",
	[TIMER_DISCARDED]	= "discarded",
};

const char * const timer_context_names[] = {
	[TIMER_CTX_TASK]	= "task",
	[TIMER_CTX_SOFT]	= "soft",
	[TIMER_CTX_HARD]	= "hard",
};

const char * const timer_class_names[] = {
	[TIMER_CLASS_NORMAL]	 = "normal",
	[TIMER_CLASS_TICK]	 = "tick",
	[TIMER_CLASS_DEFERRABLE] = "deferrable",
};

static const char * const clock_names[TIMER_NR_CLOCKS] = {
	[CLOCK_REALTIME]	= "realtime",
	[CLOCK_MONOTONIC]	= "monotonic",
	[CLOCK_BOOTTIME]	= "boottime",
	[CLOCK_TAI]		= "tai",
};

#define ROW_ENUM(name, member, names) \
	TIMER_COLUMN(struct timer_row, name, 0, ENUM, member, 0, names)
#define DIST(name, stat)	ROW(#name "_ns." #stat, 0, NS, name.stat)

const struct timer_column timer_row_data[] = {
	ROW("function", 0, TEXT, key.function),
	ROW_ENUM("type", key.type, timer_type_names),
	ROW("owner", 0, TEXT, key.owner),
	ROW("pid", 0, ID, key.pid),
	ROW_KEY("tid", 0, ID, tid, TID, NULL),
	ROW_KEY("cpu", 0, ID, cpu, CPU, NULL),
	ROW_KEY("caller", 0, TEXT, caller, CALLER, NULL),
	ROW_KEY("timer", 0, ADDR, addr, TIMER, NULL),
	ROW_KEY("cgroup", 0, TEXT, cgroup, CGROUP, NULL),
	ROW_KEY("site", 0, TEXT, site, SITE, NULL),
	TIMER_COLUMN(struct timer_row, "phase", 0, TEXT, phase, TIMER_KEY_PHASE, NULL),
	ROW_ENUM("context", key.context, timer_context_names),
	ROW_ENUM("class", key.class, timer_class_names),
	ROW("pinned", 0, MAYBE, pinned),
	ROW("armed", 0, COUNT, armed),
	ROW("armed_unseen", 0, COUNT, unseen),
	ROW("rearmed", 0, COUNT, outcomes[TIMER_REARMED]),
	ROW("cancelled", 0, COUNT, outcomes[TIMER_CANCELLED]),
	ROW("expired", 0, COUNT, outcomes[TIMER_EXPIRED]),
	ROW("already_due", 0, COUNT, outcomes[TIMER_ALREADY_DUE]),
	ROW("pending", 0, COUNT, outcomes[TIMER_PENDING]),
	ROW("discarded", 0, COUNT, outcomes[TIMER_DISCARDED]),
	ROW("armed_in_past", 0, COUNT, past),
	ROW("clock_stepped", 0, COUNT, stepped),
	ROW("missed_periods", 0, COUNT, missed),
	ROW("woke_cpu", 0, COUNT, woke_cpu),
	ROW("piggybacked", 0, COUNT, piggybacked),
	DIST(late, p50), DIST(late, p99), DIST(late, avg), DIST(late, max),
	ROW("late_ns.max_time", 0, TIME, late.max_time),
	ROW("late_ns.count", 0, COUNT, late.nr),
	DIST(run, avg), DIST(run, max),
	ROW("run_ns.max_time", 0, TIME, run.max_time),
	DIST(slack, avg), DIST(slack, max),
	DIST(queued, avg), DIST(queued, max),
	DIST(wake, p50), DIST(wake, p99), DIST(wake, avg), DIST(wake, max),
	DIST(delay, p50), DIST(delay, p99), DIST(delay, avg), DIST(delay, max),
	DIST(total, p50), DIST(total, p99), DIST(total, avg), DIST(total, max),
	DIST(timeout, p50), DIST(timeout, p99), DIST(timeout, avg), DIST(timeout, max),
	DIST(lifetime, p50), DIST(lifetime, p99), DIST(lifetime, avg), DIST(lifetime, max),
	DIST(granted, avg), DIST(granted, max),
	DIST(rearm_delay, avg), DIST(rearm_delay, max),
	DIST(idle, avg), DIST(idle, max),
	ROW("armed_per_s", 0, REAL, armed_rate),
	ROW("expired_per_s", 0, REAL, expired_rate),
	ROW("wakeups_per_s", 0, REAL, wakeup_rate),
	ROW("rearmed_pct", 0, REAL, rearmed_share),
	ROW("cancelled_pct", 0, REAL, cancelled_share),
	ROW("remote_pct", 0, REAL, remote_share),
	ROW("of_command", 0, BOOL, of_command),
	TIMER_COLUMN(struct timer_row, "stacks", 0, TABLE, stacks, TIMER_KEY_STACKS, NULL),
	{}
};

const struct timer_column timer_instance_data[] = {
	INST("function", 0, TEXT, function),
	INST_ENUM("type", 0, type, timer_type_names),
	INST("owner", 0, TEXT, owner.name),
	INST("pid", 0, ID, owner.pid),
	INST("tid", 0, ID, owner.tid),
	INST("caller", 0, TEXT, caller),
	INST("timer", 0, ADDR, addr),
	INST_ENUM("clock", 0, clockid, clock_names),
	INST_ENUM("context", 0, context, timer_context_names),
	INST_ENUM("class", 0, class, timer_class_names),
	INST("pinned", 0, MAYBE, pinned),
	INST_ENUM("outcome", 0, outcome, timer_outcome_names),
	INST("arm_time", 0, TIME, armed),
	INST("deadline", 0, TIME, deadline),
	INST("end_time", 0, TIME, ended),
	INST("exit_time", 0, TIME, exited),
	INST("arm_cpu", 0, ID, arm_cpu),
	INST("base_cpu", 0, ID, base_cpu),
	INST("cpu", 0, ID, cpu),
	INST("timeout_ns", 0, NS, timeout),
	INST("granted_ns", 0, NS, granted),
	INST("slack_ns", 0, NS, slack),
	INST("late_ns", 0, NS, late),
	INST("queued_ns", 0, NS, queued),
	INST("run_ns", 0, NS, run),
	INST("wake_ns", 0, NS, wake),
	INST("delay_ns", 0, NS, delay),
	INST("total_ns", 0, NS, total),
	INST("missed_periods", 0, COUNT, missed),
	INST("rearm_delay_ns", 0, NS, rearm_delay),
	INST("armed_in_past", 0, BOOL, past),
	INST("clock_stepped", 0, BOOL, stepped),
	INST("clamped", 0, BOOL, clamped),
	INST("woke_cpu", 0, BOOL, woke_cpu),
	INST("interrupted", 0, TEXT, interrupted),
	INST("wakee", 0, TEXT, wakee),
	INST("wakee_tid", 0, ID, wakee_tid),
	INST("preceding1.function", 0, TEXT, preceding[0].function),
	INST("preceding1.run_ns", 0, NS, preceding[0].run),
	INST("preceding2.function", 0, TEXT, preceding[1].function),
	INST("preceding2.run_ns", 0, NS, preceding[1].run),
	INST("preceding3.function", 0, TEXT, preceding[2].function),
	INST("preceding3.run_ns", 0, NS, preceding[2].run),
	INST("of_command", 0, BOOL, of_command),
	INST("cgroup", 0, TEXT, cgroup),
	{}
};

static struct timer_row_view *to_row_view(struct timer_view *view)
{
	return container_of(view, struct timer_row_view, view);
}

void timer_row_view__add(struct timer_view *view, const struct timer_instance *inst)
{
	to_row_view(view)->rows.an = view->an;
	timer_rows__add(&to_row_view(view)->rows, inst);
}

void timer_row_view__free(struct timer_view *view)
{
	timer_rows__exit(&to_row_view(view)->rows);
	free(to_row_view(view));
}

static const struct timer_column *find_order(const struct timer_options *opts,
					     const struct timer_column *text)
{
	const struct timer_column *col = timer_columns__find(text, opts->order) ?:
					 timer_columns__find(timer_row_data, opts->order);
	char name[32];

	if (col && col->cell != TIMER_CELL_TABLE && (!col->key || col->key & opts->table.keys))
		return col;

	pr_err("Invalid --order '%s': expected a column of the CSV output, or one of:\n",
	       opts->order);
	for (col = text; col->name; col++) {
		timer_column__name(col, name, sizeof(name));
		if (!col->key || col->key & opts->table.keys)
			pr_err("  %s\n", name);
	}
	return NULL;
}

/*
 * A structure of @size that begins with a struct timer_row_view, whose table has
 * the columns @text. NULL if there is no column for --order.
 */
void *timer_row_view__new(size_t size, struct timer_options *opts,
			  const struct timer_column *text)
{
	const struct timer_column *order = opts->order ? find_order(opts, text) : NULL;
	struct timer_row_view *rv;

	if (opts->order && !order)
		return NULL;

	rv = timer__zalloc(size);
	rv->order = order;
	rv->view.instance = timer_row_view__add;
	rv->view.free = timer_row_view__free;
	rv->opts = opts;
	timer_rows__init(&rv->rows, opts->table.keys);
	return rv;
}

/* Say which keys the recording has no values for. */
void timer_row_view__check_keys(struct timer_row_view *rv)
{
	struct timer_table *table = &rv->opts->table;
	FILE *fp = timer_table__is_text(table) ? table->fp : stderr;
	u64 recorded = rv->view.an->arming_sample_type;

	if (table->keys & TIMER_KEY_CGROUP && !(recorded & PERF_SAMPLE_CGROUP))
		fputs("This recording has no cgroups: it takes CONFIG_CGROUP_PERF.\n\n", fp);
	if (table->keys & (TIMER_KEY_CALLER | TIMER_KEY_SITE | TIMER_KEY_STACKS) &&
	    !(recorded & PERF_SAMPLE_CALLCHAIN))
		fputs("This recording has no stacks: record with -g.\n\n", fp);
}

/* The rows that have a @score, the worst first. A @limit of 0 is none. */
void timer_row_view__table(struct timer_row_view *rv, const char *title,
			   const struct timer_column *text, timer_score_fn score, size_t limit)
{
	struct timer_table *table = &rv->opts->table;
	size_t nr = timer_rows__sort(&rv->rows, score, rv->order);
	size_t shown = limit ? min(nr, limit) : nr;
	char name[32], heading[256];

	/* A title names its table, and after a semicolon the usual order. */
	if (rv->order) {
		timer_column__name(rv->order, name, sizeof(name));
		snprintf(heading, sizeof(heading), "%.*s; by %s", (int)strcspn(title, ";"), title,
			 name);
		title = heading;
	}
	timer_table__begin(table, "timers", title, text, timer_row_data);
	for (size_t i = 0; i < shown; i++) {
		timer_table__row(table, rv->rows.rows[i]);
		if (timer_table__is_text(table))
			timer_row__print_stacks(rv->rows.rows[i], table->fp);
	}
	if (shown < nr && timer_table__is_text(table))
		fprintf(table->fp, "(%zu more)\n", nr - shown);
	timer_table__end(table);
	timer_row_view__check_keys(rv);
}
