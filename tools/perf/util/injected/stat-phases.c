// SPDX-License-Identifier: GPL-2.0
/*
 * perf stat --marks: the counts of each phase.
 *
 * The sender of a mark waits while the counters are read. What they have gained
 * since the last mark goes to the phase that ends. To print a phase, its sums are
 * put where a read would have left them, so that scaling, aggregation and metrics
 * work as they do for the whole run.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <internal/evlist.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "injected.h"
#include "recorder.h"
#include "stat-phases.h"
#include "util/counts.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/hashmap.h"
#include "util/stat.h"
#include "util/tool_pmu.h"

/* @counts has an element for each counter, CPU and thread. */
struct stat_phase {
	struct list_head		node;
	char				*name;
	u64				ns;
	struct perf_counts_values	counts[];
};

/**
 * struct stat_phases - the phases of one run
 * @evlist: the counters
 * @read_counters: reads all of them into evsel->counts
 * @socket: where marks come from
 * @all: the phases, in the order of their first marks
 * @by_name: the same
 * @current: the phase in force
 * @since: when it began
 * @total: the counts at that time
 * @nr_counts: the length of each array of counts
 */
struct stat_phases {
	struct evlist		*evlist;
	int			(*read_counters)(void);
	struct mark_socket	*socket;
	struct list_head	all;
	struct hashmap		by_name;
	struct stat_phase	*current;
	u64			since;
	struct stat_phase	*total;
	size_t			nr_counts;
};

static size_t hash_name(long name, void *ctx __maybe_unused)
{
	return str_hash((const char *)name);
}

static bool equal_name(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

static size_t evsel__nr_counts(const struct evsel *evsel)
{
	return evsel->counts->values->entries;
}

static struct perf_counts_values *evsel__count(struct evsel *evsel, size_t i)
{
	size_t nr_threads = xyarray__max_y(evsel->counts->values);

	return perf_counts(evsel->counts, i / nr_threads, i % nr_threads);
}

static struct stat_phase *stat_phase__new(struct stat_phases *phases)
{
	struct stat_phase *phase;

	return zalloc(sizeof(*phase) + phases->nr_counts * sizeof(*phase->counts));
}

static struct stat_phase *findnew_phase(struct stat_phases *phases, const char *name)
{
	struct stat_phase *phase;

	if (hashmap__find(&phases->by_name, name, &phase))
		return phase;

	phase = stat_phase__new(phases);
	if (!phase)
		return NULL;

	phase->name = strdup(name);
	if (!phase->name || hashmap__add(&phases->by_name, phase->name, phase)) {
		free(phase->name);
		free(phase);
		return NULL;
	}
	list_add_tail(&phase->node, &phases->all);
	return phase;
}

/* Is the value a level, such as the number of CPUs, that does not add up over time? */
static bool is_level(const struct evsel *evsel)
{
	return evsel->snapshot ||
	       (evsel__is_tool(evsel) && evsel__tool_event(evsel) != TOOL_PMU__EVENT_DURATION_TIME);
}

/* The time of a workload's children is known only once they have been waited for. */
static bool has_process_times(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__tool_event(evsel) == TOOL_PMU__EVENT_USER_TIME ||
		    evsel__tool_event(evsel) == TOOL_PMU__EVENT_SYSTEM_TIME) {
			pr_err("--marks cannot split %s. Count task-clock.\n", evsel__name(evsel));
			return true;
		}
	}
	return false;
}

/* Ends the current phase with the counts that have just been read. */
void stat_phases__end(struct stat_phases *phases)
{
	struct perf_counts_values *sum, *last;
	struct evsel *evsel;
	u64 now;

	if (!phases)
		return;

	now = mark_clock();
	phases->current->ns += now - phases->since;
	phases->since = now;

	sum = phases->current->counts;
	last = phases->total->counts;
	evlist__for_each_entry(phases->evlist, evsel) {
		for (size_t i = 0; i < evsel__nr_counts(evsel); i++, sum++, last++) {
			const struct perf_counts_values *count = evsel__count(evsel, i);

			if (is_level(evsel)) {
				*sum = *count;
			} else if (count->ena >= last->ena && count->val >= last->val) {
				sum->val += count->val - last->val;
				sum->ena += count->ena - last->ena;
				sum->run += count->run - last->run;
			} else {
				/* The read failed. */
				continue;
			}
			*last = *count;
		}
	}
}

static int take_mark(struct inject_entry *entry, void *data)
{
	struct stat_phases *phases = data;
	char name[PHASE_NAME_SIZE];
	struct stat_phase *next;

	if (entry->event.inject.kind != PERF_INJECT_USER)
		return -EOPNOTSUPP;
	if (phases->read_counters())
		return -EIO;

	phase__name(name, &entry->event.inject);
	next = findnew_phase(phases, name);
	if (!next)
		return -ENOMEM;

	stat_phases__end(phases);
	phases->current = next;
	return 0;
}

static int take_control(void *phases, const char *text)
{
	struct inject_entry entry;

	if (strlen(text) > PERF_INJECT_MAX_SIZE)
		return -E2BIG;

	inject_entry__init(&entry, PERF_INJECT_USER, 0, text, strlen(text));
	return take_mark(&entry, phases);
}

/*
 * Call this when @evlist has room for its counts, and before the workload is
 * forked. A poll of @evlist then also waits for marks.
 */
struct stat_phases *stat_phases__new(struct evlist *evlist, struct target *target,
				     struct intlist *users, int (*read_counters)(void))
{
	struct stat_phases *phases = has_process_times(evlist) ? NULL : zalloc(sizeof(*phases));
	struct evsel *evsel;

	if (!phases)
		return NULL;

	phases->evlist = evlist;
	phases->read_counters = read_counters;
	INIT_LIST_HEAD(&phases->all);
	hashmap__init(&phases->by_name, hash_name, equal_name, NULL);
	evlist__for_each_entry(evlist, evsel)
		phases->nr_counts += evsel__nr_counts(evsel);

	phases->total = stat_phase__new(phases);
	phases->current = findnew_phase(phases, "");
	phases->socket = mark_socket__new(users);
	if (!phases->total || !phases->current || !phases->socket ||
	    mark_socket__listen(phases->socket, evlist, target) || mark_socket__export() ||
	    perf_evlist__add_pollfd(evlist__core(evlist), mark_socket__fd(phases->socket), NULL,
				    POLLIN, fdarray_flag__nonfilterable) < 0) {
		stat_phases__delete(phases);
		return NULL;
	}

	evlist__ctlfd_on_mark(evlist, take_control, phases);
	return phases;
}

void stat_phases__delete(struct stat_phases *phases)
{
	struct stat_phase *phase, *next;

	if (!phases)
		return;

	list_for_each_entry_safe(phase, next, &phases->all, node) {
		free(phase->name);
		free(phase);
	}
	hashmap__clear(&phases->by_name);
	mark_socket__delete(phases->socket);
	free(phases->total);
	free(phases);
}

void stat_phases__start(struct stat_phases *phases)
{
	if (phases)
		phases->since = mark_clock();
}

void stat_phases__receive(struct stat_phases *phases)
{
	if (phases)
		mark_socket__receive(phases->socket, take_mark, phases);
}

/* Any later mark is an error to its sender. */
void stat_phases__stop(struct stat_phases *phases)
{
	if (phases)
		mark_socket__close(phases->socket, take_mark, phases);
}

static void load_counts(struct stat_phases *phases, const struct stat_phase *phase)
{
	const struct perf_counts_values *count = phase->counts;
	struct evsel *evsel;

	evlist__for_each_entry(phases->evlist, evsel) {
		for (size_t i = 0; i < evsel__nr_counts(evsel); i++)
			*evsel__count(evsel, i) = *count++;
	}
	evlist__reset_aggr_stats(phases->evlist);
}

/* What stat-display.c puts above the counts, or in each line of CSV and JSON */
static char *format_label(const struct perf_stat_config *config, const char *name)
{
	char text[PHASE_NAME_SIZE], *label;
	size_t size;
	FILE *fp = open_memstream(&label, &size);

	if (!fp)
		return NULL;

	if (config->json_output) {
		fputs("\"phase\" : ", fp);
		fputs_json_text(text, unescape_text(text, name), fp);
	} else if (config->csv_output) {
		fputs_csv_text(phase__label(name), config->csv_sep, fp);
		fputs(config->csv_sep, fp);
	} else if (*name) {
		fprintf(fp, "\n Phase '%s':\n\n", name);
	} else {
		fputs("\n Phase [none]:\n\n", fp);
	}
	return fclose(fp) ? NULL : label;
}

/*
 * Calls @show_counts for each phase, with config->phase set, and then for the whole
 * run without. It must process the counts that it finds in the evsels.
 */
void stat_phases__print(struct stat_phases *phases, struct perf_stat_config *config,
			void (*show_counts)(void))
{
	struct stats whole_run = *config->walltime_nsecs_stats;
	bool ru_display = config->ru_display;
	struct stat_phase *phase;

	if (!phases)
		return;

	config->ru_display = false;
	list_for_each_entry(phase, &phases->all, node) {
		config->phase = format_label(config, phase->name);
		if (!config->phase) {
			pr_err("Out of memory for the phase '%s'.\n", phase->name);
			continue;
		}
		init_stats(config->walltime_nsecs_stats);
		update_stats(config->walltime_nsecs_stats, phase->ns);
		load_counts(phases, phase);
		show_counts();
		zfree(&config->phase);
	}

	config->ru_display = ru_display;
	*config->walltime_nsecs_stats = whole_run;
	load_counts(phases, phases->total);
	show_counts();
}
