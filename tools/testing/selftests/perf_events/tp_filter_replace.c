// SPDX-License-Identifier: GPL-2.0
/* Replacing and removing the filter of an event that is running. */
#define _GNU_SOURCE

#include <sys/wait.h>

#include "lib/module.h"
#include "lib/sleeper.h"
#include "lib/uprobe.h"
#include "tp_users.h"

#define READER	"perf_test_reader"

/* Twice this is more old filters than the kernel lets wait to be freed. */
#define ROUNDS	1200

/* How many of 10 hits, with arg2 from 0 to 9, get through. */
static __u64 passed(int fd)
{
	__u64 before = tp_count(fd);

	tp_hit(10);
	return tp_count(fd) - before;
}

static int open_filtered(struct perf_event_attr attr, pid_t pid, int cpu)
{
	int fd = tp_open(attr, pid, cpu, -1);

	tp_set_filter(fd, "arg2 < 3");
	return fd;
}

FIXTURE(slow_hit) {
	int fd;
};

FIXTURE_SETUP(slow_hit)
{
	int ret;

	NEED_ROOT();
	self->fd = open_filtered(tp_user_counter(TP_SYS_PRCTL), 0, -1);

	ret = tp_load_module(READER, "");
	if (ret == -ENOENT)
		SKIP(return, READER ".ko has not been built");
	ASSERT_EQ(0, ret);
}

FIXTURE_TEARDOWN_PARENT(slow_hit)
{
	tp_unload_module(READER);
}

/* The module plays a hit that does not end. */
TEST_F(slow_hit, is_not_waited_for)
{
	for (int i = 1; i <= 10; i++) {
		tp_set_filter(self->fd, "arg2 < %d", i);
		EXPECT_EQ(i, passed(self->fd));
	}
	EXPECT_EQ('Y', *tp_peek_file("/sys/module/" READER "/parameters/holding"));
}

TEST_F(user, replace_and_remove)
{
	int fd = tp_open(tp_user_counter(TP_SYS_PRCTL), 0, -1, -1);

	EXPECT_EQ(0, tp_try_filter(fd, "0"));
	EXPECT_EQ(10, passed(fd));
	EXPECT_EQ(0, tp_try_filter(fd, "arg2 < 3"));
	EXPECT_EQ(3, passed(fd));
	EXPECT_EQ(0, tp_try_filter(fd, "arg2 > 4"));
	EXPECT_EQ(5, passed(fd));
	EXPECT_EQ(0, tp_try_filter(fd, "0\n"));
	EXPECT_EQ(10, passed(fd));
	EXPECT_EQ(0, tp_try_filter(fd, "arg2 == 9"));
	EXPECT_EQ(1, passed(fd));
}

TEST_F(user, a_refused_filter_leaves_the_old)
{
	static const char *const bad[] = { "", "nosuch == 1", "(arg2 == 1", "00", "1" };
	int fd = open_filtered(tp_user_counter(TP_SYS_PRCTL), 0, -1);

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		int err = tp_try_filter(fd, bad[i]);

		EXPECT_TRUE(err && err != EEXIST) TH_LOG("'%s': %d", bad[i], err);
		EXPECT_EQ(3, passed(fd));
	}
}

TEST_F(user, children_follow)
{
	static const int totals[] = { 3, 3 + 5, 3 + 5 + 10 };
	struct perf_event_attr attr = tp_user_counter(TP_SYS_PRCTL);
	int fd, go[2], done[2];
	char byte;

	attr.inherit = 1;
	fd = open_filtered(attr, 0, -1);
	tp_must(pipe(go));
	tp_must(pipe(done));
	if (!tp_must(fork())) {
		close(go[1]);
		while (read(go[0], &byte, 1) == 1) {
			tp_hit(10);
			tp_must(write(done[1], &byte, 1));
		}
		_exit(0);
	}

	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(1, write(go[1], "x", 1));
		ASSERT_EQ(1, read(done[0], &byte, 1));
		EXPECT_EQ(totals[i], tp_count(fd));
		ASSERT_EQ(0, tp_try_filter(fd, i ? "0" : "arg2 > 4"));
	}
	close(go[1]);
	wait(NULL);
}

struct hitter {
	bool stop;
	unsigned long hits;
};

static void keep_hitting(struct hitter *hitter)
{
	pid_t parent = getppid();

	tp_pin(0, 1);
	while (!__atomic_load_n(&hitter->stop, __ATOMIC_RELAXED) && getppid() == parent) {
		tp_prctl(hitter->hits % 2, hitter->hits % 2, 7, 9);
		__atomic_add_fetch(&hitter->hits, 1, __ATOMIC_RELAXED);
	}
	_exit(0);
}

/*
 * Every filter of one event passes every hit. No filter of the other passes any,
 * although half of one with half of the next would.
 */
static void race(struct __test_metadata *_metadata, const char *name)
{
	static const char *const all[] = { "arg4 == 7", "0", "arg5 == 9 && COMM ~ \"*\"" };
	static const char *const none[] = { "arg2 == 1 && arg3 == 0", "arg2 == 0 && arg3 == 1" };
	struct perf_event_attr attr = tp_user_counter(name);
	struct hitter *hitter = tp_shared(sizeof(*hitter));
	int gets_all, gets_none;
	pid_t pid;

	attr.inherit = 1;
	gets_none = tp_open(attr, 0, -1, -1);
	gets_all = tp_open(attr, 0, -1, -1);
	tp_set_filter(gets_none, "%s", none[1]);

	pid = tp_must(fork());
	if (!pid)
		keep_hitting(hitter);

	tp_pin(0, 0);
	for (int i = 0; i < ROUNDS; i++) {
		unsigned long hits = __atomic_load_n(&hitter->hits, __ATOMIC_RELAXED);

		tp_set_filter(gets_all, "%s", all[i % ARRAY_SIZE(all)]);
		tp_set_filter(gets_none, "%s", none[i % ARRAY_SIZE(none)]);

		/* On a busy host the two CPUs might otherwise never overlap. */
		while (i % 100 == 0 && __atomic_load_n(&hitter->hits, __ATOMIC_RELAXED) == hits)
			usleep(1000);
	}
	__atomic_store_n(&hitter->stop, true, __ATOMIC_RELAXED);
	tp_must(waitpid(pid, NULL, 0));

	EXPECT_EQ(hitter->hits, tp_count(gets_all));
	EXPECT_EQ(0, tp_count(gets_none));
}

TEST_F(user, each_system_call_sees_one_filter)
{
	race(_metadata, TP_SYS_PRCTL);
}

TEST(each_tracepoint_hit_sees_one_filter)
{
	NEED_ROOT();
	race(_metadata, TP_PRCTL);
}

/* Root opens an event with a filter, and hands it to a user who could not have opened it. */
static void handed_over(struct __test_metadata *_metadata, struct perf_event_attr attr, pid_t pid,
			int cpu)
{
	int fd = open_filtered(attr, pid, cpu);

	tp_become(TP_NOBODY);
	EXPECT_EQ(EEXIST, tp_try_filter(fd, "arg2 < 9"));
	EXPECT_EQ(EEXIST, tp_try_filter(fd, "0"));
	tp_become(0);
	EXPECT_EQ(0, tp_try_filter(fd, "0"));
	close(fd);
}

TEST(replacing_takes_the_rights_of_an_open)
{
	struct perf_event_attr user, kernel, raw, bypass;
	int fd;

	if (tp_user_missing(TP_NOBODY))
		SKIP(return, "%s", tp_user_missing(TP_NOBODY));

	kernel = tp_user_counter(TP_SYS_PRCTL);
	user = kernel;
	user.exclude_kernel = 1;
	raw = tp_sampler(tp_id(TP_PRCTL), 1, PERF_SAMPLE_RAW);
	raw.exclude_kernel = 1;
	bypass = user;
	bypass.bypass_bpf = 1;

	handed_over(_metadata, user, -1, 0);
	handed_over(_metadata, user, getppid(), -1);
	handed_over(_metadata, kernel, 0, -1);
	handed_over(_metadata, raw, 0, -1);
	handed_over(_metadata, bypass, 0, -1);

	/* Anybody may have the records of their own system calls. */
	raw.config = user.config;
	fd = open_filtered(raw, 0, -1);
	tp_become(TP_NOBODY);
	EXPECT_EQ(0, tp_try_filter(fd, "arg2 < 9"));
	EXPECT_EQ(9, passed(fd));
}

static void probed(void)
{
	asm volatile("");
}

TEST(replacing_takes_the_rights_of_the_uprobe_pmu)
{
	const char *missing = tp_uprobe_missing() ?: tp_user_missing(TP_NOBODY);
	struct perf_event_attr attr;
	int fd;

	if (missing)
		SKIP(return, "%s", missing);

	attr = tp_uprobe_counter(probed);
	attr.exclude_kernel = 1;
	fd = tp_open(attr, 0, -1, -1);
	ASSERT_EQ(0, tp_try_filter(fd, "common_pid == 1"));
	tp_become(TP_NOBODY);
	EXPECT_EQ(EEXIST, tp_try_filter(fd, "0"));
	tp_become(0);
	EXPECT_EQ(0, tp_try_filter(fd, "0"));
}

TEST_HARNESS_MAIN
