// SPDX-License-Identifier: GPL-2.0
/*
 * perf's hooks in the context switch are behind a static key. It must be on
 * while an event needs it and off otherwise, and whatever the hooks skip must
 * not be missed.
 *
 * A CPU-wide counting kprobe, which does not hold the key, tells whether a hook
 * is called. Nothing else may be using perf, or the key never goes off.
 */
#define _GNU_SOURCE

#include "kselftest_harness.h"
#include "lib/cgroup.h"
#include "lib/event.h"
#include "lib/ring.h"
#include "lib/sleeper.h"

#define KPROBE_TYPE	"/sys/bus/event_source/devices/kprobe/type"

/* Count the calls of a kernel function on CPU 0. */
static int watch(const char *function)
{
	struct perf_event_attr attr = tp_counter(0);
	int fd;

	attr.type = tp_read_long(KPROBE_TYPE);
	attr.kprobe_func = (unsigned long)function;
	fd = tp_try_open(attr, -1, 0, -1, 0);
	if (fd < 0)
		tp_die("cannot probe %s(), which this kernel may lack: %m", function);
	return fd;
}

struct hook {
	int calls;		/* of the hook */
	int chances;		/* of what would call it */
};

static bool is_on(const struct hook *hook)
{
	__u64 calls = tp_count(hook->calls), chances = tp_count(hook->chances);
	__u64 deadline = tp_now() + TP_PATIENCE;

	while (tp_count(hook->chances) < chances + 4) {
		if (tp_now() > deadline)
			tp_die("nothing happens that would call the hook");
		usleep(1000);
	}
	return tp_count(hook->calls) != calls;
}

/* The key may stay on for a second after its last user has gone. */
static bool goes_off(const struct hook *hook)
{
	__u64 deadline = tp_now() + TP_PATIENCE;

	while (is_on(hook)) {
		if (tp_now() > deadline)
			return false;
		usleep(50000);
	}
	return true;
}

FIXTURE(key) {
	struct tp_cgroup cgroup;
	int id;
};

FIXTURE_SETUP(key)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (access(KPROBE_TYPE, F_OK))
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");

	tp_pin(0, 0);
	self->id = tp_id(TP_PRCTL);
}

FIXTURE_TEARDOWN_PARENT(key)
{
	tp_cgroup_remove(&self->cgroup);
}

static struct hook switch_hook(void)
{
	return (struct hook) {
		.calls		= watch("__perf_event_task_sched_in"),
		.chances	= tp_open(tp_counter(tp_id("sched/sched_switch")), -1, 0, -1),
	};
}

TEST_F_TIMEOUT(key, switch_task, 120)
{
	struct hook hook = switch_hook();
	int first, second;

	ASSERT_TRUE(goes_off(&hook));
	tp_open(tp_counter(self->id), -1, 0, -1);
	tp_open(tp_sampler(self->id, 1, PERF_SAMPLE_TID), -1, 0, -1);
	EXPECT_FALSE(is_on(&hook));

	first = tp_open(tp_counter(self->id), 0, -1, -1);
	EXPECT_TRUE(is_on(&hook));

	/* It is the last close that counts, even after the delay. */
	second = tp_open(tp_counter(self->id), 0, 0, -1);
	close(first);
	usleep(1300000);
	EXPECT_TRUE(is_on(&hook));

	close(second);
	EXPECT_TRUE(goes_off(&hook));
}

TEST_F_TIMEOUT(key, switch_cgroup, 120)
{
	struct hook hook;
	int fd;

	if (!tp_cgroup_create(&self->cgroup))
		SKIP(return, "needs the perf_event cgroup controller");

	hook = switch_hook();
	ASSERT_TRUE(goes_off(&hook));
	fd = tp_cgroup_open(&self->cgroup, tp_counter(self->id), getpid());
	EXPECT_TRUE(is_on(&hook));
	close(fd);
	EXPECT_TRUE(goes_off(&hook));
}

FIXTURE(hooks) {
	struct tp_cgroup cgroup;
	struct tp_sleeper *sleeper;
	long sample_rate;
	int id;
};

FIXTURE_SETUP(hooks)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());

	tp_pin(0, 0);
	self->id = tp_id(TP_PRCTL);
	self->sample_rate = tp_read_long(TP_SAMPLE_RATE);
	self->sleeper = tp_sleeper_start(0);
}

FIXTURE_TEARDOWN_PARENT(hooks)
{
	tp_restore_sysctl(TP_SAMPLE_RATE, self->sample_rate);
	tp_cgroup_remove(&self->cgroup);
}

/* A CPU-wide event is never scheduled in again: only the tick unthrottles it. */
TEST_F(hooks, cpu_wide_throttling)
{
	struct perf_event_attr attr;
	struct tp_tally tally = {};
	struct tp_ring ring;
	__u64 deadline;
	int fd;

	/* Until the key that earlier events held is off. */
	usleep(1300000);

	tp_write_long(TP_SAMPLE_RATE, 2000);
	attr = tp_sampler(tp_id("sched/sched_stat_runtime"), 1, PERF_SAMPLE_TID);
	attr.disabled = 1;
	fd = tp_open(attr, -1, 0, -1);
	ring = tp_map(fd, 64, false);
	tp_enable(fd);

	for (deadline = tp_now() + TP_PATIENCE; tally.unthrottles < 10;) {
		ASSERT_LT(tp_now(), deadline)
			TH_LOG("throttled %d times, unthrottled %d times", tally.throttles,
			       tally.unthrottles);
		tp_burn(TP_MSEC);
		tp_tally(&ring, &tally);
	}
	EXPECT_LT(tally.throttles, tally.samples);
}

static void hit_three_times(void *unused)
{
	tp_hit(3);
}

#define NR_EVENTS	64
#define GROUP_SIZE	4

struct counter {
	int fd, cpu;
	bool enabled, hit;
	struct counter *leader;
	__u64 count;
};

/* Sets of GROUP_SIZE events: on each CPU or on any, as a group or not. */
static void open_counters(struct counter *counters, pid_t pid, int hit_id, int idle_id)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		struct counter *c = &counters[i];
		int set = i / GROUP_SIZE;
		struct perf_event_attr attr;

		c->cpu = set % 3 - 1;
		c->leader = set % 2 ? &counters[set * GROUP_SIZE] : c;
		c->enabled = i % 7 != 6;
		c->hit = i % 5 != 4;
		c->count = 0;

		attr = tp_counter(c->hit ? hit_id : idle_id);
		attr.disabled = !c->enabled;
		attr.pinned = c->leader == c && i % 11 == 0;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		c->fd = tp_open(attr, pid, c->cpu, c->leader == c ? -1 : c->leader->fd);
	}
}

static bool is_enabled(const struct counter *c)
{
	return c->enabled && c->leader->enabled;
}

struct times {
	__u64 enabled, running;
};

static void read_times(const struct counter *counters, struct times *times)
{
	for (int i = 0; i < NR_EVENTS; i++) {
		times[i].enabled = tp_read(counters[i].fd, 1);
		times[i].running = tp_read(counters[i].fd, 2);
	}
}

/*
 * The task slept at both readings. In between, every enabled event was enabled
 * for as long as the task ran, and running for the part of that on its CPU.
 */
static void check_times(struct __test_metadata *_metadata, const struct counter *counters,
			const struct times *before, const struct times *after)
{
	__u64 total = 0, on_cpu[2] = {};

	for (int i = 0; i < NR_EVENTS; i++) {
		const struct counter *c = &counters[i];
		__u64 enabled = after[i].enabled - before[i].enabled;
		__u64 running = after[i].running - before[i].running;
		__u64 *expected = c->cpu < 0 ? &total : &on_cpu[c->cpu];

		if (is_enabled(c)) {
			total = total ?: enabled;
			*expected = *expected ?: running;
		}
		ASSERT_EQ(is_enabled(c) ? total : 0, enabled)
			TH_LOG("event %d", i);
		ASSERT_EQ(is_enabled(c) ? *expected : 0, running)
			TH_LOG("event %d", i);
	}
	EXPECT_LT(0, on_cpu[0]);
	EXPECT_LT(0, on_cpu[1]);
	EXPECT_EQ(total, on_cpu[0] + on_cpu[1]);
}

/* Hit, move to the other CPU while running, and hit again. */
static void hit_and_migrate(void *unused)
{
	tp_hit(3);
	tp_pin(0, !sched_getcpu());
	tp_hit(2);
}

TEST_F_TIMEOUT(hooks, many_events, 120)
{
	struct times before[NR_EVENTS], after[NR_EVENTS];
	struct counter counters[NR_EVENTS], *c, *end = counters + NR_EVENTS;
	struct tp_sleeper *s = self->sleeper;
	int own = tp_open(tp_counter(self->id), 0, -1, -1), own_hits = 0;

	open_counters(counters, s->pid, self->id, tp_id("task/task_rename"));

	for (int phase = 0; phase < 4; phase++) {
		read_times(counters, before);
		for (int i = 0; i < 50; i++) {
			int cpu = i / 3 % 2;

			tp_pin(s->pid, cpu);
			tp_run(s, hit_and_migrate, NULL);
			for (c = counters; c < end; c++) {
				if (c->hit && is_enabled(c))
					c->count += c->cpu < 0 ? 5 : c->cpu == cpu ? 3 : 2;
			}

			/* None of these belongs to the sleeper. */
			tp_hit(1);
			own_hits++;
		}

		for (c = counters; c < end; c++)
			ASSERT_EQ(c->count, tp_count(c->fd))
				TH_LOG("event %td in phase %d", c - counters, phase);
		read_times(counters, after);
		check_times(_metadata, counters, before, after);

		/* No time passes for a task that sleeps. */
		usleep(2000);
		read_times(counters, before);
		EXPECT_EQ(0, memcmp(before, after, sizeof(before)));

		for (c = counters + phase; c < end; c += 3) {
			c->enabled = !c->enabled;
			(c->enabled ? tp_enable : tp_disable)(c->fd);
		}
	}
	EXPECT_EQ(own_hits, tp_count(own));
}

/* Neither the sleeper nor the test has an event of its own. */
TEST_F(hooks, switch_records)
{
	struct perf_event_attr attr = tp_software(PERF_COUNT_SW_DUMMY);
	int in = 0, out = 0, named = 0;
	union tp_record rec;
	struct tp_ring ring;

	attr.context_switch = 1;
	attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID;
	ring = tp_map(tp_open(attr, -1, 0, -1), 64, false);

	for (int n = 1; n <= 20; n++) {
		tp_wake(self->sleeper, 1);
		while (tp_next(&ring, &rec)) {
			/* The other task's pid and tid, then the current one's */
			const __u32 *ids = (__u32 *)&rec.words[1];

			ASSERT_EQ(PERF_RECORD_SWITCH_CPU_WIDE, rec.header.type);
			named += ids[1] == self->sleeper->pid;
			if (ids[3] != self->sleeper->pid)
				continue;
			if (rec.header.misc & PERF_RECORD_MISC_SWITCH_OUT)
				out++;
			else
				ASSERT_EQ(out, in++);
		}
		ASSERT_LE(n, in);
		ASSERT_EQ(in, out);
		ASSERT_EQ(in + out, named);
	}
}

TEST_F(hooks, cgroup_event)
{
	struct tp_sleeper *outsider = tp_sleeper_start(0);
	int fd;

	if (!tp_cgroup_create(&self->cgroup))
		SKIP(return, "needs the perf_event cgroup controller");

	fd = tp_cgroup_open(&self->cgroup, tp_counter(self->id), self->sleeper->pid);
	for (int n = 1; n <= 20; n++) {
		tp_run(self->sleeper, hit_three_times, NULL);
		tp_hit(1);
		tp_run(outsider, hit_three_times, NULL);
		ASSERT_EQ(3 * n, tp_count(fd));
	}
}

TEST_HARNESS_MAIN
