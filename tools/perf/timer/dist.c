// SPDX-License-Identifier: GPL-2.0
/*
 * Percentiles in bounded memory. They are exact for up to NR_EXACT values.
 * Beyond that, each power of two has 64 buckets, which is good to 0.8%.
 */
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "timer/alloc.h"
#include "timer/dist.h"

#define NR_EXACT	1024
#define SUB_BITS	6
#define NR_SUBS		(1 << SUB_BITS)
#define NR_OCTAVES	(64 - SUB_BITS)

/* Octave 0 holds 0..63, and octave N what is 64..127 after a shift by N - 1. */
static void count_value(struct timer_dist *dist, u64 ns)
{
	int octave = ns < NR_SUBS ? 0 : fls64(ns) - SUB_BITS;

	if (!dist->octaves[octave])
		dist->octaves[octave] = timer__zalloc(NR_SUBS * sizeof(u64));
	dist->octaves[octave][octave ? (ns >> (octave - 1)) - NR_SUBS : ns]++;
}

static s64 bucket_middle(int octave, u64 sub)
{
	if (!octave)
		return sub;
	return ((NR_SUBS + sub) << (octave - 1)) + (1ULL << (octave - 1)) / 2;
}

/* As timer_dist__note(), and for the percentiles too. Do not mix the two. */
void timer_dist__add(struct timer_dist *dist, s64 ns, s64 time)
{
	s64 i = dist->nr;

	if (!timer_dist__note(dist, ns, time))
		return;
	ns = max_t(s64, ns, 0);

	if (i < NR_EXACT) {
		if (!(i & (i - 1)))
			dist->values = timer__resize(dist->values, i ? 2 * i : 1, sizeof(ns));
		dist->values[i] = ns;
		return;
	}
	if (i == NR_EXACT) {
		dist->octaves = timer__zalloc(NR_OCTAVES * sizeof(*dist->octaves));
		while (i--)
			count_value(dist, dist->values[i]);
		zfree(&dist->values);
	}
	count_value(dist, ns);
}

/* By nearest rank */
static s64 percentile(const struct timer_dist *dist, int percent)
{
	s64 rank = DIV_ROUND_UP(dist->nr * percent, 100);

	if (dist->values)
		return dist->values[rank - 1];

	for (int octave = 0; dist->octaves && octave < NR_OCTAVES; octave++) {
		for (int sub = 0; dist->octaves[octave] && sub < NR_SUBS; sub++) {
			rank -= dist->octaves[octave][sub];
			if (rank <= 0)
				return min(bucket_middle(octave, sub), dist->max);
		}
	}
	return TIMER_UNKNOWN;
}

static int value_cmp(const void *va, const void *vb)
{
	const s64 *a = va, *b = vb;

	return (*a > *b) - (*a < *b);
}

void timer_dist__finish(struct timer_dist *dist)
{
	if (dist->nr) {
		double avg = dist->sum / dist->nr;

		dist->avg = avg < (double)dist->max ? (s64)avg : dist->max;
	} else {
		dist->avg = TIMER_UNKNOWN;
		dist->max = TIMER_UNKNOWN;
		dist->max_time = TIMER_UNKNOWN;
	}
	if (dist->values)
		qsort(dist->values, dist->nr, sizeof(*dist->values), value_cmp);
	dist->p50 = percentile(dist, 50);
	dist->p99 = percentile(dist, 99);
}

void timer_dist__exit(struct timer_dist *dist)
{
	for (int i = 0; dist->octaves && i < NR_OCTAVES; i++)
		free(dist->octaves[i]);
	zfree(&dist->octaves);
	zfree(&dist->values);
}
