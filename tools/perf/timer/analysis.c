// SPDX-License-Identifier: GPL-2.0
/* From perf's records to the pairing, and from there through the filters to the views. */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/injected/injected.h"
#include "util/intlist.h"
#include "util/sample.h"
#include "util/string2.h"
#include "util/strlist.h"
#include "timer/alloc.h"
#include "timer/analysis.h"
#include "timer/itimer.h"

#define NEEDED_SAMPLE_TYPE \
	(PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_TID)

static bool wants_place(struct timer_filter *filter, s64 time, int cpu)
{
	if ((filter->time.start || filter->time.end) && perf_time__skip_sample(&filter->time, time))
		return false;
	return !filter->by_cpu || (cpu >= 0 && test_bit(cpu, filter->cpus));
}

static bool wants_function(struct timer_filter *filter, const struct timer_instance *inst)
{
	struct str_node *pattern;

	if (!inst->function)
		return false;

	strlist__for_each_entry(pattern, filter->functions) {
		if (strglobmatch(inst->function, pattern->s) ||
		    (inst->work && strglobmatch(inst->func->name, pattern->s)))
			return true;
	}
	return false;
}

static bool wants(struct timer_filter *filter, const struct timer_instance *inst)
{
	if (filter->types && !(filter->types & (1U << inst->type)))
		return false;
	if (filter->pids && !intlist__has_entry(filter->pids, inst->owner.pid) &&
	    !intlist__has_entry(filter->pids, inst->owner.tid))
		return false;
	if (filter->functions && !wants_function(filter, inst))
		return false;
	return wants_place(filter, inst->ended != TIMER_UNKNOWN ? inst->ended : inst->armed,
			   inst->cpu);
}

static void begin_views(struct timer_analysis *an)
{
	an->begun = true;
	for (int i = 0; i < an->nr_views; i++) {
		if (an->views[i]->begin)
			an->views[i]->begin(an->views[i], an);
	}
}

static void deliver(struct timer_pairing *p, const struct timer_instance *inst)
{
	struct timer_analysis *an = container_of(p, struct timer_analysis, pairing);

	if (!wants(&an->filter, inst))
		return;
	if (!an->begun)
		begin_views(an);
	for (int i = 0; i < an->nr_views; i++)
		an->views[i]->instance(an->views[i], inst);
}

static struct timer_pairing *tool_pairing(const struct perf_tool *tool)
{
	return &container_of(tool, struct timer_analysis, tool)->pairing;
}

static int process_comm(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	timer_names__set_task(&tool_pairing(tool)->names, event->comm.tid, event->comm.comm);
	return 0;
}

static int process_fork(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	struct timer_names *names = &tool_pairing(tool)->names;

	/* A synthesized fork is about a task that has had its own name for long. */
	if (!(event->header.misc & PERF_RECORD_MISC_FORK_EXEC))
		timer_names__set_task(names, event->fork.tid,
				      timer_names__task(names, event->fork.ptid));
	return 0;
}

static int process_exit(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	if (event->fork.pid == event->fork.tid && sample->cpu < MAX_NR_CPUS &&
	    (s64)sample->time > 0)
		timer_itimer__process_exit(tool_pairing(tool), event->fork.pid, sample->cpu,
					   sample->time);
	return 0;
}

static int process_inject(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	u64 value;

	if (perf_record_inject__param(&event->inject, &value))
		timer_clock__injected(&tool_pairing(tool)->clock, event->inject.id, value,
				      sample->time);
	return 0;
}

void timer_analysis__init(struct timer_analysis *an)
{
	memset(an, 0, sizeof(*an));
	perf_tool__init(&an->tool, /*ordered_events=*/true);
	an->tool.comm	= process_comm;
	an->tool.fork	= process_fork;
	an->tool.exit	= process_exit;
	an->tool.inject	= process_inject;

	timer_pairing__init(&an->pairing);
	an->pairing.deliver = deliver;
	an->pairing.hold_work = true;
}

void timer_analysis__exit(struct timer_analysis *an)
{
	timer_pairing__exit(&an->pairing);
	for (int i = 0; i < an->nr_views; i++) {
		if (an->views[i]->free)
			an->views[i]->free(an->views[i]);
	}
	intlist__delete(an->filter.pids);
	strlist__delete(an->filter.functions);
	zfree(&an->formats);
}

void timer_analysis__add_view(struct timer_analysis *an, struct timer_view *view)
{
	an->views[an->nr_views++] = view;
	if (view->in_order)
		an->pairing.hold_work = false;
}

/* Learn from the formats of @evlist what the kernel can tell. */
int timer_analysis__set_events(struct timer_analysis *an, struct evlist *evlist)
{
	struct timer_pairing *p = &an->pairing;
	struct timer_format *format;
	struct evsel *evsel;

	an->formats = timer__zalloc((evlist__nr_entries(evlist) + 1) * sizeof(*format));
	format = an->formats;
	p->clock.monotonic = true;

	evlist__for_each_entry(evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;

		/* Do not let perf fall back on this machine's formats. */
		if (!evsel->tp_format && !evsel->tp_sys)
			continue;
		if (timer_format__init(format, evsel))
			return -EINVAL;
		if (!format->tp)
			continue;

		if ((attr->sample_type & NEEDED_SAMPLE_TYPE) != NEEDED_SAMPLE_TYPE ||
		    attr->freq || attr->sample_period != 1) {
			pr_err("%s:%s was not recorded with every hit and its time, CPU and task.\n"
			       "Record with 'perf timer record'.\n",
			       format->tp->sys, format->tp->name);
			return -EINVAL;
		}
		if (!attr->use_clockid || attr->clockid != CLOCK_MONOTONIC)
			p->clock.monotonic = false;
		p->kinds |= 1U << format->tp->kind;
		p->lacks |= format->lacks;

		/* An event that was asked for twice counts once. */
		for (struct timer_format *other = an->formats; other < format; other++) {
			if (other->tp == format->tp)
				format->tp = NULL;
		}
		if (format->tp)
			evsel->priv = format++;
	}
	return 0;
}

int timer_analysis__sample(struct timer_analysis *an, struct perf_sample *sample)
{
	const struct timer_format *format = sample->evsel->priv;
	struct timer_event *ev = &an->event;

	if (!format)
		return 0;
	if (sample->cpu >= MAX_NR_CPUS || (s64)sample->time <= 0) {
		pr_err("A sample has an impossible CPU or time: the file is damaged.\n");
		return -EINVAL;
	}
	if (timer_format__decode(format, sample, ev))
		return -EINVAL;

	timer_pairing__event(&an->pairing, ev);

	if (format->tp->set != TIMER_SET_IDLE || !wants_place(&an->filter, ev->time, ev->cpu))
		return 0;
	for (int i = 0; i < an->nr_views; i++) {
		if (an->views[i]->idle_event)
			an->views[i]->idle_event(an->views[i], ev);
	}
	return 0;
}

void timer_analysis__finish(struct timer_analysis *an)
{
	timer_pairing__finish(&an->pairing);
	if (!an->begun)
		begin_views(an);
	for (int i = 0; i < an->nr_views; i++) {
		if (an->views[i]->print)
			an->views[i]->print(an->views[i], an);
	}
}

/* Of the part of the recording that the time filter leaves */
s64 timer_analysis__duration(const struct timer_analysis *an)
{
	u64 first = max_t(u64, an->pairing.first, an->filter.time.start);
	u64 last = an->pairing.last;

	if (an->filter.time.end)
		last = min(last, an->filter.time.end);
	return last > first ? last - first : 0;
}
