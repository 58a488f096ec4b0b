/* SPDX-License-Identifier: GPL-2.0 */
/* How 'perf record' collects injected records. The overview is in injected.h. */
#ifndef __PERF_INJECTED_RECORDER_H
#define __PERF_INJECTED_RECORDER_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/types.h>
#include <perf/event.h>

struct evlist;
struct option;
struct record_opts;

/* ring.c */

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

/* params.c */

/**
 * struct record_params - the kernel parameters that 'perf record' injects
 * @start: those to inject at the start, a bit for each id
 * @end: those to inject at the end
 * @named: those that the user named; any other is left out if the kernel refuses it
 * @ring: the ring buffer for them; NULL if there are none
 */
struct record_params {
	u64			start;
	u64			end;
	u64			named;
	struct inject_ring	*ring;
};

int record_params__parse(const struct option *opt, const char *str, int unset);
int record_params__parse_start(const struct option *opt, const char *str, int unset);

int record_params__open(struct record_params *params, struct record_opts *opts,
			struct evlist *evlist);
void record_params__close(struct record_params *params);

int record_params__inject_start(struct record_params *params);
int record_params__inject_end(struct record_params *params);

/* marks.c */

/* The environment variable that tells the workload which descriptor takes marks. */
#define PERF_MARK_FD_ENV	"PERF_MARK_FD"

struct record_marks;

struct record_marks *record_marks__new(struct record_opts *opts, struct evlist *evlist);
int record_marks__mark(void *marks, const char *text);

/* These do nothing if @marks is NULL. */
void record_marks__delete(struct record_marks *marks);
int record_marks__export(struct record_marks *marks);
void record_marks__unexport(struct record_marks *marks);
int record_marks__start(struct record_marks *marks, inject_entry_cb write, void *data);
int record_marks__drain(struct record_marks *marks);
int record_marks__end(struct record_marks *marks, bool last_file);
bool record_marks__save_formats(struct record_marks *marks);

#endif /* __PERF_INJECTED_RECORDER_H */
