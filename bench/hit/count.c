// SPDX-License-Identifier: GPL-2.0
/* The methods for an emulated guest: instructions by its clock, and traces by the plugin. */
#include "../footprint/trace.h"
#include "hit.h"

#define RUNS		5
#define TRACED_OPS	32
#define WARM_UP_OPS	8

/* The least of several runs, which leaves out whatever else the guest did. */
static void count_measure(const struct row *row, struct cost *cost)
{
	for (int run = 0; run < RUNS; run++) {
		double each = time_run(row);

		if (!run || each < cost->warm.value)
			cost->warm.value = each;
	}
}

static void count_report(const struct row *row, const char *column, const struct cost *cost)
{
	printf("R %s %s %.0f insns\n", row->name, column, cost->warm.value);
}

const struct method count_method = {
	.measure	= count_measure,
	.report		= count_report,
};

/*
 * A round trip is a fifth shorter while the wakee preempts the waker, which it
 * does in spells. That evens out over a run, but not in one operation.
 */
void trace_init(void)
{
	tp_must(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param) {}));
}

static void trace_measure(const struct row *row, struct cost *cost)
{
	void (*run)(void) = row->op->run;

	reset_listeners(row);
	cue(CUE_OPEN);
	for (int i = 0; i < WARM_UP_OPS; i++)
		run();
	for (int i = 0; i < TRACED_OPS; i++) {
		cue(CUE_BEGIN);
		run();
		cue(CUE_END);
	}
	cue(CUE_CLOSE);
	check_listeners(row, WARM_UP_OPS + TRACED_OPS);
}

/* The figures are on the host, which only needs to know whose they are. */
static void trace_report(const struct row *row, const char *column, const struct cost *cost)
{
	printf("%s %s %s\n", row->name, column, row->op->name);
}

const struct method trace_method = {
	.measure	= trace_measure,
	.report		= trace_report,
};
