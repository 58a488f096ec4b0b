// SPDX-License-Identifier: GPL-2.0
/*
 * Fail each slab allocation of an open and of a close in turn. The event
 * must work or be refused, and its source must stay usable and removable.
 */
#include "open_close_sources.h"

#define FAILSLAB	"/sys/kernel/debug/failslab"

FIXTURE(any) {
	int	fail_nth;
	char	verbose[16];
	char	ignore_gfp_wait[16];
};

#include "open_close_variants.h"

FIXTURE_SETUP(any)
{
	if (!source_setup(_metadata, &variant->source))
		return;

	self->fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	if (self->fail_nth < 0 || access(FAILSLAB, F_OK)) {
		source_destroy(&variant->source);
		SKIP(return, "needs CONFIG_FAILSLAB and CONFIG_FAULT_INJECTION_DEBUG_FS");
	}

	strncpy(self->verbose, tp_peek_file(FAILSLAB "/verbose"), 15);
	strncpy(self->ignore_gfp_wait, tp_peek_file(FAILSLAB "/ignore-gfp-wait"), 15);
	ASSERT_EQ(tp_write_file(FAILSLAB "/verbose", "0"), 0);
	ASSERT_EQ(tp_write_file(FAILSLAB "/ignore-gfp-wait", "N"), 0);
}

FIXTURE_TEARDOWN_PARENT(any)
{
	tp_write_file(FAILSLAB "/verbose", self->verbose);
	tp_write_file(FAILSLAB "/ignore-gfp-wait", self->ignore_gfp_wait);
	source_teardown(&variant->source);
}

static void fail_allocation(int fail_nth, int nth)
{
	char text[16];

	if (pwrite(fail_nth, text, sprintf(text, "%d", nth), 0) < 0)
		ksft_exit_fail_perror("fail-nth");
}

/* Was there an allocation to fail? None fails from here on. */
static bool has_failed(int fail_nth)
{
	char text[16] = "";

	if (pread(fail_nth, text, sizeof(text) - 1, 0) < 0)
		ksft_exit_fail_perror("fail-nth");
	fail_allocation(fail_nth, 0);
	return !atoi(text);
}

TEST_F_TIMEOUT(any, open_without_memory, TIMEOUT)
{
	const struct source *s = &variant->source;
	struct perf_event_attr attr = source_attr(s);
	bool failed = true;
	int refused = 0;

	/* Its instances come from vmalloc(), which dumps the stack on failure. */
	if (s->retprobe && !strcmp(s->probe, "kprobe"))
		SKIP(return, "a failed allocation here would leave a stack dump in the log");

	/* So does the per-CPU allocator if it cannot grow. Let it grow now. */
	open_hit_close(_metadata, s);

	for (int nth = 1; failed; nth++) {
		int fd;

		fail_allocation(self->fail_nth, nth);
		fd = tp_try_open(attr, 0, -1, -1, 0);
		failed = has_failed(self->fail_nth);
		if (fd < 0) {
			ASSERT_TRUE(failed);
			refused++;
			continue;
		}
		s->hit();
		ASSERT_EQ(tp_count(fd), 1);
		close(fd);
	}
	ASSERT_GT(refused, 0);
	ASSERT_EQ(source_destroy(s), 0);
}

TEST_F_TIMEOUT(any, close_without_memory, TIMEOUT)
{
	const struct source *s = &variant->source;
	bool failed = true;
	int nth;

	for (nth = 1; failed; nth++) {
		int fd = tp_try_open(source_attr(s), 0, -1, -1, 0);
		__u64 *runs = attach_program(fd, source_prog_type(s), getpid(), 0);

		ASSERT_TRUE(!!runs);
		fail_allocation(self->fail_nth, nth);
		close(fd);
		failed = has_failed(self->fail_nth);

		open_hit_close(_metadata, s);
		ASSERT_EQ(*runs, 0);
	}
	ASSERT_GT(nth, 2);
	ASSERT_EQ(source_destroy(s), 0);
}

TEST_HARNESS_MAIN
