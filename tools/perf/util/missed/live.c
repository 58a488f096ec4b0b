// SPDX-License-Identifier: GPL-2.0
/*
 * Missed hits in the tools that show samples as they come, and write no file.
 *
 * These read fdinfo. They want the causes, and unlike a read() of the count it
 * does not interrupt the CPU that the event is on.
 */
#include <string.h>

#include <linux/kernel.h>
#include <linux/time64.h>

#include "missed.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/time-utils.h"

/* Look once a second, or less often if that would take over 1% of the time. */
#define PERIOD_MS	1000
#define COST_FACTOR	100

static u64 next_look;

/* The kernel counts missed hits for none of the events. */
static bool nothing_to_read;

/* Bring each evsel->missed up to date. Returns true if an event has a new cause. */
static bool update(struct evlist *evlist)
{
	struct missed_hits missed;
	struct evsel *evsel;
	bool news = false;

	nothing_to_read = true;
	evlist__for_each_entry(evlist, evsel) {
		if (evsel__read_missed(evsel, &missed))
			continue;

		for (int i = 0; i < MISSED_NR_CAUSES; i++)
			news |= missed.hits[i] && !evsel->missed.hits[i];
		evsel->missed = missed;
		nothing_to_read = false;
	}
	return news;
}

static bool update_if_due(struct evlist *evlist)
{
	u64 start = rdclock(), end;
	bool news;

	if (nothing_to_read || start < next_look)
		return false;

	news = update(evlist);
	end = rdclock();
	next_look = end + max_t(u64, PERIOD_MS * NSEC_PER_MSEC, (end - start) * COST_FACTOR);
	return news;
}

/* For a display that is redrawn: print what has been missed so far. */
size_t evlist__fprintf_missed_so_far(struct evlist *evlist, FILE *fp)
{
	update_if_due(evlist);
	return evlist__fprintf_missed(evlist, "So far, ", fp);
}

/* The same for the TUI, whose help line has room for the first event. */
void evlist__show_missed_so_far(struct evlist *evlist)
{
	char text[256] = "";
	FILE *fp = fmemopen(text, sizeof(text) - 1, "w");

	if (!fp)
		return;

	evlist__fprintf_missed_so_far(evlist, fp);
	fclose(fp);
	if (*text)
		pr_warning("%.*s\n", (int)strcspn(text, "\n"), text);
}

/*
 * evlist__poll() for a tool that prints a stream. It warns when an event first
 * misses hits for some cause. If nothing comes to a wait without a timeout, it
 * returns 1 now and then, as if something had, and the caller calls it again.
 */
int evlist__poll_missed(struct evlist *evlist, int timeout)
{
	/* A short run is told at its end. */
	if (!next_look)
		next_look = rdclock() + PERIOD_MS * NSEC_PER_MSEC;

	if (update_if_due(evlist) && !quiet)
		evlist__fprintf_missed(evlist, "So far, ", stderr);

	/* With no descriptor to poll, the caller would take the 1 for the end of them all. */
	if (timeout >= 0 || nothing_to_read || !evlist__core(evlist)->pollfd.nr)
		return evlist__poll(evlist, timeout);

	return evlist__poll(evlist, PERIOD_MS) ?: 1;
}

/* Call at the end, before the events are closed. */
void evlist__report_missed(struct evlist *evlist)
{
	update(evlist);
	evlist__warn_missed(evlist);
}
