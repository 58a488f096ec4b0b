// SPDX-License-Identifier: GPL-2.0
/*
 * The program in Documentation/userspace-api/perf_tracepoints.rst, which the
 * Makefile cuts out of that page. These tests pass on an older kernel too.
 */
#define _GNU_SOURCE

#define main example_main
#include "tp_example_page.h"
#undef main

#include <fnmatch.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/bpf.h"
#include "lib/user.h"

#define SAMPLE	"sample: thread [1-9]*([0-9]) at [1-9]*([0-9]) ns\n"

FIXTURE(example) {
	bool modern;
	char hz[32];
};

FIXTURE_SETUP(example)
{
	struct perf_event_attr attr = tp_software(PERF_COUNT_SW_DUMMY);
	struct timespec tick;

	if (tp_user_missing(0))
		SKIP(return, "%s", tp_user_missing(0));

	/* Not by the caps, which are among what is tested. */
	attr.read_format = PERF_FORMAT_MISSED;
	self->modern = tp_try_open(attr, 0, -1, -1, 0) >= 0;

	tp_must(clock_getres(CLOCK_MONOTONIC_COARSE, &tick));
	snprintf(self->hz, sizeof(self->hz), "HZ: %ld\n",
		 (1000000000 + tick.tv_nsec / 2) / tick.tv_nsec);
}

FIXTURE_TEARDOWN(example)
{
}

static void expect_output(struct __test_metadata *_metadata, const char *first, const char *rest)
{
	char output[4096] = "", pattern[512];
	int pipes[2], status;

	tp_must(pipe(pipes));
	fflush(stdout);
	if (!tp_must(fork())) {
		tp_must(dup2(pipes[1], STDOUT_FILENO));
		exit(example_main());
	}
	close(pipes[1]);
	tp_must(wait(&status));
	tp_must(read(pipes[0], output, sizeof(output) - 1));

	snprintf(pattern, sizeof(pattern), "%s%s", first, rest);
	EXPECT_EQ(0, status);
	EXPECT_EQ(0, fnmatch(pattern, output, FNM_EXTMATCH)) TH_LOG("it printed:\n%s", output);
}

TEST_F_TIMEOUT(example, prints_what_the_page_says, 300)
{
	if (self->modern)
		expect_output(_metadata, self->hz,
			      SAMPLE "mark: half way\n" SAMPLE "count: 2\nmissed: up to 0\n");
	else
		expect_output(_metadata, "", SAMPLE SAMPLE "count: 2\nmissed: unknown\n");
}

TEST_F_TIMEOUT(example, tells_of_hits_that_a_program_hides, 300)
{
	if (tp_attach_stranger("syscalls/sys_enter_faccessat", BPF_PROG_TYPE_TRACEPOINT,
			       TP_RETURN_0) < 0)
		SKIP(return, "needs CONFIG_BPF_EVENTS");

	if (self->modern)
		expect_output(_metadata, self->hz, "mark: half way\ncount: 0\nmissed: up to 3\n");
	else
		expect_output(_metadata, "", "count: 0\nmissed: unknown\n");
}

TEST_HARNESS_MAIN
