// SPDX-License-Identifier: GPL-2.0
/* ftrace instances as listeners. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hit.h"

#define INSTANCE	TP_TRACEFS "/instances/bench-%d-%d"
#define MAX_INSTANCES	4

static __u64 at_reset[MAX_INSTANCES];

static const char *instance_path(int i, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), INSTANCE "%s", getpid(), i, file);
	return path;
}

/* Those in the ring, and those that newer ones have replaced. */
static __u64 records_written(int i)
{
	const char *path = instance_path(i, "/per_cpu/cpu0/stats");
	FILE *stats = fopen(path, "r");
	__u64 entries, overrun;

	if (!stats || fscanf(stats, "entries: %llu overrun: %llu", &entries, &overrun) != 2)
		err(1, "cannot read %s", path);
	fclose(stats);
	return entries + overrun;
}

static void write_event_file(const struct row *row, int i, const char *file, const char *text)
{
	tp_must_write(instance_path(i, tp_format("/events/%s/%s", row->op->event, file)), text);
}

static void ftrace_attach(const struct row *row)
{
	if (row->instances > MAX_INSTANCES)
		errx(1, "%s: more than %d instances", row->name, MAX_INSTANCES);

	for (int i = 0; i < row->instances; i++) {
		if (mkdir(instance_path(i, ""), 0700))
			err(1, "cannot create " INSTANCE, getpid(), i);
		if (has_callchain(row)) {
			tp_must_write(instance_path(i, "/options/stacktrace"), "1");
			tp_must_write(instance_path(i, "/options/userstacktrace"), "1");
		}
		if (row->filter)
			write_event_file(row, i, "filter", row->filter);
		write_event_file(row, i, "enable", "1");
	}
}

static void ftrace_reset(const struct row *row)
{
	for (int i = 0; i < row->instances; i++)
		at_reset[i] = records_written(i);
}

static void ftrace_check(const struct row *row, __u64 hits)
{
	/* Each stack is a record of its own. */
	__u64 records = has_callchain(row) ? 3 * hits : hits;

	for (int i = 0; i < row->instances; i++)
		expect(row, "ftrace records", records_written(i) - at_reset[i], records);
}

void ftrace_remove_instances(pid_t owner)
{
	for (int i = 0; i < MAX_INSTANCES; i++) {
		if (rmdir(tp_format(INSTANCE, owner, i)) && errno != ENOENT)
			err(1, "cannot remove " INSTANCE, owner, i);
	}
}

static void ftrace_detach(const struct row *row)
{
	for (int i = 0; i < row->instances; i++)
		write_event_file(row, i, "enable", "0");
	ftrace_remove_instances(getpid());
}

const struct consumer ftrace_consumer = {
	.attach	= ftrace_attach,
	.reset	= ftrace_reset,
	.check	= ftrace_check,
	.detach	= ftrace_detach,
};
