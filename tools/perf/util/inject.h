/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INJECT_H
#define __PERF_INJECT_H

#include <stdbool.h>
#include <stdio.h>

#include <linux/types.h>
#include <perf/event.h>

struct evsel;

/* These return NULL for a parameter that this perf does not know. */
const char *inject_param__name(u64 id);
const char *inject_param__unit(u64 id);

/* Returns NULL for a kind that this perf does not know. */
const char *inject_kind__name(u16 kind);

bool perf_record_inject__valid(const struct perf_record_inject *rec, size_t id_hdr_size);
bool evsel__valid_inject(const struct evsel *evsel, const struct perf_record_inject *rec);
bool perf_record_inject__param(const struct perf_record_inject *rec, u64 *value);
size_t perf_record_inject__text_len(const struct perf_record_inject *rec);
size_t perf_record_inject__fprintf(const struct perf_record_inject *rec, FILE *fp);

int perf_event__inject(int fd, u16 kind, u64 id, const void *data, u32 size);

#endif /* __PERF_INJECT_H */
