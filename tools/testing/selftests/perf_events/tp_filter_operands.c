// SPDX-License-Identifier: GPL-2.0
/* Filters on a system call's signed arguments, on two fields, and on TGID and UID. */
#define _GNU_SOURCE

#include <pthread.h>
#include <sys/wait.h>

#include "lib/kprobe.h"
#include "tp_users.h"

#define RAW_SYSCALL	"raw_syscalls/sys_enter"

/* An int in a register, whose upper half a caller may leave as it likes. */
#define ZERO_EXTENDED(n)	((unsigned long)(unsigned int)(n))
#define WITH_GARBAGE(n)		((unsigned long)(0x1234ULL << 32) | ZERO_EXTENDED(n))

static int open_counter(const char *name)
{
	return tp_open(tp_user_counter(name), 0, -1, -1);
}

/* How many hits of the event @fd pass @filter while @action runs. */
#define PASSED(fd, filter, action) ({		\
	__u64 before;				\
						\
	tp_set_filter(fd, "%s", filter);	\
	before = tp_count(fd);			\
	action;					\
	tp_count(fd) - before;			\
})

struct call {
	const char *filter;
	unsigned long first, second;
	bool passes;
};

/* The system call @nr must do no harm with the arguments of @calls. */
static void check_calls(struct __test_metadata *_metadata, const char *name, long nr,
			const struct call *calls, size_t count)
{
	int fd = open_counter(name);

	for (const struct call *c = calls; c < calls + count; c++) {
		char filter[128];

		snprintf(filter, sizeof(filter), "(%s) && %s == %ld", c->filter,
			 strcmp(name, RAW_SYSCALL) ? "__syscall_nr" : "id", nr);
		EXPECT_EQ(c->passes, PASSED(fd, filter, syscall(nr, c->first, c->second, 0L)))
			TH_LOG("'%s' with %#lx, %#lx", c->filter, c->first, c->second);
	}
	close(fd);
}

#define CHECK_CALLS(name, sys, ...) do {					\
	const struct call calls[] = { __VA_ARGS__ };				\
										\
	check_calls(_metadata, name, __NR_##sys, calls, ARRAY_SIZE(calls));	\
} while (0)

#define CHECK_SYSCALL(sys, ...) CHECK_CALLS("syscalls/sys_enter_" #sys, sys, __VA_ARGS__)

TEST_F(user, an_int_argument_has_32_bits_and_a_sign)
{
	CHECK_SYSCALL(faccessat,
		      { "dfd == -100", -100, 0, true },
		      { "dfd == -100", ZERO_EXTENDED(-100), 0, true },
		      { "dfd == -100", WITH_GARBAGE(-100), 0, true },
		      { "dfd == -100", 100, 0, false },
		      { "dfd != -100", WITH_GARBAGE(-100), 0, false },
		      { "dfd == 5", WITH_GARBAGE(5), 0, true },
		      { "dfd < 0", ZERO_EXTENDED(-100), 0, true },
		      { "dfd >= 0", -100, 0, false },
		      { "dfd > -2", -1, 0, true },
		      { "dfd > -2", WITH_GARBAGE(3), 0, true },
		      { "dfd > -2", -100, 0, false },
		      { "dfd == -2147483648", ZERO_EXTENDED(INT_MIN), 0, true },
		      { "dfd & 4", WITH_GARBAGE(3), 0, false });
}

/* These were the only ways to write it. */
TEST_F(user, the_old_spellings_of_a_negative_int_still_match)
{
	CHECK_SYSCALL(faccessat,
		      { "dfd == 0xffffff9c", ZERO_EXTENDED(-100), 0, true },
		      { "dfd == 4294967196", ZERO_EXTENDED(-100), 0, true },
		      { "dfd == 0xffffffffffffff9c", -100, 0, true },
		      { "dfd == 0xffffff9c", 0x9c, 0, false });
}

TEST_F(user, other_arguments_keep_their_types)
{
	/* unsigned int fd, off_t offset */
	CHECK_SYSCALL(lseek,
		      { "fd == -1", ZERO_EXTENDED(-1), 0, true },
		      { "fd == 9999", WITH_GARBAGE(9999), 0, true },
		      { "fd > 9999", -1, 0, true },
		      { "fd < 0", -1, 0, false },
		      { "offset == -5", -1, -5, true },
		      { "offset < -1", -1, 5, false },
		      { "offset == -5", -1, ZERO_EXTENDED(-5), sizeof(long) == 4 },
		      { "offset == 5", -1, WITH_GARBAGE(5), sizeof(long) == 4 });

	/* A typedef, and one with const before it */
	CHECK_SYSCALL(getpgid, { "pid < 0", ZERO_EXTENDED(-7), 0, true });
	CHECK_SYSCALL(clock_getres, { "which_clock < 0", ZERO_EXTENDED(-7), 0, true });
}

TEST(raw_arguments_are_ints_or_longs)
{
	NEED_ROOT();
	CHECK_CALLS(RAW_SYSCALL, lseek,
		    { "args[0] == -1", -1, 0, true },
		    { "args[0] == -1", ZERO_EXTENDED(-1), 0, true },
		    { "args[0] != -1", ZERO_EXTENDED(-1), 0, false },
		    { "args[0] == -1", -2, 0, false },
		    { "args[1] == -1", -1, WITH_GARBAGE(-1), sizeof(long) == 4 },
		    { "args[1] <= -1", -1, ZERO_EXTENDED(-5), true },
		    { "args[1] <= -1", -1, 5, false },
		    { "args[1] == 0xfffffffb", -1, ZERO_EXTENDED(-5), true },
		    { "args[0] == args[1]", 9999, 9999, true },
		    { "args[0] == args[1]", 9999, 9998, false });
}

static const char *const ops[] = { "==", "!=", "<", "<=", ">", ">=", "&" };

/* An integer of any type: its bits, extended, and whether it is below 0. */
struct number {
	__u64 bits;
	bool negative;
};

#define NUMBER(n)	((struct number) { (n), (n) < 0 })

static bool holds(struct number a, size_t op, struct number b)
{
	bool equal = a.negative == b.negative && a.bits == b.bits;
	bool less = a.negative != b.negative ? a.negative : a.bits < b.bits;
	const bool results[] = {
		equal, !equal, less, less || equal, !less && !equal, !less, a.bits & b.bits,
	};

	return results[op];
}

TEST_F(user, a_signed_field_against_an_unsigned_one)
{
	/* None is an option that prctl() knows. */
	static const int options[] = { INT_MIN, -1, 0, INT_MAX };
	static const unsigned long values[] = { 0, INT_MAX, UINT_MAX, LONG_MAX, ULONG_MAX };
	int fd = open_counter(TP_SYS_PRCTL);

	for (size_t i = 0; i < ARRAY_SIZE(ops) * ARRAY_SIZE(options) * ARRAY_SIZE(values); i++) {
		size_t op = i % ARRAY_SIZE(ops), pair = i / ARRAY_SIZE(ops);
		unsigned long value = values[pair % ARRAY_SIZE(values)];
		int option = options[pair / ARRAY_SIZE(values)];
		const char *filter = tp_format("option %s arg2", ops[op]);

		EXPECT_EQ(holds(NUMBER(option), op, NUMBER(value)),
			  PASSED(fd, filter, syscall(__NR_prctl, WITH_GARBAGE(option), value)))
			TH_LOG("'%s' with %d, %lu", filter, option, value);
	}
}

#define NARROW_ARGS "sb=$arg2:s8 ub=$arg2:u8 sw=$arg2:s16 uw=$arg2:u16 sl=$arg2:s32 ul=$arg2:u32"

FIXTURE(narrow) {};

FIXTURE_SETUP(narrow)
{
	NEED_ROOT();
	if (!tp_has_kprobes())
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");
	tp_kprobe_add(NARROW_ARGS);
}

FIXTURE_TEARDOWN_PARENT(narrow)
{
	tp_kprobe_remove();
}

/* Every pair of the fields, which are all cut from one value. */
TEST_F(narrow, fields_are_compared_by_value)
{
	static const char *const names[] = { "sb", "ub", "sw", "uw", "sl", "ul" };
	static const unsigned int values[] = { 0x7f, 0x80, 0x8000, 0x80007f80, 0xffffffff };
	const size_t nr = ARRAY_SIZE(names);
	int fd = open_counter(TP_KPROBE);

	for (size_t i = 0; i < nr * nr * ARRAY_SIZE(ops); i++) {
		size_t left = i % nr, right = i / nr % nr, op = i / nr / nr;

		tp_set_filter(fd, "%s %s %s", names[left], ops[op], names[right]);
		for (size_t j = 0; j < ARRAY_SIZE(values); j++) {
			__u32 v = values[j];
			const struct number n[] = {
				NUMBER((__s8)v), NUMBER((__u8)v), NUMBER((__s16)v),
				NUMBER((__u16)v), NUMBER((__s32)v), NUMBER(v),
			};
			__u64 before = tp_count(fd);

			tp_prctl(v, 0, 0, 0);
			ASSERT_EQ(holds(n[left], op, n[right]), tp_count(fd) - before)
				TH_LOG("%s %s %s with %#x", names[left], ops[op], names[right], v);
		}
	}
}

TEST_F(user, a_field_against_a_generic_one)
{
	int fd = open_counter(TP_SYS_PRCTL);

	tp_pin(0, 1);
	EXPECT_EQ(1, PASSED(fd, "arg2 == CPU", tp_hit(10)));
	EXPECT_EQ(8, PASSED(fd, "CPU < arg2", tp_hit(10)));
	EXPECT_EQ(1, PASSED(fd, "arg2 == TGID", tp_prctl(getpid(), 0, 0, 0)));
	EXPECT_EQ(1, PASSED(fd, "UID == arg2", tp_prctl(variant->uid, 0, 0, 0)));
	EXPECT_EQ(0, PASSED(fd, "UID == arg2", tp_prctl(variant->uid + 1, 0, 0, 0)));
	EXPECT_EQ(2, PASSED(fd, "!(arg2 > CPU)&&(arg3==arg4)", tp_hit(10)));
}

/* A string of any length in the record, against the task's name. */
TEST_F(user, a_dynamic_string_against_comm)
{
	int fd = open_counter("syscalls/sys_enter_faccessat");

	prctl(PR_SET_NAME, "abc");
	EXPECT_EQ(1, PASSED(fd, "__filename_val == COMM", syscall(__NR_faccessat, -1, "abc", 0)));
	EXPECT_EQ(0, PASSED(fd, "__filename_val == COMM", syscall(__NR_faccessat, -1, "ab", 0)));
	EXPECT_EQ(0, PASSED(fd, "COMM == __filename_val", syscall(__NR_faccessat, -1, "abcd", 0)));
	EXPECT_EQ(1, PASSED(fd, "COMM != __filename_val", syscall(__NR_faccessat, -1, "abd", 0)));
}

TEST(two_arrays_of_characters)
{
	int fd;

	NEED_ROOT();
	fd = open_counter("task/task_rename");
	prctl(PR_SET_NAME, "fifteen-letters");
	EXPECT_EQ(1, PASSED(fd, "oldcomm == newcomm", prctl(PR_SET_NAME, "fifteen-letters")));
	EXPECT_EQ(0, PASSED(fd, "oldcomm == newcomm", prctl(PR_SET_NAME, "fifteen")));
	EXPECT_EQ(0, PASSED(fd, "oldcomm != newcomm", prctl(PR_SET_NAME, "fifteen")));
	EXPECT_EQ(1, PASSED(fd, "oldcomm != newcomm", prctl(PR_SET_NAME, "")));
}

/* perf fills in common_flags only for a filter that reads it, on either side. */
TEST(a_context_field_on_the_right)
{
	int fd;

	NEED_ROOT();
	tp_pin(0, 0);
	fd = open_counter("sched/sched_switch");

	/* CPU is 0, and the flags are not, as a switch has interrupts off. */
	EXPECT_GT(PASSED(fd, "CPU < common_flags", usleep(10000)), 0);
	EXPECT_EQ(0, PASSED(fd, "CPU == common_flags", usleep(10000)));
}

static void *hit_thrice(void *unused)
{
	tp_hit(3);
	return NULL;
}

/* One hit by this thread, 3 by another, and 10 by another process. */
static void hit_from_relatives(void)
{
	pthread_t thread;
	pid_t pid;

	tp_hit(1);
	if (pthread_create(&thread, NULL, hit_thrice, NULL) || pthread_join(thread, NULL))
		tp_die("cannot run a thread");

	pid = tp_must(fork());
	if (!pid) {
		tp_hit(10);
		_exit(0);
	}
	tp_must(waitpid(pid, NULL, 0));
}

static int open_inherited(void)
{
	struct perf_event_attr attr = tp_user_counter(TP_SYS_PRCTL);

	attr.inherit = 1;
	return tp_open(attr, 0, -1, -1);
}

TEST_F(user, tgid_is_the_process)
{
	int fd = open_inherited();

	EXPECT_EQ(4, PASSED(fd, tp_format("TGID == %d", getpid()), hit_from_relatives()));
	EXPECT_EQ(10, PASSED(fd, tp_format("TGID != %d", getpid()), hit_from_relatives()));
	EXPECT_EQ(3, PASSED(fd, "TGID != common_pid", hit_from_relatives()));
	EXPECT_EQ(14, PASSED(fd, "TGID > -1", hit_from_relatives()));
}

TEST(tgid_is_that_of_the_initial_namespace)
{
	int fd;

	NEED_ROOT();
	if (unshare(CLONE_NEWPID))
		SKIP(return, "needs CONFIG_PID_NS");

	fd = open_inherited();
	tp_set_filter(fd, "TGID != 1 && TGID == common_pid");
	if (!tp_must(fork())) {
		tp_hit(getpid());
		_exit(0);
	}
	tp_must(wait(NULL));
	EXPECT_EQ(1, tp_count(fd));
}

TEST_F(user, uid_is_the_real_one)
{
	const uid_t high = 3000000000U;
	int fd = open_counter(TP_SYS_PRCTL);

	EXPECT_EQ(1, PASSED(fd, tp_format("UID == %u", variant->uid), tp_hit(1)));
	EXPECT_EQ(0, PASSED(fd, tp_format("UID != %u", variant->uid), tp_hit(1)));

	tp_become(0);
	tp_must(setresuid(high, 0, 0));
	EXPECT_EQ(0, PASSED(fd, "UID == 0", tp_hit(1)));
	EXPECT_EQ(1, PASSED(fd, tp_format("UID == %u", high), tp_hit(1)));
	EXPECT_EQ(1, PASSED(fd, "UID > 1000", tp_hit(1)));
}

TEST_HARNESS_MAIN
