// SPDX-License-Identifier: GPL-2.0
/*
 * An unwinder may cache what it learns of a frame. A stack must come out the
 * same each time, whatever is on it: an interrupt, a module that comes and goes,
 * a BPF program, or the trampoline of a kprobe, a kretprobe or the function
 * graph tracer.
 *
 * Booted with "unwind_debug", the ORC unwinder also holds each cached frame of
 * these stacks against its table, and logs the first that differs.
 */
#define _GNU_SOURCE

#include <sys/klog.h>
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/bpf.h"
#include "lib/kprobe.h"
#include "lib/module.h"
#include "lib/ring.h"

#define REPEATS		20
#define MIN_DEPTH	4
#define OPTIMIZE	"/proc/sys/debug/kprobes-optimization"
#define MODULE		"perf_test_event"
#define INSTANCE	TP_TRACEFS "/instances/perf_test"

FIXTURE(stack) {
	int optimize;
};

FIXTURE_SETUP(stack)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	tp_pin(0, 0);
	self->optimize = atoi(tp_peek_file(OPTIMIZE));
}

FIXTURE_TEARDOWN_PARENT(stack)
{
	if (tp_missing())
		return;

	rmdir(INSTANCE);
	tp_kprobe_remove();
	tp_try_write_long(OPTIMIZE, self->optimize);
	tp_unload_module(MODULE);
}

static struct tp_ring open_stacks(struct perf_event_attr attr, __u64 period)
{
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.exclude_callchain_user = 1;
	return tp_map(tp_open(attr, 0, -1, -1), 64, false);
}

/* Each call of @fire hits @event with one and the same stack. That is left in @first. */
static struct tp_sample check_repeats(struct __test_metadata *_metadata, const char *event,
				      void (*fire)(void), union tp_record *first)
{
	struct tp_ring ring = open_stacks(tp_counter(tp_id(event)), 1);
	union tp_record rec;

	for (int i = 0; i < REPEATS; i++) {
		fire();
		ASSERT_TRUE(tp_next(&ring, i ? &rec : first));
		if (i)
			ASSERT_EQ(0, memcmp(&rec, first, first->header.size));
	}
	tp_unmap(&ring);
	close(ring.fd);

	return tp_parse(first, PERF_SAMPLE_CALLCHAIN);
}

/* The two frames through which a system call enters, which no probe on its way may change. */
static void check_root(struct __test_metadata *_metadata, struct tp_sample a, struct tp_sample b)
{
	ASSERT_GE(a.nr_ips, MIN_DEPTH);
	ASSERT_GE(b.nr_ips, MIN_DEPTH);
	for (int i = 1; i <= 2; i++)
		EXPECT_EQ(a.ips[a.nr_ips - i], b.ips[b.nr_ips - i]);
}

static void fire_prctl(void)
{
	tp_hit(1);
}

TEST_F(stack, kprobe)
{
	union tp_record rec;

	if (!tp_has_kprobes())
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");

	/* The stack would change when a jump replaces the breakpoint. */
	tp_write_file(OPTIMIZE, "0");
	tp_kprobe_add("");

	/* How far the stack goes depends on the instruction that the breakpoint replaces. */
	EXPECT_GT(check_repeats(_metadata, TP_KPROBE, fire_prctl, &rec).nr_ips, 1);
}

/* The probe replaces a return address on the stack, and the unwinder puts it back. */
TEST_F(stack, kretprobe)
{
	union tp_record plain, probed;

	if (!tp_has_kprobes())
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");

	check_repeats(_metadata, TP_PRCTL, fire_prctl, &plain);
	if (tp_write_file(TP_KPROBE_EVENTS, "r:" TP_KPROBE " __x64_sys_prctl"))
		SKIP(return, "cannot probe __x64_sys_prctl()");
	tp_open(tp_counter(tp_id(TP_KPROBE)), 0, -1, -1);

	check_repeats(_metadata, TP_PRCTL, fire_prctl, &probed);
	EXPECT_EQ(0, memcmp(&plain, &probed, plain.header.size));
}

/* So does this tracer, which keeps the addresses in another place. */
TEST_F(stack, function_graph)
{
	union tp_record plain, traced;

	if (!strstr(tp_peek_file(TP_TRACEFS "/available_tracers"), "function_graph") ||
	    access(TP_TRACEFS "/set_ftrace_filter", F_OK))
		SKIP(return, "needs CONFIG_FUNCTION_GRAPH_TRACER and CONFIG_DYNAMIC_FTRACE");

	ASSERT_GE(check_repeats(_metadata, TP_PRCTL, fire_prctl, &plain).nr_ips, MIN_DEPTH);

	tp_must(mkdir(INSTANCE, 0700));
	tp_must_write(INSTANCE "/set_ftrace_filter", "*sys_prctl");
	tp_must_write(INSTANCE "/current_tracer", "function_graph");

	check_repeats(_metadata, TP_PRCTL, fire_prctl, &traced);
	EXPECT_TRUE(!!strstr(tp_peek_file(INSTANCE "/trace"), "sys_prctl"));
	EXPECT_EQ(0, memcmp(&plain, &traced, plain.header.size));
}

TEST_F(stack, bpf)
{
	union tp_record plain, nested;
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.raw_tracepoint.name = (unsigned long)strchr(TP_PRCTL, '/') + 1;
	attr.raw_tracepoint.prog_fd = tp_program(BPF_PROG_TYPE_RAW_TRACEPOINT, TP_CALL_PRINTK);
	if (!tp_exists(TP_PRINTK_EVENT) || tp_bpf(BPF_RAW_TRACEPOINT_OPEN, &attr) < 0)
		SKIP(return, "needs CONFIG_BPF_EVENTS");

	check_root(_metadata, check_repeats(_metadata, TP_PRCTL, fire_prctl, &plain),
		   check_repeats(_metadata, TP_PRINTK_EVENT, fire_prctl, &nested));
}

static void fire_module(void)
{
	tp_must_write("/sys/module/" MODULE "/parameters/hit", "1");
}

TEST_F_TIMEOUT(stack, module, 120)
{
	union tp_record rec[2];
	struct tp_sample s[2];

	for (int i = 0; i < ARRAY_SIZE(s); i++) {
		__u64 deadline = tp_now() + TP_PATIENCE;

		if (tp_load_module(MODULE, ""))
			SKIP(return, "needs test_modules/" MODULE ".ko");
		s[i] = check_repeats(_metadata, "perf_test/perf_test_hit", fire_module, &rec[i]);
		while (tp_unload_module(MODULE)) {
			ASSERT_LT(tp_now(), deadline);
			usleep(1000);
		}
	}

	EXPECT_EQ(s[0].nr_ips, s[1].nr_ips);
	check_root(_metadata, s[0], s[1]);
}

/* Wherever a timer interrupts a system call, its stack ends where the call's does. */
TEST_F_TIMEOUT(stack, interrupt, 120)
{
	struct perf_event_attr clock = tp_software(PERF_COUNT_SW_CPU_CLOCK);
	__u64 deadline = tp_now() + TP_PATIENCE, root;
	struct tp_ring ring;
	union tp_record rec;
	struct tp_sample s;
	int seen = 0;

	s = check_repeats(_metadata, TP_PRCTL, fire_prctl, &rec);
	root = s.ips[s.nr_ips - 1];

	/* The tick need not be an hrtimer. This event's timer is one. */
	clock.sample_period = 4 * TP_MSEC;
	tp_open(clock, 0, -1, -1);

	ring = open_stacks(tp_counter(tp_id("timer/hrtimer_expire_entry")), 1);
	while (seen < REPEATS) {
		ASSERT_LT(tp_now(), deadline);
		tp_hit(100);
		while (tp_next(&ring, &rec)) {
			s = tp_parse(&rec, PERF_SAMPLE_CALLCHAIN);
			seen += s.ips[s.nr_ips - 1] == root;
		}
	}
}

/* This comes last, to cover the stacks of all the tests above. */
TEST_F(stack, same_as_the_table)
{
	static char log[1 << 20];

	if (!strstr(tp_read_file("/proc/cmdline", log, sizeof(log)), "unwind_debug"))
		SKIP(return, "needs unwind_debug on the kernel's command line");

	log[tp_must(klogctl(3 /* SYSLOG_ACTION_READ_ALL */, log, sizeof(log) - 1))] = '\0';
	EXPECT_TRUE(!strstr(log, "the ORC cache is wrong"));
}

TEST_HARNESS_MAIN
