// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing events come and go under a stream of hits from another CPU.
 *
 * The tests check counts and samples. To see what is freed too early, run them
 * on a kernel with KASAN.
 */
#include <sys/resource.h>
#include <sys/stat.h>

#include "open_close_stream.h"

#define ROUNDS		4
#define SLOW_HIT_NS	30000000
#define INSTANCE	TP_TRACEFS "/instances/perf_test"
#define CPU_ONLINE	"/sys/devices/system/cpu/cpu%d/online"

/* Close the source, reopen it and remove it, with a slow hit in flight. */
static void race_round(struct __test_metadata *_metadata, const struct source *s,
		       struct stream *stream, int round)
{
	struct perf_event_attr attr = source_attr(s);
	int own, streamed;
	__u64 *runs, last_runs;

	streamed = tp_try_open(attr, stream->pid, -1, -1, 0);
	attr.inherit = 1;
	own = tp_try_open(attr, 0, -1, -1, 0);
	ASSERT_GE(streamed, 0);
	ASSERT_GE(own, 0);
	ASSERT_EQ(filter_own_hits(own, s), 0);

	s->hit();
	ASSERT_TRUE(run_in_child(s->hit));
	ASSERT_EQ(tp_count(own), 2);
	close(own);
	wait_for_hits(stream);
	ASSERT_GT(tp_count(streamed), 0);

	runs = attach_program(streamed, source_prog_type(s), stream->pid, SLOW_HIT_NS);
	ASSERT_TRUE(!!runs);
	while (!READ_SHARED(*runs))
		usleep(200);
	close(streamed);

	if (round % 2)
		open_hit_close(_metadata, s);
	ASSERT_EQ(source_destroy(s), 0);

	/* After the hit in flight, no other runs the program. */
	wait_for_hits(stream);
	last_runs = READ_SHARED(*runs);
	ASSERT_EQ(source_create(s), 0);
	streamed = tp_try_open(source_attr(s), stream->pid, -1, -1, 0);
	wait_for_hits(stream);
	ASSERT_EQ(READ_SHARED(*runs), last_runs);
	ASSERT_GT(tp_count(streamed), 0);
	close(streamed);
}

FIXTURE(any) { struct stream *stream; };

#include "open_close_variants.h"

FIXTURE_SETUP(any)
{
	if (!source_setup(_metadata, &variant->source))
		return;
	self->stream = start_stream(_metadata, &variant->source);
	if (!self->stream)
		source_destroy(&variant->source);
}

FIXTURE_TEARDOWN_PARENT(any)
{
	source_teardown(&variant->source);
}

TEST_F_TIMEOUT(any, hit_in_flight, TIMEOUT)
{
	for (int round = 0; round < ROUNDS; round++)
		race_round(_metadata, &variant->source, self->stream, round);
}

TEST_F_TIMEOUT(any, fork_and_exit, TIMEOUT)
{
	race_with_forks(_metadata, &variant->source, self->stream->cpu, ROUNDS);
}

FIXTURE(shared) { struct stream *stream; int offline_cpu; };
FIXTURE_VARIANT(shared) { struct source source; };
FIXTURE_VARIANT_ADD(shared, tracepoint) { .source = TRACEPOINT_SOURCE };
FIXTURE_VARIANT_ADD(shared, syscall) { .source = SYSCALL_SOURCE };

FIXTURE_SETUP(shared)
{
	if (source_setup(_metadata, &variant->source))
		self->stream = start_stream(_metadata, &variant->source);
}

FIXTURE_TEARDOWN_PARENT(shared)
{
	if (self->offline_cpu)
		tp_write_file(tp_format(CPU_ONLINE, self->offline_cpu), "1");
	ftrace_enable(&variant->source, false);
	rmdir(INSTANCE);
}

/* Call @toggle in a child, on and off in turn, until *@stop. */
static pid_t start_toggler(int (*toggle)(const void *arg, bool on), const void *arg,
			   int *cycles, bool *stop)
{
	pid_t pid = fork_helper();

	if (pid)
		return pid;
	while (!READ_SHARED(*stop)) {
		if (toggle(arg, true) || toggle(arg, false))
			_exit(1);
		WRITE_SHARED(*cycles, *cycles + 1);
	}
	_exit(0);
}

/* Open and close the source until @toggle has been through @cycles meanwhile. */
static void race_with(struct __test_metadata *_metadata, const struct source *s,
		      int (*toggle)(const void *arg, bool on), const void *arg, int cycles)
{
	struct { int cycles; bool stop; } *state = shared_memory();
	pid_t toggler = start_toggler(toggle, arg, &state->cycles, &state->stop);

	for (int i = 0; READ_SHARED(state->cycles) < cycles; i++) {
		ASSERT_EQ(waitpid(toggler, NULL, WNOHANG), 0);
		open_hit_close(_metadata, s);
		/* Now and then, give the workers time to catch up. */
		usleep(i % 16 ? 500 : 100000);
	}
	WRITE_SHARED(state->stop, true);
	ASSERT_TRUE(exits_cleanly(toggler));
}

static int toggle_ftrace(const void *source, bool on)
{
	usleep(rand() % 4000);
	return ftrace_enable(source, on);
}

TEST_F_TIMEOUT(shared, ftrace, TIMEOUT)
{
	race_with(_metadata, &variant->source, toggle_ftrace, &variant->source, 40);
}

static int toggle_instance(const void *source, bool on)
{
	const struct source *s = source;

	if (!on)
		return rmdir(INSTANCE);
	return mkdir(INSTANCE, 0700) ?:
	       tp_write_file(tp_format(INSTANCE "/events/%s/enable", s->event), "1");
}

TEST_F_TIMEOUT(shared, instances, TIMEOUT)
{
	race_with(_metadata, &variant->source, toggle_instance, &variant->source, 2);
}

static int toggle_cpu(const void *arg, bool offline)
{
	const struct stream *stream = arg;
	int ret = tp_write_file(tp_format(CPU_ONLINE, stream->cpu), offline ? "0" : "1");
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(stream->cpu, &cpus);
	return ret || offline ? ret : sched_setaffinity(stream->pid, sizeof(cpus), &cpus);
}

TEST_F_TIMEOUT(shared, cpu_hotplug, TIMEOUT)
{
	if (*tp_peek_file(tp_format(CPU_ONLINE, self->stream->cpu)) != '1')
		SKIP(return, "CPU %d cannot go offline", self->stream->cpu);

	self->offline_cpu = self->stream->cpu;
	race_with(_metadata, &variant->source, toggle_cpu, self->stream, 2);
}

/* The samples are large, so that most closes come in the middle of one. */
TEST_F_TIMEOUT(shared, no_sample_after_close, TIMEOUT)
{
	struct perf_event_attr attr = source_attr(&variant->source);
	struct perf_event_attr dummy = {
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_DUMMY,
	};
	struct stream *stream = self->stream;
	int output = tp_try_open(dummy, -1, stream->cpu, -1, 0);
	struct perf_event_mmap_page *ring;

	ring = mmap(NULL, getpagesize() + (1 << 20), PROT_READ, MAP_SHARED, output, 0);
	ASSERT_TRUE(ring != MAP_FAILED);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = STACK_DUMP;
	for (int round = 0; round < 100; round++) {
		int fd = tp_try_open(attr, stream->pid, stream->cpu, -1, 0);
		__u64 head = READ_SHARED(ring->data_head);

		ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, output), 0);
		while (READ_SHARED(ring->data_head) == head)
			usleep(100);

		close(fd);
		head = READ_SHARED(ring->data_head);
		wait_for_hits(stream);
		ASSERT_EQ(READ_SHARED(ring->data_head), head);
	}
}

static long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw;
}

/* A close that interrupts a hit of someone else's event has nothing to wait for. */
TEST_F_TIMEOUT(shared, close_on_a_busy_cpu, TIMEOUT)
{
	struct perf_event_attr busy = source_attr(&variant->source), idle = busy;
	struct stream *stream = self->stream;
	int fd, slept = 0;

	if (strstr(tp_peek_file("/proc/sys/kernel/version"), "PREEMPT_RT"))
		SKIP(return, "on PREEMPT_RT every close sleeps, in irq_work_sync()");

	busy.sample_period = 1;
	busy.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
	fd = tp_try_open(busy, stream->pid, stream->cpu, -1, 0);
	ASSERT_TRUE(mmap(NULL, 17 * getpagesize(), PROT_READ, MAP_SHARED, fd, 0) != MAP_FAILED);

	idle.disabled = 1;
	for (int round = 0; round < 100; round++) {
		long before;

		fd = tp_try_open(idle, -1, stream->cpu, -1, 0);
		ASSERT_GE(fd, 0);
		wait_for_hits(stream);
		before = sleeps();
		close(fd);
		slept += sleeps() > before;
	}

	/* Now and then it can meet a mutex that is held. */
	EXPECT_LE(slept, 5);
}

TEST_HARNESS_MAIN
