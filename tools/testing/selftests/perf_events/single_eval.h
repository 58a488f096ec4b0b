/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SINGLE_EVAL_H
#define SINGLE_EVAL_H

#include "single_eval_consumer.h"

#define CONTROL	"/sys/kernel/debug/single_eval"

/* A test starts on CPU 0 with no consumers, may use instances a to c, and passes by returning. */
struct test {
	const char *name;
	void (*run)(void);
	/* It changes more of an instance than its events and their filters. */
	bool spoils;
	/* If set, returns why the test cannot run here, or NULL. */
	const char *(*missing)(void);
};

/* Each ends with an empty entry. */
extern const struct test view_tests[], sched_tests[], stream_tests[];

/* Returns how many evaluations there were meanwhile. */
int ask(struct request request);

/* Is this hit @seq, with its string and its array whole? */
void check_hit(const struct record *record, __u32 seq, __u32 bytes);

#endif
