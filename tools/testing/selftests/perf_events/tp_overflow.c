// SPDX-License-Identifier: GPL-2.0
/*
 * What surrounds the samples of a tracepoint: lost records, wake-ups, limits,
 * throttling, and the fields that tell the context of the hit.
 *
 * Each test runs on a plain event, and on one with an event limit that it
 * never reaches and which therefore needs the general overflow handling.
 */
#define _GNU_SOURCE

#include <poll.h>
#include <signal.h>

#include <sys/epoll.h>
#include <sys/utsname.h>

#include "kselftest_harness.h"
#include "lib/event.h"
#include "lib/ring.h"

#define TYPE	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
		 PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)

FIXTURE(overflow) {
	struct perf_event_attr attr;
	struct tp_field arg2;
	long sample_rate;
};

FIXTURE_VARIANT(overflow) {
	int limit;
};

FIXTURE_VARIANT_ADD(overflow, plain) { 0 };
FIXTURE_VARIANT_ADD(overflow, limited) { 1 << 30 };

FIXTURE_SETUP(overflow)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());

	tp_pin(0, 0);
	self->attr = tp_sampler(tp_id(TP_PRCTL), 1, TYPE);
	self->arg2 = tp_field(TP_PRCTL, "arg2");
	self->sample_rate = tp_read_long(TP_SAMPLE_RATE);
}

FIXTURE_TEARDOWN_PARENT(overflow)
{
	tp_restore_sysctl(TP_SAMPLE_RATE, self->sample_rate);
}

static int open_sampler(struct perf_event_attr attr, int limit, struct tp_ring *ring, int pages)
{
	int fd;

	attr.disabled = 1;
	fd = tp_open(attr, 0, -1, -1);
	*ring = tp_map(fd, pages, false);
	if (limit)
		tp_must(ioctl(fd, PERF_EVENT_IOC_REFRESH, limit));
	else
		tp_enable(fd);
	return fd;
}

/* The ring holds a LOST record for @lost samples, and then one sample. */
static void check_lost(struct __test_metadata *_metadata, int fd, struct tp_ring *ring,
		       bool sample_id_all, __u64 lost)
{
	union tp_record rec;

	ASSERT_TRUE(tp_next(ring, &rec));
	ASSERT_EQ(PERF_RECORD_LOST, rec.header.type);
	ASSERT_EQ((sample_id_all ? 7 : 3) * sizeof(__u64), rec.header.size);
	EXPECT_EQ(tp_event_id(fd), rec.words[1]);
	EXPECT_EQ(lost, rec.words[2]);
	if (sample_id_all) {
		pid_t pid;

		memcpy(&pid, &rec.words[3], sizeof(pid));
		EXPECT_EQ(getpid(), pid);
		EXPECT_EQ(tp_event_id(fd), rec.words[6]);
	}

	ASSERT_TRUE(tp_next(ring, &rec));
	EXPECT_EQ(tp_event_id(fd), tp_parse(&rec, TYPE).identifier);
	EXPECT_FALSE(tp_next(ring, &rec));
}

TEST_F(overflow, lost)
{
	const int hits = getpagesize() / 16;
	union tp_record rec;
	struct tp_ring ring;

	self->attr.read_format = PERF_FORMAT_LOST;
	for (int id_all = 0; id_all < 2; id_all++) {
		int fd, kept, lost = 0;

		self->attr.sample_id_all = id_all;
		fd = open_sampler(self->attr, variant->limit, &ring, 1);

		/* Each pass starts at another offset. */
		for (int pass = 1; pass <= 8; pass++) {
			tp_hit(hits);
			for (kept = 0; tp_next(&ring, &rec); kept++)
				ASSERT_EQ(kept, tp_value(tp_parse(&rec, TYPE).raw, self->arg2));
			ASSERT_LT(0, kept);
			ASSERT_EQ((getpagesize() - 1) / rec.header.size, kept);

			tp_hit(1);
			check_lost(_metadata, fd, &ring, id_all, hits - kept);
			lost += hits - kept;
			EXPECT_EQ(lost, tp_read(fd, 1));
			EXPECT_EQ(pass * (hits + 1), tp_count(fd));
		}
	}
}

/* A ring is never filled to the last byte, which would look empty. */
TEST_F(overflow, exactly_full)
{
	const int fit = getpagesize() / 16;
	struct tp_ring ring;
	int fd;

	self->attr.sample_type = PERF_SAMPLE_TID;
	self->attr.read_format = PERF_FORMAT_LOST;
	fd = open_sampler(self->attr, variant->limit, &ring, 1);
	tp_hit(fit);
	EXPECT_EQ(fit - 1, tp_samples(&ring));
	EXPECT_EQ(1, tp_read(fd, 1));
}

TEST_F(overflow, paused)
{
	struct tp_ring ring;
	int fd = open_sampler(self->attr, variant->limit, &ring, 1);

	tp_must(ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	tp_hit(7);
	EXPECT_EQ(0, tp_samples(&ring));

	tp_must(ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));
	tp_hit(1);
	check_lost(_metadata, fd, &ring, false, 7);
	EXPECT_EQ(8, tp_count(fd));
}

/* A read-only mapping has no tail: nothing is lost, and the oldest records go. */
TEST_F(overflow, overwritten)
{
	const int hits = getpagesize() / 16;
	struct tp_ring ring;
	union tp_record rec;
	__u64 size;
	int fd;

	fd = open_sampler(self->attr, variant->limit, &ring, 1);
	tp_hit(1);
	size = ring.page->data_head;
	tp_unmap(&ring);

	/* With no ring at all, hits are only counted. */
	tp_hit(5);
	EXPECT_EQ(6, tp_count(fd));

	ring = tp_map(fd, 1, true);
	tp_hit(hits);
	ASSERT_EQ(hits * size, ring.page->data_head);
	for (int i = hits - getpagesize() / size; i < hits; i++) {
		tp_ring_record(&ring, &rec, i * size, hits * size);
		ASSERT_EQ(i, tp_value(tp_parse(&rec, TYPE).raw, self->arg2));
	}
}

/*
 * The reader is woken by every @events'th sample, if that is not 0, and each
 * time that @watermark more bytes have been written.
 */
static void check_wakeups(struct __test_metadata *_metadata, int fd, struct tp_ring *ring,
			  int events, __u64 watermark, int hits)
{
	struct epoll_event ready = { .events = EPOLLIN | EPOLLET };
	int epoll = tp_must(epoll_create1(0)), wakeups = 0;
	__u64 mark = 0;

	tp_must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &ready));
	for (int n = 1; n <= hits; n++) {
		__u64 old = mark;

		tp_hit(1);
		ASSERT_EQ(1, tp_samples(ring));
		if (ring->seen - mark > watermark)
			mark += watermark;
		if (events && n % events == 0)
			mark++;

		/* Only the wait queue gets an event past an edge-triggered epoll. */
		if (mark != old) {
			ASSERT_EQ(1, epoll_wait(epoll, &ready, 1, TP_PATIENCE / TP_MSEC))
				TH_LOG("no wake-up at hit %d", n);
			wakeups++;
		}
		ASSERT_EQ(0, poll(&(struct pollfd) { fd, POLLIN }, 1, 0))
			TH_LOG("a wake-up at hit %d", n);
	}
	EXPECT_LT(1, wakeups);
	tp_disable(fd);
}

TEST_F(overflow, wakeup_events)
{
	struct tp_ring ring;

	for (int events = 0; events <= 7; events += 1 + events) {
		self->attr.wakeup_events = events;
		check_wakeups(_metadata, open_sampler(self->attr, variant->limit, &ring, 1),
			      &ring, events, getpagesize() / 2, getpagesize() / 32);
	}
}

TEST_F(overflow, watermark)
{
	struct tp_ring ring;

	self->attr.watermark = 1;
	for (int bytes = 200; bytes <= 1000; bytes += 280) {
		self->attr.wakeup_watermark = bytes;
		check_wakeups(_metadata, open_sampler(self->attr, variant->limit, &ring, 1),
			      &ring, 0, bytes, 100);
	}
}

/* What held when the event was opened need not hold at the next hit. */
TEST_F(overflow, late_changes)
{
	struct timespec patience = { .tv_sec = TP_PATIENCE / TP_MSEC / 1000 };
	struct tp_ring ring;
	__u64 period = 5;
	sigset_t sigio;
	int fd, counter, cut, left;

	self->attr.wakeup_events = 1;
	fd = open_sampler(self->attr, variant->limit, &ring, 4);
	counter = tp_open(tp_counter(self->attr.config), 0, -1, -1);
	tp_hit(10);
	EXPECT_EQ(10, tp_samples(&ring));

	sigemptyset(&sigio);
	sigaddset(&sigio, SIGIO);
	tp_must(sigprocmask(SIG_BLOCK, &sigio, NULL));
	tp_must(fcntl(fd, F_SETOWN, getpid()));
	tp_must(fcntl(fd, F_SETFL, O_ASYNC));
	tp_hit(1);
	EXPECT_EQ(SIGIO, sigtimedwait(&sigio, NULL, &patience));
	EXPECT_EQ(1, tp_samples(&ring));
	tp_must(fcntl(fd, F_SETFL, 0));

	tp_set_filter(fd, "arg2 < 20");
	tp_set_filter(counter, "arg2 < 4");
	tp_hit(30);
	EXPECT_EQ(20, tp_samples(&ring));
	EXPECT_EQ(10 + 1 + 4, tp_count(counter));

	/* On a running event the first period is cut short, by up to two samples. */
	tp_must(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
	tp_hit(1);
	cut = tp_samples(&ring);
	EXPECT_GE(2, cut);
	tp_hit(20);
	EXPECT_EQ(4, tp_samples(&ring));

	period = 1;
	tp_must(ioctl(fd, PERF_EVENT_IOC_PERIOD, &period));
	tp_hit(20);
	EXPECT_EQ(20, tp_samples(&ring));

	/* The ioctl adds to what the samples so far have left of the limit. */
	left = variant->limit ? variant->limit - (10 + 1 + 20 + cut + 4 + 20) : 0;
	tp_must(ioctl(fd, PERF_EVENT_IOC_REFRESH, 3 - left));
	tp_hit(20);
	EXPECT_EQ(3, tp_samples(&ring));
}

/* With a frequency, PERF_SAMPLE_PERIOD does not make every hit a sample. */
TEST_F(overflow, frequency)
{
	__u64 deadline = tp_now() + TP_PATIENCE, period = 0;
	union tp_record rec;
	struct tp_ring ring;

	self->attr.freq = 1;
	self->attr.sample_freq = 10;
	self->attr.sample_type = PERF_SAMPLE_PERIOD;
	open_sampler(self->attr, variant->limit, &ring, 4);

	while (period <= 1) {
		ASSERT_LT(tp_now(), deadline);
		tp_hit(100);
		while (period <= 1 && tp_next(&ring, &rec)) {
			if (rec.header.type == PERF_RECORD_SAMPLE)
				period = tp_parse(&rec, PERF_SAMPLE_PERIOD).period;
		}
	}
}

/* The first overflow of a hit is never throttled, whatever the rate. */
TEST_F(overflow, not_throttled)
{
	struct tp_ring ring;
	int fd = open_sampler(self->attr, variant->limit, &ring, 4);

	tp_write_long(TP_SAMPLE_RATE, 1);
	for (int i = 0; i < 20; i++) {
		tp_hit(100);
		ASSERT_EQ(100, tp_samples(&ring));
	}
	EXPECT_EQ(2000, tp_count(fd));
}

/* Later ones are: with a period of 1, a hit that weighs n overflows n times. */
TEST_F(overflow, throttled)
{
	__u64 deadline = tp_now() + TP_PATIENCE;
	struct tp_tally tally = {};
	struct tp_ring ring;

	tp_write_long(TP_SAMPLE_RATE, 5000);
	open_sampler(tp_sampler(tp_id("sched/sched_stat_runtime"), 1, PERF_SAMPLE_TID),
		     variant->limit, &ring, 16);

	while (tally.unthrottles < 10) {
		ASSERT_LT(tp_now(), deadline);
		tp_burn(TP_MSEC);
		tp_tally(&ring, &tally);
	}

	/* A tick allows 5000 / HZ samples, and HZ is from 24 to 1200. */
	EXPECT_LT(tally.throttles, tally.samples);
	EXPECT_GT((tally.throttles + 1) * 5000 / 24, tally.samples);
}

/*
 * signal_generate is hit under a spinlock with interrupts off, TP_PRCTL with
 * neither. Their records are built in the same buffer, so when they take turns
 * a field that was not filled in has the other's value. On PREEMPT_RT the lock
 * only disables migration, which shows in the upper half of the preempt count.
 */
struct context {
	const char *name;
	bool irqs_off;
	int preempt_count;
};

static void alternate(int times)
{
	signal(SIGUSR1, SIG_IGN);
	while (times--) {
		tp_hit(1);
		kill(getpid(), SIGUSR1);
	}
}

static void check_filter(struct __test_metadata *_metadata, int id, const char *test, int value,
			 bool matches)
{
	int fd = tp_open(tp_counter(id), 0, -1, -1);

	tp_set_filter(fd, "%s %d", test, value);
	alternate(5);
	EXPECT_EQ(matches ? 5 : 0, tp_count(fd))
		TH_LOG("event %d, filter %s %d", id, test, value);
	close(fd);
}

static void check_context(struct __test_metadata *_metadata, int limit,
			  const struct context *c, const struct context *other)
{
	struct tp_field preempt_count = tp_field(c->name, "common_preempt_count");
	struct tp_field flags = tp_field(c->name, "common_flags");
	struct tp_ring ring, other_ring;
	int id = tp_id(c->name), fd, other_fd;
	union tp_record rec;

	other_fd = open_sampler(tp_sampler(tp_id(other->name), 1, TYPE), 1 << 30, &other_ring, 1);

	/* Filters first, with no listener that wants the record itself. */
	check_filter(_metadata, id, "common_flags &", TP_FLAG_IRQS_OFF, c->irqs_off);
	check_filter(_metadata, id, "common_preempt_count &", 1, c->preempt_count & 1);
	check_filter(_metadata, id, "common_preempt_count &", 2, c->preempt_count & 2);
	check_filter(_metadata, id, "common_preempt_count &", 0x10, c->preempt_count & 0x10);
	check_filter(_metadata, id, "common_pid == 0 || common_flags &", TP_FLAG_IRQS_OFF,
		     c->irqs_off);
	check_filter(_metadata, id, "common_type ==", id, true);
	check_filter(_metadata, id, "common_pid ==", getpid(), true);

	fd = open_sampler(tp_sampler(id, 1, TYPE), limit, &ring, 1);
	alternate(5);
	for (int i = 0; i < 5; i++) {
		const void *raw;

		ASSERT_TRUE(tp_next(&ring, &rec));
		raw = tp_parse(&rec, TYPE).raw;
		EXPECT_EQ(c->irqs_off, tp_value(raw, flags) & TP_FLAG_IRQS_OFF);
		EXPECT_EQ(c->preempt_count, tp_value(raw, preempt_count));
	}
	tp_disable(fd);
	tp_disable(other_fd);
}

TEST_F(overflow, context)
{
	/* The probe itself disables preemption once. */
	static const struct context plain = { TP_PRCTL, false, 1 };
	struct context locked = { "signal/signal_generate", true, 2 };
	struct utsname uts;

	tp_must(uname(&uts));
	if (!strstr(uts.version, "PREEMPT"))
		SKIP(return, "needs a preempt count");
	if (strstr(uts.version, "PREEMPT_RT")) {
		locked.irqs_off = false;
		locked.preempt_count = 0x11;
	}

	tp_hold(locked.name);
	check_context(_metadata, variant->limit, &plain, &locked);
	check_context(_metadata, variant->limit, &locked, &plain);
}

int main(int argc, char **argv)
{
	tp_hold(TP_PRCTL);
	return test_harness_run(argc, argv);
}
