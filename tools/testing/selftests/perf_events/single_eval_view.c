// SPDX-License-Identifier: GPL-2.0
/* What each of several consumers sees of a known series of hits. */
#include <time.h>

#include "single_eval.h"

#define HITS 100

/* From enum trace_flag_type. */
#define FLAG_HARDIRQ	0x08
#define FLAG_SOFTIRQ	0x10
#define FLAG_NMI	0x40
#define CONTEXT_FLAGS	(FLAG_HARDIRQ | FLAG_SOFTIRQ | FLAG_NMI)

enum { A, B, PERF_1, PERF_2, NR_CONSUMERS };

static struct consumer *all[NR_CONSUMERS];

static void open_all(const char *event, const char *filter)
{
	all[A] = instance_open("a", event, filter);
	all[PERF_1] = perf_open(event, filter, -1);
	all[B] = instance_open("b", event, filter);
	all[PERF_2] = perf_open(event, filter, 0);
}

static struct record *record(struct consumer *c, int i)
{
	return &c->cpu[0].records[i];
}

static void fire(void)
{
	EQUAL(ask((struct request) { HIT, HITS }), HITS);
}

/* @c has received @nr hits, from @first in steps of @step, and no others. */
static void expect(struct consumer *c, int nr, int first, int step)
{
	EQUAL(drain(c, 0), nr);
	for (int i = 0; i < nr; i++) {
		check_hit(record(c, i), first + i * step, 0);
		EQUAL(record(c, i)->header->type, c->id);
		EQUAL(record(c, i)->header->pid, getpid());
	}
}

static bool same_payload(struct record *a, struct record *b)
{
	size_t end = a->hit->bytes.offset + a->hit->bytes.size;

	return !memcmp(a->header + 1, b->header + 1, end - sizeof(struct header));
}

static void expect_one_view(void)
{
	for (int c = 0; c < NR_CONSUMERS; c++) {
		if (!all[c])
			continue;
		expect(all[c], HITS, 0, 1);
		for (int i = 0; i < HITS; i++)
			REQUIRE(same_payload(record(all[A], i), record(all[c], i)));
	}
}

static void one_view(void)
{
	open_all(HIT_EVENT, NULL);
	fire();
	expect_one_view();
}

static void without_perf(void)
{
	all[A] = instance_open("a", HIT_EVENT, NULL);
	all[B] = instance_open("b", HIT_EVENT, NULL);
	fire();
	expect_one_view();
}

static void perf_first(void)
{
	all[PERF_1] = perf_open(HIT_EVENT, NULL, -1);
	all[A] = instance_open("a", HIT_EVENT, NULL);
	fire();
	expect_one_view();

	consumer_stop(all[A]);
	fire();
	expect(all[PERF_1], HITS, 0, 1);
	expect(all[A], 0, 0, 0);

	consumer_close(all[PERF_1]);
	EQUAL(ask((struct request) { HIT, HITS }), 0);
}

static void filters(void)
{
	struct consumer *odd = instance_open("a", HIT_EVENT, "seq & 1");
	struct consumer *sevens = instance_open("b", HIT_EVENT, "text ~ \"*7\"");
	struct consumer *last = perf_open(HIT_EVENT, "seq >= 90", -1);
	struct consumer *every = perf_open(HIT_EVENT, NULL, -1);

	/* This clock ticks at each reservation, and a few times more for each page. */
	instance_write(odd, "trace_clock", "counter");
	fire();
	expect(odd, HITS / 2, 1, 2);
	expect(sevens, 10, 7, 10);
	expect(last, 10, 90, 1);
	expect(every, HITS, 0, 1);
	REQUIRE(record(odd, HITS / 2 - 1)->time - record(odd, 0)->time < HITS * 3 / 4);
}

static int histogram_hits(struct consumer *c)
{
	char line[128];
	int hits = -1;
	FILE *f;

	snprintf(line, sizeof(line), TP_TRACEFS "/instances/%s/events/%s/hist",
		 c->instance, c->event);
	f = fopen(line, "r");
	REQUIRE(f);
	while (fgets(line, sizeof(line), f) && sscanf(line, " Hits: %d", &hits) != 1)
		;
	fclose(f);
	return hits;
}

static void triggers(void)
{
	struct consumer *hist = instance_open("c", HIT_EVENT, NULL);

	open_all(HIT_EVENT, NULL);
	instance_write_event(all[A], "trigger", "stacktrace");
	instance_write_event(all[B], "trigger", "traceoff if seq == 49");
	instance_write_event(hist, "trigger", "hist:keys=context if seq < 30");
	consumer_stop(hist);
	fire();

	expect(all[A], HITS, 0, 1);
	EQUAL(all[A]->cpu[0].others, HITS);
	expect(all[B], 50, 0, 1);
	EQUAL(all[B]->cpu[0].others, 0);
	expect(hist, 0, 0, 0);
	EQUAL(histogram_hits(hist), 30);
	expect(all[PERF_1], HITS, 0, 1);
}

static void pid_lists(void)
{
	struct consumer *not_me = instance_open("c", HIT_EVENT, NULL);
	struct consumer *parent = perf_open(HIT_EVENT, NULL, getppid());
	char me[16];

	sprintf(me, "%d", getpid());
	open_all(HIT_EVENT, NULL);
	instance_write(all[A], "set_event_pid", me);
	instance_write(all[B], "set_event_pid", "1");
	instance_write(not_me, "set_event_notrace_pid", me);
	fire();

	expect(all[A], HITS, 0, 1);
	expect(all[B], 0, 0, 0);
	expect(not_me, 0, 0, 0);
	expect(parent, 0, 0, 0);
	expect(all[PERF_2], HITS, 0, 1);
}

static __u64 now(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

static void expect_times(struct consumer *c, __u64 from, __u64 to)
{
	for (int i = 0; i < HITS; i++)
		REQUIRE(record(c, i)->time >= from && record(c, i)->time <= to);
}

static void clocks(void)
{
	__u64 mono, tai;

	open_all(HIT_EVENT, NULL);
	instance_write(all[A], "trace_clock", "tai");
	instance_write(all[B], "trace_clock", "counter");
	mono = now(CLOCK_MONOTONIC);
	tai = now(CLOCK_TAI);
	fire();

	expect_one_view();
	expect_times(all[A], tai, now(CLOCK_TAI));
	expect_times(all[B], 1, 100000);
	expect_times(all[PERF_1], mono, now(CLOCK_MONOTONIC));
}

static int preempt_count_alone(struct consumer *c)
{
	int count;

	fire();
	expect(c, HITS, 0, 1);
	count = record(c, 0)->header->preempt_count;
	consumer_close(c);
	return count;
}

static void headers(void)
{
	int ftrace = preempt_count_alone(instance_open("a", HIT_EVENT, NULL));
	int perf = preempt_count_alone(perf_open(HIT_EVENT, NULL, -1));

	open_all(HIT_EVENT, NULL);
	fire();
	expect_one_view();
	for (int c = 0; c < NR_CONSUMERS; c++)
		EQUAL(record(all[c], 0)->header->preempt_count, all[c]->instance ? ftrace : perf);
}

/* BPF overwrites the header of perf's record, and its verdict is for perf alone. */
static void bpf_veto(void)
{
	REQUIRE(tp_attach_stranger(HIT_EVENT, BPF_PROG_TYPE_TRACEPOINT, TP_RETURN_0) >= 0);
	open_all(HIT_EVENT, NULL);
	fire();

	expect(all[A], HITS, 0, 1);
	expect(all[B], HITS, 0, 1);
	expect(all[PERF_1], 0, 0, 0);
	EQUAL(read_tally(all[PERF_1]->cpu[0].fd).bpf, HITS);
}

static void expect_large(__u32 bytes, bool a, bool b, bool perf)
{
	bool fits[NR_CONSUMERS] = { a, b, perf, perf };

	EQUAL(ask((struct request) { HIT, 3, .bytes = bytes }), 3);
	for (int c = 0; c < NR_CONSUMERS; c++) {
		EQUAL(drain(all[c], 0), fits[c] ? 3 : 0);
		for (int i = 0; i < all[c]->cpu[0].nr; i++)
			check_hit(record(all[c], i), i, bytes);
	}
}

static void large_records(void)
{
	open_all(HIT_EVENT, NULL);
	instance_write(all[B], "buffer_subbuf_size_kb", "16");
	expect_large(3000, true, true, true);
	expect_large(6000, false, true, true);

	/* The scratch record need not hold this one, but nobody may lose by that. */
	ask((struct request) { HIT, 3, .bytes = OVERSIZE });
	EQUAL(drain(all[A], 0), 0);
	EQUAL(drain(all[B], 0), 3);
	check_hit(record(all[B], 2), 2, OVERSIZE);
	EQUAL(drain(all[PERF_1], 0), 0);
	EQUAL(read_tally(all[PERF_1]->cpu[0].fd).size, 3);

	expect_large(0, true, true, true);
}

static void padding(void)
{
	static const __u8 zeros[16];

	open_all(HIT_EVENT, NULL);
	instance_write(all[A], "events/single_eval/dirt/enable", "1");
	instance_write(all[B], "events/single_eval/dirt/enable", "1");
	perf_open("single_eval/dirt", NULL, -1);
	ask((struct request) { HIT_AFTER_DIRT, HITS });

	for (int c = 0; c < NR_CONSUMERS; c++) {
		expect(all[c], HITS, 0, 1);
		for (int i = 0; i < HITS; i++) {
			struct record *r = record(all[c], i);
			size_t end = r->hit->bytes.offset + r->hit->bytes.size;

			REQUIRE(!memcmp(r->hit->hole, zeros, sizeof(r->hit->hole)));
			REQUIRE(!memcmp(r->hit->unset, zeros, sizeof(r->hit->unset)));
			REQUIRE(!memchr(r->data + end, DIRT, r->size - end));
		}
	}
}

static void nested(void)
{
	static const int flags[NR_CONTEXTS] = {
		[IN_SOFTIRQ]	= FLAG_SOFTIRQ,
		[IN_HARDIRQ]	= FLAG_SOFTIRQ | FLAG_HARDIRQ,
		[IN_NMI]	= FLAG_SOFTIRQ | FLAG_HARDIRQ | FLAG_NMI,
	};

	open_all(HIT_EVENT, NULL);
	EQUAL(ask((struct request) { HIT_NESTED, HITS }), HITS * NR_CONTEXTS);

	for (int c = 0; c < NR_CONSUMERS; c++) {
		EQUAL(drain(all[c], 0), HITS * NR_CONTEXTS);

		/* The innermost hit is the first to be complete. */
		for (int i = 0; i < HITS * NR_CONTEXTS; i++) {
			struct record *r = record(all[c], i);
			int context = IN_NMI - i % NR_CONTEXTS;

			EQUAL(r->hit->context, context);
			EQUAL(r->header->flags & CONTEXT_FLAGS, flags[context]);
			check_hit(r, i / NR_CONTEXTS, 32 * context);
			REQUIRE(same_payload(r, record(all[A], i)));
		}
	}
}

static void count_getppid(const char *event, const char *condition)
{
	char filter[64];

	sprintf(filter, "common_pid == %d && %s == %d", getpid(), condition, SYS_getppid);
	open_all(event, filter);
	for (int i = 0; i < HITS; i++)
		syscall(SYS_getppid);
	for (int c = 0; c < NR_CONSUMERS; c++)
		EQUAL(drain(all[c], 0), HITS);
}

static void faultable(void)
{
	count_getppid("raw_syscalls/sys_enter", "id");
}

static void unshared(void)
{
	count_getppid("syscalls/sys_enter_getppid", "__syscall_nr");
}

static const char *cannot_nest(void)
{
	int fd = tp_must(open(CONTROL, O_WRONLY));
	struct request no_hits = { HIT_NESTED };
	bool refused = write(fd, &no_hits, sizeof(no_hits)) < 0 && errno == EOPNOTSUPP;

	close(fd);
	return refused ? "needs x86, without PREEMPT_RT" : NULL;
}

static const char *not_native(void)
{
	return tp_is_compat_task() ? "needs a native task" : NULL;
}

const struct test view_tests[] = {
	{ "two perf events and two instances: 100 evaluations, one view", one_view },
	{ "two instances without perf share a record", without_perf },
	{ "perf shares when an instance joins, and is left alone again", perf_first },
	{ "each has its own filter, which runs before the ring is touched", filters, true },
	{ "each has its own triggers, which fire once", triggers, true },
	{ "each has its own pid list", pid_lists, true },
	{ "each has its own clock", clocks, true },
	{ "each has the header that it has alone", headers },
	{ "a BPF program affects perf only", bpf_veto },
	{ "a large record reaches each consumer that has room", large_records, true },
	{ "padding shows nothing of the event before", padding },
	{ "hits nested in softirq, interrupt and NMI", nested, .missing = cannot_nest },
	{ "a faultable tracepoint reaches everyone", faultable },
	{ "a per-syscall event, which is not shared, reaches everyone", unshared,
	  .missing = not_native },
	{}
};
