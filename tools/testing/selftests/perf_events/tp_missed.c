// SPDX-License-Identifier: GPL-2.0
/*
 * A tracing event either counts a hit or says in its fdinfo why it missed it,
 * and with attr.bypass_bpf no BPF program can make it miss one.
 */
#define _GNU_SOURCE

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/missed.h"
#include "lib/ring.h"
#include "lib/uprobe.h"

/* Closing a probe waits for grace periods, which are long on a busy emulator. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#define HITS		200
#define RING_PAGES	64
#define NOBODY		65534

#define PRCTL_EVENT	"task/task_prctl_unknown"
#define PROBE_EVENT	"tp_missed/probe"
#define KPROBE		":" PROBE_EVENT " security_task_prctl"

#define ATTR(...)	((struct perf_event_attr) { __VA_ARGS__ })
#define SAMPLER(...)	ATTR(.sample_period = 1, .sample_type = PERF_SAMPLE_RAW, __VA_ARGS__)

#define EXPECT_TALLY(fd, ...) do {					\
	struct tally want = { __VA_ARGS__ }, got = read_tally(fd);	\
									\
	EXPECT_EQ(want.count, got.count);				\
	EXPECT_EQ(want.bpf, got.bpf);					\
	EXPECT_EQ(want.recursion, got.recursion);			\
	EXPECT_EQ(want.size, got.size);					\
	EXPECT_EQ(want.self, got.self);					\
} while (0)

/* One call hits each event of the "source" fixture once. */
static void hit_once(void)
{
	prctl(-1, 0, 0, 0, 0);
}

static void hit(int times)
{
	void (*not_inlined)(void) = hit_once;

	/* Hide the pointer's value: a uprobe is on that very address. */
	asm("" : "+r" (not_inlined));
	while (times--)
		not_inlined();
}

static void add_uprobe(char kind)
{
	tp_write_file(TP_UPROBE_EVENTS, tp_format("%c:" PROBE_EVENT " /proc/self/exe:%#lx", kind,
						  tp_file_offset(hit_once)));
}

static void remove_probe(void)
{
	tp_write_file(TP_TRACEFS "/dynamic_events", "-:" PROBE_EVENT);
}

/* Returns the CPU to which this task and its future children are now bound. */
static int stay_on_cpu(void)
{
	int cpu = sched_getcpu();

	tp_pin(0, cpu);
	return cpu;
}

static void reap(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static const char *unmet_requirement(void)
{
	int prog;

	if (geteuid())
		return "needs root";
	if (!tp_exists(PRCTL_EVENT))
		return "needs tracefs at " TP_TRACEFS;

	prog = tp_program(BPF_PROG_TYPE_TRACEPOINT, TP_RETURN_0);
	if (prog < 0)
		return "needs CONFIG_BPF_EVENTS";
	close(prog);
	return NULL;
}

/* Each kind of event has its own way from the hit, past BPF, to perf. */
FIXTURE(source) {
	enum bpf_prog_type type;
};

FIXTURE_VARIANT(source) {
	const char *event;
	const char *kprobe;
	char uprobe;
};

FIXTURE_VARIANT_ADD(source, trace_event) { PRCTL_EVENT };
FIXTURE_VARIANT_ADD(source, sys_enter) { "syscalls/sys_enter_prctl" };
FIXTURE_VARIANT_ADD(source, sys_exit) { "syscalls/sys_exit_prctl" };
FIXTURE_VARIANT_ADD(source, kprobe) { PROBE_EVENT, .kprobe = "p" KPROBE };
FIXTURE_VARIANT_ADD(source, kretprobe) { PROBE_EVENT, .kprobe = "r" KPROBE };
FIXTURE_VARIANT_ADD(source, uprobe) { PROBE_EVENT, .uprobe = 'p' };
FIXTURE_VARIANT_ADD(source, uretprobe) { PROBE_EVENT, .uprobe = 'r' };

FIXTURE_SETUP(source)
{
	const char *unmet = unmet_requirement();

	if (unmet)
		SKIP(return, "%s", unmet);

	if (strstr(variant->event, "syscalls/") && tp_is_compat_task())
		SKIP(return, "a compat task does not hit %s", variant->event);

	/* Do not test another variant's probe by mistake. */
	remove_probe();
	ASSERT_FALSE(tp_exists(PROBE_EVENT));

	self->type = BPF_PROG_TYPE_KPROBE;
	if (variant->kprobe)
		tp_write_file(TP_TRACEFS "/kprobe_events", variant->kprobe);
	else if (variant->uprobe)
		add_uprobe(variant->uprobe);
	else
		self->type = BPF_PROG_TYPE_TRACEPOINT;

	if (!tp_exists(variant->event))
		SKIP(return, "this kernel lacks the event: see the config file");
}

/* In the parent, because a probe cannot go while the test has it open. */
FIXTURE_TEARDOWN_PARENT(source)
{
	remove_probe();
}

TEST_F(source, vetoed_hits_are_missed)
{
	int counter = tp_try_open_named(variant->event, ATTR(), 0, -1);
	int sampler = tp_try_open_named(variant->event, SAMPLER(.read_format = PERF_FORMAT_LOST),
					0, -1);
	int disabled = tp_try_open_named(variant->event, ATTR(.disabled = 1), 0, -1);
	int elsewhere = tp_try_open_named(variant->event, ATTR(), getppid(), -1);
	struct tp_ring ring = tp_map(sampler, RING_PAGES, false);
	uint64_t values[2];
	int stranger;

	hit(3);
	EXPECT_TALLY(counter, .count = 3);

	stranger = tp_attach_stranger(variant->event, self->type, TP_RETURN_0);
	ASSERT_GE(stranger, 0);
	hit(HITS);
	close(stranger);
	hit(4);

	EXPECT_TALLY(counter, .count = 7, .bpf = HITS);
	EXPECT_TALLY(sampler, .count = 7, .bpf = HITS);
	EXPECT_TALLY(disabled, .count = 0);
	EXPECT_TALLY(elsewhere, .count = 0);
	EXPECT_EQ(7, tp_samples(&ring));

	/* PERF_FORMAT_LOST is still only about the ring. */
	ASSERT_EQ(sizeof(values), read(sampler, values, sizeof(values)));
	EXPECT_EQ(0, values[1]);
}

TEST_F(source, bypass)
{
	int owner = tp_try_open_named(variant->event, ATTR(), 0, -1);
	int counter = tp_try_open_named(variant->event, ATTR(.bypass_bpf = 1), 0, -1);
	int sampler = tp_try_open_named(variant->event, SAMPLER(.bypass_bpf = 1), 0, -1);
	int plain = tp_try_open_named(variant->event, ATTR(), 0, -1);
	struct tp_ring ring = tp_map(sampler, RING_PAGES, false);
	struct tally t;

	ASSERT_GE(counter, 0);
	ASSERT_EQ(0, tp_bpf_attach(owner, tp_program(self->type, TP_RETURN_RANDOM)));
	hit(HITS);

	EXPECT_TALLY(counter, .count = HITS);
	EXPECT_TALLY(sampler, .count = HITS);
	EXPECT_EQ(HITS, tp_samples(&ring));

	/* The verdict still holds for the others, the program's own event too. */
	t = read_tally(plain);
	EXPECT_GT(t.count, 0);
	EXPECT_GT(t.bpf, 0);
	EXPECT_EQ(HITS, t.count + t.bpf);
	EXPECT_TALLY(owner, .count = t.count, .bpf = t.bpf);
}

FIXTURE(missed) {
	bool printk_loaded;
};

FIXTURE_SETUP(missed)
{
	const char *unmet = unmet_requirement();

	if (unmet)
		SKIP(return, "%s", unmet);
}

FIXTURE_TEARDOWN_PARENT(missed)
{
	remove_probe();
	/* Loading a program that calls bpf_trace_printk() enables it in ftrace. */
	if (self->printk_loaded)
		tp_write_file(TP_TRACEFS "/events/" TP_PRINTK_EVENT "/enable", "0");
}

TEST_F(missed, children_and_reset)
{
	int fd = tp_try_open_named(PRCTL_EVENT, ATTR(.inherit = 1), 0, -1);
	int bypass_fd = tp_try_open_named(PRCTL_EVENT, ATTR(.inherit = 1, .bypass_bpf = 1), 0, -1);
	int own = tp_try_open_named(PRCTL_EVENT, ATTR(), 0, -1);
	pid_t dead, alive;

	ASSERT_GE(tp_attach_stranger(PRCTL_EVENT, BPF_PROG_TYPE_TRACEPOINT, TP_RETURN_0), 0);
	hit(1);

	dead = fork();
	ASSERT_GE(dead, 0);
	if (!dead) {
		hit(20);
		_exit(0);
	}
	ASSERT_EQ(dead, waitpid(dead, NULL, 0));

	alive = fork();
	ASSERT_GE(alive, 0);
	if (!alive) {
		hit(300);
		raise(SIGSTOP);
		hit(4000);
		_exit(0);
	}
	ASSERT_EQ(alive, waitpid(alive, NULL, WUNTRACED));

	EXPECT_TALLY(fd, .bpf = 321);
	EXPECT_TALLY(bypass_fd, .count = 321);
	EXPECT_TALLY(own, .bpf = 1);

	EXPECT_EQ(0, ioctl(fd, PERF_EVENT_IOC_RESET, 0));
	EXPECT_TALLY(fd, .bpf = 0);

	kill(alive, SIGCONT);
	ASSERT_EQ(alive, waitpid(alive, NULL, 0));
	EXPECT_TALLY(fd, .bpf = 4000);
}

TEST_F(missed, filter_makes_an_upper_bound)
{
	int fd = tp_try_open_named(PRCTL_EVENT, ATTR(), 0, -1);
	int match = tp_try_open_named(PRCTL_EVENT, ATTR(.bypass_bpf = 1), 0, -1);
	int reject = tp_try_open_named(PRCTL_EVENT, ATTR(.bypass_bpf = 1), 0, -1);
	char own_pid[32];

	/* BPF overwrites the record's header, which a filter must still see. */
	snprintf(own_pid, sizeof(own_pid), "common_pid == %d", getpid());
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "option == -1"));
	ASSERT_EQ(0, ioctl(match, PERF_EVENT_IOC_SET_FILTER, own_pid));
	ASSERT_EQ(0, ioctl(reject, PERF_EVENT_IOC_SET_FILTER, "option != -1"));
	ASSERT_GE(tp_attach_stranger(PRCTL_EVENT, BPF_PROG_TYPE_TRACEPOINT, TP_RETURN_0), 0);
	hit(HITS);

	EXPECT_TALLY(fd, .bpf = HITS);
	EXPECT_TALLY(match, .count = HITS);
	EXPECT_TALLY(reject, .count = 0);
}

/* A TRACE_EVENT's program runs while perf's buffer for this context is in use. */
TEST_F(missed, recursion)
{
	int outer = tp_try_open_named(PRCTL_EVENT, ATTR(), 0, -1);
	int sampler = tp_try_open_named(TP_PRINTK_EVENT, SAMPLER(), 0, -1);
	int counter = tp_try_open_named(TP_PRINTK_EVENT, ATTR(), 0, -1);
	struct tally t;

	self->printk_loaded = true;
	ASSERT_EQ(0, tp_bpf_attach(outer, tp_program(BPF_PROG_TYPE_TRACEPOINT, TP_CALL_PRINTK)));
	hit(HITS);

	EXPECT_TALLY(outer, .count = HITS);
	EXPECT_TALLY(sampler, .recursion = HITS);

	t = read_tally(counter);
	EXPECT_EQ(HITS, t.count + t.recursion);
}

/* A kprobe's program runs before perf takes that buffer, but no other can run in it. */
TEST_F(missed, nested_program)
{
	int fd = tp_try_open_named(TP_PRINTK_EVENT, SAMPLER(), 0, -1);
	int bypass_fd = tp_try_open_named(TP_PRINTK_EVENT, SAMPLER(.bypass_bpf = 1), 0, -1);

	if (tp_write_file(TP_TRACEFS "/kprobe_events", "p" KPROBE))
		SKIP(return, "needs CONFIG_KPROBE_EVENTS and CONFIG_SECURITY");

	self->printk_loaded = true;
	ASSERT_GE(tp_attach_stranger(PROBE_EVENT, BPF_PROG_TYPE_KPROBE, TP_CALL_PRINTK), 0);
	ASSERT_GE(tp_attach_stranger(TP_PRINTK_EVENT, BPF_PROG_TYPE_TRACEPOINT, TP_RETURN_1), 0);
	hit(HITS);

	EXPECT_TALLY(fd, .bpf = HITS);
	EXPECT_TALLY(bypass_fd, .count = HITS);
}

static long long warnings(void)
{
	FILE *f = fopen("/sys/kernel/warn_count", "r");
	long long count = 0;

	if (f) {
		if (fscanf(f, "%lld", &count) != 1)
			count = 0;
		fclose(f);
	}
	return count;
}

TEST_F(missed, oversize)
{
	long long warned = warnings();
	struct tp_ring ring;
	static struct user_event event;
	int sampler, counter;
	struct tally t;

	if (user_event_register(&event))
		SKIP(return, "needs CONFIG_USER_EVENTS%s",
		     tp_is_compat_task() ? ", with ioctls for a compat task" : "");

	sampler = tp_try_open_named(USER_EVENT, SAMPLER(), 0, -1);
	counter = tp_try_open_named(USER_EVENT, ATTR(), 0, -1);
	ring = tp_map(sampler, RING_PAGES, false);

	for (int i = 0; i < HITS; i++)
		ASSERT_TRUE(user_event_write(&event, i % 4 ? OVERSIZE : 4));

	EXPECT_TALLY(sampler, .count = HITS / 4, .size = HITS - HITS / 4);
	EXPECT_EQ(HITS / 4, tp_samples(&ring));

	t = read_tally(counter);
	EXPECT_EQ(HITS, t.count + t.size);
	EXPECT_EQ(warned, warnings());
}

/* sched_waking also goes to the events of the task that is being woken. */
TEST_F(missed, target_task)
{
	const char *event = "sched/sched_waking";
	int cpu = stay_on_cpu(), fd, bypass_fd, pipefd[2];
	struct tally t;
	pid_t child;
	char c = 0;

	ASSERT_GE(cpu, 0);
	ASSERT_EQ(0, pipe(pipefd));
	ASSERT_GE(tp_attach_stranger(event, BPF_PROG_TYPE_TRACEPOINT, TP_RETURN_0), 0);

	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		close(pipefd[1]);
		while (read(pipefd[0], &c, 1) > 0)
			;
		_exit(0);
	}

	tp_wait_for_sleep(child);
	fd = tp_try_open_named(event, ATTR(), child, cpu);
	bypass_fd = tp_try_open_named(event, ATTR(.bypass_bpf = 1), child, cpu);
	for (int i = 0; i < 20; i++) {
		int unread;

		EXPECT_EQ(1, write(pipefd[1], &c, 1));

		/* Preempted on its way out of the wait, it would look asleep too. */
		while (!ioctl(pipefd[0], FIONREAD, &unread) && unread)
			usleep(1000);
		tp_wait_for_sleep(child);
	}

	/* There may be more: an interrupt can wake some task while the child runs. */
	t = read_tally(bypass_fd);
	EXPECT_GE(t.count, 20);
	EXPECT_EQ(0, t.bpf);

	t = read_tally(fd);
	EXPECT_EQ(0, t.count);
	EXPECT_GE(t.bpf, 20);
	reap(child);
}

/* perf hides the wake-up of its reader, which is no cause for alarm. */
TEST_F(missed, own_wakeups)
{
	int cpu = stay_on_cpu();
	int fd = tp_try_open_named(PRCTL_EVENT, SAMPLER(.wakeup_events = 1), 0, -1);
	int waking = tp_try_open_named("sched/sched_waking", SAMPLER(), -1, cpu);
	struct tally t;

	tp_map(fd, RING_PAGES, false);
	ASSERT_GE(waking, 0);

	for (int i = 0; i < 10; i++) {
		pid_t reader = fork();

		ASSERT_GE(reader, 0);
		if (!reader)
			_exit(poll(&(struct pollfd) { fd, POLLIN }, 1, -1) != 1);

		tp_wait_for_sleep(reader);
		hit(1);
		ASSERT_EQ(reader, waitpid(reader, NULL, 0));
	}

	t = read_tally(waking);
	EXPECT_GE(t.self, 10);

	/* Not 0: an interrupt of a hit may wake a softirq thread as it returns. */
	EXPECT_LT(t.recursion, 10);
}

/* The same goes for the functions that perf calls as it handles a hit. */
TEST_F(missed, own_functions)
{
	struct tally t;
	int fd;

	if (access(TP_TRACEFS "/set_ftrace_filter", F_OK))
		SKIP(return, "needs CONFIG_DYNAMIC_FTRACE");

	fd = tp_try_open_named("ftrace/function", SAMPLER(.exclude_callchain_user = 1), 0, -1);
	ASSERT_GE(fd, 0);
	hit(HITS);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));

	t = read_tally(fd);
	EXPECT_GE(t.count, HITS);
	EXPECT_GT(t.self, 0);
	EXPECT_EQ(0, t.recursion);
}

TEST_F(missed, bypass_needs_privilege)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_TRACEPOINT,
		.config		= tp_id(PRCTL_EVENT),
		.exclude_kernel	= 1,
	};
	FILE *f = fopen("/proc/sys/kernel/perf_event_paranoid", "r");
	int paranoid, fd;

	ASSERT_TRUE(!!f);
	ASSERT_EQ(1, fscanf(f, "%d", &paranoid));
	fclose(f);
	if (paranoid < 0 || paranoid > 2)
		SKIP(return, "needs perf_event_paranoid from 0 to 2");

	ASSERT_EQ(0, seteuid(NOBODY));
	EXPECT_GE(tp_try_open(attr, 0, -1, -1, 0), 0);

	attr.bypass_bpf = 1;
	fd = tp_try_open(attr, 0, -1, -1, 0);
	EXPECT_EQ(EPERM, fd < 0 ? errno : 0);
	ASSERT_EQ(0, seteuid(0));
}

TEST_F(missed, only_for_tracing_events)
{
	struct perf_event_attr attr = {
		.size	= sizeof(attr),
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_DUMMY,
	};
	int fd = tp_try_open(attr, 0, -1, -1, 0);

	ASSERT_GE(fd, 0);
	EXPECT_TALLY(fd, 0, -1, -1, -1, -1);

	attr.bypass_bpf = 1;
	fd = tp_try_open(attr, 0, -1, -1, 0);
	EXPECT_EQ(EINVAL, fd < 0 ? errno : 0);
}

TEST_HARNESS_MAIN
