// SPDX-License-Identifier: GPL-2.0
/* A task's uprobe event keeps counting, whatever relatives and other tracers do. */
#define _GNU_SOURCE

#include <sys/mman.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/uprobe.h"

#define PROBE		"perf_selftest/inherit"

#define ROUNDS		20
#define HITS		100

static void probed(void)
{
	asm volatile("");
}

static void yield(int times)
{
	while (times--)
		sched_yield();
}

/* Each switch between the two tasks can swap their contexts; @round varies how many. */
static void outlive_a_child(int round)
{
	if (!tp_must(fork())) {
		yield(round);
		_exit(0);
	}
	yield(round / 2);
	tp_must(wait(NULL));

	for (int i = 0; i < HITS; i++)
		tp_call(probed);
	_exit(0);
}

FIXTURE(uprobe) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(uprobe) {
	bool tracefs;
};

FIXTURE_VARIANT_ADD(uprobe, pmu) {
	.tracefs = false,
};

FIXTURE_VARIANT_ADD(uprobe, tracefs) {
	.tracefs = true,
};

FIXTURE_SETUP(uprobe)
{
	char definition[128];

	if (tp_uprobe_missing())
		SKIP(return, "%s", tp_uprobe_missing());

	if (variant->tracefs) {
		snprintf(definition, sizeof(definition), "p:" PROBE " /proc/self/exe:%#lx",
			 tp_file_offset(probed));
		ASSERT_EQ(0, tp_write_file(TP_UPROBE_EVENTS, definition));
		self->attr = tp_counter(tp_id(PROBE));
	} else {
		self->attr = tp_uprobe_counter(probed);
	}
	self->attr.inherit = 1;
}

FIXTURE_TEARDOWN_PARENT(uprobe)
{
	if (variant->tracefs)
		tp_write_file(TP_UPROBE_EVENTS, "-:" PROBE);
}

TEST_F(uprobe, survivor_counts)
{
	int fd, status;

	for (int round = 0; round < ROUNDS; round++) {
		tp_pin(0, 0);
		fd = tp_open(self->attr, 0, -1, -1);
		if (!tp_must(fork()))
			outlive_a_child(round);

		/* Stay out of the swaps, or the events that name the child may end up here. */
		tp_pin(0, 1);
		tp_must(wait(&status));
		ASSERT_EQ(0, status);
		EXPECT_EQ(HITS, tp_count(fd));
		close(fd);
	}
}

/* Another tracer of the same place. It preempts the test, which is on its CPU. */
static void come_and_go(void)
{
	struct sched_param param = { .sched_priority = 1 };

	tp_must(sched_setscheduler(0, SCHED_FIFO, &param));
	for (int round = 0; round < ROUNDS; round++) {
		int fd = tp_open(tp_uprobe_counter(probed), 0, -1, -1);

		usleep(200 * round);
		close(fd);
		usleep(10000);
	}
	_exit(0);
}

/* With many mappings, most of a fork's time goes to copying them. */
static void slow_down_fork(void)
{
	for (int i = 0; i < 2000; i++) {
		if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			 -1, 0) == MAP_FAILED)
			tp_die("mmap: %m");
	}
}

TEST_F_TIMEOUT(uprobe, other_tracer_leaves_during_fork, 50)
{
	int fd, status, children = 0;
	pid_t tracer;

	tp_pin(0, 0);
	tracer = tp_must(fork());
	if (!tracer)
		come_and_go();

	slow_down_fork();
	fd = tp_open(self->attr, 0, -1, -1);
	/* This one is not inherited, so no contexts are swapped. */
	tp_open(tp_software(PERF_COUNT_SW_DUMMY), 0, -1, -1);

	do {
		pid_t child = tp_must(fork());

		if (!child) {
			tp_call(probed);
			_exit(0);
		}
		tp_must(waitpid(child, NULL, 0));
		children++;
	} while (!tp_must(waitpid(tracer, &status, WNOHANG)));

	ASSERT_EQ(0, status);
	EXPECT_EQ(children, tp_count(fd));
}

/* The first event does without a breakpoint for now. The second cannot. */
TEST_F(uprobe, other_tracer_waits_for_exec)
{
	struct perf_event_attr waiting = self->attr;
	int fd;

	waiting.disabled = 1;
	waiting.enable_on_exec = 1;
	tp_open(waiting, 0, -1, -1);

	fd = tp_open(self->attr, 0, -1, -1);
	tp_call(probed);
	EXPECT_EQ(1, tp_count(fd));
}

TEST_HARNESS_MAIN
