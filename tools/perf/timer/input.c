// SPDX-License-Identifier: GPL-2.0
/* Feed an analysis from a recording. */
#include <errno.h>

#include "util/callchain.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/injected/injected.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include "timer/analysis.h"
#include "timer/overwrite.h"
#include "timer/source.h"

struct input {
	struct timer_source	source;
	struct timer_analysis	*analysis;
	/* The analysis's handler, which needs prepare() first */
	event_op		inject;
};

static struct input *to_input(const struct perf_tool *tool)
{
	return container_of(tool, struct timer_analysis, tool)->source;
}

/* In a pipe, the events and the header are complete only by the first kernel record. */
static int prepare(struct input *in)
{
	struct perf_env *env = perf_session__env(in->source.session);
	struct timer_analysis *an = in->analysis;
	struct timer_clock *clock = &an->pairing.clock;

	if (an->formats)
		return 0;

	if (env->clock.clockid_res_ns && env->clock.clockid == CLOCK_MONOTONIC)
		clock->hrtimer_res_ns = env->clock.clockid_res_ns;
	timer_clock__set_params(clock, &env->timer_params, TIMER_HZ_HEADER);
	if (timer_analysis__set_events(an, in->source.session->evlist))
		return -EINVAL;
	if (timer_overwrite__is_used(in->source.session->evlist))
		timer_overwrite__prepare(an, in->source.session);
	return 0;
}

/* Overwritten rings are written out last, but hold events of any age. */
static int process_round(const struct perf_tool *tool, union perf_event *event,
			 struct ordered_events *oe)
{
	struct evlist *evlist = to_input(tool)->source.session->evlist;

	if (evlist && timer_overwrite__is_used(evlist))
		return 0;
	return perf_event__process_finished_round(tool, event, oe);
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	struct input *in = to_input(tool);

	timer_source__release(&in->source, sample->file_offset);
	return prepare(in) ?: timer_analysis__sample(in->analysis, sample);
}

static int process_inject(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct input *in = to_input(tool);

	return prepare(in) ?: in->inject(tool, event, sample, machine);
}

/* Only sites need the programs' symbols. */
static int process_mmap(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine)
{
	if (sample->cpumode != PERF_RECORD_MISC_KERNEL &&
	    !to_input(tool)->analysis->pairing.names.find_sites)
		return 0;
	return machine__process_event(machine, event, sample);
}

static int analyze(struct input *in)
{
	struct timer_analysis *an = in->analysis;
	struct perf_tool *tool = &an->tool;
	int err;

	in->inject		= tool->inject;
	tool->sample		= process_sample;
	tool->inject		= process_inject;
	tool->finished_round	= process_round;
	tool->tracing_data	= perf_event__process_tracing_data;
	tool->mmap		= process_mmap;
	tool->mmap2		= process_mmap;

	err = timer_source__start(&in->source, tool);
	if (err)
		return err;
	an->pairing.names.machine = &in->source.session->machines.host;
	an->filter.machine = &in->source.session->machines.host;

	dwarf_callchain_users = an->pairing.names.find_sites;
	err = symbol__init(in->source.data.is_pipe ? NULL :
						     perf_session__env(in->source.session)) ?:
	      timer_source__process(&in->source) ?:
	      phase_filter__check(an->filter.phases, an->filter.machine);
	if (!err && !an->pairing.totals.events) {
		pr_err("%s has no timer events. Record them with 'perf timer record'.\n",
		       in->source.name);
		err = -ENOENT;
	}
	if (!err) {
		timer_analysis__count_missed(an, in->source.session->evlist);
		timer_analysis__finish(an);
	}
	perf_session__delete(in->source.session);
	return err;
}

/* Feed the recording at @path, which may be NULL, to the views, and let them print. */
int timer_analysis__read(struct timer_analysis *an, const char *path, bool force)
{
	struct input in = {
		.source.scan	= { .notes = &an->pairing.notes, .names = &an->pairing.names },
		.source.loss	= &an->pairing.loss,
		.source.hint	= ". Record with 'perf timer record'.",
		.analysis	= an,
	};
	int err = timer_source__open(&in.source, path, force);

	an->source = &in;
	timer_symbols__sort(&an->pairing.names.symbols);
	if (an->pairing.notes.report_from && !an->filter.time.start && !an->filter.time.end)
		an->filter.time.start = an->pairing.notes.report_from;
	else
		an->pairing.notes.report_from = 0;

	err = err ?: analyze(&in);
	timer_source__close(&in.source);
	return err;
}
