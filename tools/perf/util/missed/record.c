// SPDX-License-Identifier: GPL-2.0
/*
 * Missed hits in perf.data. They travel as a PERF_RECORD_EVENT_UPDATE, because
 * older tools ignore an update of an unknown type, in a file and in a pipe.
 */
#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>

#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <perf/event.h>

#include "missed.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/synthetic-events.h"

#define HITS_OFFSET offsetof(struct perf_record_event_update, missed.hits)

/* For --sample-missed. Older tools cannot read such samples. */
void evsel__config_sample_missed(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	/* The leader of a group that is read together brings the values of all. */
	if (!perf_event_attr__is_tracing(attr) && !(attr->read_format & PERF_FORMAT_GROUP))
		return;

	evsel__set_sample_bit(evsel, READ);
	evsel__set_sample_id(evsel, /*can_sample_identifier=*/false);
	attr->read_format |= PERF_FORMAT_MISSED;
}

/* The kernel does not have PERF_FORMAT_MISSED. */
void evsel__drop_missed_format(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	if ((attr->read_format & PERF_FORMAT_MISSED) && (attr->sample_type & PERF_SAMPLE_READ))
		pr_warning_once("This kernel cannot put missed hits in samples.\n");

	attr->read_format &= ~PERF_FORMAT_MISSED;
}

/* What @sample says that its event had missed by then, or NULL if it does not say. */
const u64 *perf_sample__missed(const struct perf_sample *sample)
{
	struct sample_read_value *value = sample->read.group.values;
	u64 format = sample->read.format;

	if (!(format & PERF_FORMAT_MISSED))
		return NULL;

	if (!(format & PERF_FORMAT_GROUP))
		return sample_read_value__missed(&sample->read.one, format);

	sample_read_group__for_each(value, sample->read.group.nr, format) {
		if (value->id == sample->id)
			return sample_read_value__missed(value, format);
	}
	return NULL;
}

static int synthesize(const struct perf_tool *tool, struct evsel *evsel,
		      const struct missed_hits *missed, perf_event__handler_t process)
{
	const size_t size = HITS_OFFSET + sizeof(missed->hits);
	struct perf_record_event_update *ev = zalloc(size);
	int err;

	if (!ev)
		return -ENOMEM;

	ev->header.type = PERF_RECORD_EVENT_UPDATE;
	ev->header.size = size;
	ev->type = PERF_EVENT_UPDATE__MISSED;
	/* The only event of a recording needs no ID, and may have none. */
	ev->id = evsel->core.ids ? evsel->core.id[0] : 0;
	ev->missed.flags = missed->filtered ? PERF_EVENT_UPDATE_MISSED__FILTERED : 0;
	for (int i = 0; i < MISSED_NR_CAUSES; i++)
		ev->missed.hits[i] = missed->hits[i];

	err = process(tool, (union perf_event *)ev, NULL, NULL);
	free(ev);
	return err;
}

/* Write what each open event has missed since the last call. */
int perf_event__synthesize_missed(const struct perf_tool *tool, struct evlist *evlist,
				  perf_event__handler_t process)
{
	struct missed_hits missed;
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__read_missed(evsel, &missed))
			continue;

		for (int i = 0; i < MISSED_NR_CAUSES; i++)
			missed.hits[i] -= min(missed.hits[i], evsel->missed.hits[i]);

		if (!missed_hits__any(&missed))
			continue;

		missed_hits__add(&evsel->missed, &missed);
		if (!err)
			err = synthesize(tool, evsel, &missed, process);
	}
	return err;
}

/* The record may have fewer causes than we know, or more. */
static struct missed_hits parse(const struct perf_record_event_update *ev)
{
	struct missed_hits missed = {};
	size_t size = ev->header.size, nr;

	if (size < HITS_OFFSET)
		return missed;

	missed.filtered = ev->missed.flags & PERF_EVENT_UPDATE_MISSED__FILTERED;
	nr = (size - HITS_OFFSET) / sizeof(ev->missed.hits[0]);
	for (size_t i = 0; i < nr && i < MISSED_NR_CAUSES; i++)
		missed.hits[i] = ev->missed.hits[i];
	return missed;
}

size_t perf_event__fprintf_missed(const struct perf_record_event_update *ev, FILE *fp)
{
	struct missed_hits missed = parse(ev);
	size_t printed = fprintf(fp, "... missed:");

	for (int i = 0; i < MISSED_NR_CAUSES; i++)
		printed += fprintf(fp, " %s %" PRIu64, missed_cause__name(i), missed.hits[i]);

	return printed + fprintf(fp, "%s\n", missed.filtered ? " (filtered)" : "");
}

void evlist__process_missed(struct evlist *evlist, const struct perf_record_event_update *ev)
{
	struct missed_hits missed;
	struct evsel *evsel;

	if (ev->type != PERF_EVENT_UPDATE__MISSED || !evlist || evlist__empty(evlist))
		return;

	evsel = evlist__id2evsel(evlist, ev->id);
	if (!evsel)
		return;

	missed = parse(ev);
	missed_hits__add(&evsel->missed, &missed);
}

void evlist__warn_missed(struct evlist *evlist)
{
	char *text = NULL;
	size_t size = 0;
	FILE *fp = open_memstream(&text, &size);

	if (!fp)
		return;

	evlist__fprintf_missed(evlist, "", fp);
	evlist__fprintf_missed_advice(evlist, "", fp);
	if (!fclose(fp) && size)
		ui__warning("%s\n", text);
	free(text);
}
