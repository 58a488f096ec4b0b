/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's file in debugfs. Write a request to it; read from it, as a
 * __u32, how often the assign of single_eval:hit has run.
 */
#ifndef SINGLE_EVAL_REQUEST_H
#define SINGLE_EVAL_REQUEST_H

#include <linux/types.h>

#define MAX_BYTES	10000
#define DIRT		0xa5

enum context { IN_TASK, IN_SOFTIRQ, IN_HARDIRQ, IN_NMI, NR_CONTEXTS };

enum action {
	HIT,
	/* The assign of each hit is interrupted by a hit in the next context. */
	HIT_NESTED,
	/* Before each hit comes single_eval:dirt, a record full of DIRT. */
	HIT_AFTER_DIRT,
	/* A probe that is neither perf's nor ftrace's. */
	ADD_PROBE,
	REMOVE_PROBE,
};

struct request {
	__u32 action;
	__u32 hits;
	/* The sequence number of the first hit. */
	__u32 seq;
	/* Each hit has this many bytes, and seq % 16 more, in its dynamic array. */
	__u32 bytes;
};

static inline __u8 byte_of(__u32 seq, __u32 index)
{
	return (seq + index) & 0x7f;
}

#endif
