// SPDX-License-Identifier: GPL-2.0
/* perf timer wakeups: which timers keep the CPUs from sleeping. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "timer/alloc.h"
#include "timer/view.h"

/* The bits of the dependency in timer:tick_stop */
static const char * const blocker_names[] = {
	"POSIX_TIMER", "PERF_EVENTS", "SCHED", "CLOCK_UNSTABLE", "RCU", "RCU_EXP", "OTHER",
};

#define NR_BLOCKERS	((int)ARRAY_SIZE(blocker_names))

struct wakeups {
	struct timer_row_view	rv;
	struct cpu_counts {
		int	cpu;
		s64	exits, by_timers, tick_stops, reprograms;
		double	exit_rate, timer_rate, tick_stop_rate, reprogram_rate;
	} *cpus;
	int			nr_cpus;
	struct blocker {
		int	reason;
		s64	count;
	} blockers[NR_BLOCKERS];
};

static const struct timer_column rows_text[] = {
	ROW_KEY("Function", 21, TEXT, function, FUNCTION, NULL), ROW_SITE, ROW_CALLER, ROW_TIMER,
	ROW_KEY("Class", 10, ENUM, class, FUNCTION, timer_class_names),
	ROW_PHASE, ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Wakes/s", 7, REAL, wakeup_rate),
	ROW("Woke", 6, COUNT, woke_cpu),
	ROW("Shared", 6, COUNT, piggybacked),
	ROW("Slept\navg", 6, NS, idle.avg),
	ROW("Slack\navg", 6, NS, granted.avg),
	ROW("Pinned", 6, MAYBE, pinned),
	{}
};

#define CPU(name, width, cell, member) \
	TIMER_COLUMN(struct cpu_counts, name, width, cell, member, 0, NULL)

static const struct timer_column cpus_text[] = {
	CPU("CPU", 4, ID, cpu),
	CPU("Idle exits/s", 14, REAL, exit_rate),
	CPU("By timers/s", 14, REAL, timer_rate),
	CPU("Tick stops/s", 14, REAL, tick_stop_rate),
	CPU("Hardware reprograms/s", 23, REAL, reprogram_rate),
	{}
};

static const struct timer_column cpus_data[] = {
	CPU("cpu", 0, ID, cpu),
	CPU("idle_exits", 0, COUNT, exits),
	CPU("by_timers", 0, COUNT, by_timers),
	CPU("tick_stops", 0, COUNT, tick_stops),
	CPU("reprograms", 0, COUNT, reprograms),
	{}
};

#define BLOCKER(name, width, cell, member) \
	TIMER_COLUMN(struct blocker, name, width, cell, member, 0, blocker_names)

static const struct timer_column blockers_text[] = {
	BLOCKER("Dependency", 16, ENUM, reason),
	BLOCKER("Times", 10, COUNT, count),
	{}
};

static const struct timer_column blockers_data[] = {
	BLOCKER("dependency", 0, ENUM, reason),
	BLOCKER("count", 0, COUNT, count),
	{}
};

static struct wakeups *to_wakeups(struct timer_view *view)
{
	return container_of(view, struct wakeups, rv.view);
}

static struct cpu_counts *cpu_counts(struct wakeups *w, int cpu)
{
	if (cpu >= w->nr_cpus) {
		w->cpus = timer__resize(w->cpus, cpu + 1, sizeof(*w->cpus));
		for (; w->nr_cpus <= cpu; w->nr_cpus++)
			w->cpus[w->nr_cpus] = (struct cpu_counts) { .cpu = -1 };
	}
	w->cpus[cpu].cpu = cpu;
	return &w->cpus[cpu];
}

static void wakeups__instance(struct timer_view *view, const struct timer_instance *inst)
{
	if (inst->woke_cpu)
		cpu_counts(to_wakeups(view), inst->cpu)->by_timers++;
	timer_row_view__add(view, inst);
}

static void wakeups__event(struct timer_view *view, const struct timer_event *ev)
{
	struct wakeups *w = to_wakeups(view);
	int bit = ffs(ev->flags) - 1;
	struct cpu_counts *counts;

	if (ev->kind != TIMER_EV_IDLE && ev->kind != TIMER_EV_REPROGRAM &&
	    ev->kind != TIMER_EV_TICK_STOP)
		return;

	counts = cpu_counts(w, ev->cpu);
	if (ev->kind == TIMER_EV_IDLE)
		counts->exits += timer_event__is_idle_exit(ev);
	else if (ev->kind == TIMER_EV_REPROGRAM)
		counts->reprograms++;
	else if (ev->state)
		counts->tick_stops++;
	else
		w->blockers[bit >= 0 && bit < NR_BLOCKERS ? bit : NR_BLOCKERS - 1].count++;
}

static double rate(struct timer_analysis *an, bool recorded, s64 *count)
{
	s64 duration = timer_analysis__duration(an);

	if (!recorded)
		*count = TIMER_UNKNOWN;
	return recorded && duration ? (double)*count * NSEC_PER_SEC / duration : NAN;
}

static void print_cpus(struct wakeups *w, struct timer_analysis *an, struct timer_table *table)
{
	const struct timer_pairing *p = &an->pairing;

	timer_table__begin(table, "cpus", "CPUs", cpus_text, cpus_data);
	for (int i = 0; i < w->nr_cpus; i++) {
		struct cpu_counts *c = &w->cpus[i];

		if (c->cpu < 0)
			continue;
		c->timer_rate = rate(an, true, &c->by_timers);
		c->exit_rate = rate(an, timer_pairing__has(p, TIMER_EV_IDLE), &c->exits);
		c->tick_stop_rate = rate(an, timer_pairing__has(p, TIMER_EV_TICK_STOP),
					 &c->tick_stops);
		c->reprogram_rate = rate(an, timer_pairing__has(p, TIMER_EV_REPROGRAM),
					 &c->reprograms);
		timer_table__row(table, c);
	}
	timer_table__end(table);
}

static int blocker_cmp(const void *va, const void *vb)
{
	const struct blocker *a = va, *b = vb;

	return (a->count < b->count) - (a->count > b->count) ?: a->reason - b->reason;
}

static void print_blockers(struct wakeups *w, struct timer_table *table)
{
	for (int i = 0; i < NR_BLOCKERS; i++)
		w->blockers[i].reason = i;
	qsort(w->blockers, NR_BLOCKERS, sizeof(*w->blockers), blocker_cmp);
	if (!w->blockers[0].count && !table->json)
		return;

	timer_table__begin(table, "tick_blockers", "What kept the tick from stopping",
			   blockers_text, blockers_data);
	for (int i = 0; i < NR_BLOCKERS && w->blockers[i].count; i++)
		timer_table__row(table, &w->blockers[i]);
	timer_table__end(table);
}

double timer_wakeups__score(const struct timer_row *row)
{
	if (!row->woke_cpu && !row->piggybacked)
		return NAN;
	return row->woke_cpu - 1 / (row->piggybacked + 1.0);
}

static void wakeups__print(struct timer_view *view, struct timer_analysis *an)
{
	struct wakeups *w = to_wakeups(view);
	struct timer_table *table = &w->rv.opts->table;

	timer_rows__finish(&w->rv.rows, timer_analysis__duration(an));
	timer_row_view__table(&w->rv, "Wake-ups of idle CPUs",
			      rows_text, timer_wakeups__score, w->rv.opts->top);
	if (!table->sep) {
		print_cpus(w, an, table);
		print_blockers(w, table);
	}
	if (!table->json && !timer_pairing__has(&an->pairing, TIMER_EV_IDLE))
		fputs("This is an estimate from interrupts of the idle task: record with --idle.\n\n",
		      table->sep ? stderr : table->fp);
	timer_quality__print(an, table);
}

static void wakeups__free(struct timer_view *view)
{
	free(to_wakeups(view)->cpus);
	timer_row_view__free(view);
}

struct timer_view *timer_wakeups__new(struct timer_options *opts)
{
	struct wakeups *w = timer_row_view__new(sizeof(*w), opts, rows_text);

	if (!w)
		return NULL;
	w->rv.view.instance = wakeups__instance;
	w->rv.view.event = wakeups__event;
	w->rv.view.print = wakeups__print;
	w->rv.view.free = wakeups__free;
	return &w->rv.view;
}
