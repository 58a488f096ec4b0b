// SPDX-License-Identifier: GPL-2.0
/*
 * marker COLUMN: what it costs a program to put a line of text in a trace.
 * COLUMN is patched (under perf record --marks), trace_marker or user_events.
 * marker inside|outside COLUMN: the calls of perf_mark.h, in a recording or in none.
 * Prints results, and last how many marks were written.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <sys/ioctl.h>

#include <linux/perf_event.h>
#include <linux/user_events.h>
#include <perf/perf_mark.h>

#include "lib/tracefs.h"

#define RUNS		20
#define PER_RUN		200
#define MAX_TEXT	256

/* As a user event has it, so that its write is a plain write() too. */
static struct {
	__u32	write_index;
	char		text[MAX_TEXT];
} message;

static int fd, expected;

static int open_tracefs(const char *path)
{
	int file = open(path, O_RDWR);

	if (file < 0)
		file = open(path, O_WRONLY);
	if (file < 0)
		err(1, "%s", path);
	return file;
}

static void setup_perf(size_t size)
{
	if (!getenv("PERF_MARK_FD"))
		errx(1, "not under perf record --marks");
	fd = atoi(getenv("PERF_MARK_FD"));
}

static void mark_perf(size_t size)
{
	struct perf_event_inject marker = {
		.kind = PERF_INJECT_USER, .size = size, .data = (uintptr_t)message.text,
	};

	if (ioctl(fd, PERF_EVENT_IOC_INJECT, &marker))
		err(1, "PERF_EVENT_IOC_INJECT");
}

static void setup_trace_marker(size_t size)
{
	fd = open_tracefs(TP_TRACEFS "/trace_marker");
}

static void mark_trace_marker(size_t size)
{
	if (write(fd, message.text, size) != size)
		err(1, "trace_marker");
}

/* ftrace listens, which costs less than perf would. */
static void setup_user_events(size_t size)
{
	static __u32 enabled;
	static int bit;
	char text[128];
	struct user_reg reg = {
		.size		= sizeof(reg),
		.enable_bit	= bit++,
		.enable_size	= sizeof(enabled),
		.enable_addr	= (uintptr_t)&enabled,
		.name_args	= (uintptr_t)text,
	};

	fd = open_tracefs(TP_TRACEFS "/user_events_data");
	snprintf(text, sizeof(text), "marker%zu char[%zu] text", size, size);
	if (ioctl(fd, DIAG_IOCSREG, &reg))
		err(1, "DIAG_IOCSREG");
	message.write_index = reg.write_index;

	snprintf(text, sizeof(text), TP_TRACEFS "/events/user_events/marker%zu/enable", size);
	if (write(open_tracefs(text), "1", 1) != 1)
		err(1, "%s", text);
}

static void mark_user_events(size_t size)
{
	if (write(fd, &message, sizeof(message.write_index) + size) < 0)
		err(1, "user_events_data");
}

static void mark_header(size_t size)
{
	if (perf_mark("sixteen letters.") != expected)
		errx(1, "perf_mark() did not return %d", expected);
}

static void mark_region(size_t size)
{
	if (perf_region_begin("sixteen letters.") != expected || perf_region_end() != expected)
		errx(1, "a region did not return %d", expected);
}

static const struct column {
	const char	*name;
	void		(*setup)(size_t size);
	void		(*mark)(size_t size);
} columns[] = {
	{ "patched", setup_perf, mark_perf },
	{ "trace_marker", setup_trace_marker, mark_trace_marker },
	{ "user_events", setup_user_events, mark_user_events },
	{ }
};

static __u64 now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
}

/* The least leaves out the tick, and whoever reads the marks. */
static double cost(void (*mark)(size_t size), size_t size)
{
	__u64 least = UINT64_MAX;

	for (int run = 0; run < RUNS; run++) {
		__u64 time = now();

		for (int i = 0; i < PER_RUN; i++)
			mark(size);

		time = now() - time;
		if (time < least)
			least = time;
		usleep(20000);
	}
	return (double)least / PER_RUN;
}

static void measure(const struct column *column, size_t size)
{
	column->setup(size);
	printf("R marker_%zu_bytes %s %.0f insns\n", size, column->name, cost(column->mark, size));
}

static int measure_header(const char *where, const char *column)
{
	expected = strcmp(where, "inside") ? -ENOENT : 0;
	printf("R perf_mark_%s %s %.0f insns\n", where, column, cost(mark_header, 0));
	printf("R perf_region_%s %s %.0f insns\n", where, column, cost(mark_region, 0));
	printf("written %d\n", expected ? 0 : 3 * RUNS * PER_RUN);
	return 0;
}

int main(int argc, char **argv)
{
	const struct column *column = columns;

	if (argc == 3)
		return measure_header(argv[1], argv[2]);

	while (column->name && (argc != 2 || strcmp(column->name, argv[1])))
		column++;
	if (!column->name)
		errx(2, "usage: marker patched|trace_marker|user_events");

	memset(message.text, 'm', sizeof(message.text));
	measure(column, 16);
	measure(column, MAX_TEXT);
	printf("written %d\n", 2 * RUNS * PER_RUN);
	return 0;
}
