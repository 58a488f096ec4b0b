// SPDX-License-Identifier: GPL-2.0
/* A uprobe's arguments: behind a bad pointer, at an indexed address, and $cut. */
#define _GNU_SOURCE

#include "kselftest_harness.h"
#include "lib/ring.h"
#include "lib/uprobe.h"

#define PROBE	"perf_selftest/args"

#if defined(__x86_64__)
#define FIRST	"%di"
#define SECOND	"%si"
#elif defined(__aarch64__)
#define FIRST	"%x0"
#define SECOND	"%x1"
#else
#define FIRST	""
#define SECOND	""
#endif

static void probed(const void *first, long second)
{
	asm volatile("");
}

static int define(const char *args)
{
	char definition[512];

	snprintf(definition, sizeof(definition), "p:" PROBE " /proc/self/exe:%#lx %s",
		 tp_file_offset(probed), args);
	return tp_write_file(TP_UPROBE_EVENTS, definition);
}

static struct tp_ring listen_to_probe(void)
{
	return tp_map(tp_open(tp_sampler(tp_id(PROBE), 1, PERF_SAMPLE_RAW), 0, -1, -1), 16, false);
}

/* Returns the hit's record, which lasts until the next one. */
static const void *hit(struct tp_ring *ring, const void *first, long second)
{
	void (*function)(const void *first, long second) = probed;
	static union tp_record rec;

	asm volatile("" : "+r" (function) : : "memory");
	function(first, second);
	if (!tp_next(ring, &rec))
		tp_die("the probe did not fire");
	return tp_parse(&rec, PERF_SAMPLE_RAW).raw;
}

static __u32 value(const void *raw, const char *name)
{
	return tp_value(raw, tp_field(PROBE, name));
}

FIXTURE(args) {};

FIXTURE_SETUP(args)
{
	if (tp_uprobe_missing())
		SKIP(return, "%s", tp_uprobe_missing());
	if (!*FIRST)
		SKIP(return, "the registers of this architecture are not known");
}

FIXTURE_TEARDOWN_PARENT(args)
{
	tp_write_file(TP_UPROBE_EVENTS, "-:" PROBE);
}

TEST_F(args, bad_pointer)
{
	const char *text = "abcd";
	struct tp_ring ring;
	const void *raw;

	ASSERT_EQ(0, define("n=+1(+0(" FIRST ")):u8 s=+0(+0(" FIRST ")):string t=$comm"));
	tp_pin(0, sched_getcpu());
	ring = listen_to_probe();

	raw = hit(&ring, &text, 0);
	EXPECT_EQ('b', value(raw, "n"));
	EXPECT_EQ(5, value(raw, "s") >> 16);

	raw = hit(&ring, NULL, 0);
	EXPECT_EQ(0, value(raw, "n"));
	EXPECT_EQ(0, value(raw, "s") >> 16);
}

TEST_F(args, bad_array_of_strings)
{
	const char * const texts[] = { "ab", "cde" };
	const char * const *array = texts;
	struct tp_ring ring;
	__u32 locations[2];

	ASSERT_EQ(0, define("s=+0(+0(" FIRST ")):string[2] t=$comm"));
	tp_pin(0, sched_getcpu());
	ring = listen_to_probe();

	for (int good = 1; good >= 0; good--) {
		memcpy(locations, hit(&ring, good ? &array : NULL, 0) + tp_field(PROBE, "s").offset,
		       sizeof(locations));
		EXPECT_EQ(good ? 3 : 0, locations[0] >> 16);
		EXPECT_EQ(good ? 4 : 0, locations[1] >> 16);
	}
}

TEST_F(args, indexed)
{
	static const int table[] = { 11, 22, 33, 44, 55 };
	struct tp_ring ring;

	ASSERT_EQ(0, define("a=+4(" FIRST "+" SECOND "*4):u32 b=" SECOND "*24:s32"));
	ring = listen_to_probe();
	for (int i = -2; i < 2; i++) {
		const void *raw = hit(&ring, table + 2, i);

		EXPECT_EQ(table[3 + i], value(raw, "a"));
		EXPECT_EQ(24 * i, (int)value(raw, "b"));
	}
}

TEST_F(args, bad_index)
{
	static const char * const bad[] = {
		FIRST "*", FIRST "*0", FIRST "*65536", FIRST "*2*2", FIRST "+*2", FIRST "+8*2",
		FIRST "+" SECOND, "%no+" SECOND "*2", FIRST "+%no*2", "%*2",
	};

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_NE(0, define(bad[i]))
			TH_LOG("%s was accepted", bad[i]);
	}
}

TEST_F(args, cut)
{
	static char text[5000];
	struct tp_ring ring;
	int cuts = 0;

	ASSERT_EQ(0, define("a=+0(" FIRST "):string a_cut=$cut:u8 b=+0(" SECOND
			    "):string b_cut=$cut:u8"));
	ring = listen_to_probe();

	/* Downwards, so that a whole string follows one that was cut. */
	memset(text, 'x', sizeof(text));
	for (int length = 4200; length > 4000; length--) {
		const void *raw;

		text[length] = '\0';
		raw = hit(&ring, text, (long)"short");
		ASSERT_EQ((value(raw, "a") >> 16) <= length, value(raw, "a_cut"));
		ASSERT_EQ(0, value(raw, "b_cut"));
		cuts += value(raw, "a_cut");
	}
	EXPECT_LT(100, cuts);
	EXPECT_GT(200, cuts);
	EXPECT_EQ(0, value(hit(&ring, NULL, 0), "a_cut"));
}

TEST_HARNESS_MAIN
