// SPDX-License-Identifier: GPL-2.0
/*
 * Tracing events come and go under a stream of hits from another CPU.
 *
 * The tests check counts and samples. To see what is freed too early, run them
 * on a kernel with KASAN.
 */
#include <sys/stat.h>

#include "open_close_sources.h"

#define ROUNDS		4
#define SLOW_HIT_NS	30000000
#define STACK_DUMP	60000
#define INSTANCE	TRACEFS "/instances/perf_test"
#define CPU_ONLINE	"/sys/devices/system/cpu/cpu%d/online"

struct stream {
	pid_t	pid;
	int	cpu;
	long	hits;
};

static void pin(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

static void run_stream(const struct source *s, struct stream *stream)
{
	char stack[STACK_DUMP];

	/* Something for PERF_SAMPLE_STACK_USER to copy. */
	explicit_bzero(stack, sizeof(stack));
	for (;;) {
		s->hit();
		WRITE_SHARED(stream->hits, stream->hits + 1);
	}
}

/* The test gets the first of its CPUs, and the stream the last. */
static struct stream *start_stream(struct __test_metadata *_metadata, const struct source *s)
{
	struct stream *stream = shared_memory();
	int own_cpu = -1;
	cpu_set_t cpus;
	pid_t pid;

	ASSERT_EQ(sched_getaffinity(0, sizeof(cpus), &cpus), 0);
	if (CPU_COUNT(&cpus) < 2)
		SKIP(return NULL, "needs two CPUs");
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &cpus))
			continue;
		if (own_cpu < 0)
			own_cpu = cpu;
		stream->cpu = cpu;
	}

	pin(stream->cpu);
	pid = fork_helper();
	ASSERT_GE(pid, 0);
	if (!pid)
		run_stream(s, stream);
	stream->pid = pid;
	pin(own_cpu);
	return stream;
}

/* Until the hit in flight has ended, and a whole one after it. */
static void wait_for_hits(struct stream *stream)
{
	long start = READ_SHARED(stream->hits);

	while (READ_SHARED(stream->hits) < start + 2)
		usleep(200);
}

/* Close the source, reopen it and remove it, with a slow hit in flight. */
static void race_round(struct __test_metadata *_metadata, const struct source *s,
		       struct stream *stream, int round)
{
	struct perf_event_attr attr = source_attr(s);
	int own, streamed;
	__u64 *runs, last_runs;

	streamed = open_event(attr, stream->pid, -1);
	attr.inherit = 1;
	own = open_event(attr, 0, -1);
	ASSERT_GE(streamed, 0);
	ASSERT_GE(own, 0);
	ASSERT_EQ(filter_own_hits(own, s), 0);

	s->hit();
	ASSERT_TRUE(run_in_child(s->hit));
	ASSERT_EQ(read_count(own), 2);
	close(own);
	wait_for_hits(stream);
	ASSERT_GT(read_count(streamed), 0);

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
	streamed = open_event(source_attr(s), stream->pid, -1);
	wait_for_hits(stream);
	ASSERT_EQ(READ_SHARED(*runs), last_runs);
	ASSERT_GT(read_count(streamed), 0);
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

/* Forks children that hit the source, each with a copy of the events of the moment. */
static pid_t start_forker(const struct source *s, int cpu)
{
	pid_t pid = fork_helper();

	if (pid)
		return pid;
	pin(cpu);
	while (run_in_child(s->hit))
		;
	_exit(1);
}

TEST_F_TIMEOUT(any, fork_and_exit, TIMEOUT)
{
	const struct source *s = &variant->source;
	struct perf_event_attr attr = source_attr(s);
	pid_t forker = start_forker(s, self->stream->cpu);

	ASSERT_GT(forker, 0);
	attr.inherit = 1;
	for (int round = 0; round < ROUNDS; round++) {
		int fd = open_event(attr, forker, -1);

		ASSERT_GE(fd, 0);
		while (read_count(fd) <= round % 3) {
			ASSERT_EQ(waitpid(forker, NULL, WNOHANG), 0);
			usleep(500);
		}
		close(fd);
	}
	ASSERT_EQ(waitpid(forker, NULL, WNOHANG), 0);
	kill(forker, SIGKILL);
	waitpid(forker, NULL, 0);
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
		write_file("1", CPU_ONLINE, self->offline_cpu);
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
	return mkdir(INSTANCE, 0700) ?: write_file("1", INSTANCE "/events/%s/enable", s->event);
}

TEST_F_TIMEOUT(shared, instances, TIMEOUT)
{
	race_with(_metadata, &variant->source, toggle_instance, &variant->source, 2);
}

static int toggle_cpu(const void *arg, bool offline)
{
	const struct stream *stream = arg;
	int ret = write_file(offline ? "0" : "1", CPU_ONLINE, stream->cpu);
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(stream->cpu, &cpus);
	return ret || offline ? ret : sched_setaffinity(stream->pid, sizeof(cpus), &cpus);
}

TEST_F_TIMEOUT(shared, cpu_hotplug, TIMEOUT)
{
	if (*read_file(CPU_ONLINE, self->stream->cpu) != '1')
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
	int output = open_event(dummy, -1, stream->cpu);
	struct perf_event_mmap_page *ring;

	ring = mmap(NULL, getpagesize() + (1 << 20), PROT_READ, MAP_SHARED, output, 0);
	ASSERT_TRUE(ring != MAP_FAILED);

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_STACK_USER;
	attr.sample_stack_user = STACK_DUMP;
	for (int round = 0; round < 100; round++) {
		int fd = open_event(attr, stream->pid, stream->cpu);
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

TEST_HARNESS_MAIN
