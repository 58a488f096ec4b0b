/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_UTIL_H
#define BENCH_UTIL_H

#include <err.h>

#include "lib/bpf.h"
#include "lib/ring.h"

void set_tracepoint(struct perf_event_attr *attr, const char *event);
void set_kprobe(struct perf_event_attr *attr, const char *function);

/* Which of a program's rows the command line asks for: all, if it names none. */
bool is_selected(const char *name, char **names);

#endif
