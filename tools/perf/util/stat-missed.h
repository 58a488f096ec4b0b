/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STAT_MISSED_H
#define __PERF_STAT_MISSED_H

struct evlist;
struct evsel;
struct perf_stat_config;

void perf_stat__read_missed(struct evlist *evlist);
void perf_stat__reset_missed(struct evlist *evlist);
void perf_stat__print_missed_keys(struct perf_stat_config *config, struct evsel *evsel);
void perf_stat__print_missed(struct perf_stat_config *config, struct evlist *evlist);

#endif /* __PERF_STAT_MISSED_H */
