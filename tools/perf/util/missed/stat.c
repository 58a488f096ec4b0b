// SPDX-License-Identifier: GPL-2.0
/* Missed hits in the output of perf stat, as text, CSV and JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <internal/xyarray.h>
#include <linux/kernel.h>

#include "missed.h"
#include "util/counts.h"
#include "util/escape.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/stat.h"

/* How many runs each evsel->missed is the sum of. */
static unsigned int nr_runs;

/* Have the reads of @evsel's counts bring its missed hits too. */
void perf_stat__config_missed(struct evsel *evsel)
{
	struct evsel *leader = evsel__leader(evsel), *pos;

	/* A group is read in its leader's format. */
	for_each_group_evsel(pos, leader) {
		if (perf_event_attr__is_tracing(&pos->core.attr)) {
			evsel->core.attr.read_format |= PERF_FORMAT_MISSED;
			return;
		}
	}
}

/* What @evsel had missed in this run when its counts were last read. */
static u64 missed_at_read(struct evsel *evsel)
{
	u64 hits = 0;

	if (!evsel->counts)
		return 0;

	for (int cpu = 0; cpu < xyarray__max_x(evsel->counts->values); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(evsel->counts->values); thread++)
			hits += perf_counts(evsel->counts, cpu, thread)->missed;
	}
	return hits;
}

/* Call at the end of a run. Only an event that missed hits is asked for the causes. */
void perf_stat__read_missed(struct perf_stat_config *config, struct evlist *evlist)
{
	struct missed_hits missed;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		bool known = (evsel->core.attr.read_format & PERF_FORMAT_MISSED) &&
			     !config->stop_read_counter;

		evsel->missed_told = 0;
		if (known && !missed_at_read(evsel))
			continue;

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
	return config->aggr_mode == AGGR_GLOBAL && !config->interval && !config->metric_only &&
	       !config->marks;
}

/* Like "counter-value", each is the mean of the runs. It is rounded up, so 0 means none. */
static void print_keys(struct evsel *evsel, FILE *fp)
{
	for (int i = 0; i < MISSED_NR_CAUSES; i++) {
		fprintf(fp, ", \"missed-%s\" : %" PRIu64, missed_cause__name(i),
			DIV_ROUND_UP(evsel->missed.hits[i], nr_runs));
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

static void print_name(const char *key, struct evsel *evsel, FILE *fp)
{
	const char *name = evsel__name(evsel);

	fprintf(fp, "\"%s\" : ", key);
	fputs_json_text(name, strlen(name), fp);
}

static void print_objects(struct evlist *evlist, FILE *fp)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!missed_hits__any(&evsel->missed))
			continue;

		fputc('{', fp);
		print_name("missed-event", evsel, fp);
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

static void print_interval(struct perf_stat_config *config, struct evsel *evsel,
			   const struct timespec *ts, u64 hits)
{
	bool filtered = evsel__missed_is_bound(evsel);
	FILE *fp = config->output;

	if (!config->json_output) {
		fprintf(fp, "# %s missed %s%" PRIu64 " hit%s in this interval\n",
			evsel__name(evsel), filtered ? "up to " : "", hits, hits == 1 ? "" : "s");
		return;
	}

	fprintf(fp, "{\"interval\" : %lu.%09lu, ", (unsigned long)ts->tv_sec, ts->tv_nsec);
	print_name("missed-by", evsel, fp);
	fprintf(fp, ", \"missed-hits\" : %" PRIu64 "%s}\n", hits,
		filtered ? ", \"missed-upper-bound\" : true" : "");
}

/* Call after the counters of the interval that ends at @ts. It makes no read of its own. */
void perf_stat__print_interval_missed(struct perf_stat_config *config, struct evlist *evlist,
				      const struct timespec *ts)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		u64 hits = missed_at_read(evsel);

		if (hits <= evsel->missed_told || evsel__vetoes_itself(evsel))
			continue;

		print_interval(config, evsel, ts, hits - evsel->missed_told);
		evsel->missed_told = hits;
	}
	fflush(config->output);
}
