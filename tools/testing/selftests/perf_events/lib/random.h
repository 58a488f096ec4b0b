/* SPDX-License-Identifier: GPL-2.0 */
/* Random numbers that depend on nothing but TP_SEED in the environment. */
#ifndef TP_RANDOM_H
#define TP_RANDOM_H

#include "system.h"

static __u64 tp_random_state;

/* Tests that pass different @streams get different numbers from one seed. */
static inline void tp_seed(unsigned int stream)
{
	const char *text = getenv("TP_SEED") ?: "1";
	char *end;

	errno = 0;
	tp_random_state = strtoull(text, &end, 0);
	if (errno || end == text || *end)
		tp_die("TP_SEED='%s' is not a 64-bit number", text);
	fprintf(stderr, "# TP_SEED=%llu\n", tp_random_state);
	tp_random_state ^= (__u64)stream << 48;
}

/* SplitMix64 */
static inline __u64 tp_random(void)
{
	__u64 z = tp_random_state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

static inline unsigned int tp_below(unsigned int n)
{
	return tp_random() % n;
}

static inline bool tp_one_in(unsigned int n)
{
	return !tp_below(n);
}

#endif /* TP_RANDOM_H */
