/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_HISTORY_H
#define __PERF_TIMER_HISTORY_H

#include <stddef.h>
#include "util/synthetic-events.h"

struct timer_live;

/* The latest records that fit in @size bytes, each after its time */
struct timer_history {
	char	*ring;
	size_t	size;
	u64	head, tail;
	/* The time of the latest record that has been dropped */
	s64	dropped;
};

void timer_history__init(struct timer_history *history, size_t size);
void timer_history__add(struct timer_history *history, const union perf_event *event, s64 time);
int timer_history__save(const struct timer_history *history, struct timer_live *live,
			const char *path, bool with_maps);
void timer_history__exit(struct timer_history *history);

#endif /* __PERF_TIMER_HISTORY_H */
