// SPDX-License-Identifier: GPL-2.0
/* Opening and closing static tracepoints. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../common/ebpf.h"
#include "life.h"

#define EVENT	"signal/signal_generate"
#define ROUNDS	5
#define CYCLES	50

#define INSTANCE	TP_TRACEFS "/instances/bench"
#define SHARED		45

static void expect_signal(const struct events *events)
{
	signal(SIGUSR1, SIG_IGN);
	raise(SIGUSR1);
	events_expect_hits(events, EVENT, 1);
}

/* Among find_tracepoints() are those of page faults and of allocations. */
static void fault_a_page(void)
{
	char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	*page = 1;
	munmap(page, 1);
}

void bench_one(void)
{
	double opens[1 + ROUNDS], closes[1 + ROUNDS];
	int id = tp_id(EVENT);
	struct events events = {};

	/* In the first round, the emulator translates the code. */
	for (int i = 0; i <= ROUNDS; i++) {
		rest();
		opens[i] = TIME(events_add_tracepoint(&events, id));
		expect_signal(&events);
		closes[i] = TIME(events_close(&events));
	}
	report(median(opens + 1, ROUNDS), "first_open");
	report(median(closes + 1, ROUNDS), "close_1");
}

static void open_many(struct events *events, const struct tracepoint *list, int nr)
{
	for (int i = 0; i < nr; i++)
		events_add_tracepoint(events, list[i].id);
}

void bench_many(void)
{
	struct tracepoint list[MANY];
	struct events events = {};

	find_tracepoints("*", list, MANY);
	report(TIME(open_many(&events, list, MANY)), "open_%d", MANY);
	fault_a_page();
	events_expect_hits(&events, "tracepoints", 1);
	report(TIME(events_close(&events)), "close_%d", MANY);
}

static void reopen(int id, bool ftrace)
{
	struct events events = {};

	for (int i = 0; i < CYCLES; i++) {
		events_add_tracepoint(&events, id);
		expect_signal(&events);
		events_close(&events);
		if (ftrace) {
			tp_must_write(TP_TRACEFS "/events/" EVENT "/enable", "1");
			tp_must_write(TP_TRACEFS "/events/" EVENT "/enable", "0");
		}
	}
}

/* These show a close that only hands its wait to the next user. */
void bench_reopen(void)
{
	int id = tp_id(EVENT);

	rest();
	report(TIME(reopen(id, false)) / CYCLES, "reopen_cycle");
	report(TIME(reopen(id, true)) / CYCLES, "perf_ftrace_cycle");
}

void bench_bpf(void)
{
	struct tracepoint list[MANY];
	struct events events = {};
	__u64 *runs;
	int map_fd;

	find_tracepoints("*", list, MANY);
	map_fd = counter_create(&runs);
	rest();
	report(TIME(open_many(&events, list, MANY)), "open_%d_again", MANY);

	for (int i = 0; i < MANY; i++)
		counter_attach(map_fd, events.fd[i], BPF_PROG_TYPE_TRACEPOINT, 1);

	fault_a_page();
	if (!*runs)
		errx(1, "no BPF program has run");
	report(TIME(events_close(&events)), "close_%d_bpf", MANY);
	close(map_fd);
}

static void expect_traced(const char *text)
{
	FILE *trace = fopen(INSTANCE "/trace", "r");
	char line[1024];

	do {
		if (!trace || !fgets(line, sizeof(line), trace))
			errx(1, "ftrace has not recorded %s", text);
	} while (!strstr(line, text));
	fclose(trace);
}

static double time_close(const struct tracepoint *list)
{
	struct events events = {};

	open_many(&events, list, SHARED);
	rest();
	expect_signal(&events);
	return TIME(events_close(&events));
}

/* The same close, as the last consumer of each tracepoint and as the last but one. */
void bench_ftrace(void)
{
	struct tracepoint list[SHARED];

	find_tracepoints("{signal,sched,timer,irq,kmem}", list, SHARED);
	report(time_close(list), "close_%d", SHARED);

	if (mkdir(INSTANCE, 0700))
		err(1, "cannot create " INSTANCE);
	for (int i = 0; i < SHARED; i++)
		tp_must_write(tp_format(INSTANCE "/events/%s/enable", list[i].name), "1");
	rest();
	report(time_close(list), "close_%d_with_ftrace", SHARED);

	/* The close must have left ftrace on. */
	signal(SIGUSR2, SIG_IGN);
	raise(SIGUSR2);
	tp_must_write(INSTANCE "/tracing_on", "0");
	expect_traced("signal_generate: sig=12 ");
	tp_must_write(INSTANCE "/events/enable", "0");
	if (rmdir(INSTANCE))
		err(1, "cannot remove " INSTANCE);
}
