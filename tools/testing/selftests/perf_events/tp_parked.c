// SPDX-License-Identifier: GPL-2.0
/*
 * A task's tracing events are parked while it is switched out, where any other
 * event is scheduled out. Nobody must be able to tell.
 *
 * So each event here has a twin: a dummy software event that gets the same
 * ioctls. Their times must be equal to the nanosecond.
 *
 * Set TP_SEED for other sequences.
 */
#define _GNU_SOURCE

#include <glob.h>

#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/event.h"
#include "lib/random.h"
#include "lib/ring.h"
#include "lib/sleeper.h"

#define TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

struct pair {
	bool open, enabled, traces, group_read;
	int fd, twin, cpu;
	struct pair *leader;
	__u64 count;
};

FIXTURE(parked) {
	struct tp_sleeper *task;
	int id;
};

FIXTURE_SETUP(parked)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");

	tp_hold(TP_PRCTL);
	self->id = tp_id(TP_PRCTL);
	tp_pin(0, 0);
	self->task = tp_sleeper_start(0);
}

FIXTURE_TEARDOWN(parked)
{
}

static void hit_job(void *times)
{
	tp_hit((long)times);
}

static void pair_open(struct pair *p, struct perf_event_attr attr, pid_t pid)
{
	struct perf_event_attr dummy = attr;

	dummy.type = PERF_TYPE_SOFTWARE;
	dummy.config = PERF_COUNT_SW_DUMMY;
	p->fd = tp_open(p->traces ? attr : dummy, pid, p->cpu, p->leader ? p->leader->fd : -1);
	p->twin = tp_open(dummy, pid, p->cpu, p->leader ? p->leader->twin : -1);
	p->open = true;
}

static void pair_check(struct __test_metadata *_metadata, struct pair *p)
{
	__u64 ours[64], twins[64];

	tp_must(read(p->fd, ours, sizeof(ours)));
	tp_must(read(p->twin, twins, sizeof(twins)));

	/* In both formats the times come second and third. */
	ASSERT_EQ(twins[1], ours[1]);
	ASSERT_EQ(twins[2], ours[2]);
	if (!p->group_read || !p->leader)
		ASSERT_EQ(p->count, ours[p->group_read ? 3 : 0]);
}

/* A new event, alone or in the group of @other. One in eight is not a tracing event. */
static void draw_event(struct pair *p, struct pair *other, int id, pid_t pid, bool bound)
{
	struct perf_event_attr attr = tp_counter(id);

	*p = (struct pair){
		.cpu = bound ? (int)tp_below(3) - 1 : -1,
		.traces = !tp_one_in(8),
		.enabled = !tp_one_in(4),
		.group_read = tp_one_in(4),
	};
	if (other->open && !other->leader && tp_one_in(2)) {
		p->leader = other;
		p->cpu = other->cpu;
	}

	attr.read_format = TIMES | (p->group_read ? PERF_FORMAT_GROUP : 0);
	attr.disabled = !p->enabled;
	attr.pinned = !p->leader && tp_one_in(4);
	pair_open(p, attr, pid);
}

static void pair_close(struct pair *p, struct pair *all, int nr)
{
	for (int i = 0; i < nr; i++) {
		if (all[i].open && all[i].leader == p)
			pair_close(&all[i], all, nr);
	}
	close(p->fd);
	close(p->twin);
	p->open = false;
}

static void random_steps(struct __test_metadata *_metadata, FIXTURE_DATA(parked) * self,
			 bool bound)
{
	int on_cpu0 = tp_open(tp_counter(self->id), -1, 0, -1), cpu = 0;
	struct pair pairs[8] = {};
	__u64 hits_on_cpu0 = 0;

	for (int step = 0; step < 800; step++) {
		struct pair *p = &pairs[tp_below(ARRAY_SIZE(pairs))];
		long hits = 1 + tp_below(5);

		switch (p->open ? tp_below(12) : 0) {
		case 0:
			if (p->open)
				pair_close(p, pairs, ARRAY_SIZE(pairs));
			else
				draw_event(p, &pairs[tp_below(ARRAY_SIZE(pairs))], self->id,
					   self->task->pid, bound);
			break;
		case 1:
			p->enabled = !p->enabled;
			(p->enabled ? tp_enable : tp_disable)(p->fd);
			(p->enabled ? tp_enable : tp_disable)(p->twin);
			break;
		case 2 ... 3:
			cpu = !cpu;
			tp_pin(self->task->pid, cpu);
			break;
		case 4 ... 5:
			pair_check(_metadata, p);
			break;
		case 6:
			/* These are not the task's. */
			tp_hit(hits);
			hits_on_cpu0 += hits;
			break;
		default:
			tp_run(self->task, hit_job, (void *)hits);
			hits_on_cpu0 += cpu ? 0 : hits;
			for (p = pairs; p < pairs + ARRAY_SIZE(pairs); p++) {
				if (p->traces && p->enabled && (p->cpu < 0 || p->cpu == cpu) &&
				    (!p->leader || p->leader->enabled))
					p->count += hits;
			}
		}
	}

	for (int i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (pairs[i].open)
			pair_check(_metadata, &pairs[i]);
	}
	EXPECT_EQ(hits_on_cpu0, tp_count(on_cpu0));
}

/* These stay parked when the task moves. */
TEST_F_TIMEOUT(parked, any_cpu, 120)
{
	tp_seed(0);
	random_steps(_metadata, self, false);
}

TEST_F_TIMEOUT(parked, bound_to_cpus, 120)
{
	tp_seed(1);
	random_steps(_metadata, self, true);
}

#define CHILDREN	3
#define TURNS		50

/* Relatives that take turns on a CPU swap their contexts, parked or not. */
static void family_job(void *unused)
{
	for (int i = 0; i < CHILDREN; i++) {
		if (tp_must(fork()))
			continue;
		for (int turn = 0; turn < TURNS; turn++) {
			tp_hit(1);
			if (turn % 8 == i)
				tp_pin(0, turn / 8 % 2);
			if (turn % 3 == i)
				usleep(100);
			else
				sched_yield();
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

TEST_F_TIMEOUT(parked, inherited, 120)
{
	for (int stat = 0; stat < 2; stat++) {
		struct perf_event_attr attr = tp_counter(self->id);
		struct pair pairs[3];

		attr.read_format = TIMES;
		attr.inherit = 1;
		attr.inherit_stat = stat;
		for (int i = 0; i < ARRAY_SIZE(pairs); i++) {
			pairs[i] = (struct pair){ .cpu = i - 1, .traces = true };
			pair_open(&pairs[i], attr, self->task->pid);
		}

		tp_run(self->task, family_job, NULL);

		pairs[0].count = CHILDREN * TURNS;
		pairs[1].count = tp_count(pairs[1].fd) + tp_count(pairs[1].twin);
		pairs[2].count = CHILDREN * TURNS - pairs[1].count;
		for (int i = 0; i < ARRAY_SIZE(pairs); i++) {
			/*
			 * inherit_stat swaps counts by their place in two lists. A child's
			 * is sorted by the address of the PMU, so the twin can get some.
			 */
			if (stat)
				pairs[i].count -= tp_count(pairs[i].twin);
			pair_check(_metadata, &pairs[i]);
			pair_close(&pairs[i], pairs, 0);
		}
	}
}

/* The event turns itself off on a CPU other than the one that scheduled it in. */
TEST_F(parked, limit_after_a_move)
{
	struct perf_event_attr attr = tp_sampler(self->id, 1, PERF_SAMPLE_TID);
	struct tp_ring ring;
	__u64 enabled;
	int fd;

	attr.disabled = 1;
	attr.read_format = TIMES;
	fd = tp_open(attr, self->task->pid, -1, -1);
	ring = tp_map(fd, 4, false);
	tp_must(ioctl(fd, PERF_EVENT_IOC_REFRESH, 5));

	tp_run(self->task, hit_job, (void *)2);
	tp_pin(self->task->pid, 1);
	tp_run(self->task, hit_job, (void *)3);
	enabled = tp_read(fd, 1);

	tp_run(self->task, hit_job, (void *)10);
	EXPECT_EQ(5, tp_samples(&ring));
	EXPECT_EQ(5, tp_count(fd));
	EXPECT_EQ(enabled, tp_read(fd, 1));
}

/* One of these always switches the task out. */
static void switch_out(void)
{
	usleep(1000);
	tp_pin(0, 1);
	tp_pin(0, 0);
}

/* A sibling from another PMU goes on when its group is next scheduled in. */
TEST_F(parked, late_sibling)
{
	struct perf_event_attr clock = tp_software(PERF_COUNT_SW_TASK_CLOCK);
	int leader = tp_open(tp_counter(self->id), 0, -1, -1), sibling;

	switch_out();
	sibling = tp_open(clock, 0, -1, leader);
	switch_out();
	/* The scheduler's clock may be as coarse as the tick. */
	tp_burn(TP_MSEC);
	EXPECT_GT(tp_count(sibling), 0);
}

static struct perf_event_attr kprobe_attr(void)
{
	return (struct perf_event_attr){
		.type = atoi(tp_peek_file("/sys/bus/event_source/devices/kprobe/type")) ?: -1,
		.kprobe_func = (unsigned long)"cap_task_prctl",
	};
}

TEST_F(parked, sibling_enabled_late)
{
	struct perf_event_attr attr = tp_counter(self->id);
	int leader, sibling;

	attr.disabled = 1;
	leader = tp_try_open(kprobe_attr(), 0, -1, -1, 0);
	if (leader < 0)
		SKIP(return, "needs the kprobe PMU");
	sibling = tp_open(attr, 0, -1, leader);

	switch_out();
	tp_enable(sibling);
	switch_out();
	tp_hit(7);
	EXPECT_EQ(7, tp_count(sibling));
}

/* A function event holds its CPU, also once it has lost a leader that did. */
TEST_F(parked, promoted_sibling)
{
	int leader, sibling;

	if (!tp_exists("ftrace/function") || access(TP_TRACEFS "/set_ftrace_filter", F_OK))
		SKIP(return, "needs CONFIG_DYNAMIC_FTRACE");

	leader = tp_open(tp_software(PERF_COUNT_SW_DUMMY), 0, -1, -1);
	sibling = tp_open(tp_counter(tp_id("ftrace/function")), 0, -1, leader);
	tp_set_filter(sibling, "ip == cap_task_prctl");
	switch_out();
	close(leader);

	tp_must(ioctl(sibling, PERF_EVENT_IOC_RESET, 0));
	tp_run(self->task, hit_job, (void *)5);
	tp_hit(2);
	EXPECT_EQ(2, tp_count(sibling));
}

struct spinner {
	bool stop;
	__u64 hits;
};

static void spin_job(void *arg)
{
	struct spinner *s = arg;

	while (!__atomic_load_n(&s->stop, __ATOMIC_RELAXED)) {
		tp_hit(1);
		s->hits++;
	}
}

/* The table of a task's lists is replaced as it fills, under the task's hits. */
TEST_F_TIMEOUT(parked, many_tracepoints, 120)
{
	struct spinner *s = tp_shared(sizeof(*s));
	int fd, others[100], nr = 0;
	glob_t ids;

	if (glob(TP_TRACEFS "/events/syscalls/sys_e*_[l-o]*/id", 0, NULL, &ids))
		SKIP(return, "needs CONFIG_FTRACE_SYSCALLS");

	/* A new task, to know the address of @s. */
	self->task = tp_sleeper_start(1);
	fd = tp_open(tp_counter(self->id), self->task->pid, -1, -1);
	self->task->job = spin_job;
	self->task->arg = s;
	tp_wake_nowait(self->task);

	for (; nr < ARRAY_SIZE(others) && nr < ids.gl_pathc; nr++)
		others[nr] = tp_open(tp_counter(tp_read_long(ids.gl_pathv[nr])),
				     self->task->pid, -1, -1);
	__atomic_store_n(&s->stop, true, __ATOMIC_RELAXED);
	tp_wait_asleep(self->task);

	EXPECT_GT(nr, 32);
	EXPECT_EQ(s->hits, tp_count(fd));
	while (nr--)
		EXPECT_EQ(0, tp_count(others[nr]));
}

TEST_HARNESS_MAIN
