/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_TIMELINE_H
#define __PERF_TIMER_TIMELINE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <linux/types.h>

/* A row of the timeline. Viewers call the group a process and the row a thread. */
struct timer_track {
	int	group, row;
};

struct timer_timeline_file {
	FILE		*fp;
	const char	*path;
	char		temp[PATH_MAX];
	bool		direct;
};

int timer_timeline__create(struct timer_timeline_file *file, const char *path, const char *input);
int timer_timeline__finish(struct timer_timeline_file *file, int err);

void timer_timeline__open(FILE *fp, int group, const char *name);
void timer_timeline__name(FILE *fp, struct timer_track track, const char *name);
void timer_timeline__begin(FILE *fp, char phase, const char *category, const char *name,
			   struct timer_track track, s64 time);
void timer_timeline__duration(FILE *fp, s64 ns);
void timer_timeline__id(FILE *fp, u64 id);
void timer_timeline__args(FILE *fp, const char *key, const char *text);
void timer_timeline__text(FILE *fp, const char *key, const char *text);
void timer_timeline__number(FILE *fp, const char *key, s64 value);
void timer_timeline__end(FILE *fp);
void timer_timeline__mark(FILE *fp, const char *text, size_t len, s64 time);

#endif /* __PERF_TIMER_TIMELINE_H */
