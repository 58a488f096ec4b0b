// SPDX-License-Identifier: GPL-2.0
/* Sets of open events. */
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "life.h"

void events_add(struct events *events, struct perf_event_attr attr)
{
	events->fd[events->nr++] = tp_open(attr, 0, -1, -1);
}

void events_add_tracepoint(struct events *events, int id)
{
	events_add(events, (struct perf_event_attr) { .type = PERF_TYPE_TRACEPOINT, .config = id });
}

void events_expect_hits(const struct events *events, const char *what, __u64 at_least)
{
	__u64 hits = 0;

	for (int i = 0; i < events->nr; i++)
		hits += tp_count(events->fd[i]);
	if (hits < at_least)
		errx(1, "%s: %llu hits, expected at least %llu", what, hits, at_least);
}

void events_close(struct events *events)
{
	while (events->nr)
		close(events->fd[--events->nr]);
}

/*
 * The first @nr by name in @systems, a shell pattern. Not system calls, which
 * share a tracepoint, and not ftrace's own records.
 */
void find_tracepoints(const char *systems, struct tracepoint *list, int nr)
{
	char pattern[128];
	int found = 0;
	glob_t files;

	snprintf(pattern, sizeof(pattern), TP_TRACEFS "/events/%s/*/id", systems);
	if (glob(pattern, GLOB_BRACE, NULL, &files))
		errx(1, "there are no events in " TP_TRACEFS);

	for (char **path = files.gl_pathv; *path && found < nr; path++) {
		struct tracepoint *tp = &list[found];

		if (strstr(*path, "/syscalls/") || strstr(*path, "/ftrace/"))
			continue;
		snprintf(tp->name, sizeof(tp->name), "%s",
			 dirname(*path) + strlen(TP_TRACEFS "/events/"));
		tp->id = tp_id(tp->name);
		found++;
	}
	globfree(&files);
	if (found < nr)
		errx(1, "the kernel has %d tracepoints, not %d", found, nr);
}
