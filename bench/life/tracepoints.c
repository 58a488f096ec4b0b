// SPDX-License-Identifier: GPL-2.0
/* Opening and closing static tracepoints. */
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../common/ebpf.h"
#include "life.h"

#define EVENT	"signal/signal_generate"
#define ROUNDS	5
#define CYCLES	50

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
	int id = tracepoint_id(EVENT);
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

static void open_many(struct events *events, const int *ids)
{
	for (int i = 0; i < MANY; i++)
		events_add_tracepoint(events, ids[i]);
}

void bench_many(void)
{
	struct events events = {};
	int ids[MANY];

	find_tracepoints(ids, MANY);
	report(TIME(open_many(&events, ids)), "open_%d", MANY);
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
			write_file("1", TRACEFS "/events/" EVENT "/enable");
			write_file("0", TRACEFS "/events/" EVENT "/enable");
		}
	}
}

/* These show a close that only hands its wait to the next user. */
void bench_reopen(void)
{
	int id = tracepoint_id(EVENT);

	rest();
	report(TIME(reopen(id, false)) / CYCLES, "reopen_cycle");
	report(TIME(reopen(id, true)) / CYCLES, "perf_ftrace_cycle");
}

void bench_bpf(void)
{
	struct events events = {};
	int ids[MANY], map_fd;
	__u64 *runs;

	find_tracepoints(ids, MANY);
	map_fd = counter_create(&runs);
	rest();
	report(TIME(open_many(&events, ids)), "open_%d_again", MANY);

	for (int i = 0; i < MANY; i++) {
		struct prog prog = {};
		int prog_fd;

		emit_increment(&prog, map_fd);
		prog_fd = prog_load(&prog, BPF_PROG_TYPE_TRACEPOINT, 1);
		if (ioctl(events.fd[i], PERF_EVENT_IOC_SET_BPF, prog_fd))
			err(1, "cannot attach a BPF program");
		close(prog_fd);
	}

	fault_a_page();
	if (!*runs)
		errx(1, "no BPF program has run");
	report(TIME(events_close(&events)), "close_%d_bpf", MANY);
	close(map_fd);
}
