/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_UTIL_H
#define BENCH_UTIL_H

#include <err.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/types.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define __printf(a, b)	__attribute__((format(printf, a, b)))

#define TRACEFS		"/sys/kernel/tracing"

/* None of these returns after an error. */
double now_ns(void);
__printf(2, 3) void write_file(const char *text, const char *fmt, ...);
__printf(1, 2) long read_number(const char *fmt, ...);
int tracepoint_id(const char *event);
void set_tracepoint(struct perf_event_attr *attr, const char *event);
void set_kprobe(struct perf_event_attr *attr, const char *function);
int open_event(struct perf_event_attr *attr, pid_t pid, int cpu);
__u64 read_count(int fd);

/* Which of a program's rows the command line asks for: all, if it names none. */
bool is_selected(const char *name, char **names);

#endif
