// SPDX-License-Identifier: GPL-2.0
/*
 * Opening and closing tracing events does not wait for the hits in flight.
 *
 * Nothing is timed. A module plays a hit that does not end, and each test has
 * to get through while it lasts.
 */
#include <ctype.h>

#include "open_close_sources.h"

#define READER		"perf_test_reader"
#define BACKLOG_MAX	2048
#define NOBODY		65534

static bool start_reader(struct __test_metadata *_metadata)
{
	int ret = tp_load_module(READER, getenv("OPEN_CLOSE_READER") ?: "");

	if (ret == -ENOENT)
		SKIP(return false, READER ".ko has not been built");
	ASSERT_EQ(ret, 0);
	return true;
}

static bool reader_holds(void)
{
	return *tp_peek_file("/sys/module/" READER "/parameters/holding") == 'Y';
}

FIXTURE(any) {};

#include "open_close_variants.h"

FIXTURE_SETUP(any)
{
	if (source_setup(_metadata, &variant->source) && !start_reader(_metadata))
		source_destroy(&variant->source);
}

FIXTURE_TEARDOWN_PARENT(any)
{
	tp_unload_module(READER);
	source_teardown(&variant->source);
}

/* Neither the next open nor the source's removal takes the wait over. */
TEST_F_TIMEOUT(any, reopen_and_remove, TIMEOUT)
{
	for (int i = 0; i < 3; i++)
		open_hit_close(_metadata, &variant->source);

	ASSERT_EQ(source_destroy(&variant->source), 0);
	ASSERT_TRUE(reader_holds());
}

TEST_F_TIMEOUT(any, program, TIMEOUT)
{
	const struct source *s = &variant->source;
	int fd = tp_try_open(source_attr(s), 0, -1, -1, 0);
	int other = tp_try_open(source_attr(s), 0, -1, -1, 0);
	__u64 *runs = attach_program(fd, source_prog_type(s), getpid(), 0);

	ASSERT_TRUE(!!runs);
	s->hit();
	ASSERT_EQ(*runs, 1);

	close(fd);
	s->hit();
	ASSERT_EQ(*runs, 1);
	ASSERT_EQ(tp_count(other), 2);
	close(other);
	ASSERT_TRUE(reader_holds());
}

TEST_F_TIMEOUT(any, inherit, TIMEOUT)
{
	const struct source *s = &variant->source;
	struct perf_event_attr attr = source_attr(s);
	char name[64] = "";
	int fd;

	if (!s->event)
		attr.config1 = (unsigned long)strcpy(name, (char *)(unsigned long)attr.config1);
	attr.inherit = 1;
	fd = tp_try_open(attr, 0, -1, -1, 0);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(filter_own_hits(fd, s), 0);

	/* As after an exec: fork must not read the probe's name again. */
	explicit_bzero(name, sizeof(name));
	for (int i = 0; i < 3; i++)
		ASSERT_TRUE(run_in_child(s->hit));
	s->hit();
	ASSERT_EQ(tp_count(fd), 4);
	close(fd);
	ASSERT_TRUE(reader_holds());
}

TEST_F_TIMEOUT(any, program_outlives_child, TIMEOUT)
{
	const struct source *s = &variant->source;
	struct perf_event_attr attr = source_attr(s);
	__u64 *runs, before;
	int fd;

	attr.inherit = 1;
	fd = tp_try_open(attr, 0, -1, -1, 0);
	runs = attach_program(fd, source_prog_type(s), getpid(), 0);
	ASSERT_TRUE(!!runs);

	ASSERT_TRUE(run_in_child(s->hit));
	before = READ_SHARED(*runs);
	s->hit();
	ASSERT_EQ(READ_SHARED(*runs), before + 1);
	ASSERT_TRUE(reader_holds());
}

FIXTURE(shared) {};
FIXTURE_VARIANT(shared) { struct source source; };
FIXTURE_VARIANT_ADD(shared, tracepoint) { .source = TRACEPOINT_SOURCE };
FIXTURE_VARIANT_ADD(shared, syscall) { .source = SYSCALL_SOURCE };

FIXTURE_SETUP(shared)
{
	if (source_setup(_metadata, &variant->source))
		start_reader(_metadata);
}

FIXTURE_TEARDOWN_PARENT(shared)
{
	tp_unload_module(READER);
	ftrace_enable(&variant->source, false);
}

/* Each way in which the tracepoint's first probe can change. */
TEST_F_TIMEOUT(shared, with_ftrace, TIMEOUT)
{
	const struct source *s = &variant->source;
	int fd = tp_try_open(source_attr(s), 0, -1, -1, 0);

	ASSERT_EQ(ftrace_enable(s, true), 0);
	s->hit();
	ASSERT_EQ(tp_count(fd), 1);
	close(fd);

	fd = tp_try_open(source_attr(s), 0, -1, -1, 0);
	ASSERT_EQ(ftrace_enable(s, false), 0);
	s->hit();
	ASSERT_EQ(tp_count(fd), 1);
	close(fd);

	ASSERT_EQ(ftrace_enable(s, true), 0);
	ASSERT_EQ(ftrace_enable(s, false), 0);
	open_hit_close(_metadata, s);
	ASSERT_TRUE(reader_holds());
}

static const struct source signal_source = TRACEPOINT_SOURCE;

FIXTURE(core) {};

FIXTURE_SETUP(core)
{
	source_setup(_metadata, &signal_source);
}

FIXTURE_TEARDOWN_PARENT(core)
{
	tp_unload_module(READER);
	tp_write_file(TP_TRACEFS "/synthetic_events", "!perf_test");
}

static void wait_until_blocked(struct __test_metadata *_metadata, pid_t pid, const char *where)
{
	while (!strstr(tp_peek_file(tp_format("/proc/%d/wchan", pid)), where)) {
		ASSERT_EQ(waitpid(pid, NULL, WNOHANG), 0);
		ASSERT_TRUE(reader_holds());
		usleep(20000);
	}
}

/* Closing a synthetic event still waits, and holds event_mutex meanwhile. */
TEST_F_TIMEOUT(core, fork_during_close, TIMEOUT)
{
	struct perf_event_attr attr = source_attr(&signal_source);
	struct perf_event_attr synthetic;
	pid_t closer;
	int fd;

	if (tp_write_file(TP_TRACEFS "/synthetic_events", "perf_test u64 value"))
		SKIP(return, "cannot create a synthetic event");
	if (!start_reader(_metadata))
		return;

	synthetic = tracepoint_attr("synthetic/perf_test");
	attr.inherit = 1;
	fd = tp_try_open(attr, 0, -1, -1, 0);
	ASSERT_EQ(filter_own_hits(fd, &signal_source), 0);

	closer = fork();
	if (!closer)
		_exit(close(tp_try_open(synthetic, 0, -1, -1, 0)));
	wait_until_blocked(_metadata, closer, "synchronize_srcu");

	ASSERT_TRUE(run_in_child(hit_tracepoint));
	ASSERT_EQ(tp_count(fd), 1);
	ASSERT_TRUE(reader_holds());

	ASSERT_EQ(tp_unload_module(READER), 0);
	ASSERT_TRUE(exits_cleanly(closer));
}

struct loop {
	int	closes;
	bool	stop;
};

static int loop_unprivileged(struct perf_event_attr attr, struct loop *loop)
{
	attr.exclude_kernel = 1;
	if (setuid(NOBODY))
		return 1;

	while (!READ_SHARED(loop->stop) && loop->closes < 2 * BACKLOG_MAX) {
		if (close(tp_try_open(attr, 0, -1, -1, 0)))
			return 1;
		WRITE_SHARED(loop->closes, loop->closes + 1);
	}
	return 0;
}

TEST_F_TIMEOUT(core, backlog_is_bounded, TIMEOUT)
{
	struct perf_event_attr attr = source_attr(&signal_source);
	struct loop *loop = shared_memory();
	pid_t looper;

	if (atoi(tp_peek_file("/proc/sys/kernel/perf_event_paranoid")) > 2)
		SKIP(return, "perf_event_paranoid keeps unprivileged users out");
	if (!start_reader(_metadata))
		return;

	looper = fork();
	if (!looper)
		_exit(loop_unprivileged(attr, loop));
	wait_until_blocked(_metadata, looper, "flush_work");
	ASSERT_LE(READ_SHARED(loop->closes), BACKLOG_MAX);
	ASSERT_GE(READ_SHARED(loop->closes), BACKLOG_MAX / 2);

	/* The loop waits without event_mutex. */
	ASSERT_EQ(ftrace_enable(&signal_source, false), 0);
	ASSERT_TRUE(reader_holds());

	WRITE_SHARED(loop->stop, true);
	ASSERT_EQ(tp_unload_module(READER), 0);
	ASSERT_TRUE(exits_cleanly(looper));
}

/* With an event of a CPU, which does not need the scheduler's hooks. */
static __u64 *count_own_calls(const char *function)
{
	struct perf_event_attr attr = {
		.type		= pmu_type("kprobe"),
		.kprobe_func	= (unsigned long)function,
	};

	/* The program runs on every CPU. */
	return attach_program(tp_try_open(attr, -1, sched_getcpu(), -1, 0), BPF_PROG_TYPE_KPROBE,
			      getpid(), 0);
}

TEST_F_TIMEOUT(core, first_open, TIMEOUT)
{
	struct perf_event_attr attr = source_attr(&signal_source);
	__u64 *waits, *kicks;

	if (!pmu_type("kprobe"))
		SKIP(return, "the kernel has no kprobe events");
	if (isdigit(*tp_peek_file("/sys/devices/system/cpu/nohz_full")))
		SKIP(return, "with nohz_full, the first open waits so as not to interrupt");

	waits = count_own_calls("synchronize_rcu");
	kicks = count_own_calls("kick_all_cpus_sync");
	ASSERT_TRUE(!!waits);
	ASSERT_TRUE(!!kicks);

	/* The hooks go off a second after the last event of any task. */
	for (int i = 0; i < 30; i++) {
		__u64 waits_before, kicks_before;
		int fd;

		usleep(1200000);
		waits_before = READ_SHARED(*waits);
		kicks_before = READ_SHARED(*kicks);
		fd = tp_try_open(attr, 0, -1, -1, 0);
		ASSERT_GE(fd, 0);
		ASSERT_EQ(READ_SHARED(*waits), waits_before);
		if (READ_SHARED(*kicks) != kicks_before)
			return;
		close(fd);
	}
	SKIP(return, "someone else keeps the scheduler's hooks on");
}

TEST_HARNESS_MAIN
