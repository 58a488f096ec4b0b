/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_ROWS_H
#define __PERF_TIMER_ROWS_H

#include "util/hashmap.h"
#include "timer/dist.h"
#include "timer/instance.h"
#include "timer/table.h"

struct timer_analysis;

/* What tells rows apart */
enum timer_key {
	TIMER_KEY_FUNCTION	= 1 << 0,	/* Along with its context and class */
	TIMER_KEY_TYPE		= 1 << 1,
	TIMER_KEY_OWNER		= 1 << 2,
	TIMER_KEY_TID		= 1 << 3,
	TIMER_KEY_CPU		= 1 << 4,
	TIMER_KEY_CALLER	= 1 << 5,
	TIMER_KEY_TIMER		= 1 << 6,
	TIMER_KEY_COMM		= 1 << 7,	/* The owner's name alone */
	TIMER_KEY_CGROUP	= 1 << 8,
	TIMER_KEY_SITE		= 1 << 9,
	TIMER_KEY_PHASE		= 1 << 10,
	/* Not a key: each row counts the stacks that armed its timers. */
	TIMER_KEY_STACKS	= 1 << 11,
};

#define TIMER_DEFAULT_KEYS	(TIMER_KEY_FUNCTION | TIMER_KEY_TYPE | TIMER_KEY_OWNER)

struct timer_row {
	struct timer_row_key {
		u64		addr;
		const char	*function, *owner, *caller, *cgroup, *site, *phase;
		int		pid, tid, cpu, type, context, class;
	} key;
	/* The function, for people, and the phase's text. Set by timer_rows__finish(). */
	char			*label, *phase;

	s64			armed, unseen, outcomes[TIMER_NR_OUTCOMES];
	s64			past, stepped, missed, woke_cpu, piggybacked;
	s64			nr_missed, nr_placed, nr_remote, nr_pinned, nr_unpinned;
	struct timer_dist	late, wake, delay, total, timeout, lifetime;
	struct timer_dist	run, slack, queued, granted, rearm_delay, idle;

	/* Set by timer_rows__finish(). A double that is not known is NAN. */
	double	armed_rate, expired_rate, wakeup_rate, cpu_share;
	double	rearmed_share, cancelled_share, remote_share;
	int	pinned;
	/* The type, or TIMER_NR_TYPES for a deferrable timer */
	int	kind;
	bool	of_command;
	/* The count of each stack, and then an array of struct timer_stack_count */
	struct hashmap		*stack_counts;
	struct timer_subtable	stacks;
	double	score;
};

struct timer_stack_count {
	const char	*stack;
	s64		count;
};

struct timer_rows {
	unsigned int		keys;
	/* For TIMER_KEY_PHASE */
	struct timer_analysis	*an;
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
size_t timer_rows__sort(struct timer_rows *rows, timer_score_fn score,
			const struct timer_column *order);
double timer_row__lateness(const struct timer_row *row, s64 ns);

/* stacks.c */
void timer_row__add_stack(struct timer_row *row, const char *stack);
void timer_row__sort_stacks(struct timer_row *row);
void timer_row__free_stacks(struct timer_row *row);
void timer_row__print_stacks(const struct timer_row *row, FILE *fp);
void timer_row__print_folded(const struct timer_row *row, FILE *fp);

#endif /* __PERF_TIMER_ROWS_H */
