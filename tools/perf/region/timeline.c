// SPDX-License-Identifier: GPL-2.0
/*
 * perf region report --trace-json. A thread's regions are slices on its track, where
 * a viewer nests them by their times. Those with a key overlap freely, so each is an
 * asynchronous span.
 */
#include <limits.h>
#include <linux/kernel.h>

#include "util/intlist.h"
#include "timer/alloc.h"
#include "timer/timeline.h"
#include "region/analysis.h"

/* No process or thread has these numbers. */
#define KEYED_GROUP	INT_MAX
#define IDLE_ROW(cpu)	(INT_MAX - 2 - (cpu))

/* As late as possible, so that a recording that is refused leaves no output. */
FILE *region_timeline__start(struct region_timeline *timeline)
{
	if (!timeline->named) {
		timeline->named = timer__checked(intlist__new(NULL));
		timer_timeline__open(timeline->fp, KEYED_GROUP, "Regions by key");
	}
	return timeline->fp;
}

/* Returns true the first time. */
static bool is_new(struct region_timeline *timeline, int id)
{
	return !intlist__add(timeline->named, id);
}

static struct timer_track thread_track(struct region_timeline *timeline, struct region_hit hit)
{
	struct timer_track track = { hit.pid, hit.tid ?: IDLE_ROW(hit.cpu) };

	if (!is_new(timeline, track.row))
		return track;

	timer_timeline__name(timeline->fp, track, region_hit__comm(&hit) ?: "unknown");
	hit.tid = hit.pid;
	if (is_new(timeline, -hit.pid))
		timer_timeline__name(timeline->fp, (struct timer_track) { hit.pid, 0 },
				     region_hit__comm(&hit) ?: "unknown");
	return track;
}

/* A region that has no end is an instant. */
void region_timeline__add(struct region_timeline *timeline, const struct region *region,
			  enum region_outcome outcome, u64 end)
{
	FILE *fp = region_timeline__start(timeline);
	struct timer_track track = { KEYED_GROUP, KEYED_GROUP };
	char *fields = region__describe(region, /*json=*/true);
	char phase = outcome != REGION_ENDED ? 'i' : region->key ? 'b' : 'X';

	if (phase != 'b')
		track = thread_track(timeline, region->hit);

	timer_timeline__begin(fp, phase, phase == 'i' ? "unended" : "region", region->name, track,
			      region->start);
	if (phase == 'X')
		timer_timeline__duration(fp, end - region->start);
	if (phase == 'b')
		timer_timeline__id(fp, ++timeline->nr_spans);
	timer_timeline__args(fp, "region", region->source);
	timer_timeline__number(fp, "tid", region->hit.tid);
	fprintf(fp, ", \"fields\": %s", fields);
	timer_timeline__end(fp);
	free(fields);

	if (phase == 'b') {
		timer_timeline__begin(fp, 'e', "region", region->name, track, end);
		timer_timeline__id(fp, timeline->nr_spans);
		timer_timeline__args(fp, NULL, NULL);
		timer_timeline__end(fp);
	}
}

void region_timeline__finish(struct region_timeline *timeline, struct region_analysis *an)
{
	struct timer_table table = { .fp = region_timeline__start(timeline), .json = true };

	fputs("\n], \"metadata\": ", table.fp);
	region_quality__print(an, &table);
	fputs("}\n", table.fp);
}
