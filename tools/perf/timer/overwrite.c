// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings that were made with --overwrite.
 *
 * Each ring holds as much of the past as fits, so a busy CPU's covers less time
 * than a quiet one's. Only the span that they all cover can be analyzed.
 *
 * The records that named the tasks are overwritten too. perf lists the tasks that
 * are alive at the end. Any other task of the shared span has exited within that
 * span, and the event of its exit has its name.
 */
#include <linux/kernel.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "timer/alloc.h"
#include "timer/analysis.h"
#include "timer/overwrite.h"

struct ring {
	s64	first, bytes;
};

bool timer_overwrite__is_used(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT)
			return evsel->core.attr.write_backward;
	}
	return false;
}

static void note_record(struct timer_analysis *an, struct ring *ring,
			const union perf_event *event, struct perf_sample *sample)
{
	const struct timer_format *format = sample->evsel->priv;
	struct timer_event *ev = &an->event;

	ring->first = sample->time;
	ring->bytes += event->header.size;
	if (event->header.type == PERF_RECORD_SAMPLE && format &&
	    format->tp->kind == TIMER_EV_TASK_EXIT && format->has & TIMER_HAS_NAME &&
	    !timer_format__decode(format, sample, ev))
		timer_names__set_task(&an->pairing.names, ev->tid, ev->name);
}

/* Call at the first sample, with all the others still in the queue of @session. */
void timer_overwrite__prepare(struct timer_analysis *an, struct perf_session *session)
{
	struct ring *rings = timer__zalloc(MAX_NR_CPUS * sizeof(*rings));
	struct ordered_event *queued;

	list_for_each_entry_reverse(queued, &session->ordered_events.events, list) {
		struct perf_sample sample;

		perf_sample__init(&sample, /*all=*/false);
		if (queued->event->header.type != PERF_RECORD_INJECT &&
		    !evlist__parse_sample(session->evlist, queued->event, &sample) &&
		    sample.cpu < MAX_NR_CPUS)
			note_record(an, &rings[sample.cpu], queued->event, &sample);
		perf_sample__exit(&sample);
	}

	/* A ring that is half empty has lost nothing, however late its first record is. */
	for (int cpu = 0; cpu < MAX_NR_CPUS; cpu++) {
		if (rings[cpu].bytes >= an->pairing.notes.ring_bytes / 2)
			an->shared_from = max(an->shared_from, rings[cpu].first);
	}
	free(rings);
}
