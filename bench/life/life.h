/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_LIFE_H
#define BENCH_LIFE_H

#include "../common/util.h"

#define MANY	200

struct events {
	int	fd[MANY];
	int	nr;
};

struct tracepoint {
	int	id;
	char	name[128];	/* "system/name" */
};

/* These open counters on the calling task. */
void events_add(struct events *events, struct perf_event_attr attr);
void events_add_tracepoint(struct events *events, int id);
void events_expect_hits(const struct events *events, const char *what, __u64 at_least);
void events_close(struct events *events);

void find_tracepoints(const char *systems, struct tracepoint *list, int nr);
void rest(void);
double median(double *values, int nr);
__printf(2, 3) void report(double ns, const char *fmt, ...);

/* The nanoseconds that @statement takes. */
#define TIME(statement) ({ double __start = tp_now(); statement; tp_now() - __start; })

/* MANY nops, and the address at which the program's file is mapped. */
void hit_uprobes(void);
extern char __executable_start[];

void bench_one(void);
void bench_many(void);
void bench_reopen(void);
void bench_bpf(void);
void bench_fork(void);
void bench_kprobes(void);
void bench_uprobes(void);
void bench_ftrace(void);
void bench_command(const char *row, char **argv);

#endif
