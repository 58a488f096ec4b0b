// SPDX-License-Identifier: GPL-2.0
/* PERF_FORMAT_MISSED: in a read(), in a sample and in a PERF_RECORD_READ. */
#define _GNU_SOURCE

#include <poll.h>
#include <sys/wait.h>

#include "lib/missed.h"
#include "lib/ring.h"
#include "tp_users.h"

#define SYS_PRCTL_EXIT	"syscalls/sys_exit_prctl"

#define EXPECT_WORDS(words, nr, ...) do {				\
	const __u64 want[] = { __VA_ARGS__ };				\
	size_t got = (nr);						\
									\
	ASSERT_EQ(ARRAY_SIZE(want), got);				\
	for (size_t word = 0; word < got; word++) {			\
		EXPECT_EQ(want[word], (words)[word])			\
			TH_LOG("in word %zu", word);			\
	}								\
} while (0)

#define EXPECT_READ(fd, ...) do {					\
	__u64 words[16];						\
									\
	EXPECT_WORDS(words, tp_must(read(fd, words, sizeof(words))) / 8, __VA_ARGS__); \
} while (0)

/* The next record has @type, and these words after the first @skip of its body. */
#define EXPECT_RECORD(ring, _type, skip, ...) do {			\
	union tp_record rec;						\
									\
	ASSERT_TRUE(tp_next(ring, &rec));				\
	ASSERT_EQ(_type, rec.header.type);				\
	EXPECT_WORDS(rec.words + 1 + (skip), rec.header.size / 8 - 1 - (skip), __VA_ARGS__); \
} while (0)

static struct perf_event_attr reader(const char *name, __u64 format)
{
	struct perf_event_attr attr = tp_user_counter(name);

	attr.read_format = format | PERF_FORMAT_MISSED;
	return attr;
}

/* Call prctl() @n times, while root has @program on the event @name. */
static void hit_under(const char *name, enum tp_program program, int n)
{
	uid_t uid = tp_become(0);
	int stranger = tp_must(tp_attach_stranger(name, BPF_PROG_TYPE_TRACEPOINT, program));

	tp_become(uid);
	tp_hit(n);
	close(stranger);
}

static void miss(int n)
{
	hit_under(TP_SYS_PRCTL, TP_RETURN_0, n);
}

/* A child that misses @missed hits and then gets one. It is stopped when this returns. */
static pid_t child_misses(int missed)
{
	pid_t pid = tp_must(fork());
	int status;

	if (!pid) {
		miss(missed);
		tp_hit(1);
		raise(SIGSTOP);
		_exit(0);
	}
	if (waitpid(pid, &status, WUNTRACED) != pid || !WIFSTOPPED(status))
		tp_die("the child did not stop");
	return pid;
}

static void end_child(pid_t pid)
{
	tp_must(kill(pid, SIGKILL));
	tp_must(waitpid(pid, NULL, 0));
}

TEST_F(user, is_the_last_word_of_each_format)
{
	int fds[PERF_FORMAT_MISSED];

	for (int format = 0; format < PERF_FORMAT_MISSED; format++)
		fds[format] = tp_open(reader(TP_SYS_PRCTL, format), 0, -1, -1);
	tp_hit(3);
	miss(20);

	/* Each bit of a format adds one word to the value. */
	for (int format = 0; format < PERF_FORMAT_MISSED; format++) {
		int nr = 2 + __builtin_popcount(format);
		__u64 words[8];

		ASSERT_EQ(nr * 8, read(fds[format], words, sizeof(words)));
		EXPECT_EQ(20, words[nr - 1]);
		EXPECT_TRUE(!(format & PERF_FORMAT_LOST) || !words[nr - 2]);

		EXPECT_EQ(-1, read(fds[format], words, (nr - 1) * 8));
		EXPECT_EQ(ENOSPC, errno);
	}
	EXPECT_READ(fds[0], 3, 20);
	EXPECT_READ(fds[PERF_FORMAT_ID | PERF_FORMAT_LOST],
		    3, tp_event_id(fds[PERF_FORMAT_ID | PERF_FORMAT_LOST]), 0, 20);
}

TEST_F(user, reset_clears_it)
{
	int fd = tp_open(reader(TP_SYS_PRCTL, 0), 0, -1, -1);

	miss(20);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_RESET, 0));
	miss(2);
	EXPECT_READ(fd, 0, 2);
}

TEST_F(user, each_member_of_a_group_has_its_own)
{
	struct perf_event_attr dummy = tp_software(PERF_COUNT_SW_DUMMY);
	struct perf_event_attr attr = reader(TP_SYS_PRCTL, PERF_FORMAT_GROUP);
	int leader;

	attr.disabled = 1;
	dummy.exclude_kernel = 1;
	leader = tp_open(attr, 0, -1, -1);
	tp_open(dummy, 0, -1, leader);
	tp_open(tp_user_counter(SYS_PRCTL_EXIT), 0, -1, leader);
	tp_enable(leader);

	miss(20);
	hit_under(SYS_PRCTL_EXIT, TP_RETURN_0, 7);
	EXPECT_READ(leader, 3, 7, 20, 0, 0, 20, 7);
}

TEST_F(user, children_are_included_once)
{
	struct perf_event_attr attr = reader(TP_SYS_PRCTL, 0);
	int single, group;
	pid_t children[2];

	attr.inherit = 1;
	single = tp_open(attr, 0, -1, -1);
	attr.read_format |= PERF_FORMAT_GROUP;
	attr.disabled = 1;
	group = tp_open(attr, 0, -1, -1);
	attr.disabled = 0;
	tp_open(attr, 0, -1, group);
	tp_enable(group);

	miss(1);
	children[0] = child_misses(20);
	children[1] = child_misses(300);
	for (int dead = 0; dead <= 2; dead++) {
		EXPECT_READ(single, 2, 321);
		EXPECT_READ(group, 2, 2, 321, 2, 321);
		if (dead < 2)
			end_child(children[dead]);
	}
}

TEST_F(user, samples_tell_when)
{
	struct perf_event_attr attr = reader(TP_SYS_PRCTL, PERF_FORMAT_LOST);
	struct tp_ring single, group;

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_READ;
	single = tp_map(tp_open(attr, 0, -1, -1), 1, false);
	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_MISSED;
	attr.disabled = 1;
	group = tp_map(tp_open(attr, 0, -1, -1), 1, false);
	tp_open(tp_user_counter(SYS_PRCTL_EXIT), 0, -1, group.fd);
	tp_enable(group.fd);

	tp_hit(1);
	miss(5);
	tp_hit(1);
	hit_under(SYS_PRCTL_EXIT, TP_RETURN_0, 1);
	miss(7);
	tp_hit(1);

	EXPECT_RECORD(&single, PERF_RECORD_SAMPLE, 0, 1, 0, 0);
	EXPECT_RECORD(&single, PERF_RECORD_SAMPLE, 0, 2, 0, 5);
	EXPECT_RECORD(&single, PERF_RECORD_SAMPLE, 0, 3, 0, 5);
	EXPECT_RECORD(&single, PERF_RECORD_SAMPLE, 0, 4, 0, 12);

	EXPECT_RECORD(&group, PERF_RECORD_SAMPLE, 0, 2, 1, 0, 0, 0);
	EXPECT_RECORD(&group, PERF_RECORD_SAMPLE, 0, 2, 2, 5, 6, 0);
	EXPECT_RECORD(&group, PERF_RECORD_SAMPLE, 0, 2, 3, 5, 7, 0);
	EXPECT_RECORD(&group, PERF_RECORD_SAMPLE, 0, 2, 4, 12, 14, 1);
}

TEST_F(user, records_of_a_child_have_the_total)
{
	struct perf_event_attr attr = reader(TP_SYS_PRCTL, 0);
	struct tp_ring ring;

	tp_pin(0, 0);
	attr.inherit = 1;
	attr.inherit_stat = 1;
	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ;
	ring = tp_map(tp_open(attr, 0, 0, -1), 1, false);

	miss(1);
	end_child(child_misses(20));

	/* Both begin with the pid and tid. */
	EXPECT_RECORD(&ring, PERF_RECORD_SAMPLE, 1, 1, 21);
	EXPECT_RECORD(&ring, PERF_RECORD_READ, 1, 1, 21);
}

TEST_F(user, other_events_miss_nothing)
{
	struct perf_event_attr attr = tp_software(PERF_COUNT_SW_TASK_CLOCK);
	int fd;

	attr.exclude_kernel = 1;
	attr.read_format = PERF_FORMAT_MISSED;
	fd = tp_open(attr, 0, -1, -1);
	miss(20);
	EXPECT_EQ(0, tp_read(fd, 1));

	attr.read_format = PERF_FORMAT_MAX;
	EXPECT_EQ(-EINVAL, tp_try_open(attr, 0, -1, -1, 0));
}

TEST_F(user, hits_in_the_kernel_are_told_to_root_alone)
{
	int fd = tp_open(reader(TP_PRCTL, 0), 0, -1, -1);

	hit_under(TP_PRCTL, TP_RETURN_0, 20);
	EXPECT_READ(fd, 0, variant->uid ? 0 : 20);
}

TEST(recursion_is_included)
{
	int fd;

	NEED_ROOT();
	fd = tp_open(reader(TP_PRINTK_EVENT, 0), 0, -1, -1);
	hit_under(TP_PRCTL, TP_CALL_PRINTK, 20);
	EXPECT_READ(fd, 0, 20);
	EXPECT_EQ(20, read_tally(fd).recursion);
}

TEST(size_is_included)
{
	struct user_event event;
	int fd;

	NEED_ROOT();
	if (user_event_register(&event))
		SKIP(return, "needs CONFIG_USER_EVENTS");

	fd = tp_open(reader(USER_EVENT, 0), 0, -1, -1);
	tp_set_filter(fd, "n != 0");
	ASSERT_TRUE(user_event_write(&event, OVERSIZE));
	ASSERT_TRUE(user_event_write(&event, OVERSIZE));
	ASSERT_TRUE(user_event_write(&event, 4));
	EXPECT_READ(fd, 1, 2);
	EXPECT_EQ(2, read_tally(fd).size);
	close(fd);
}

TEST(waking_a_reader_is_left_out)
{
	struct perf_event_attr attr;
	struct tally tally;
	int waking, sampler;
	pid_t pid;

	NEED_ROOT();
	tp_pin(0, 0);
	waking = tp_open(reader("sched/sched_waking", 0), -1, 0, -1);
	attr = tp_sampler(tp_id(TP_PRCTL), 1, 0);
	attr.wakeup_events = 1;
	sampler = tp_map(tp_open(attr, 0, -1, -1), 1, false).fd;

	pid = tp_must(fork());
	if (!pid)
		_exit(poll(&(struct pollfd) { .fd = sampler, .events = POLLIN }, 1, -1) != 1);
	tp_wait_for_sleep(pid);
	tp_hit(1);
	tp_must(waitpid(pid, NULL, 0));
	tp_disable(waking);

	tally = read_tally(waking);
	EXPECT_GT(tally.self, 0);
	EXPECT_EQ(tally.bpf + tally.recursion + tally.size, tp_read(waking, 1));
}

TEST_HARNESS_MAIN
