/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_INJECT_RING_H
#define __PERF_INJECT_RING_H

#include <stddef.h>

#include <linux/types.h>
#include <perf/event.h>

struct evlist;
struct record_opts;

/**
 * struct inject_ring - an event whose ring buffer holds only injected records
 * @fd: a dummy event on the thread that opened it
 * @base: its control page, or NULL until it is mapped
 * @size: bytes of data in the ring buffer
 * @tail: how far we have read; the copy in the control page is for the kernel
 * @nr_damaged: how often something unreadable was skipped
 */
struct inject_ring {
	int				fd;
	struct perf_event_mmap_page	*base;
	size_t				size;
	u64				tail;
	u64				nr_damaged;
};

/* A private, checked copy of one record, with its sample_id parsed. */
struct inject_entry {
	u32			pid, tid;
	u64			time;
	u32			cpu;
	union perf_event	event;
};

typedef int (*inject_entry_cb)(struct inject_entry *entry, void *data);

int inject_ring__configure(struct record_opts *opts, struct evlist *evlist, const char *option);
struct inject_ring *inject_ring__new(const struct record_opts *opts);
void inject_ring__delete(struct inject_ring *ring);
int inject_ring__mmap(struct inject_ring *ring, size_t size);
int inject_ring__drain(struct inject_ring *ring, inject_entry_cb cb, void *data);

union perf_event *inject_entry__event(struct inject_entry *entry, struct evlist *evlist);

#endif /* __PERF_INJECT_RING_H */
