// SPDX-License-Identifier: GPL-2.0
/*
 * The stretches of time in which events may be missing.
 *
 * The kernel reports a loss only with the next record that fits in the ring, so
 * a window runs from that CPU's last sample to the report. Any CPU can re-arm
 * any timer, so a window casts doubt on every timer that is pending during it.
 * The windows must therefore be known before the events in them are paired.
 */
#include <stdint.h>
#include <string.h>
#include <linux/kernel.h>

#include "perf.h"
#include "timer/alloc.h"
#include "timer/loss.h"

void timer_loss__exit(struct timer_loss *loss)
{
	zfree(&loss->cpus);
	zfree(&loss->windows);
}

static struct timer_loss_cpu *loss_cpu(struct timer_loss *loss, int cpu)
{
	if (cpu < 0 || cpu >= MAX_NR_CPUS)
		return NULL;

	if (cpu >= loss->nr_cpus) {
		loss->cpus = timer__resize(loss->cpus, cpu + 1, sizeof(*loss->cpus));
		memset(loss->cpus + loss->nr_cpus, 0,
		       (cpu + 1 - loss->nr_cpus) * sizeof(*loss->cpus));
		loss->nr_cpus = cpu + 1;
	}
	return &loss->cpus[cpu];
}

static void add_window(struct timer_loss *loss, s64 start, s64 end)
{
	if (loss->next == loss->nr) {
		loss->next = 0;
		loss->nr = 0;
	}
	if (loss->nr == loss->allocated) {
		loss->allocated = 2 * loss->allocated + 16;
		loss->windows = timer__resize(loss->windows, loss->allocated,
					      sizeof(*loss->windows));
	}
	loss->windows[loss->nr++] = (struct timer_loss_window) { start, end };
	loss->sorted = false;
}

void timer_loss__sample(struct timer_loss *loss, int cpu, s64 time)
{
	struct timer_loss_cpu *c = loss_cpu(loss, cpu);

	if (c)
		c->last = time;
}

/* A PERF_RECORD_LOST. Call this and timer_loss__sample() in each ring's order. */
void timer_loss__report(struct timer_loss *loss, int cpu, s64 time, u64 lost)
{
	struct timer_loss_cpu *c = loss_cpu(loss, cpu);

	loss->reported += lost;
	if (c)
		c->reported += lost;
	add_window(loss, c ? c->last : 0, time > 0 ? time : INT64_MAX);
}

/* A PERF_RECORD_LOST_SAMPLES: one event's total, read when the recording ended. */
void timer_loss__count(struct timer_loss *loss, int cpu, u64 lost)
{
	struct timer_loss_cpu *c = loss_cpu(loss, cpu);

	loss->counted += lost;
	if (c)
		c->counted += lost;
}

/* The recording breaks off. It has all rings up to the time @complete, and some for longer. */
void timer_loss__cut(struct timer_loss *loss, s64 complete)
{
	for (int i = 0; i < loss->nr_cpus; i++) {
		if (loss->cpus[i].last)
			add_window(loss, max(loss->cpus[i].last, complete), INT64_MAX);
	}
}

/* A ring that stayed full to the end never got to report its last loss. */
void timer_loss__finish(struct timer_loss *loss)
{
	u64 placed = 0;

	for (int i = 0; i < loss->nr_cpus; i++)
		placed += loss->cpus[i].counted;

	for (int i = 0; i < loss->nr_cpus; i++) {
		const struct timer_loss_cpu *c = &loss->cpus[i];
		bool anywhere = placed < loss->counted && loss->counted > loss->reported;

		if (c->counted > c->reported || (anywhere && c->last))
			add_window(loss, c->last, INT64_MAX);
	}
}

static int window_cmp(const void *va, const void *vb)
{
	const struct timer_loss_window *a = va, *b = vb;

	return (a->start > b->start) - (a->start < b->start);
}

void timer_loss__advance(struct timer_loss *loss, s64 time)
{
	if (loss->next == loss->nr)
		return;

	if (!loss->sorted) {
		qsort(loss->windows + loss->next, loss->nr - loss->next, sizeof(*loss->windows),
		      window_cmp);
		loss->sorted = true;
	}
	for (; loss->next < loss->nr && loss->windows[loss->next].start < time; loss->next++)
		loss->until = max(loss->until, loss->windows[loss->next].end);
}
