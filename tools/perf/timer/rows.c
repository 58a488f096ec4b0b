// SPDX-License-Identifier: GPL-2.0
/* Sum instances up into the rows of a table. */
#include <math.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/injected/injected.h"
#include "timer/alloc.h"
#include "timer/analysis.h"
#include "timer/rows.h"

static const size_t row_dists[] = {
	offsetof(struct timer_row, late),	 offsetof(struct timer_row, wake),
	offsetof(struct timer_row, delay),	 offsetof(struct timer_row, total),
	offsetof(struct timer_row, timeout),	 offsetof(struct timer_row, lifetime),
	offsetof(struct timer_row, run),	 offsetof(struct timer_row, slack),
	offsetof(struct timer_row, queued),	 offsetof(struct timer_row, granted),
	offsetof(struct timer_row, rearm_delay), offsetof(struct timer_row, idle),
};

/* Keys are compared by address, and an empty mark has a string of its own. */
static const char no_phase[] = "";

static size_t hash_key(long pkey, void *ctx __maybe_unused)
{
	const struct timer_row_key *key = (const void *)pkey;
	size_t hash = key->addr + (size_t)key->caller + (size_t)key->cgroup;

	hash = hash * 8191 + (size_t)key->function;
	hash = hash * 8191 + (size_t)key->owner;
	hash = hash * 8191 + (size_t)key->site;
	hash = hash * 8191 + (size_t)key->phase;
	hash = hash * 8191 + key->pid;
	hash = hash * 8191 + key->tid;
	return hash * 8191 + key->cpu;
}

static bool equal_key(long a, long b, void *ctx __maybe_unused)
{
	return !memcmp((const void *)a, (const void *)b, sizeof(struct timer_row_key));
}

void timer_rows__init(struct timer_rows *rows, unsigned int keys)
{
	*rows = (struct timer_rows) { .keys = keys };
	hashmap__init(&rows->map, hash_key, equal_key, NULL);
}

void timer_rows__exit(struct timer_rows *rows)
{
	for (size_t i = 0; i < rows->nr; i++) {
		for (size_t d = 0; d < ARRAY_SIZE(row_dists); d++)
			timer_dist__exit((void *)rows->rows[i] + row_dists[d]);
		free(rows->rows[i]->label);
		free(rows->rows[i]->phase);
		timer_row__free_stacks(rows->rows[i]);
		free(rows->rows[i]);
	}
	zfree(&rows->rows);
	rows->nr = 0;
	hashmap__clear(&rows->map);
}

static struct timer_row *find_row(struct timer_rows *rows, const struct timer_instance *inst)
{
	unsigned int keys = rows->keys;
	struct timer_row_key key;
	struct timer_row *row;

	memset(&key, 0, sizeof(key));
	key.function	= keys & TIMER_KEY_FUNCTION ? inst->function : NULL;
	key.context	= keys & TIMER_KEY_FUNCTION ? inst->context : -1;
	key.class	= keys & TIMER_KEY_FUNCTION ? inst->class : -1;
	key.type	= keys & TIMER_KEY_TYPE ? inst->type : -1;
	key.owner	= keys & (TIMER_KEY_OWNER | TIMER_KEY_COMM) ? inst->owner.name : NULL;
	key.pid		= keys & TIMER_KEY_OWNER ? inst->owner.pid : -1;
	key.tid		= keys & TIMER_KEY_TID ? inst->owner.tid : -1;
	key.cpu		= keys & TIMER_KEY_CPU ? inst->cpu : -1;
	key.caller	= keys & TIMER_KEY_CALLER ? inst->caller : NULL;
	key.cgroup	= keys & TIMER_KEY_CGROUP ? inst->cgroup : NULL;
	key.site	= keys & TIMER_KEY_SITE ? inst->site : NULL;
	key.addr	= keys & TIMER_KEY_TIMER ? inst->addr : 0;
	if (keys & TIMER_KEY_PHASE) {
		key.phase = machine__phase(rows->an->filter.machine, timer_instance__time(inst));
		key.phase = *key.phase ? key.phase : no_phase;
	}

	if (rows->recent && !memcmp(&rows->recent->key, &key, sizeof(key)))
		return rows->recent;

	if (!hashmap__find(&rows->map, &key, &row)) {
		row = timer__zalloc(sizeof(*row));
		memcpy(&row->key, &key, sizeof(key));
		timer__need_memory(!hashmap__add(&rows->map, &row->key, row));
		if (!(rows->nr & (rows->nr - 1)))
			rows->rows = timer__resize(rows->rows, 2 * rows->nr ?: 1, sizeof(row));
		rows->rows[rows->nr++] = row;
	}
	rows->recent = row;
	return row;
}

static void add_expiry(struct timer_row *row, const struct timer_instance *inst)
{
	s64 time = inst->ended;

	row->stepped += inst->stepped;
	row->woke_cpu += inst->woke_cpu;
	row->piggybacked += inst->piggybacked;
	if (inst->base_cpu >= 0) {
		row->nr_placed++;
		/* The wheel moves work at the expiry, hrtimers at the start. */
		row->nr_remote += inst->cpu != inst->base_cpu ||
				  (inst->arm_cpu >= 0 && inst->cpu != inst->arm_cpu);
	}
	timer_dist__note(&row->run, inst->run, time);
	timer_dist__note(&row->idle, inst->idle, time);
	timer_dist__add(&row->wake, inst->wake, time);

	/* Keep CPU time, and waiting for no reason to hurry, out of mixed rows. */
	if ((row->key.type < 0 && timer_type__is_cpu_time(inst->type)) ||
	    (row->key.class < 0 && inst->class == TIMER_CLASS_DEFERRABLE))
		return;
	timer_dist__add(&row->late, inst->late, time);
	timer_dist__add(&row->delay, inst->delay, time);
	timer_dist__add(&row->total, inst->total, time);
	timer_dist__note(&row->slack, inst->slack, time);
	timer_dist__note(&row->queued, inst->queued, time);
}

void timer_rows__add(struct timer_rows *rows, const struct timer_instance *inst)
{
	struct timer_row *row = find_row(rows, inst);

	row->outcomes[inst->outcome]++;
	row->past += inst->past;
	row->of_command |= inst->of_command;
	row->nr_pinned += inst->pinned == 1;
	row->nr_unpinned += inst->pinned == 0;
	timer_dist__note(&row->granted, inst->granted, inst->ended);
	if (inst->outcome == TIMER_EXPIRED)
		add_expiry(row, inst);

	if (inst->armed == TIMER_UNKNOWN) {
		row->unseen++;
		return;
	}
	row->armed++;
	if (rows->keys & TIMER_KEY_STACKS)
		timer_row__add_stack(row, inst->stack);
	timer_dist__add(&row->timeout, inst->timeout, inst->armed);
	timer_dist__note(&row->rearm_delay, inst->rearm_delay, inst->armed);
	if (inst->missed != TIMER_UNKNOWN) {
		row->missed = timer__add(row->missed, inst->missed);
		row->nr_missed++;
	}
	if (inst->outcome == TIMER_CANCELLED || inst->outcome == TIMER_REARMED)
		timer_dist__add(&row->lifetime, inst->ended - inst->armed, inst->ended);
}

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

/* @duration is that of the recording, for the rates. A row of one phase has its own. */
void timer_rows__finish(struct timer_rows *rows, s64 duration)
{
	for (size_t i = 0; i < rows->nr; i++) {
		struct timer_row *row = rows->rows[i];
		s64 all = row->armed + row->unseen;
		double seconds;

		if (row->key.phase) {
			duration = timer_analysis__phase_duration(rows->an, row->key.phase);
			row->phase = timer__checked(strdup(phase__label(row->key.phase)));
			unescape_text(row->phase, row->phase);
		}
		seconds = (double)duration / NSEC_PER_SEC;

		for (size_t d = 0; d < ARRAY_SIZE(row_dists); d++)
			timer_dist__finish((void *)row + row_dists[d]);
		timer__need_memory(asprintf(&row->label, "%s%s", row->key.function ?: "-",
					    row->key.class == TIMER_CLASS_DEFERRABLE ?
					    " (deferrable)" : "") >= 0);
		timer_row__sort_stacks(row);
		row->kind = row->key.type;
		if (row->key.class == TIMER_CLASS_DEFERRABLE)
			row->kind = TIMER_NR_TYPES;
		if (!row->nr_missed)
			row->missed = TIMER_UNKNOWN;
		row->pinned = row->nr_pinned ? 1 : row->nr_unpinned ? 0 : -1;

		row->armed_rate = ratio(row->armed, seconds);
		row->expired_rate = ratio(row->outcomes[TIMER_EXPIRED], seconds);
		row->wakeup_rate = ratio(row->woke_cpu, seconds);
		row->cpu_share = row->run.nr ? ratio(100 * row->run.sum, duration) : NAN;
		row->rearmed_share = ratio(100.0 * row->outcomes[TIMER_REARMED], all);
		row->cancelled_share = ratio(100.0 * row->outcomes[TIMER_CANCELLED], all);
		row->remote_share = ratio(100.0 * row->nr_remote, row->nr_placed);
	}
}

/* A score for @ns of lateness. Rows that may be late by design come last. */
double timer_row__lateness(const struct timer_row *row, s64 ns)
{
	const struct timer_row_key *key = &row->key;

	if (ns == TIMER_UNKNOWN)
		return NAN;
	if (key->class == TIMER_CLASS_DEFERRABLE || timer_type__is_cpu_time(key->type) ||
	    (key->class < 0 && key->function))
		return -1 / (ns + 1.0);
	return ns;
}

static int row_cmp(const void *va, const void *vb, void *order)
{
	const struct timer_row *a = *(struct timer_row * const *)va;
	const struct timer_row *b = *(struct timer_row * const *)vb;

	if (isnan(a->score) != isnan(b->score))
		return isnan(a->score) ? 1 : -1;
	if (order && timer_column__compare(order, a, b))
		return timer_column__compare(order, a, b);
	if (a->score > b->score || a->score < b->score)
		return a->score > b->score ? -1 : 1;

	return strcmp(a->key.function ?: "", b->key.function ?: "") ?:
	       strcmp(a->key.phase ?: "", b->key.phase ?: "") ?:
	       strcmp(a->key.owner ?: "", b->key.owner ?: "") ?:
	       (a->key.pid > b->key.pid) - (a->key.pid < b->key.pid) ?:
	       a->key.type - b->key.type ?: a->key.cpu - b->key.cpu;
}

/* By the column @order, if any, and then the worst first. Returns how many rows have a score. */
size_t timer_rows__sort(struct timer_rows *rows, timer_score_fn score,
			const struct timer_column *order)
{
	size_t nr = 0;

	for (size_t i = 0; i < rows->nr; i++) {
		rows->rows[i]->score = score(rows->rows[i]);
		nr += !isnan(rows->rows[i]->score);
	}
	if (rows->nr)
		qsort_r(rows->rows, rows->nr, sizeof(*rows->rows), row_cmp, (void *)order);
	return nr;
}
