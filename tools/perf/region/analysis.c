// SPDX-License-Identifier: GPL-2.0
/* From a recording to the summary. analysis.h has the overview. */
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/injected/injected.h"
#include "util/intlist.h"
#include "util/sample.h"
#include "util/sdt/sdt.h"
#include "util/session.h"
#include "util/string2.h"
#include "util/symbol.h"
#include "timer/alloc.h"
#include "timer/timeline.h"
#include "region/analysis.h"

static struct region_analysis *to_analysis(const struct perf_tool *tool)
{
	return container_of(tool, struct region_analysis, tool);
}

static void closed(struct regions *regions, const struct region *region,
		   enum region_outcome outcome, u64 time)
{
	struct region_analysis *an = regions->priv;

	/* A program's regions do not pass through the ring buffers. */
	timer_loss__advance(&an->loss, time);
	if (region->role && timer_loss__since(&an->loss, region->start))
		outcome = REGION_DISCARDED;

	an->outcomes[outcome]++;
	an->open_at_end += outcome == REGION_UNENDED && time == INT64_MAX;
	if (outcome == REGION_DISCARDED ||
	    (outcome == REGION_ENDED && (s64)(time - region->start) < an->opts->min_ns) ||
	    phase_filter__skip(an->opts->phases, regions->machine, region->start))
		return;

	region_summary__add(&an->summary, region, outcome, time);
	if (an->timeline.fp)
		region_timeline__add(&an->timeline, region, outcome, time);
}

/* Of an event that was recorded twice, the one that the file pairs counts, or else the first. */
static bool is_duplicate(struct evlist *evlist, const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	struct evsel *other, *best = NULL;

	evlist__for_each_entry(evlist, other) {
		const struct perf_event_attr *a = &other->core.attr;

		if (a->type == attr->type && a->config == attr->config &&
		    a->config1 == attr->config1 && (!best || (other->handler && !best->handler)))
			best = other;
	}
	return best != evsel;
}

/* With -C, an event has an ID for each of those CPUs only. */
static void check_cpus(struct perf_session *session, const struct evsel *evsel)
{
	struct intlist *cpus = timer__checked(intlist__new(NULL));
	int nr, online = perf_session__env(session)->nr_cpus_online;

	for (u32 i = 0; i < evsel->core.ids; i++) {
		struct perf_sample_id *sid = evlist__id2sid(session->evlist, evsel->core.id[i]);

		if (sid && sid->cpu.cpu >= 0)
			intlist__add(cpus, sid->cpu.cpu);
	}
	nr = intlist__nr_entries(cpus);
	if (nr && nr < online)
		pr_warning_once("Warning: only %d of %d CPUs were recorded. Durations are wrong for any task that also ran on another.\n",
				nr, online);
	intlist__delete(cpus);
}

static int add_roles(struct region_analysis *an, int pair, bool is_end)
{
	const struct region_pairs *pairs = &an->opts->pairs;
	const char *event = is_end ? pairs->all[pair].end : pairs->all[pair].begin;
	struct region_role role = region_pairs__role(pairs, pair, is_end);
	struct evlist *evlist = an->source.session->evlist;
	bool found = false;

	evlist__for_each_entry(evlist, role.evsel) {
		if ((!strglobmatch(evsel__name(role.evsel), event) &&
		     !evsel__is_sdt_named(role.evsel, event)) || is_duplicate(evlist, role.evsel))
			continue;
		timer__need_memory(!regions__add_role(an->regions, &role));
		check_cpus(an->source.session, role.evsel);
		found = true;
	}
	if (found)
		return 0;

	pr_err("%s has no event '%s': see 'perf evlist'.\n", an->source.name, event);
	return -ENOENT;
}

/* A --pair replaces those of the file. A --key or --nest alone changes them. */
static int choose_roles(struct regions *regions)
{
	struct region_analysis *an = regions->priv;
	const struct region_pairs *pairs = &an->opts->pairs;
	int err = 0;

	for (int i = 0; i < regions->nr_roles; i++) {
		if (regions->roles[i])
			regions->roles[i]->evsel->handler = an;
	}
	if (pairs->nr)
		regions__delete_roles(regions);
	for (int i = 0; !err && i < pairs->nr; i++)
		err = add_roles(an, i, /*is_end=*/false) ?: add_roles(an, i, /*is_end=*/true);

	for (int i = 0; !pairs->nr && i < regions->nr_roles; i++) {
		for (struct region_role *role = regions->roles[i]; role; role = role->next) {
			role->nest |= pairs->common.nest;
			if (pairs->common.key) {
				free(role->key);
				role->key = timer__checked(strdup(pairs->common.key));
			}
		}
	}
	return err;
}

static int process_sample(const struct perf_tool *tool, union perf_event *event __maybe_unused,
			  struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	timer_source__release(&to_analysis(tool)->source, sample->file_offset);
	return 0;
}

static int process_inject(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct region_analysis *an = to_analysis(tool);

	timer_source__release(&an->source, sample->file_offset);
	if (event->inject.kind != PERF_INJECT_USER)
		return 0;

	if (an->timeline.fp)
		timer_timeline__mark(region_timeline__start(&an->timeline),
				     (const char *)event->inject.data,
				     perf_record_inject__text_len(&event->inject), sample->time);
	return an->opts->phases ? machine__start_phase(machine, &event->inject, sample->time) : 0;
}

/* Fails, and says why, if an option is wrong. Call region_analysis__exit() even then. */
int region_analysis__init(struct region_analysis *an, struct region_options *opts)
{
	*an = (struct region_analysis) { .opts = opts };
	an->source.scan.notes = &an->notes;
	an->source.loss = &an->loss;
	an->source.spool = -1;

	perf_tool__init(&an->tool, /*ordered_events=*/true);
	an->tool.sample		= process_sample;
	an->tool.inject		= process_inject;
	an->tool.comm		= perf_event__process_comm;
	an->tool.fork		= perf_event__process_fork;
	an->tool.exit		= perf_event__process_exit;
	an->tool.event_update	= perf_event__process_event_update;
	an->tool.id_index	= perf_event__process_id_index;
	an->tool.tracing_data	= perf_event__process_tracing_data;

	return region_summary__init(&an->summary, opts);
}

void region_analysis__exit(struct region_analysis *an)
{
	region_summary__exit(&an->summary);
	intlist__delete(an->timeline.named);
	if (an->regions)
		perf_session__delete(an->source.session);
	timer_source__close(&an->source);
	timer_loss__exit(&an->loss);
}

/* Reads all of @an->source. */
int region_analysis__process(struct region_analysis *an)
{
	int err = symbol__init(NULL) ?: timer_source__start(&an->source, &an->tool);
	struct regions *regions;

	if (err)
		return err;

	regions = timer__checked(machine__track_regions(&an->source.session->machines.host));
	regions->closed		= closed;
	regions->choose_roles	= choose_roles;
	regions->priv		= an;
	regions->name_by	= an->opts->name_by;
	/* Only then were both events of each pair enabled on all CPUs. */
	regions->from		= an->notes.start;
	regions->until		= an->notes.end;
	an->regions = regions;

	err = timer_source__process(&an->source) ?: regions->refused ? -EINVAL : 0;
	if (!err && !regions->resolved && an->source.session->evlist)
		err = regions__resolve_roles(regions);
	if (!err)
		regions__finish(regions);
	return err ?: phase_filter__check(an->opts->phases, regions->machine);
}

static int report(struct region_analysis *an, const char *path, bool force)
{
	struct timer_names unused;
	int err;

	timer_names__init(&unused);
	an->source.scan.names = &unused;
	an->source.hint = ". Record with 'perf region record'.";
	err = timer_source__open(&an->source, path, force);
	timer_names__exit(&unused);

	err = err ?: region_analysis__process(an);
	if (err)
		return err;
	if (!an->regions->nr_roles && !an->regions->nr_events) {
		pr_err("%s has no regions: no --pair was given, and no program sent any to this recording.\n",
		       an->source.name);
		return -ENOENT;
	}

	if (an->timeline.fp)
		region_timeline__finish(&an->timeline, an);
	if (an->timeline.fp != stdout) {
		region_summary__print(&an->summary, "", 0);
		region_quality__print(an, &an->opts->table);
	}
	return 0;
}

/* @path and @timeline may be NULL. A timeline on stdout takes the place of the tables. */
int region_report(struct region_options *opts, const char *path, bool force, FILE *timeline)
{
	struct region_analysis an;
	int err = region_analysis__init(&an, opts);

	an.timeline.fp = timeline;
	err = err ?: report(&an, path, force);
	region_analysis__exit(&an);
	return err;
}
