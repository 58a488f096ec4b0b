// SPDX-License-Identifier: GPL-2.0
/* A uprobe's reference counter is up while the probe is there, however the file is mapped. */
#define _GNU_SOURCE

#include <sys/mman.h>

#include "kselftest_harness.h"
#include "lib/uprobe.h"

/* The file has an instruction in its first page, and the counter in its second. */
#define TEXT_PAGE	0
#define DATA_PAGE	1
#define COUNTER		128
#define INSN_SIZE	16
#define PAGES		8

static void model(void)
{
	asm volatile("");
}

FIXTURE(ref_ctr) {
	int file;
	char *area;
};

FIXTURE_SETUP(ref_ctr)
{
	if (tp_uprobe_missing())
		SKIP(return, "%s", tp_uprobe_missing());

	self->file = tp_must(memfd_create("program", 0));
	tp_must(ftruncate(self->file, PAGES * getpagesize()));
	tp_must(write(self->file, model, INSN_SIZE));
	self->area = mmap(NULL, PAGES * getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	ASSERT_TRUE(self->area != MAP_FAILED);
}

FIXTURE_TEARDOWN(ref_ctr)
{
}

static int attach(FIXTURE_DATA(ref_ctr) * self)
{
	struct perf_event_attr attr = tp_uprobe_counter(model);

	attr.uprobe_path = (unsigned long)tp_format("/proc/self/fd/%d", self->file);
	attr.probe_offset = 0;
	attr.config = (__u64)(DATA_PAGE * getpagesize() + COUNTER) << 32;
	return tp_open(attr, 0, -1, -1);
}

static char *map(FIXTURE_DATA(ref_ctr) * self, int slot, int page, int pages, int prot)
{
	long size = getpagesize();
	char *at = self->area + slot * size;

	if (mmap(at, pages * size, prot, MAP_PRIVATE | MAP_FIXED, self->file, page * size) != at)
		tp_die("mmap: %m");
	return at;
}

static char *map_text(FIXTURE_DATA(ref_ctr) * self, int slot)
{
	return map(self, slot, TEXT_PAGE, 1, PROT_READ);
}

static short *map_counter(FIXTURE_DATA(ref_ctr) * self, int slot)
{
	return (short *)(map(self, slot, DATA_PAGE, 1, PROT_READ | PROT_WRITE) + COUNTER);
}

/* ld.so maps all of a library, and then each segment over that. */
TEST_F(ref_ctr, text_replaced)
{
	int fd = attach(self);
	short *counter;

	map(self, 0, TEXT_PAGE, PAGES, PROT_READ);
	map(self, 0, TEXT_PAGE, 1, PROT_READ | PROT_EXEC);
	counter = map_counter(self, 2);
	EXPECT_EQ(1, *counter);

	/* A split tells uprobes of the mapping again. */
	tp_must(mprotect(self->area + 4 * getpagesize(), getpagesize(), PROT_NONE));
	close(fd);
	EXPECT_EQ(0, *counter);
}

TEST_F(ref_ctr, text_twice)
{
	int fd = attach(self);
	char *first = map_text(self, 0), *second = map_text(self, 1);
	short *counter = map_counter(self, 2);

	EXPECT_EQ(2, *counter);
	close(fd);
	EXPECT_EQ(0, *counter);
	EXPECT_EQ(0, memcmp(first, model, INSN_SIZE));
	EXPECT_EQ(0, memcmp(second, model, INSN_SIZE));
}

TEST_F(ref_ctr, after_relro)
{
	int fd = attach(self);
	short *counter;

	map_text(self, 0);
	map_counter(self, 2);
	counter = map_counter(self, 3);
	tp_must(mprotect(self->area + 2 * getpagesize(), getpagesize(), PROT_READ));
	EXPECT_EQ(1, *counter);
	close(fd);
	EXPECT_EQ(0, *counter);
}

/* Either can be the program's own, and a gap can part them. */
TEST_F(ref_ctr, both_writable)
{
	short *first, *second;
	int fd;

	map_text(self, 0);
	first = map_counter(self, 2);
	second = map_counter(self, 5);
	fd = attach(self);
	EXPECT_EQ(1, *first);
	EXPECT_EQ(1, *second);
	close(fd);
	EXPECT_EQ(0, *first);
	EXPECT_EQ(0, *second);
}

/* A program that reads its own file does not get a changed copy. */
TEST_F(ref_ctr, not_a_segment)
{
	int fd = attach(self);
	short *counter;
	char *copy;

	map_text(self, 0);
	counter = map_counter(self, 2);
	copy = map(self, 4, TEXT_PAGE, 2, PROT_READ | PROT_WRITE);
	EXPECT_EQ(1, *counter);
	EXPECT_EQ(0, copy[DATA_PAGE * getpagesize() + COUNTER]);
	close(fd);
}

TEST_F(ref_ctr, loaded_again)
{
	int fd = attach(self);

	for (int round = 0; round < 3; round++) {
		map_text(self, 0);
		EXPECT_EQ(1, *map_counter(self, 2));
		tp_must(munmap(self->area, 3 * getpagesize()));
	}
	close(fd);
}

TEST_HARNESS_MAIN
