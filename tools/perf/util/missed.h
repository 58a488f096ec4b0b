/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MISSED_H
#define __PERF_MISSED_H

#include <stdbool.h>
#include <stdio.h>

#include <linux/types.h>

struct evlist;
struct evsel;

/* The order is that of the counts in perf.data: only append. */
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

int evsel__read_missed(struct evsel *evsel, struct missed_hits *missed);

size_t evlist__fprintf_missed(struct evlist *evlist, const char *prefix, FILE *fp);
size_t evlist__fprintf_missed_advice(struct evlist *evlist, const char *prefix, FILE *fp);

#endif /* __PERF_MISSED_H */
