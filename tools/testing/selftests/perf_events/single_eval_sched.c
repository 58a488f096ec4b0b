// SPDX-License-Identifier: GPL-2.0
/* The events that give perf more than a record: a target task, or a count. */
#include <sys/resource.h>

#include "single_eval.h"

#define ROUNDS 20

/* Each record of @perf is in @instance, whose session enclosed it, in the same order. */
static void expect_within(struct consumer *perf, struct consumer *instance, size_t size)
{
	int nr = drain(instance, 0), next = 0;

	for (int i = 0; i < perf->cpu[0].nr; i++) {
		struct header *wanted = perf->cpu[0].records[i].header;

		do {
			REQUIRE(next < nr);
		} while (memcmp(instance->cpu[0].records[next++].header + 1, wanted + 1,
				size - sizeof(*wanted)));
	}
}

static void wakeup(void)
{
	const char *event = "sched/sched_wakeup";
	struct consumer *a, *b, *target;
	char filter[32], c = 0;
	int pipefd[2];
	pid_t child;

	REQUIRE(!pipe(pipefd));
	child = fork();
	if (!child) {
		close(pipefd[1]);
		while (read(pipefd[0], &c, 1) > 0)
			;
		_exit(0);
	}

	sprintf(filter, "pid == %d", child);
	tp_wait_for_sleep(child);
	a = instance_open("a", event, filter);
	b = instance_open("b", event, filter);
	target = perf_open(event, filter, child);
	for (int i = 0; i < ROUNDS; i++) {
		EQUAL(write(pipefd[1], &c, 1), 1);
		tp_wait_for_sleep(child);
	}

	/* On PREEMPT_RT the child can also wait for the pipe's locks. */
	REQUIRE(drain(target, 0) >= ROUNDS);
	expect_within(target, a, tp_field(event, "target_cpu").offset + sizeof(int));
	expect_within(target, b, tp_field(event, "target_cpu").offset + sizeof(int));
	EQUAL(a->cpu[0].nr, target->cpu[0].nr);
	EQUAL(b->cpu[0].nr, target->cpu[0].nr);
}

/* At least one hit of sched_stat_runtime. */
static void run_and_sleep(void)
{
	struct rusage before, after;

	/* The scheduler's clock may be as coarse as the tick. */
	for (__u64 start = tp_now(); tp_now() == start;)
		;

	/* If a guest's CPU is held up, the timer expires before the task has left it. */
	getrusage(RUSAGE_SELF, &before);
	do {
		usleep(1000);
		getrusage(RUSAGE_SELF, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

static void runtime(void)
{
	const char *event = "sched/sched_stat_runtime";
	int offset = tp_field(event, "runtime").offset;
	struct consumer *a, *b, *perf;
	long long sum = 0;
	char filter[32];

	sprintf(filter, "pid == %d", getpid());
	a = instance_open("a", event, filter);
	b = instance_open("b", event, filter);
	perf = perf_open(event, filter, -1);
	for (int i = 0; i < ROUNDS; i++)
		run_and_sleep();
	consumer_stop(perf);
	consumer_stop(a);
	consumer_stop(b);

	REQUIRE(drain(perf, 0) >= ROUNDS);
	for (int i = 0; i < perf->cpu[0].nr; i++) {
		struct record *r = &perf->cpu[0].records[i];

		EQUAL(r->period, *(__u64 *)(r->data + offset));
		sum += r->period;
	}
	EQUAL(read_tally(perf->cpu[0].fd).count, sum);
	expect_within(perf, a, offset + sizeof(__u64));
	expect_within(perf, b, offset + sizeof(__u64));
}

const struct test sched_tests[] = {
	{ "a shared sched_wakeup reaches its target task's event", wakeup },
	{ "a shared sched_stat_runtime counts nanoseconds", runtime },
	{}
};
