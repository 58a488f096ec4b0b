/* SPDX-License-Identifier: GPL-2.0 */
/* What the targets inject-record and marker-name share: checks of text, and event formats. */
#ifndef FUZZ_MARKS_H
#define FUZZ_MARKS_H

#include <assert.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

#include <event-parse.h>
#include <internal/lib.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/injected/replay.h"

#ifdef NDEBUG
#error The checks are assertions.
#endif

/* By libc's idea of UTF-8, not perf's: no control character but those in @allowed. */
static void check_text(const char *text, size_t len, const char *allowed)
{
	mbstate_t state = {};

	while (len) {
		wchar_t c;
		size_t n = mbrtowc(&c, text, len, &state);

		assert(n >= 1 && n <= 4 && c <= 0x10ffff);
		assert(c >= 0xa0 || (c >= ' ' && c < 0x7f) || (c < ' ' && strchr(allowed, c)));
		assert(c != 0x2028 && c != 0x202e);
		text += n;
		len -= n;
	}
}

/* Undoing the escapes in @name must give @text. */
static inline void check_escaped(const char *name, const u8 *text, size_t len)
{
	check_text(name, strlen(name), "");

	while (*name) {
		u8 c = *name++;

		assert(c != '"');
		if (c == '\\') {
			c = *name++;
			if (c == 'x') {
				char digits[3] = { name[0], name[1] };

				c = strtoul(digits, NULL, 16);
				name += 2;
			} else {
				c = c == 'n' ? '\n' : c == 't' ? '\t' : c;
			}
		}
		assert(len-- && c == *text++);
	}
	assert(!len);
}

#define FIELD(declaration, offset, size, sign) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #sign ";\n"

/* An event's ID is its place here, from 1. The corpus depends on that: only append. */
static const struct {
	const char *fields;
	const char *print;
} formats[] = {
	{
		FIELD("__data_loc char[] filename", 8, 4, 0)
		FIELD("pid_t pid", 12, 4, 1),
		"\"filename=%s pid=%d\", __get_str(filename), REC->pid",
	}, {
		FIELD("char comm[16]", 8, 16, 0)
		FIELD("long state", 24, 8, 1)
		FIELD("void * function", 32, 8, 0)
		FIELD("char letter", 40, 1, 0),
		"\"%s %s %ps %c\", REC->comm, REC->state ? __print_flags(REC->state & 3, \"|\", { 1, \"S\" }, { 2, \"D\" }) : \"R\", REC->function, REC->letter",
	}, {
		FIELD("unsigned long args[2]", 8, 16, 0)
		FIELD("char rest[]", 24, 0, 0),
		"\"%lx %lu %s\", REC->args[0], REC->args[1] / 1000, REC->rest",
	}, {
		FIELD("__rel_loc char[] name", 8, 4, 0)
		FIELD("__data_loc u64[] values", 12, 4, 0)
		FIELD("short count", 16, 2, 1),
		"\"%s %s\", __get_rel_str(name), __print_array(__get_dynamic_array(values), REC->count, 8)",
	}, {
		/* Dynamic, but to libtraceevent not an array. */
		FIELD("__data_loc cpumask_t cpumask", 8, 4, 0),
		"\"cpumask=%s\", __get_cpumask(cpumask)",
	}, {
		FIELD("u32 total", 8, 4, 0)
		FIELD("u32 count", 12, 4, 0)
		FIELD("u8 table[4]", 16, 4, 0),
		"\"%u %u\", REC->total / REC->count, REC->table[REC->count]",
	}, {
		/* An enumerator that the kernel did not replace by its value. */
		FIELD("u32 total", 8, 4, 0),
		"\"%u\", REC->total / UNITS",
	}, {
		FIELD("u8 address[4]", 8, 4, 0)
		FIELD("int len", 12, 4, 1)
		FIELD("__rel_loc char[] text", 16, 4, 0),
		"\"%pI4 %.*s\", REC->address, REC->len, __get_rel_str(text)",
	}, {
		/* Only in a damaged file: its offset shares its bytes with common_type. */
		FIELD("__data_loc u8[] bytes", 0, 4, 0),
		"\"%s\", __print_hex(__get_dynamic_array(bytes), 1)",
	},
};

#define NR_FORMATS	((int)ARRAY_SIZE(formats))
#define NR_SOUND_FORMATS 8

/* ASan does not watch libtraceevent, so nothing is mapped as far as an offset can reach. */
#define GUARD_SIZE	(256 * 1024)

static struct tep_handle *tep;
static struct replay *replay;

static void set_up_marks(void)
{
	void *area;

	page_size = sysconf(_SC_PAGESIZE);
	perf_debug_setup();
	assert(setlocale(LC_CTYPE, "C.UTF-8"));

	area = mmap(NULL, page_size + GUARD_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert(!mprotect(area, page_size, PROT_READ | PROT_WRITE));
	replay = area + page_size - sizeof(*replay);

	tep = tep_alloc();
	tep_set_long_size(tep, 8);
	tep_set_file_bigendian(tep, tep_is_bigendian());
	for (int i = 0; i < NR_FORMATS; i++) {
		char text[1024];
		int len = snprintf(text, sizeof(text), "name: event%d\nID: %d\nformat:\n"
				   FIELD("unsigned short common_type", 0, 2, 0)
				   FIELD("int common_pid", 4, 4, 1)
				   "\n%s\nprint fmt: %s\n",
				   i + 1, i + 1, formats[i].fields, formats[i].print);

		assert(!tep_parse_event(tep, text, len, "fuzz"));
	}
}

/* Prints what replay__decode() has accepted, which must be one line of text. */
static inline void print_replay(FILE *fp)
{
	char *text;
	size_t len;
	FILE *line = open_memstream(&text, &len);

	replay__fprintf(replay, 0, line);
	fclose(line);
	check_text(text, len, "");
	if (fp)
		fprintf(fp, "%s\n", text);
	free(text);
}

#endif /* FUZZ_MARKS_H */
