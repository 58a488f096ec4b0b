/* SPDX-License-Identifier: GPL-2.0 */
/* How 'perf record' collects injected records. The overview is in injected.h. */
#ifndef __PERF_INJECTED_RECORDER_H
#define __PERF_INJECTED_RECORDER_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/types.h>
#include <perf/event.h>

#include "include/perf/perf_mark.h"

struct evlist;
struct intlist;
struct option;
struct record_opts;
struct target;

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

static inline size_t inject_entry__size(const struct inject_entry *entry)
{
	return offsetof(struct inject_entry, event) + entry->event.header.size;
}

void inject_entry__init(struct inject_entry *entry, u16 kind, u64 id, const void *data, u32 size);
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

/* socket.c */

struct mark_socket;

u64 mark_clock(void);
int mark_users__parse(const struct option *opt, const char *str, int unset);

struct mark_socket *mark_socket__new(struct intlist *users);
void mark_socket__delete(struct mark_socket *sock);
int mark_socket__export(void);
int mark_socket__listen(struct mark_socket *sock, struct evlist *evlist, struct target *target);
int mark_socket__fd(const struct mark_socket *sock);
bool mark_socket__receive(struct mark_socket *sock, inject_entry_cb cb, void *data);
void mark_socket__catch_up(struct mark_socket *sock, inject_entry_cb cb, void *data);
void mark_socket__close(struct mark_socket *sock, inject_entry_cb cb, void *data);

/* inbox.c */

struct mark_inbox;

struct mark_inbox *mark_inbox__new(struct evlist *evlist, struct intlist *users);
void mark_inbox__delete(struct mark_inbox *inbox);
int mark_inbox__start(struct mark_inbox *inbox, struct evlist *evlist, struct target *target);
int mark_inbox__add(struct mark_inbox *inbox, struct inject_entry *entry);
int mark_inbox__drain(struct mark_inbox *inbox, inject_entry_cb cb, void *data);
void mark_inbox__close(struct mark_inbox *inbox);

/* marks.c */

struct record_marks;

struct record_marks *record_marks__new(struct record_opts *opts, struct evlist *evlist,
				       struct intlist *users);
int record_marks__mark(void *marks, const char *text);
int record_marks__gap(struct record_marks *marks, bool since_last_round);

/* These do nothing if @marks is NULL. */
void record_marks__delete(struct record_marks *marks);
int record_marks__export(struct record_marks *marks);
void record_marks__unexport(struct record_marks *marks);
int record_marks__start(struct record_marks *marks, inject_entry_cb write, void *data);
int record_marks__drain(struct record_marks *marks);
int record_marks__end(struct record_marks *marks, bool last_file);
bool record_marks__save_formats(struct record_marks *marks);

#endif /* __PERF_INJECTED_RECORDER_H */
