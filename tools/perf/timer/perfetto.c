// SPDX-License-Identifier: GPL-2.0
/*
 * perf timer --trace-json. Each CPU has a track for its timers and one for its
 * tasks. An arrow needs a slice at both of its ends, so arming is a slice of no
 * length. Delays overlap, so each is an asynchronous span.
 */
#include <linux/kernel.h>

#include "timer/alloc.h"
#include "timer/causes.h"
#include "timer/timeline.h"
#include "timer/view.h"

enum { TIMERS = 1, TASKS, DELAYS };

struct perfetto {
	struct timer_view	view;
	struct timer_table	table;
	s64			min_delay;
	u64			nr_ids;
	bool			has_delays;
	int			nr_cpus;
	struct track_cpu {
		bool		named[TASKS + 1];
		/* The running task, if @since is set */
		const char	*name;
		int		tid, global_tid;
		s64		since, seen;
	} *cpus;
};

static struct perfetto *to_perfetto(struct timer_view *view)
{
	return container_of(view, struct perfetto, view);
}

static struct track_cpu *get_cpu(struct perfetto *pf, int cpu)
{
	if (cpu >= pf->nr_cpus)
		pf->cpus = timer__resize(pf->cpus, cpu + 1, sizeof(*pf->cpus));
	while (cpu >= pf->nr_cpus)
		pf->cpus[pf->nr_cpus++] = (struct track_cpu) {};
	return &pf->cpus[cpu];
}

/* No two rows of any groups may have the same number. */
static struct timer_track cpu_track(struct perfetto *pf, int group, int cpu)
{
	struct timer_track track = { group, (group - TIMERS) * 2 * MAX_NR_CPUS + cpu + 1 };
	bool *named = &get_cpu(pf, cpu)->named[group];
	char name[32];

	if (!*named) {
		snprintf(name, sizeof(name), "CPU %d%s", cpu, group == TASKS ? " tasks" : "");
		timer_timeline__name(pf->table.fp, track, name);
		*named = true;
	}
	return track;
}

static void print_owner(FILE *fp, const struct timer_instance *inst)
{
	timer_timeline__args(fp, "type", timer_type_names[inst->type]);
	timer_timeline__text(fp, "owner", inst->owner.name);
	if (inst->owner.pid >= 0)
		timer_timeline__number(fp, "pid", inst->owner.pid);
}

static void print_slice(struct perfetto *pf, const struct timer_instance *inst, bool is_end)
{
	const char *what = is_end ? timer_outcome_names[inst->outcome] : "armed";
	const char *function = inst->function ?: "unknown";
	FILE *fp = pf->table.fp;
	char name[256];

	if (is_end && inst->outcome == TIMER_EXPIRED)
		snprintf(name, sizeof(name), "%s", function);
	else
		snprintf(name, sizeof(name), "%s: %s", what, function);

	timer_timeline__begin(fp, 'X', what, name,
			      cpu_track(pf, TIMERS, is_end ? inst->cpu : inst->arm_cpu),
			      is_end ? inst->ended : inst->armed);
	timer_timeline__duration(fp, is_end && inst->exited != TIMER_UNKNOWN ?
				     inst->exited - inst->ended : 0);
	print_owner(fp, inst);
	if (is_end) {
		timer_timeline__number(fp, "slack_ns", inst->slack);
		timer_timeline__number(fp, "late_ns", inst->late);
		timer_timeline__number(fp, "queued_ns", inst->queued);
		timer_timeline__number(fp, "wake_ns", inst->wake);
	} else {
		timer_timeline__number(fp, "timeout_ns", inst->timeout);
	}
	timer_timeline__end(fp);
}

/* One end of an arrow or of a span, with no arguments */
static void print_end(struct perfetto *pf, char phase, const char *category, const char *name,
		      struct timer_track track, s64 time)
{
	timer_timeline__begin(pf->table.fp, phase, category, name, track, time);
	timer_timeline__id(pf->table.fp, pf->nr_ids);
	timer_timeline__args(pf->table.fp, NULL, NULL);
	timer_timeline__end(pf->table.fp);
}

/* The span has no slack in it, so that is not its cause. */
static void print_delay(struct perfetto *pf, const struct timer_instance *inst)
{
	struct timer_track track = { DELAYS, (DELAYS - TIMERS) * 2 * MAX_NR_CPUS };
	s64 due = inst->ended - inst->late;
	const struct timer_cause *cause;
	struct timer_causes causes;
	FILE *fp = pf->table.fp;
	char name[256];

	if (!pf->has_delays)
		timer_timeline__name(fp, (struct timer_track) { DELAYS, 0 }, "Late timers");
	pf->has_delays = true;

	timer_causes__find(&causes, &pf->view.an->pairing, inst);
	cause = causes.all + (causes.all->kind == TIMER_CAUSE_SLACK && causes.nr > 1);
	snprintf(name, sizeof(name), "%s late: %s%s%s", inst->owner.name ?: inst->function ?: "-",
		 timer_cause_kinds[cause->kind], cause->name ? " " : "", cause->name ?: "");

	pf->nr_ids++;
	timer_timeline__begin(fp, 'b', "late", name, track, due);
	timer_timeline__id(fp, pf->nr_ids);
	print_owner(fp, inst);
	timer_timeline__text(fp, "function", inst->function);
	timer_timeline__number(fp, "cpu", inst->cpu);
	timer_timeline__number(fp, "delay_ns", inst->delay);
	timer_timeline__text(fp, "cause_kind", timer_cause_kinds[cause->kind]);
	timer_timeline__text(fp, "cause_name", cause->name);
	timer_timeline__number(fp, "cause_ns", cause->ns);
	timer_timeline__end(fp);
	print_end(pf, 'e', "late", name, track, timer__add(due, inst->delay));
	timer_causes__exit(&causes);
}

static void perfetto__instance(struct timer_view *view, const struct timer_instance *inst)
{
	bool armed = inst->armed != TIMER_UNKNOWN, ended = inst->ended != TIMER_UNKNOWN;
	bool arrow = armed && inst->outcome == TIMER_EXPIRED;
	struct perfetto *pf = to_perfetto(view);

	pf->nr_ids += arrow;
	if (armed)
		print_slice(pf, inst, false);
	if (arrow)
		print_end(pf, 's', "timer", "timer", cpu_track(pf, TIMERS, inst->arm_cpu),
			  inst->armed);
	if (ended)
		print_slice(pf, inst, true);
	if (arrow)
		print_end(pf, 'f', "timer", "timer", cpu_track(pf, TIMERS, inst->cpu), inst->ended);
	if (inst->delay >= pf->min_delay && timer_instance__is_urgent(inst))
		print_delay(pf, inst);
}

/* Idle time stays empty, and so does a turn across a loss, which may have been several. */
static void print_task(struct perfetto *pf, int cpu, s64 end, const struct timer_event *out)
{
	const struct timer_pairing *p = &pf->view.an->pairing;
	const struct track_cpu *c = &pf->cpus[cpu];
	const char *name = out && out->has & TIMER_HAS_NAME ? out->prev_name : c->name;
	FILE *fp = pf->table.fp;

	if (!c->since || !c->tid || end < c->since || timer_loss__since(&p->loss, c->since) ||
	    (out && out->common_pid != c->global_tid))
		return;

	timer_timeline__begin(fp, 'X', "task", name ?: "unknown", cpu_track(pf, TASKS, cpu),
			      c->since);
	timer_timeline__duration(fp, end - c->since);
	timer_timeline__args(fp, "comm", name ?: "unknown");
	if (c->tid > 0)
		timer_timeline__number(fp, "tid", c->tid);
	if (out && out->has & TIMER_HAS_PRIO)
		timer_timeline__number(fp, "kernel_prio", out->prev_prio);
	timer_timeline__end(fp);
}

static void set_task(struct perfetto *pf, const struct timer_event *ev, int tid, int global_tid)
{
	struct track_cpu *c = &pf->cpus[ev->cpu];

	c->name = timer_names__task(&pf->view.an->pairing.names, tid);
	c->tid = tid;
	c->global_tid = global_tid;
	c->since = ev->time;
}

static void perfetto__event(struct timer_view *view, const struct timer_event *ev)
{
	struct perfetto *pf = to_perfetto(view);

	if (!timer_pairing__has(&view->an->pairing, TIMER_EV_SWITCH))
		return;
	if (!get_cpu(pf, ev->cpu)->since)
		set_task(pf, ev, ev->tid, ev->common_pid);
	if (ev->kind == TIMER_EV_SWITCH) {
		print_task(pf, ev->cpu, ev->time, ev);
		set_task(pf, ev, ev->task, ev->global_task);
	}
	pf->cpus[ev->cpu].seen = ev->time;
}

static void perfetto__mark(struct timer_view *view, const char *text, size_t len, s64 time)
{
	timer_timeline__mark(to_perfetto(view)->table.fp, text, len, time);
}

static void perfetto__begin(struct timer_view *view, struct timer_analysis *an)
{
	FILE *fp = to_perfetto(view)->table.fp;

	timer_timeline__open(fp, TIMERS, "Timers");
	if (timer_pairing__has(&an->pairing, TIMER_EV_SWITCH))
		timer_timeline__name(fp, (struct timer_track) { TASKS, 0 }, "Running tasks");
}

static void perfetto__print(struct timer_view *view, struct timer_analysis *an)
{
	struct perfetto *pf = to_perfetto(view);

	for (int cpu = 0; cpu < pf->nr_cpus; cpu++)
		print_task(pf, cpu, pf->cpus[cpu].seen, NULL);
	fputs("\n], \"metadata\": ", pf->table.fp);
	timer_quality__print(an, &pf->table);
	fputs("}\n", pf->table.fp);
}

static void perfetto__free(struct timer_view *view)
{
	free(to_perfetto(view)->cpus);
	free(to_perfetto(view));
}

/* A delay of @min_delay or more gets a span. */
struct timer_view *timer_perfetto__new(FILE *fp, s64 min_delay)
{
	struct perfetto *pf = timer__zalloc(sizeof(*pf));

	pf->view = (struct timer_view) {
		.begin		= perfetto__begin,
		.instance	= perfetto__instance,
		.event		= perfetto__event,
		.mark		= perfetto__mark,
		.print		= perfetto__print,
		.free		= perfetto__free,
		.finds_causes	= true,
	};
	pf->table = (struct timer_table) { .fp = fp, .json = true };
	pf->min_delay = min_delay;
	return &pf->view;
}
