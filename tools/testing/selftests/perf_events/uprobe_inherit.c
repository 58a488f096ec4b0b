// SPDX-License-Identifier: GPL-2.0
/* An inherited uprobe event keeps counting in a task whose relative has exited. */
#define _GNU_SOURCE

#include <sys/wait.h>

#include "tp_event.h"

#define UPROBE_TYPE	"/sys/bus/event_source/devices/uprobe/type"
#define UPROBE_EVENTS	TP_TRACEFS "/uprobe_events"
#define PROBE		"perf_selftest/inherit"

#define ROUNDS		20
#define HITS		100

static void probed(void)
{
	asm volatile("");
}

static void hit(void)
{
	void (*function)(void) = probed;

	/* Keep the compiler from inlining it. */
	asm volatile("" : "+r" (function));
	function();
}

static unsigned long probed_offset(void)
{
	unsigned long address = (unsigned long)probed, start, end, offset;
	FILE *maps = fopen("/proc/self/maps", "r");

	while (maps && fscanf(maps, "%lx-%lx %*s %lx%*[^\n]", &start, &end, &offset) == 3) {
		if (address >= start && address < end) {
			fclose(maps);
			return address - start + offset;
		}
	}
	tp_die("no mapping has the probed function");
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
		hit();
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

	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (access(UPROBE_TYPE, F_OK))
		SKIP(return, "needs CONFIG_UPROBE_EVENTS");

	if (variant->tracefs) {
		snprintf(definition, sizeof(definition), "p:" PROBE " /proc/self/exe:%#lx",
			 probed_offset());
		ASSERT_EQ(0, tp_write_file(UPROBE_EVENTS, definition));
		self->attr = tp_counter(tp_id(PROBE));
	} else {
		self->attr = tp_counter(0);
		self->attr.type = tp_read_long(UPROBE_TYPE);
		self->attr.uprobe_path = (unsigned long)"/proc/self/exe";
		self->attr.probe_offset = probed_offset();
	}
	self->attr.inherit = 1;
}

FIXTURE_TEARDOWN_PARENT(uprobe)
{
	if (variant->tracefs)
		tp_write_file(UPROBE_EVENTS, "-:" PROBE);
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

TEST_HARNESS_MAIN
