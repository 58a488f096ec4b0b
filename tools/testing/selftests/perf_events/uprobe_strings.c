// SPDX-License-Identifier: GPL-2.0
/* A uprobe's strings are cut if they must be, and never at the cost of a short one. */
#define _GNU_SOURCE

#include <stdalign.h>

#include <sys/param.h>

#include "kselftest_harness.h"
#include "lib/ring.h"
#include "lib/uprobe.h"

#define PROBE		"perf_selftest/strings"
#define ENABLE		TP_TRACEFS "/events/" PROBE "/enable"
#define NR_STRINGS	3
#define MAX_LENGTH	4095

/* What a record may need besides its strings, at most. */
#define OVERHEAD	128

/* The first string starts within a page. */
static struct {
	alignas(4096) char before[100];
	char text[NR_STRINGS][10000];
} memory;
static char *text[NR_STRINGS] = { memory.text[0], memory.text[1], memory.text[2] };

static const int cases[][NR_STRINGS] = {
	{ 5, 0, 9 },
	{ 3900, 0, 9 },
	{ 4050, 1, 0 },
	{ 4094, 0, 0 },
	{ 4095, 0, 0 },
	{ 4096, 0, 0 },
	{ 6000, 9, 200 },
	{ 9, 9000, 200 },
	{ 9, 200, 6000 },
	{ 3000, 3000, 9 },
	{ 6000, 6000, 6000 },
};

static void probed(void)
{
	asm volatile("");
}

static void hit(const int *lengths)
{
	memset(&memory, 0, sizeof(memory));
	for (int i = 0; i < NR_STRINGS; i++)
		memset(text[i], 'a' + i, lengths[i]);
	asm volatile("" : : : "memory");
	tp_call(probed);
}

FIXTURE(strings) {};
FIXTURE_VARIANT(strings) { bool array; };
FIXTURE_VARIANT_ADD(strings, apart) { false };
FIXTURE_VARIANT_ADD(strings, array) { true };

FIXTURE_SETUP(strings)
{
	char args[128], definition[256];

	if (tp_uprobe_missing())
		SKIP(return, "%s", tp_uprobe_missing());
	if (getpagesize() != 4096)
		SKIP(return, "the lengths are chosen for pages of 4 KiB");
	if (variant->array && tp_is_compat_task())
		SKIP(return, "the kernel takes an array's pointers to be as wide as its own");

	if (variant->array)
		snprintf(args, sizeof(args), "first=@%p:string[3]", text);
	else
		snprintf(args, sizeof(args), "first=@%p:string b=@%p:string c=@%p:string",
			 text[0], text[1], text[2]);
	snprintf(definition, sizeof(definition), "p:" PROBE " /proc/self/exe:%#lx %s",
		 tp_file_offset(probed), args);
	ASSERT_EQ(0, tp_write_file(TP_UPROBE_EVENTS, definition));
}

FIXTURE_TEARDOWN_PARENT(strings)
{
	tp_write_file(ENABLE, "0");
	tp_write_file(TP_UPROBE_EVENTS, "-:" PROBE);
}

/* The strings that were cut are equally long, no other is longer, and they fill the page. */
static void check(struct __test_metadata *_metadata, const int *lengths, const char **strings)
{
	int longest = 0, total = 0;
	bool cut = false;

	for (int i = 0; i < NR_STRINGS; i++)
		longest = MAX(longest, strlen(strings[i]));

	for (int i = 0; i < NR_STRINGS; i++) {
		int length = strlen(strings[i]);

		ASSERT_EQ(MIN(lengths[i], longest), length)
			TH_LOG("string %d of %d, %d, %d", i, lengths[0], lengths[1], lengths[2]);
		ASSERT_EQ(0, memcmp(text[i], strings[i], length));
		cut |= length < lengths[i];
		total += length;
	}
	if (cut)
		ASSERT_LE(MAX_LENGTH - OVERHEAD, total);
}

TEST_F(strings, perf)
{
	struct tp_field first = tp_field(PROBE, "first");
	int fd = tp_open(tp_sampler(tp_id(PROBE), 1, PERF_SAMPLE_RAW), 0, -1, -1);
	struct tp_ring ring = tp_map(fd, 16, false);

	for (int n = 0; n < ARRAY_SIZE(cases); n++) {
		const char *strings[NR_STRINGS];
		union tp_record rec;
		const void *raw;

		hit(cases[n]);
		ASSERT_TRUE(tp_next(&ring, &rec));
		raw = tp_parse(&rec, PERF_SAMPLE_RAW).raw;
		for (int i = 0; i < NR_STRINGS; i++) {
			__u32 loc = tp_value(raw, (struct tp_field) { first.offset + 4 * i, 4 });

			strings[i] = raw + (loc & 0xffff);
			ASSERT_EQ(strlen(strings[i]) + 1, loc >> 16);
		}
		check(_metadata, cases[n], strings);
	}
}

/* A string that runs into a hole has no length, and takes no room from the next. */
TEST_F(strings, unterminated)
{
	struct tp_field first = tp_field(PROBE, "first");
	int fd = tp_open(tp_sampler(tp_id(PROBE), 1, PERF_SAMPLE_RAW), 0, -1, -1);
	char *hole = (char *)((unsigned long)text[0] & ~4095UL) + 4096;
	struct tp_ring ring = tp_map(fd, 16, false);
	union tp_record rec;
	const __u32 *locs;
	const void *raw;

	memset(text[0], 'a', hole - text[0]);
	strcpy(text[1], "next");
	tp_must(mprotect(hole, 4096, PROT_NONE));
	tp_call(probed);

	ASSERT_TRUE(tp_next(&ring, &rec));
	raw = tp_parse(&rec, PERF_SAMPLE_RAW).raw;
	locs = raw + first.offset;
	EXPECT_EQ(0, locs[0] >> 16);
	EXPECT_STREQ("next", (char *)raw + (locs[1] & 0xffff));
}

TEST_F(strings, ftrace)
{
	static char trace[16384];

	ASSERT_EQ(0, tp_write_file(ENABLE, "1"));
	for (int n = 0; n < ARRAY_SIZE(cases); n++) {
		const char *strings[NR_STRINGS];
		char *rest;

		close(tp_must(open(TP_TRACEFS "/trace", O_WRONLY | O_TRUNC)));
		hit(cases[n]);
		rest = strstr(tp_read_file(TP_TRACEFS "/trace", trace, sizeof(trace)), "first=");
		for (int i = 0; i < NR_STRINGS; i++) {
			strsep(&rest, "\"");
			strings[i] = strsep(&rest, "\"");
			ASSERT_TRUE(!!rest)
				TH_LOG("case %d has no string %d", n, i);
		}
		check(_metadata, cases[n], strings);
	}
}

TEST_HARNESS_MAIN
