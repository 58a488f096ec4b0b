/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Missed hits.
 *
 * A hit is one firing of a tracepoint, kprobe or uprobe. An event misses a hit
 * if a BPF program on the same tracepoint returns 0, if the hit occurs while
 * perf is handling another, or if its record is too large. A missed hit is
 * neither counted nor sampled. That differs from a lost sample, which did reach
 * the event and then found its ring buffer full.
 *
 * The bypass-bpf event term rules out the first cause (bypass-bpf.c).
 *
 * The kernel counts each event's missed hits, by cause, in the fdinfo of its
 * descriptors. counts.c reads them, and describes the totals that a tool has
 * collected in evsel->missed. 'perf stat' collects them at the end of each run
 * and prints them after the counters (stat.c). Each read of its counters brings
 * their sum, through PERF_FORMAT_MISSED, and it prints that at each interval.
 *
 * 'perf record' collects them at the end of each output file and stores them in
 * it. A session that reads the file adds them to evsel->missed again, so every
 * tool warns about them (record.c).
 *
 * 'perf trace' and 'perf top' write no file, and collect them as they run (live.c).
 */
#ifndef __PERF_MISSED_H
#define __PERF_MISSED_H

#include <stdbool.h>
#include <stdio.h>

#include <linux/types.h>

struct evlist;
struct evsel;
struct perf_event_attr;
struct perf_record_event_update;
struct perf_sample;
struct perf_stat_config;
struct timespec;

/* bypass-bpf.c */

bool perf_event_attr__is_tracing(const struct perf_event_attr *attr);
int evsel__bypass_bpf_strerror(struct evsel *evsel, int err, char *msg, size_t size);

/* counts.c */

/* perf.data stores the counts in this order, so add new causes at the end. */
enum missed_cause {
	MISSED_BPF,
	MISSED_RECURSION,
	MISSED_SIZE,
	MISSED_NR_CAUSES,
};

/**
 * struct missed_hits - the hits of a tracing event that it never received
 * @hits: how many, for each cause
 * @filtered: the event has a filter, which might have rejected some of them
 */
struct missed_hits {
	u64	hits[MISSED_NR_CAUSES];
	bool	filtered;
};

const char *missed_cause__name(enum missed_cause cause);
bool missed_hits__any(const struct missed_hits *missed);
void missed_hits__add(struct missed_hits *sum, const struct missed_hits *missed);

bool evsel__missed_is_bound(const struct evsel *evsel);
bool evsel__vetoes_itself(const struct evsel *evsel);
int evsel__read_missed(struct evsel *evsel, struct missed_hits *missed);

size_t evlist__fprintf_missed(struct evlist *evlist, const char *prefix, FILE *fp);
size_t evlist__fprintf_missed_advice(struct evlist *evlist, const char *prefix, FILE *fp);

/* stat.c */

void perf_stat__config_missed(struct evsel *evsel);
void perf_stat__read_missed(struct perf_stat_config *config, struct evlist *evlist);
void perf_stat__reset_missed(struct evlist *evlist);
void perf_stat__print_missed_keys(struct perf_stat_config *config, struct evsel *evsel);
void perf_stat__print_missed(struct perf_stat_config *config, struct evlist *evlist);
void perf_stat__print_interval_missed(struct perf_stat_config *config, struct evlist *evlist,
				      const struct timespec *ts);

/* live.c */

size_t evlist__fprintf_missed_so_far(struct evlist *evlist, FILE *fp);
void evlist__show_missed_so_far(struct evlist *evlist);
int evlist__poll_missed(struct evlist *evlist, int timeout);
void evlist__report_missed(struct evlist *evlist);

/* record.c, which also has perf_event__synthesize_missed() of synthetic-events.h */

void evsel__config_sample_missed(struct evsel *evsel);
void evsel__drop_missed_format(struct evsel *evsel);
const u64 *perf_sample__missed(const struct perf_sample *sample);

size_t perf_event__fprintf_missed(const struct perf_record_event_update *ev, FILE *fp);
void evlist__process_missed(struct evlist *evlist, const struct perf_record_event_update *ev);
void evlist__warn_missed(struct evlist *evlist);

#endif /* __PERF_MISSED_H */
