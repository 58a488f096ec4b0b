// SPDX-License-Identifier: GPL-2.0
/* ftrace instances as listeners. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hit.h"

#define INSTANCE	TP_TRACEFS "/instances/bench%d"
#define MAX_INSTANCES	4

static __u64 at_reset[MAX_INSTANCES];

static const char *instance_path(int i, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), INSTANCE "%s", i, file);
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

static void ftrace_attach(const struct row *row)
{
	if (row->instances > MAX_INSTANCES)
		errx(1, "%s: more than %d instances", row->name, MAX_INSTANCES);

	for (int i = 0; i < row->instances; i++) {
		if (mkdir(instance_path(i, ""), 0700))
			err(1, "cannot create " INSTANCE, i);
		if (row->filter)
			tp_must_write(tp_format(INSTANCE "/events/%s/filter", i, row->op->event),
				      row->filter);
		tp_must_write(tp_format(INSTANCE "/events/%s/enable", i, row->op->event), "1");
	}
}

static void ftrace_reset(const struct row *row)
{
	for (int i = 0; i < row->instances; i++)
		at_reset[i] = records_written(i);
}

static void ftrace_check(const struct row *row, __u64 hits)
{
	for (int i = 0; i < row->instances; i++)
		expect(row, "ftrace records", records_written(i) - at_reset[i], hits);
}

static void ftrace_detach(const struct row *row)
{
	for (int i = 0; i < row->instances; i++) {
		tp_must_write(tp_format(INSTANCE "/events/%s/enable", i, row->op->event), "0");
		if (rmdir(instance_path(i, "")))
			err(1, "cannot remove " INSTANCE, i);
	}
}

const struct consumer ftrace_consumer = {
	.attach	= ftrace_attach,
	.reset	= ftrace_reset,
	.check	= ftrace_check,
	.detach	= ftrace_detach,
};
