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
#include "util/machine.h"
#include "util/sample.h"
#include "util/strlist.h"
#include "timer/alloc.h"
#include "timer/analysis.h"
#include "timer/itimer.h"
#include "timer/pidns.h"

#define NEEDED_SAMPLE_TYPE \
	(PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_TID)

/* A view begins as late as it can, so that a recording that is refused leaves no output. */
static struct timer_view *begun(struct timer_view *view)
{
	if (!view->begun && view->begin)
		view->begin(view, view->an);
	view->begun = true;
	return view;
}

static void deliver(struct timer_pairing *p, const struct timer_instance *inst)
{
	struct timer_analysis *an = container_of(p, struct timer_analysis, pairing);

	if (!timer_filter__wants(&an->filter, &p->names, inst))
		return;
	an->nr_selected++;
	for (int i = 0; i < an->nr_views; i++)
		an->views[i]->instance(begun(an->views[i]), inst);
}

static struct timer_pairing *tool_pairing(const struct perf_tool *tool)
{
	return &container_of(tool, struct timer_analysis, tool)->pairing;
}

/* Only sites need perf to follow the tasks, for their maps. */
static int tell_machine(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	if (!tool_pairing(tool)->names.find_sites)
		return 0;
	return machine__process_event(machine, event, sample);
}

static int process_comm(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	timer_names__set_task(&tool_pairing(tool)->names, event->comm.tid, event->comm.comm);
	return tell_machine(tool, event, sample, machine);
}

static int process_fork(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	struct timer_pairing *p = tool_pairing(tool);
	struct timer_task *task = timer_names__get_task(&p->names, event->fork.tid);
	bool inherited = timer_names__in_command(&p->names, event->fork.ptid);

	/* A synthesized fork is about a task that has had its own name for long. */
	if (event->header.misc & PERF_RECORD_MISC_FORK_EXEC) {
		task->in_command |= inherited;
		return tell_machine(tool, event, sample, machine);
	}
	task->comm = event->fork.ptid ? timer_names__task(&p->names, event->fork.ptid) : NULL;
	task->in_command = inherited;
	task->exited = false;
	return tell_machine(tool, event, sample, machine);
}

static int process_exit(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	timer_names__exit_task(&tool_pairing(tool)->names, event->fork.tid);
	if (event->fork.pid == event->fork.tid && sample->cpu < MAX_NR_CPUS &&
	    (s64)sample->time > 0)
		timer_itimer__process_exit(tool_pairing(tool), event->fork.pid, sample->cpu,
					   sample->time);
	return tell_machine(tool, event, sample, machine);
}

static int process_cgroup(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample __maybe_unused,
			  struct machine *machine __maybe_unused)
{
	timer_names__set_cgroup(&tool_pairing(tool)->names, event->cgroup.id, event->cgroup.path);
	return 0;
}

static int process_inject(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct timer_analysis *an = container_of(tool, struct timer_analysis, tool);
	u64 value;

	if (event->inject.kind == PERF_INJECT_USER)
		timer__need_memory(!machine__start_phase(machine, &event->inject, sample->time));

	for (int i = 0; i < an->nr_views; i++) {
		if (an->views[i]->mark && event->inject.kind == PERF_INJECT_USER &&
		    timer_filter__wants_time(&an->filter, sample->time))
			an->views[i]->mark(begun(an->views[i]), (const char *)event->inject.data,
					   perf_record_inject__text_len(&event->inject),
					   sample->time);
	}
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
	an->tool.cgroup	= process_cgroup;
	an->tool.cgroup_events = true;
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
	timer_filter__exit(&an->filter);
	zfree(&an->formats);
}

void timer_analysis__add_view(struct timer_analysis *an, struct timer_view *view)
{
	an->views[an->nr_views++] = view;
	view->an = an;
	an->pairing.find_causes |= view->finds_causes;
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
	p->names.in_namespace = p->notes.pid_namespace;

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
		if (format->tp->kind == TIMER_EV_START)
			an->arming_sample_type |= attr->sample_type;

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

/* From evsel->missed. A kernel that can bypass BPF programs also counts missed hits. */
void timer_analysis__count_missed(struct timer_analysis *an, struct evlist *evlist)
{
	bool counted = false;
	struct evsel *evsel;
	u64 missed = 0, most = 0;

	evlist__for_each_entry(evlist, evsel) {
		const struct timer_format *format = evsel->priv;
		u64 hits = 0;

		for (int cause = 0; format && cause < MISSED_NR_CAUSES; cause++)
			hits += evsel->missed.hits[cause];
		if (hits > most && format->tp->kind != TIMER_EV_REPROGRAM) {
			most = hits;
			an->pairing.loss.most_missed = format->tp->name;
		}
		missed += hits;
		counted |= evsel->core.attr.bypass_bpf;
	}
	an->pairing.loss.missed = missed || counted ? (s64)missed : TIMER_UNKNOWN;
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

	timer_pidns__translate(&an->pairing.names, ev);
	if (ev->time < an->shared_from)
		return 0;
	timer_pairing__event(&an->pairing, ev);

	for (int i = 0; i < an->nr_views; i++) {
		if (an->views[i]->event &&
		    timer_filter__wants_place(&an->filter, ev->time, ev->cpu))
			an->views[i]->event(begun(an->views[i]), ev);
	}
	return 0;
}

void timer_analysis__finish(struct timer_analysis *an)
{
	timer_pairing__finish(&an->pairing);
	for (int i = 0; i < an->nr_views; i++) {
		if (an->views[i]->print)
			an->views[i]->print(begun(an->views[i]), an);
	}
}

/* Of the part of the recording that the filter leaves, and that is in @phase unless it is NULL */
s64 timer_analysis__phase_duration(const struct timer_analysis *an, const char *phase)
{
	u64 first = max_t(u64, an->pairing.first, an->filter.time.start);
	u64 last = an->pairing.last, sum = 0;
	struct str_node *node;

	if (an->filter.time.end)
		last = min(last, an->filter.time.end);
	if (phase)
		return machine__phase_duration(an->filter.machine, phase, first, last);
	if (!an->filter.phases)
		return last > first ? last - first : 0;

	strlist__for_each_entry(node, an->filter.phases)
		sum += machine__phase_duration(an->filter.machine, node->s, first, last);
	return sum;
}
