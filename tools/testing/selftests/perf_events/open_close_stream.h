/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that keep hitting a source from another CPU. */
#ifndef OPEN_CLOSE_STREAM_H
#define OPEN_CLOSE_STREAM_H

#include "open_close_sources.h"

#define STACK_DUMP	60000

struct stream {
	pid_t	pid;
	int	cpu;
	long	hits;
};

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

	tp_pin(0, stream->cpu);
	pid = fork_helper();
	ASSERT_GE(pid, 0);
	if (!pid)
		run_stream(s, stream);
	stream->pid = pid;
	tp_pin(0, own_cpu);
	return stream;
}

/* Until the hit in flight has ended, and a whole one after it. */
static void wait_for_hits(struct stream *stream)
{
	long start = READ_SHARED(stream->hits);

	while (READ_SHARED(stream->hits) < start + 2)
		usleep(200);
}

/* Forks children that hit the source, each with a copy of the events of the moment. */
static pid_t start_forker(const struct source *s, int cpu)
{
	pid_t pid = fork_helper();

	if (pid)
		return pid;
	tp_pin(0, cpu);
	while (run_in_child(s->hit))
		;
	_exit(1);
}

/* Open and close an inherited event while its children come and go on @cpu. */
static void race_with_forks(struct __test_metadata *_metadata, const struct source *s,
			    int cpu, int rounds)
{
	struct perf_event_attr attr = source_attr(s);
	pid_t forker = start_forker(s, cpu);

	ASSERT_GT(forker, 0);
	attr.inherit = 1;
	for (int round = 0; round < rounds; round++) {
		int fd = tp_try_open(attr, forker, -1, -1, 0);

		ASSERT_GE(fd, 0);
		while (tp_count(fd) <= round % 3) {
			ASSERT_EQ(waitpid(forker, NULL, WNOHANG), 0);
			usleep(500);
		}
		close(fd);
	}
	ASSERT_EQ(waitpid(forker, NULL, WNOHANG), 0);
	kill(forker, SIGKILL);
	waitpid(forker, NULL, 0);
}

#endif /* OPEN_CLOSE_STREAM_H */
