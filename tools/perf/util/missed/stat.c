// SPDX-License-Identifier: GPL-2.0
/* Missed hits in the output of perf stat, as text, CSV and JSON. */
#include <stdio.h>

#include "missed.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/stat.h"

/* How many runs each evsel->missed is the sum of. */
static unsigned int nr_runs;

/*
 * Call at the end of a run. Reading at each interval would take several system
 * calls for each descriptor, and the counters would count them.
 */
void perf_stat__read_missed(struct evlist *evlist)
{
	struct missed_hits missed;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel__read_missed(evsel, &missed))
			missed_hits__add(&evsel->missed, &missed);
	}
	nr_runs++;
}

void perf_stat__reset_missed(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		evsel->missed = (struct missed_hits) {};
	nr_runs = 0;
}

static bool one_object_per_event(struct perf_stat_config *config)
{
	return config->aggr_mode == AGGR_GLOBAL && !config->interval && !config->metric_only;
}

/* Like "counter-value", each is the mean of the runs. */
static void print_keys(struct evsel *evsel, FILE *fp)
{
	for (int i = 0; i < MISSED_NR_CAUSES; i++) {
		fprintf(fp, ", \"missed-%s\" : %.15g", missed_cause__name(i),
			(double)evsel->missed.hits[i] / nr_runs);
	}
	if (evsel->missed.filtered)
		fputs(", \"missed-upper-bound\" : true", fp);
}

/* Add the keys to a counter's JSON object, unless the event is split over several objects. */
void perf_stat__print_missed_keys(struct perf_stat_config *config, struct evsel *evsel)
{
	if (one_object_per_event(config) && missed_hits__any(&evsel->missed))
		print_keys(evsel, config->output);
}

static void print_objects(struct evlist *evlist, FILE *fp)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!missed_hits__any(&evsel->missed))
			continue;

		fprintf(fp, "{\"missed-event\" : \"%s\"", evsel__name(evsel));
		print_keys(evsel, fp);
		fputs("}\n", fp);
	}
}

static void print_text(struct evlist *evlist, const char *prefix, FILE *fp)
{
	if (!evlist__fprintf_missed(evlist, prefix, fp))
		return;

	if (nr_runs > 1)
		fprintf(fp, "%sThat is the total of %u runs.\n", prefix, nr_runs);
	evlist__fprintf_missed_advice(evlist, prefix, fp);
}

/* Call after the last counter has been printed. */
void perf_stat__print_missed(struct perf_stat_config *config, struct evlist *evlist)
{
	if (config->json_output) {
		if (!one_object_per_event(config))
			print_objects(evlist, config->output);
		if (config->output != stderr)
			print_text(evlist, "", stderr);
	} else {
		print_text(evlist, config->csv_output || config->interval ? "# " : "",
			   config->output);
	}
	fflush(config->output);
}
