/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MISSED_RECORD_H
#define __PERF_MISSED_RECORD_H

#include <stdio.h>

#include "synthetic-events.h"

struct evlist;
struct perf_record_event_update;

int perf_event__synthesize_missed(const struct perf_tool *tool, struct evlist *evlist,
				  perf_event__handler_t process);
size_t perf_event__fprintf_missed(const struct perf_record_event_update *ev, FILE *fp);
void evlist__process_missed(struct evlist *evlist, const struct perf_record_event_update *ev);
void evlist__warn_missed(struct evlist *evlist);

#endif /* __PERF_MISSED_RECORD_H */
