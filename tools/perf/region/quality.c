// SPDX-License-Identifier: GPL-2.0
/* The end of every report: what it rests on, and how far it can be trusted. */
#include <inttypes.h>

#include "util/evsel.h"
#include "timer/view.h"
#include "region/analysis.h"

struct quality {
	s64	events, lost, missed, bpf_tracepoints, gaps, failed_sends, waits;
	s64	ended, unended, open_at_end, discarded, unbegun;
	bool	cut_off;
};

#define Q(cell, member)	TIMER_COLUMN(struct quality, #member, 0, cell, member, 0, NULL)

static const struct timer_column quality_data[] = {
	Q(COUNT, events),
	Q(COUNT, lost),
	Q(COUNT, missed),
	Q(COUNT, bpf_tracepoints),
	Q(COUNT, gaps),
	Q(COUNT, failed_sends),
	Q(COUNT, waits),
	Q(BOOL, cut_off),
	Q(COUNT, ended),
	Q(COUNT, unended),
	Q(COUNT, open_at_end),
	Q(COUNT, discarded),
	Q(COUNT, unbegun),
	{}
};

/* A kernel that can bypass BPF programs also counts missed hits. */
static s64 count_missed(const struct regions *regions)
{
	bool counted = true;
	s64 missed = 0;

	for (int i = 0; i < regions->nr_roles; i++) {
		const struct evsel *evsel = regions->roles[i] ? regions->roles[i]->evsel : NULL;

		for (int cause = 0; evsel && cause < MISSED_NR_CAUSES; cause++)
			missed += evsel->missed.hits[cause];
		counted &= !evsel || evsel->core.attr.bypass_bpf;
	}
	return missed || counted ? missed : TIMER_UNKNOWN;
}

static void print_count(FILE *fp, s64 nr, const char *what)
{
	if (nr > 0)
		fprintf(fp, "  %" PRId64 " %s\n", nr, what);
}

static void print_text(FILE *fp, const struct quality *q)
{
	fprintf(fp, "Quality: %" PRId64 " begins and ends, %" PRId64 " lost; ", q->events, q->lost);
	fprintf(fp, "%" PRId64 " regions ended, %" PRId64 " unended, %" PRId64 " discarded\n",
		q->ended, q->unended, q->discarded);

	print_count(fp, q->open_at_end, "of the unended were still open when the recording ended");
	print_count(fp, q->unbegun, "ends had no begin");
	if (q->unbegun > q->ended / 10 && q->unended - q->open_at_end > q->ended / 10)
		fputs("  That is a lot: the events may need --nest, or --key if they fire in different threads\n",
		      fp);
	if (q->lost)
		fputs("  Regions across a loss are discarded, and counts are too low: record with a larger -m\n",
		      fp);
	print_count(fp, q->gaps,
		    "time(s), events were disabled or a ring buffer was full: counts are too low");
	print_count(fp, q->failed_sends,
		    "time(s), a thread went on without waiting for perf: counts are too low");
	print_count(fp, q->waits,
		    "calls had to wait for perf to catch up: the regions around them are longer for it");
	print_count(fp, q->missed, "hits were missed, at unknown times: durations may be wrong");
	print_count(fp, q->bpf_tracepoints,
		    "tracepoints have a BPF program, which can hide any hit: durations may be wrong");
	if (q->cut_off)
		fputs("  The recording is cut off\n", fp);
}

/* The counts are those of the whole recording, whatever the filters. */
void region_quality__print(struct region_analysis *an, struct timer_table *table)
{
	const struct quality q = {
		.events		 = an->regions->nr_events,
		.lost		 = timer_loss__total(&an->loss),
		.missed		 = count_missed(an->regions),
		.bpf_tracepoints = an->notes.bpf_tracepoints,
		.gaps		 = an->regions->nr_gaps,
		.failed_sends	 = an->regions->nr_failures,
		.waits		 = an->regions->nr_waits,
		.cut_off	 = an->loss.cut_off,
		.ended		 = an->outcomes[REGION_ENDED],
		.unended	 = an->outcomes[REGION_UNENDED],
		.open_at_end	 = an->open_at_end,
		.discarded	 = an->outcomes[REGION_DISCARDED],
		.unbegun	 = an->regions->nr_unbegun,
	};

	timer_table__object(table, "quality", quality_data, &q);
	timer_table__close(table);
	if (table->json)
		return;

	/* A CSV file holds one table and nothing else. */
	fflush(table->fp);
	print_text(table->sep ? stderr : table->fp, &q);
}
