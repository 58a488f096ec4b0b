/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each module's file in debugfs. STRESS_FIRE returns how many of its hits came
 * from an interrupt. A read gives struct totals.
 */
#ifndef STRESS_REQUEST_H
#define STRESS_REQUEST_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define NR_GUEST_CPUS	3
#define MAX_BURST	16

/* The two are alike, but BPF programs are attached only to "veiled". */
enum module_event { EVENT_HIT, EVENT_VEILED, NR_MODULE_EVENTS };

struct request {
	__u32 event;
	__u32 owner;
	/* The sequence number of the first hit. */
	__u32 seq;
	__u32 hits;
	/* If not 0, a timer makes one of the hits after this long, if any is left. */
	__u32 interrupt_ns;
	/* If not 0, the pid of the hits' target task. */
	__u32 target;
};

#define STRESS_FIRE	_IOW('S', 0, struct request)

struct totals {
	__u64 hits[NR_GUEST_CPUS][NR_MODULE_EVENTS];
};

static inline const char *text_of(__u32 seq)
{
	return seq % 2 ? "odd" : "not odd";
}

static inline __u8 digit_of(__u32 seq, int index)
{
	return (seq >> 2 * index) % 4;
}

#endif
