/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_BYPASS_BPF_H
#define __PERF_BYPASS_BPF_H

#include <stdbool.h>
#include <stddef.h>

struct evsel;
struct perf_event_attr;

bool perf_event_attr__is_tracing(const struct perf_event_attr *attr);
int evsel__bypass_bpf_strerror(struct evsel *evsel, int err, char *msg, size_t size);

#endif /* __PERF_BYPASS_BPF_H */
