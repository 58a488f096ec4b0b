// SPDX-License-Identifier: GPL-2.0
/*
 * Tracepoints that name a task with __perf_task(), or a weight with
 * __perf_count().
 *
 * Such a hit also goes to the named task's events that are bound to the CPU
 * of the hit, although that task is not running. Here the test runs on CPU 0
 * and wakes a sleeper, whose events are bound to CPU 0.
 */
#define _GNU_SOURCE

#include <sys/wait.h>

#include <linux/hw_breakpoint.h>

#include "kselftest_harness.h"
#include "lib/bpf.h"
#include "lib/cgroup.h"
#include "lib/event.h"
#include "lib/ring.h"
#include "lib/sleeper.h"

#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"
#define SCHEDSTATS	"/proc/sys/kernel/sched_schedstats"
#define NOBODY		65534
#define WAKES		20

struct observer {
	int fd;
	struct tp_ring ring;
};

static struct observer observer(int fd)
{
	return (struct observer) { fd, tp_map(fd, 16, false) };
}

/* The observer has counted @total hits, and has @fresh unread samples. */
#define EXPECT_HITS(o, total, fresh) do {				\
	EXPECT_EQ(total, tp_count((o).fd));				\
	EXPECT_EQ(fresh, tp_samples(&(o).ring));			\
} while (0)

FIXTURE(wake) {
	struct tp_sleeper *sleeper;
	struct perf_event_attr attr;	/* one sample for each hit */
	struct tp_cgroup cgroup;
	bool needs_filter;
	long paranoid;
};

FIXTURE_VARIANT(wake) {
	const char *name;
	int sleeper_cpu;
};

FIXTURE_VARIANT_ADD(wake, waking) { "sched/sched_waking", 0 };
FIXTURE_VARIANT_ADD(wake, wakeup) { "sched/sched_wakeup", 0 };

/* The sleeper stays on CPU 1, so its events are never scheduled in. */
FIXTURE_VARIANT_ADD(wake, remote) { "sched/sched_waking", 1 };

FIXTURE_SETUP(wake)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());

	tp_pin(0, 0);
	self->paranoid = tp_read_long(PARANOID);
	self->attr = tp_sampler(tp_id(variant->name), 1, PERF_SAMPLE_TID);
	self->sleeper = tp_sleeper_start(variant->sleeper_cpu);

	/* While it runs on CPU 0, its events also see the wake-ups of others. */
	self->needs_filter = !variant->sleeper_cpu;
}

FIXTURE_TEARDOWN_PARENT(wake)
{
	tp_restore_sysctl(PARANOID, self->paranoid);
	tp_cgroup_remove(&self->cgroup);
}

static struct observer observe(FIXTURE_DATA(wake) * self, struct perf_event_attr attr, int group)
{
	int fd = tp_open(attr, self->sleeper->pid, 0, group);

	if (self->needs_filter)
		tp_set_filter(fd, "pid == %d", self->sleeper->pid);
	return observer(fd);
}

TEST_F(wake, samples)
{
	struct tp_field flags = tp_field(variant->name, "common_flags");
	struct tp_field waker = tp_field(variant->name, "common_pid");
	struct tp_field pid = tp_field(variant->name, "pid");
	struct perf_event_attr attr = self->attr;
	struct observer o[2];
	union tp_record rec;

	attr.sample_type |= PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	o[0] = observe(self, attr, -1);
	attr.pinned = 1;
	o[1] = observe(self, attr, -1);
	attr.config = tp_id(TP_PRCTL);
	observer(tp_open(attr, 0, -1, -1));

	for (int n = 1; n <= WAKES; n++) {
		__u64 before = tp_now();

		/* Leave another record, made with interrupts on, in the buffer. */
		tp_hit(1);
		tp_wake(self->sleeper, 1);
		for (int i = 0; i < 2; i++) {
			struct tp_sample s;

			ASSERT_TRUE(tp_next(&o[i].ring, &rec));
			s = tp_parse(&rec, attr.sample_type);
			EXPECT_EQ(getpid(), s.pid);
			EXPECT_EQ(getpid(), s.tid);
			EXPECT_LE(before, s.time);
			EXPECT_GE(tp_now(), s.time);
			EXPECT_EQ(tp_event_id(o[i].fd), s.id);
			EXPECT_EQ(0, s.cpu);
			EXPECT_EQ(1, s.period);
			EXPECT_EQ(self->sleeper->pid, tp_value(s.raw, pid));
			EXPECT_EQ(getpid(), tp_value(s.raw, waker));
			EXPECT_TRUE(tp_value(s.raw, flags) & TP_FLAG_IRQS_OFF);
			EXPECT_HITS(o[i], n, 0);
		}
	}
}

TEST_F(wake, counter)
{
	struct observer o = observe(self, tp_counter(self->attr.config), -1);

	tp_wake(self->sleeper, WAKES);
	EXPECT_HITS(o, WAKES, 0);
}

TEST_F(wake, disabled)
{
	struct observer o;

	self->attr.disabled = 1;
	o = observe(self, self->attr, -1);
	tp_wake(self->sleeper, 3);
	EXPECT_HITS(o, 0, 0);

	tp_enable(o.fd);
	tp_wake(self->sleeper, 4);
	EXPECT_HITS(o, 4, 4);

	tp_disable(o.fd);
	tp_wake(self->sleeper, 5);
	EXPECT_HITS(o, 4, 0);
}

TEST_F(wake, period)
{
	static const __u64 periods[] = { 5, 3, 1, 7 };
	struct observer o;
	int total = 0;

	self->attr.sample_period = periods[0];
	o = observe(self, self->attr, -1);

	for (int i = 0; i < ARRAY_SIZE(periods); i++) {
		if (i)
			tp_must(ioctl(o.fd, PERF_EVENT_IOC_PERIOD, &periods[i]));

		/* Stop inside a period: the next one must start afresh. */
		for (int n = 1; n <= 2 * periods[i] + 2; n++) {
			tp_wake(self->sleeper, 1);
			ASSERT_EQ(n % periods[i] == 0, tp_samples(&o.ring))
				TH_LOG("at hit %d with period %llu", n, periods[i]);
			ASSERT_EQ(++total, tp_count(o.fd));
		}
	}
}

TEST_F(wake, filter)
{
	pid_t pid = self->sleeper->pid;
	struct observer yes, no;

	self->needs_filter = false;
	yes = observe(self, self->attr, -1);
	no = observe(self, self->attr, -1);
	tp_set_filter(yes.fd, "pid == %d && common_pid == %d", pid, getpid());
	tp_set_filter(no.fd, "pid == %d && common_pid != %d", pid, getpid());

	tp_wake(self->sleeper, WAKES);
	EXPECT_HITS(yes, WAKES, WAKES);
	EXPECT_HITS(no, 0, 0);
}

static void check_group(struct __test_metadata *_metadata, FIXTURE_DATA(wake) * self, int leader)
{
	struct perf_event_attr attr = self->attr;
	struct observer on, off;

	on = observe(self, attr, leader);
	attr.disabled = 1;
	off = observe(self, attr, leader);

	tp_wake(self->sleeper, 3);
	EXPECT_HITS(on, 0, 0);

	tp_enable(leader);
	tp_wake(self->sleeper, 4);
	EXPECT_HITS(on, 4, 4);

	tp_disable(leader);
	tp_wake(self->sleeper, 5);
	EXPECT_HITS(on, 4, 0);
	EXPECT_HITS(off, 0, 0);
}

TEST_F(wake, tracepoint_leader)
{
	struct perf_event_attr attr = self->attr;
	struct observer leader;

	attr.disabled = 1;
	leader = observe(self, attr, -1);
	check_group(_metadata, self, leader.fd);
	EXPECT_HITS(leader, 4, 4);
}

TEST_F(wake, software_leader)
{
	struct perf_event_attr attr = tp_software(PERF_COUNT_SW_DUMMY);
	int leader;

	attr.disabled = 1;
	leader = tp_open(attr, self->sleeper->pid, 0, -1);
	check_group(_metadata, self, leader);
	EXPECT_EQ(0, tp_count(leader));
}

/* A breakpoint ignores attr.config, so that can equal the tracepoint's id. */
TEST_F(wake, foreign_sibling)
{
	struct observer leader = observe(self, self->attr, -1);
	struct perf_event_attr attr = tp_counter(self->attr.config);
	static int untouched;
	int fd;

	attr.type = PERF_TYPE_BREAKPOINT;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = (unsigned long)&untouched;
	attr.bp_len = sizeof(untouched);
	fd = tp_try_open(attr, self->sleeper->pid, 0, leader.fd, 0);
	if (fd < 0)
		SKIP(return, "no hardware breakpoint: %s", strerror(errno));

	tp_wake(self->sleeper, WAKES);
	EXPECT_EQ(WAKES, tp_count(leader.fd));
	EXPECT_EQ(0, tp_count(fd));
}

TEST_F(wake, other_tracepoint)
{
	struct observer leader = observe(self, self->attr, -1);
	int fd = tp_open(tp_counter(tp_id(TP_PRCTL)), self->sleeper->pid, 0, leader.fd);

	tp_wake(self->sleeper, WAKES);
	EXPECT_EQ(WAKES, tp_count(leader.fd));
	EXPECT_EQ(0, tp_count(fd));
}

TEST_F(wake, inherit)
{
	struct tp_sleeper *heir = tp_sleeper_alloc();
	struct tp_sleeper *parent = tp_sleeper_start(variant->sleeper_cpu);
	struct observer o;

	self->attr.inherit = 1;
	self->attr.disabled = 1;
	o = observer(tp_open(self->attr, parent->pid, 0, -1));
	tp_run(parent, tp_sleeper_fork, heir);
	tp_sleeper_settle(heir, variant->sleeper_cpu);
	tp_set_filter(o.fd, "pid == %d", heir->pid);

	tp_enable(o.fd);
	tp_wake(heir, WAKES);
	tp_wake(parent, 3);
	EXPECT_HITS(o, WAKES, WAKES);

	tp_disable(o.fd);
	tp_wake(heir, 3);
	EXPECT_HITS(o, WAKES, 0);
}

static void pass_it_on(void *sleeper)
{
	tp_wake_nowait(sleeper);
}

/* Have @waker, which is on CPU 0, wake @woken WAKES times. */
static void relay(struct tp_sleeper *waker, struct tp_sleeper *woken)
{
	for (int n = 0; n < WAKES; n++) {
		tp_run(waker, pass_it_on, woken);
		tp_wait_asleep(woken);
	}
}

/* Both the waker and the woken task have a copy of the event. */
TEST_F(wake, by_a_relative)
{
	struct tp_sleeper *heir = tp_sleeper_alloc();
	struct tp_sleeper *parent = tp_sleeper_start(0);
	struct observer o;

	self->attr.inherit = 1;
	self->attr.disabled = 1;
	o = observer(tp_open(self->attr, parent->pid, 0, -1));
	tp_run(parent, tp_sleeper_fork, heir);
	tp_sleeper_settle(heir, variant->sleeper_cpu);
	tp_set_filter(o.fd, "pid == %d", heir->pid);

	tp_enable(o.fd);
	relay(parent, heir);
	EXPECT_HITS(o, WAKES, WAKES);
}

/* Each has an event of its own, and they share a buffer, as in "perf record -p". */
TEST_F(wake, shared_buffer)
{
	struct tp_sleeper *waker = tp_sleeper_start(0);
	int fd[2];

	for (int rejects = 0; rejects < 2; rejects++) {
		struct tp_ring ring;

		fd[0] = tp_open(self->attr, self->sleeper->pid, 0, -1);
		fd[1] = tp_open(self->attr, waker->pid, 0, -1);
		ring = tp_map(fd[0], 16, false);
		tp_must(ioctl(fd[1], PERF_EVENT_IOC_SET_OUTPUT, fd[0]));
		tp_set_filter(fd[0], "pid == %d", self->sleeper->pid);
		tp_set_filter(fd[1], "pid == %d", rejects ? -1 : self->sleeper->pid);

		relay(waker, self->sleeper);
		EXPECT_EQ(WAKES, tp_samples(&ring));
		EXPECT_EQ(WAKES, tp_count(fd[0]));
		EXPECT_EQ(rejects ? 0 : WAKES, tp_count(fd[1]));
	}
}

TEST_F(wake, refresh)
{
	struct observer o;
	__u64 enabled;

	self->attr.disabled = 1;
	self->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	o = observe(self, self->attr, -1);

	tp_must(ioctl(o.fd, PERF_EVENT_IOC_REFRESH, 3));
	tp_wake(self->sleeper, 8);
	EXPECT_HITS(o, 3, 3);

	/* The event is off, not merely silent. */
	enabled = tp_read(o.fd, 1);
	tp_wake(self->sleeper, 2);
	EXPECT_EQ(enabled, tp_read(o.fd, 1));

	tp_must(ioctl(o.fd, PERF_EVENT_IOC_REFRESH, 2));
	tp_wake(self->sleeper, 8);
	EXPECT_HITS(o, 5, 2);

	/* The limit is used up, and nothing of it is left pending. */
	tp_enable(o.fd);
	tp_wake(self->sleeper, 8);
	EXPECT_HITS(o, 13, 8);
}

static void check_bpf(struct __test_metadata *_metadata, FIXTURE_DATA(wake) * self, int verdict)
{
	struct observer o = observe(self, self->attr, -1);
	int prog = tp_program(BPF_PROG_TYPE_TRACEPOINT, verdict ? TP_RETURN_1 : TP_RETURN_0);

	if (prog < 0)
		SKIP(return, "cannot load a BPF program: %s", strerror(errno));
	tp_must(ioctl(o.fd, PERF_EVENT_IOC_SET_BPF, prog));

	tp_wake(self->sleeper, WAKES);
	EXPECT_HITS(o, verdict * WAKES, verdict * WAKES);
}

TEST_F(wake, bpf_accepts)
{
	check_bpf(_metadata, self, 1);
}

TEST_F(wake, bpf_rejects)
{
	check_bpf(_metadata, self, 0);
}

/*
 * The ring of an event with no CPU would get writers on two CPUs, and a
 * synchronous signal cannot be sent to another task.
 */
TEST_F(wake, left_out)
{
	struct observer control, any_cpu, other_cpu, sigtrap;
	pid_t pid = self->sleeper->pid;

	control = observe(self, self->attr, -1);
	any_cpu = observer(tp_open(self->attr, pid, -1, -1));
	other_cpu = observer(tp_open(self->attr, pid, 1, -1));
	tp_set_filter(any_cpu.fd, "pid == %d", pid);
	tp_set_filter(other_cpu.fd, "pid == %d", pid);
	self->attr.sigtrap = 1;
	self->attr.remove_on_exec = 1;
	sigtrap = observe(self, self->attr, -1);

	tp_wake(self->sleeper, WAKES);
	EXPECT_EQ(WAKES, tp_count(control.fd));
	EXPECT_HITS(any_cpu, 0, 0);
	EXPECT_HITS(other_cpu, 0, 0);
	EXPECT_HITS(sigtrap, 0, 0);
}

/* The shortest of these sleeps end while the task is still the current one. */
static void nap(void *unused)
{
	tp_must(prctl(PR_SET_TIMERSLACK, 1));
	for (int i = 0; i < 200; i++)
		nanosleep(&(struct timespec) { .tv_nsec = 1 << i % 20 }, NULL);
}

TEST_F(wake, once)
{
	struct observer o = observe(self, self->attr, -1);
	int everyone = tp_open(tp_counter(self->attr.config), -1, 0, -1);
	int waker = tp_open(tp_counter(self->attr.config), 0, 0, -1);
	__u64 hits;

	tp_set_filter(everyone, "pid == %d", self->sleeper->pid);
	tp_set_filter(waker, "pid == %d", self->sleeper->pid);

	/* Forget the wake-ups that came before the filters did. */
	tp_must(ioctl(everyone, PERF_EVENT_IOC_RESET, 0));
	tp_must(ioctl(waker, PERF_EVENT_IOC_RESET, 0));

	tp_wake(self->sleeper, WAKES);
	EXPECT_EQ(WAKES, tp_count(everyone));
	EXPECT_EQ(WAKES, tp_count(waker));
	EXPECT_HITS(o, WAKES, WAKES);

	tp_run(self->sleeper, nap, NULL);
	hits = tp_count(everyone);
	EXPECT_LT(WAKES, hits);
	EXPECT_HITS(o, hits, hits - WAKES);
}

static void become_nobody(void *unused)
{
	tp_must(setresgid(NOBODY, NOBODY, NOBODY));
	tp_must(setresuid(NOBODY, NOBODY, NOBODY));

	/* A change of credentials resets both. */
	tp_must(prctl(PR_SET_DUMPABLE, 1));
	tp_must(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

/* Open an event on a sleeper of nobody's, as nobody. Root then wakes it. */
static int open_as_nobody(struct tp_sleeper *sleeper, struct perf_event_attr attr, int paranoid)
{
	int fd;

	tp_run(sleeper, become_nobody, NULL);
	tp_write_long(PARANOID, paranoid);
	tp_must(setresgid(NOBODY, NOBODY, 0));
	tp_must(setresuid(NOBODY, NOBODY, 0));
	fd = tp_open(attr, sleeper->pid, 0, -1);
	tp_must(setresuid(0, 0, 0));
	tp_must(setresgid(0, 0, 0));

	/* What counts is what was allowed at the open. */
	tp_write_long(PARANOID, !paranoid);
	return fd;
}

static struct perf_event_attr inquisitive(struct perf_event_attr attr)
{
	attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			    PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_user = 1;
	attr.sample_regs_intr = 1;
	attr.sample_stack_user = 256;
	return attr;
}

/* A user who may watch only their own tasks learns nothing of the waker. */
TEST_F(wake, unprivileged)
{
	struct perf_event_attr attr = inquisitive(self->attr);
	struct tp_sleeper *heir = tp_sleeper_alloc();
	struct tp_sleeper *parent = tp_sleeper_start(variant->sleeper_cpu);
	union tp_record rec;
	struct observer o;

	attr.inherit = 1;
	attr.disabled = 1;
	o = observer(open_as_nobody(parent, attr, 1));
	tp_run(parent, tp_sleeper_fork, heir);
	tp_sleeper_settle(heir, variant->sleeper_cpu);
	tp_set_filter(o.fd, "pid == %d || pid == %d", parent->pid, heir->pid);
	tp_enable(o.fd);

	for (int n = 0; n < WAKES; n++) {
		struct tp_sleeper *woken = n % 2 ? heir : parent;
		struct tp_sample s;

		tp_wake(woken, 1);
		ASSERT_TRUE(tp_next(&o.ring, &rec));
		s = tp_parse(&rec, attr.sample_type);
		ASSERT_EQ(woken->pid, s.pid);
		ASSERT_EQ(woken->pid, s.tid);
		ASSERT_EQ(0, s.ip);
		ASSERT_EQ(0, s.nr_ips);
		ASSERT_EQ(PERF_SAMPLE_REGS_ABI_NONE, s.user_abi);
		ASSERT_EQ(PERF_SAMPLE_REGS_ABI_NONE, s.intr_abi);
		ASSERT_EQ(0, s.stack_size);
	}
	EXPECT_HITS(o, WAKES, 0);
}

/* Not from the record of a loss either, nor from the sample that it comes with. */
TEST_F(wake, unprivileged_loss)
{
	struct perf_event_attr attr = self->attr;
	pid_t pid = self->sleeper->pid;
	union tp_record rec;
	struct observer o;

	attr.sample_id_all = 1;
	o = observer(open_as_nobody(self->sleeper, attr, 1));
	tp_set_filter(o.fd, "pid == %d", pid);

	tp_must(ioctl(o.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	tp_wake(self->sleeper, 1);
	tp_must(ioctl(o.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	tp_wake(self->sleeper, 1);

	/* The ids come after the event's id and the number lost. */
	ASSERT_TRUE(tp_next(&o.ring, &rec));
	ASSERT_EQ(PERF_RECORD_LOST, rec.header.type);
	EXPECT_EQ((__u64)pid << 32 | pid, rec.words[3]);
	ASSERT_TRUE(tp_next(&o.ring, &rec));
	EXPECT_EQ(pid, tp_parse(&rec, attr.sample_type).tid);
}

/* Nor its cgroup, which is not the sleeper's here. */
TEST_F(wake, unprivileged_cgroup)
{
	struct perf_event_attr attr = self->attr;
	struct observer as_root, as_nobody;
	union tp_record waker, woken;

	if (!tp_cgroup_create(&self->cgroup))
		SKIP(return, "needs the perf_event cgroup controller");
	close(tp_cgroup_open(&self->cgroup, tp_counter(attr.config), getpid()));

	attr.sample_type = PERF_SAMPLE_CGROUP;
	as_nobody = observer(open_as_nobody(self->sleeper, attr, 1));
	tp_set_filter(as_nobody.fd, "pid == %d", self->sleeper->pid);
	as_root = observe(self, attr, -1);

	tp_wake(self->sleeper, 1);
	ASSERT_TRUE(tp_next(&as_root.ring, &waker));
	ASSERT_TRUE(tp_next(&as_nobody.ring, &woken));
	EXPECT_NE(waker.words[1], woken.words[1]);
}

/* One who may watch whole CPUs sees the waker in the kernel, but not its memory. */
TEST_F(wake, may_watch_cpus)
{
	struct perf_event_attr attr = inquisitive(self->attr);
	struct observer o = observer(open_as_nobody(self->sleeper, attr, 0));
	union tp_record rec;

	tp_set_filter(o.fd, "pid == %d", self->sleeper->pid);
	tp_wake(self->sleeper, WAKES);
	for (int n = 0; n < WAKES; n++) {
		struct tp_sample s;

		ASSERT_TRUE(tp_next(&o.ring, &rec));
		s = tp_parse(&rec, attr.sample_type);
		ASSERT_EQ(getpid(), s.tid);
		ASSERT_NE(0, s.ip);
		ASSERT_EQ(PERF_SAMPLE_REGS_ABI_NONE, s.user_abi);
		ASSERT_EQ(PERF_SAMPLE_REGS_ABI_NONE, s.intr_abi);
		ASSERT_EQ(0, s.stack_size);

		/* Kernel frames, and no marker of any other context. */
		ASSERT_LT(1, s.nr_ips);
		ASSERT_EQ(PERF_CONTEXT_KERNEL, s.ips[0]);
		for (int i = 1; i < s.nr_ips; i++)
			ASSERT_GT(PERF_CONTEXT_MAX, s.ips[i]);
	}
	EXPECT_HITS(o, WAKES, 0);
}

static void fork_and_reap(void *child)
{
	pid_t pid = tp_must(fork());

	if (!pid)
		_exit(0);
	tp_must(waitpid(pid, NULL, 0));
	*(pid_t *)child = pid;
}

/*
 * A new task can only have inherited events. The hit goes to the parent's
 * event, as the current task's, and so not to the child's.
 */
TEST(wakeup_new)
{
	const char *name = "sched/sched_wakeup_new";
	struct perf_event_attr attr;
	struct tp_sleeper *parent;
	struct observer o;
	pid_t *child;

	if (tp_missing())
		SKIP(return, "%s", tp_missing());

	child = tp_shared(sizeof(*child));
	parent = tp_sleeper_start(0);
	attr = tp_sampler(tp_id(name), 1, PERF_SAMPLE_TID | PERF_SAMPLE_RAW);
	attr.inherit = 1;
	o = observer(tp_open(attr, parent->pid, 0, -1));

	for (int n = 1; n <= 5; n++) {
		union tp_record rec;
		struct tp_sample s;

		tp_run(parent, fork_and_reap, child);
		ASSERT_TRUE(tp_next(&o.ring, &rec));
		s = tp_parse(&rec, attr.sample_type);
		EXPECT_EQ(parent->pid, s.tid);
		EXPECT_EQ(*child, tp_value(s.raw, tp_field(name, "pid")));
		EXPECT_HITS(o, n, 0);
	}
}

#define WEIGHED		(PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)

/* Drain WEIGHED samples, whose periods must equal @field, and sum them. */
static __u64 sum_weights(struct __test_metadata *_metadata, struct observer *o,
			 struct tp_field field, int *samples)
{
	union tp_record rec;
	__u64 sum = 0;

	for (*samples = 0; tp_next(&o->ring, &rec); ++*samples) {
		struct tp_sample s = tp_parse(&rec, WEIGHED);

		EXPECT_EQ(tp_value(s.raw, field), s.period);
		sum += s.period;
	}
	return sum;
}

/* sched_stat_runtime has a weight and no target. */
TEST(stat_runtime)
{
	const char *name = "sched/sched_stat_runtime";
	const __u64 period = 20 * TP_MSEC;
	struct observer weighed, periodic;
	struct perf_event_attr attr;
	int id, counter, samples;
	struct tp_field runtime;
	__u64 sum = 0, start;

	if (tp_missing())
		SKIP(return, "%s", tp_missing());

	id = tp_id(name);
	runtime = tp_field(name, "runtime");

	/* As a group, they see the same hits. */
	attr = tp_counter(id);
	attr.disabled = 1;
	counter = tp_open(attr, 0, -1, -1);
	weighed = observer(tp_open(tp_sampler(id, 1, WEIGHED), 0, -1, counter));
	periodic = observer(tp_open(tp_sampler(id, period, PERF_SAMPLE_TID), 0, -1, counter));

	for (int i = 0; i < 200 || sum < 3 * period; i++) {
		ASSERT_GT(10000, i);
		tp_enable(counter);
		for (start = tp_now(); tp_now() - start < TP_MSEC / 4;)
			;
		sched_yield();
		tp_disable(counter);
		sum += sum_weights(_metadata, &weighed, runtime, &samples);
	}

	EXPECT_EQ(sum, tp_count(counter));
	EXPECT_EQ(sum, tp_count(weighed.fd));
	EXPECT_HITS(periodic, sum, sum / period);

	/*
	 * A counter that is alone needs no record, but still the weight. It
	 * misses the runtime that another CPU happens to account.
	 */
	counter = tp_open(tp_counter(id), 0, -1, -1);
	for (int i = 0; i < 10; i++)
		tp_burn(period / 2);
	EXPECT_LE(period / 2, tp_count(counter));
}

/* The other sched_stat tracepoints have both. */
FIXTURE(stat) {
	struct tp_sleeper *sleeper;
	long schedstats, sample_rate;
};

FIXTURE_SETUP(stat)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (access(SCHEDSTATS, F_OK))
		SKIP(return, "needs CONFIG_SCHEDSTATS");

	tp_pin(0, 0);
	self->schedstats = tp_read_long(SCHEDSTATS);
	self->sample_rate = tp_read_long(TP_SAMPLE_RATE);
	self->sleeper = tp_sleeper_start(0);
}

FIXTURE_TEARDOWN_PARENT(stat)
{
	tp_restore_sysctl(SCHEDSTATS, self->schedstats);
	tp_restore_sysctl(TP_SAMPLE_RATE, self->sample_rate);
}

static void set_fifo(pid_t pid, int priority)
{
	struct sched_param param = { .sched_priority = priority };

	tp_must(sched_setscheduler(pid, SCHED_FIFO, &param));
}

/* A fair task may stay queued when it sleeps, and then has no sleep time. */
static void start_schedstats(struct tp_sleeper *sleeper)
{
	tp_write_long(SCHEDSTATS, 1);
	set_fifo(sleeper->pid, 1);
	tp_wake(sleeper, 1);
}

/* Watch the hits that name the sleeper, through @pid's events or CPU 0's. */
static struct observer observe_stat(struct tp_sleeper *sleeper, pid_t pid,
				    struct perf_event_attr attr)
{
	int fd = tp_open(attr, pid, 0, -1);

	tp_set_filter(fd, "pid == %d", sleeper->pid);
	return observer(fd);
}

static void check_delays(struct __test_metadata *_metadata, struct tp_sleeper *sleeper,
			 const char *name)
{
	struct tp_field delay = tp_field(name, "delay");
	struct observer everyone, weighed, periodic, counter;
	const __u64 period = 10 * TP_MSEC;
	int id = tp_id(name), hits, samples;
	__u64 sum;

	start_schedstats(sleeper);
	everyone = observe_stat(sleeper, -1, tp_sampler(id, 1, WEIGHED));
	weighed = observe_stat(sleeper, sleeper->pid, tp_sampler(id, 1, WEIGHED));
	periodic = observe_stat(sleeper, sleeper->pid, tp_sampler(id, period, PERF_SAMPLE_TID));
	counter = observe_stat(sleeper, sleeper->pid, tp_counter(id));

	/* The sleeper sleeps during one burn, and waits during the other. */
	set_fifo(0, 2);
	for (int i = 0; i < WAKES; i++) {
		tp_burn(2 * TP_MSEC);
		tp_wake_nowait(sleeper);
		tp_burn(2 * TP_MSEC);
		tp_wait_asleep(sleeper);
	}

	sum = sum_weights(_metadata, &everyone, delay, &hits);
	EXPECT_LE(WAKES, hits);
	EXPECT_LT(period, sum);
	EXPECT_EQ(sum, sum_weights(_metadata, &weighed, delay, &samples));
	EXPECT_EQ(hits, samples);
	EXPECT_HITS(weighed, sum, 0);
	EXPECT_HITS(periodic, sum, sum / period);
	EXPECT_HITS(counter, sum, 0);
}

TEST_F(stat, sleep)
{
	check_delays(_metadata, self->sleeper, "sched/sched_stat_sleep");
}

TEST_F(stat, wait)
{
	check_delays(_metadata, self->sleeper, "sched/sched_stat_wait");
}

/* With a period of 1 ns, any sleep overflows more often than a tick allows. */
static struct observer observe_flood(struct tp_sleeper *sleeper, int *everyone)
{
	int id = tp_id("sched/sched_stat_sleep");

	start_schedstats(sleeper);
	tp_write_long(TP_SAMPLE_RATE, 2000);
	*everyone = observe_stat(sleeper, -1, tp_counter(id)).fd;
	return observe_stat(sleeper, sleeper->pid, tp_sampler(id, 1, PERF_SAMPLE_TID));
}

TEST_F(stat, throttled_until_it_runs)
{
	struct tp_tally tally = {};
	struct observer o;
	int everyone;

	o = observe_flood(self->sleeper, &everyone);
	for (int n = 1; n <= 5; n++) {
		__u64 slept = tp_count(everyone);

		/* A task that is woken before it has left the runqueue has not slept. */
		while (tp_count(everyone) == slept)
			tp_wake(self->sleeper, 1);
		tp_tally(&o.ring, &tally);
		EXPECT_EQ(n, tally.throttles);
		EXPECT_EQ(n, tally.unthrottles);
		EXPECT_LE(n, tally.samples);
		EXPECT_EQ(tp_count(everyone), tp_count(o.fd));
	}
}

/* Wake the sleeper on CPU 0, but let it run only on CPU 1. */
static void wake_and_evict(struct tp_sleeper *sleeper)
{
	tp_pin(sleeper->pid, 0);
	tp_wake_nowait(sleeper);
	tp_pin(sleeper->pid, 1);
	tp_wait_asleep(sleeper);
}

TEST_F(stat, throttled_until_a_tick)
{
	struct tp_tally tally = {};
	struct observer o;
	int everyone;

	o = observe_flood(self->sleeper, &everyone);
	set_fifo(0, 2);

	for (int n = 0; n < 5; n++) {
		struct tp_tally before = tally;

		/* Several ticks, at any HZ. */
		tp_burn(40 * TP_MSEC);
		wake_and_evict(self->sleeper);
		tp_tally(&o.ring, &tally);
		EXPECT_EQ(before.throttles + 1, tally.throttles);
		EXPECT_LT(before.samples, tally.samples);

		/* Most likely within the same tick. Throttled or not, it counts. */
		wake_and_evict(self->sleeper);
		tp_tally(&o.ring, &tally);
		EXPECT_EQ(tp_count(everyone), tp_count(o.fd));
	}
}

int main(int argc, char **argv)
{
	tp_hold(TP_PRCTL);
	tp_hold("sched/sched_waking");
	tp_hold("sched/sched_wakeup");
	return test_harness_run(argc, argv);
}
