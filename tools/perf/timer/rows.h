/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_ROWS_H
#define __PERF_TIMER_ROWS_H

#include "util/hashmap.h"
#include "timer/dist.h"
#include "timer/instance.h"

/* What tells rows apart */
enum timer_key {
	TIMER_KEY_FUNCTION	= 1 << 0,	/* Along with its context and class */
	TIMER_KEY_TYPE		= 1 << 1,
	TIMER_KEY_OWNER		= 1 << 2,
	TIMER_KEY_TID		= 1 << 3,
	TIMER_KEY_CPU		= 1 << 4,
	TIMER_KEY_CALLER	= 1 << 5,
	TIMER_KEY_TIMER		= 1 << 6,
};

#define TIMER_DEFAULT_KEYS	(TIMER_KEY_FUNCTION | TIMER_KEY_TYPE | TIMER_KEY_OWNER)

struct timer_row {
	struct timer_row_key {
		u64		addr;
		const char	*function, *owner, *caller;
		int		pid, tid, cpu, type, context, class;
	} key;

	s64			armed, unseen, outcomes[TIMER_NR_OUTCOMES];
	s64			past, stepped, missed, woke_cpu, piggybacked;
	s64			nr_missed, nr_placed, nr_remote, nr_pinned, nr_unpinned;
	struct timer_dist	late, wake, delay, total, timeout, lifetime;
	struct timer_dist	run, slack, queued, granted, rearm_delay, idle;

	/* Set by timer_rows__finish(). A double that is not known is NAN. */
	double	armed_rate, expired_rate, wakeup_rate, cpu_share;
	double	rearmed_share, cancelled_share, remote_share;
	int	pinned;
	double	score;
};

struct timer_rows {
	unsigned int		keys;
	struct hashmap		map;
	struct timer_row	**rows, *recent;
	size_t			nr;
};

/* The higher, the worse. NAN leaves the row out. */
typedef double (*timer_score_fn)(const struct timer_row *row);

void timer_rows__init(struct timer_rows *rows, unsigned int keys);
void timer_rows__exit(struct timer_rows *rows);
void timer_rows__add(struct timer_rows *rows, const struct timer_instance *inst);
void timer_rows__finish(struct timer_rows *rows, s64 duration);
size_t timer_rows__sort(struct timer_rows *rows, timer_score_fn score);
double timer_row__lateness(const struct timer_row *row, s64 ns);

#endif /* __PERF_TIMER_ROWS_H */
