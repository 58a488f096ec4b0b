// SPDX-License-Identifier: GPL-2.0
/* The end of every report: what it rests on, and how far it can be trusted. */
#include <inttypes.h>
#include <linux/kernel.h>

#include "timer/view.h"

static const struct {
	enum timer_feature	feature;
	const char		*field, *gain;
} features[] = {
	{ TIMER_HAS_REASON, "timer_cancel.reason",
	  "tell a delete and an add from a re-arm" },
	{ TIMER_HAS_REQUEST, "timer_expire_entry.expires",
	  "give the exact rounding, and which timers are deferrable" },
	{ TIMER_HAS_DEADLINE, "hrtimer_expire_entry.expires",
	  "give the lateness of timers whose start was not seen" },
	{ TIMER_HAS_BASE, "hrtimer_start.clockid",
	  "give the clock, its steps, and the CPU of the queue" },
	{ TIMER_HAS_WAS_ARMED, "hrtimer_start.was_armed",
	  "tell a cancel and a start from a re-arm" },
	{ TIMER_HAS_BUCKET, "timer_start.bucket_expiry",
	  "give the deadline of timers that do not expire" },
};

static const char * const hz_sources[] = {
	[TIMER_HZ_UNKNOWN]	= NULL,
	[TIMER_HZ_SYSTEM]	= "system",
	[TIMER_HZ_HEADER]	= "header",
	[TIMER_HZ_INJECTED]	= "injected",
	[TIMER_HZ_OPTION]	= "option",
};

static const char * const hz_source_texts[] = {
	[TIMER_HZ_SYSTEM]	= "from this system",
	[TIMER_HZ_HEADER]	= "from the file's header",
	[TIMER_HZ_INJECTED]	= "injected by the kernel",
	[TIMER_HZ_OPTION]	= "from --hz",
};

static const char * const phase_sources[] = {
	[TIMER_OFFSET_NONE]	= NULL,
	[TIMER_OFFSET_FITTED]	= "fitted",
	[TIMER_OFFSET_INJECTED]	= "injected",
};

struct quality {
	struct timer_clock	clock;
	struct timer_totals	totals;
	struct timer_notes	notes;
	s64			first, duration, lost, missed, nameless, selected;
	s64			siteless, sites_by_fp;
	bool			cut_off, overwritten, pid_namespace;
	bool			balanced, wakeups, idle, causes, arming;
	const char		*most_missed;
	const char		*missing[ARRAY_SIZE(features) + 1];
	/* Lists of CPUs, or NULL */
	const char		*only_cpus, *hotplugged;
};

#define Q(name, cell, member)		TIMER_COLUMN(struct quality, name, 0, cell, member, 0, NULL)
#define Q_ENUM(name, member, names) \
	TIMER_COLUMN(struct quality, name, 0, ENUM, member, 0, names)

static const struct timer_column params_data[] = {
	Q("hz", COUNT, clock.hz),
	Q("tick_ns", NS, clock.tick_ns),
	Q("hrtimer_res_ns", NS, clock.hrtimer_res_ns),
	Q("start_time", TIME, first),
	Q("duration_ns", NS, duration),
	{}
};

static const struct timer_column quality_data[] = {
	Q("lost", COUNT, lost),
	Q("missed", COUNT, missed),
	Q("bpf_tracepoints", COUNT, notes.bpf_tracepoints),
	Q("unpaired", COUNT, totals.unpaired),
	Q("balanced", BOOL, balanced),
	Q("cut_off", BOOL, cut_off),
	Q("overwritten", BOOL, overwritten),
	Q("pid_namespace", BOOL, pid_namespace),
	Q("only_cpus", TEXT, only_cpus),
	Q("hotplugged_cpus", TEXT, hotplugged),
	Q_ENUM("hz_source", clock.hz_source, hz_sources),
	Q_ENUM("phase_source", clock.phase_source, phase_sources),
	Q("missing_fields", LIST, missing),
	Q("monotonic", BOOL, clock.monotonic),
	Q("recorded.arming", BOOL, arming),
	Q("recorded.wakeups", BOOL, wakeups),
	Q("recorded.idle", BOOL, idle),
	Q("has_causes", BOOL, causes),
	Q("events", COUNT, totals.events),
	Q("selected", COUNT, selected),
	Q("armed", COUNT, totals.armed),
	Q("armed_unseen", COUNT, totals.unseen),
	Q("expired", COUNT, totals.outcomes[TIMER_EXPIRED]),
	Q("cancelled", COUNT, totals.outcomes[TIMER_CANCELLED]),
	Q("rearmed", COUNT, totals.outcomes[TIMER_REARMED]),
	Q("already_due", COUNT, totals.outcomes[TIMER_ALREADY_DUE]),
	Q("pending", COUNT, totals.outcomes[TIMER_PENDING]),
	Q("discarded", COUNT, totals.outcomes[TIMER_DISCARDED]),
	Q("armed_in_past", COUNT, totals.past),
	Q("clock_stepped", COUNT, totals.stepped),
	Q("clamped", COUNT, totals.clamped),
	Q("migrated", COUNT, totals.migrated),
	Q("negative", COUNT, totals.negative),
	Q("unnamed_functions", COUNT, nameless),
	Q("without_site", COUNT, siteless),
	Q("sites_by_frame_pointer", COUNT, sites_by_fp),
	{}
};

static void print_count(FILE *fp, s64 nr, const char *what)
{
	if (nr)
		fprintf(fp, "  %" PRId64 " %s\n", nr, what);
}

static void print_clock(FILE *fp, const struct timer_clock *clock)
{
	char ns[TIMER_NS_SIZE];

	if (clock->hz_source == TIMER_HZ_UNKNOWN) {
		fputs("  HZ is not in the file, so TIMER rows have no times: give it with --hz\n",
		      fp);
	} else {
		fprintf(fp, "  HZ %" PRId64 ", %s: a jiffy is %s; ", clock->hz,
			hz_source_texts[clock->hz_source], timer__format_ns(ns, clock->tick_ns));
		if (clock->phase_source == TIMER_OFFSET_NONE)
			fputs("TIMER lateness is in whole jiffies\n", fp);
		else
			fprintf(fp, "the tick offset is %s\n", phase_sources[clock->phase_source]);
	}
	if (clock->hrtimer_res_ns > 1)
		fprintf(fp, "  Low resolution: hrtimers run from the tick, up to %s late by design\n",
			timer__format_ns(ns, clock->hrtimer_res_ns));
	if (!clock->monotonic)
		fputs("  Not recorded with -k mono: hrtimers have no timeouts and no queueing\n",
		      fp);
}

static void print_text(FILE *fp, const struct quality *q, unsigned int lacks)
{
	const struct timer_totals *t = &q->totals;
	char ns[TIMER_NS_SIZE];

	fprintf(fp, "Quality: %" PRId64 " timer events, %" PRId64 " lost, ", t->events, q->lost);
	if (q->missed > 0)
		fprintf(fp, "%" PRId64 " missed, ", q->missed);
	else if (q->notes.bpf_tracepoints)
		fputs("some may be missed, ", fp);
	fprintf(fp, "%" PRId64 " unpaired; the counts %s\n", t->unpaired,
		q->balanced ? "balance" : "DO NOT balance");
	fprintf(fp, "  In:  %" PRId64 " armed + %" PRId64 " armed unseen; %s reported\n",
		t->armed, t->unseen, timer__format_ns(ns, q->duration));
	fputs("  Out:", fp);
	for (int i = 0, at = 6; i < TIMER_NR_OUTCOMES; i++) {
		char term[48];
		int len = scnprintf(term, sizeof(term), "%s %" PRId64 " %s", i ? " +" : "",
				    t->outcomes[i], timer_outcome_names[i]);

		if (at + len > TIMER_LINE_WIDTH)
			at = fprintf(fp, "\n      ") - 1;
		at += fprintf(fp, "%s", term);
	}
	fputc('\n', fp);
	print_clock(fp, &q->clock);

	if (q->lost)
		fputs("  Nothing is paired across a loss, and counts are too low: record with a larger -m\n",
		      fp);
	if (q->missed > 0 && !q->most_missed)
		fputs("  Only hrtimer_rearm was missed, which counts reprograms of the hardware\n",
		      fp);
	else if (q->missed > 0)
		fprintf(fp, "  BPF or recursion hid hits, most of them of %s: figures may be wrong\n",
			q->most_missed);
	print_count(fp, q->notes.bpf_tracepoints,
		    "tracepoints have a BPF program, which can hide any of their hits uncounted");
	if (q->only_cpus)
		fprintf(fp, "  Only CPU %s was recorded. What other CPUs do to its timers and tasks is hidden:\n"
			"    they appear as armed unseen, unpaired or pending, and with no wake time\n",
			q->only_cpus);
	if (q->hotplugged)
		fprintf(fp, "  CPU %s came online or went offline, and was not recorded from then on\n",
			q->hotplugged);
	if (q->pid_namespace)
		fputs("  Recorded in a pid namespace: tasks outside have no PID, and need --wakeups for a name\n",
		      fp);
	if (q->overwritten)
		fputs("  Older events were overwritten: only the span that all CPUs share is reported\n",
		      fp);
	if (q->notes.report_from)
		fputs("  Timers up to the previous spike are left out: --time shows them\n", fp);
	if (q->cut_off)
		fputs("  The recording is cut off: counts and rates near its end may be too low\n",
		      fp);
	if (!q->arming)
		fputs("  Starts were not recorded: there are no owners, and arming late counts as lateness\n",
		      fp);
	print_count(fp, t->past, "armed in the past: late only since then");
	print_count(fp, t->stepped, "had their clock stepped: no lateness");
	print_count(fp, t->clamped, "beyond the wheel's range: due earlier than requested");
	print_count(fp, t->migrated, "moved off a CPU that went offline");
	print_count(fp, t->negative, "negative times taken as 0");
	print_count(fp, q->nameless, "functions have no symbol: give --kallsyms or --vmlinux");
	print_count(fp, q->siteless,
		    "stacks end before their site: try --call-graph dwarf, with the programs at hand");
	print_count(fp, q->sites_by_fp,
		    "sites are from frame pointers, and may be the caller of the true one");

	fputs(q->missing[0] ? "  Missing fields, which a kernel that has them would use to:\n" :
			      "  Missing fields: none\n", fp);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (lacks & features[i].feature)
			fprintf(fp, "    %-30s %s\n", features[i].field, features[i].gain);
	}
}

static const char *cpu_list(struct timer_pairing *p, unsigned long *cpus)
{
	char list[MAX_NR_CPUS * 4];

	if (bitmap_empty(cpus, MAX_NR_CPUS))
		return NULL;
	bitmap_scnprintf(cpus, MAX_NR_CPUS, list, sizeof(list));
	return timer_names__intern(&p->names, list);
}

/* The counts are those of the whole recording, whatever the filters. */
void timer_quality__print(struct timer_analysis *an, struct timer_table *table)
{
	struct timer_pairing *p = &an->pairing;
	struct quality q = {
		.clock		= p->clock,
		.totals		= p->totals,
		.notes		= p->notes,
		.missed		= p->loss.missed,
		.most_missed	= p->loss.most_missed,
		.first		= p->first,
		.duration	= timer_analysis__duration(an),
		.lost		= timer_loss__total(&p->loss),
		.cut_off	= p->loss.cut_off,
		.overwritten	= an->shared_from,
		.pid_namespace	= p->names.in_namespace,
		.only_cpus	= p->notes.some_cpus ? cpu_list(p, p->notes.cpus) : NULL,
		.hotplugged	= cpu_list(p, p->hotplugged),
		.nameless	= p->names.nameless,
		.selected	= an->nr_selected,
		.siteless	= p->names.siteless,
		.sites_by_fp	= p->names.sites_by_fp,
		.arming		= timer_pairing__has(p, TIMER_EV_START),
		.wakeups	= timer_pairing__has(p, TIMER_EV_SWITCH),
		.idle		= timer_pairing__has(p, TIMER_EV_IDLE),
		.causes		= timer_pairing__has(p, TIMER_EV_IRQ_ENTRY),
	};
	s64 out = 0;

	for (int i = 0; i < TIMER_NR_OUTCOMES; i++)
		out += q.totals.outcomes[i];
	q.balanced = q.totals.armed + q.totals.unseen == out;

	for (size_t i = 0, nr = 0; i < ARRAY_SIZE(features); i++) {
		if (p->lacks & features[i].feature)
			q.missing[nr++] = features[i].field;
	}

	if (!q.selected && timer_filter__is_set(&an->filter))
		fprintf(timer_table__is_text(table) ? table->fp : stderr,
			"The filter matches none of the %" PRId64 " armings in the recording.\n\n",
			out);

	timer_table__object(table, "params", params_data, &q);
	timer_table__object(table, "quality", quality_data, &q);
	timer_table__close(table);
	if (table->json)
		return;

	/* A CSV file holds one table and nothing else. */
	fflush(table->fp);
	print_text(table->sep ? stderr : table->fp, &q, p->lacks);
}
