// SPDX-License-Identifier: GPL-2.0
/* perf timer timehist: one line for each time that a timer was armed. */
#include <string.h>
#include <linux/kernel.h>

#include "timer/alloc.h"
#include "timer/view.h"

/* Instances are delivered a little out of order. Sort within this many. */
#define WINDOW	8192

struct timehist {
	struct timer_view	view;
	struct timer_table	*table;
	struct timer_instance	*window;
	size_t			nr;
};

static const char * const outcome_texts[] = {
	[TIMER_EXPIRED]		= "expire",
	[TIMER_CANCELLED]	= "cancel",
	[TIMER_REARMED]		= "re-arm",
	[TIMER_ALREADY_DUE]	= "due",
	[TIMER_PENDING]		= "pend",
	[TIMER_DISCARDED]	= "lost",
};

struct line {
	struct timer_instance	inst;
	s64			time, age;
};

#define LINE(name, width, cell, member) \
	TIMER_COLUMN(struct line, name, width, cell, member, 0, NULL)

static const struct timer_column text[] = {
	LINE("Time (s)", 13, TIME, time),
	INST("CPU", 3, ID, cpu),
	INST_ENUM("End", 6, outcome, outcome_texts),
	INST("Function", 20, TEXT, function),
	INST("Armed by", 15, TEXT, owner.name),
	INST("On", 3, ID, arm_cpu),
	LINE("Ago", 6, NS, age),
	INST("Slack", 6, NS, slack),
	INST("Late", 6, NS, late),
	INST("Run", 6, NS, run),
	INST("Wake", 6, NS, wake),
	{}
};

static struct timehist *to_timehist(struct timer_view *view)
{
	return container_of(view, struct timehist, view);
}

/* What has not ended comes last. */
static int time_cmp(const void *va, const void *vb)
{
	const struct timer_instance *a = va, *b = vb;

	if (a->ended != b->ended)
		return (u64)a->ended < (u64)b->ended ? -1 : 1;
	return (a->armed > b->armed) - (a->armed < b->armed);
}

static void flush(struct timehist *th, size_t nr)
{
	qsort(th->window, th->nr, sizeof(*th->window), time_cmp);
	for (size_t i = 0; i < nr; i++) {
		const struct timer_instance *inst = &th->window[i];
		struct line line = { *inst, inst->ended, TIMER_UNKNOWN };

		if (inst->ended == TIMER_UNKNOWN)
			line.time = inst->armed;
		else if (inst->armed != TIMER_UNKNOWN)
			line.age = inst->ended - inst->armed;
		timer_table__row(th->table, &line);
	}
	th->nr -= nr;
	memmove(th->window, th->window + nr, th->nr * sizeof(*th->window));
}

static void timehist__begin(struct timer_view *view, struct timer_analysis *an __maybe_unused)
{
	timer_table__begin(to_timehist(view)->table, "instances",
			   "Timers as they end, with who armed them, on which CPU, how long ago",
			   text, timer_instance_data);
}

static void timehist__instance(struct timer_view *view, const struct timer_instance *inst)
{
	struct timehist *th = to_timehist(view);

	th->window[th->nr++] = *inst;
	if (th->nr == WINDOW)
		flush(th, WINDOW / 2);
}

static void timehist__print(struct timer_view *view, struct timer_analysis *an)
{
	struct timehist *th = to_timehist(view);

	flush(th, th->nr);
	timer_table__end(th->table);
	timer_quality__print(an, th->table);
}

static void timehist__free(struct timer_view *view)
{
	free(to_timehist(view)->window);
	free(to_timehist(view));
}

struct timer_view *timer_timehist__new(struct timer_options *opts)
{
	struct timehist *th = timer__zalloc(sizeof(*th));

	th->view = (struct timer_view) {
		.begin		= timehist__begin,
		.instance	= timehist__instance,
		.print		= timehist__print,
		.free		= timehist__free,
		.in_order	= true,
	};
	th->table = &opts->table;
	th->window = timer__resize(NULL, WINDOW, sizeof(*th->window));
	return &th->view;
}
