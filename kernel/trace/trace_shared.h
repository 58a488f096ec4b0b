/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __TRACE_SHARED_H
#define __TRACE_SHARED_H

#include <linux/trace_events.h>

/**
 * struct trace_consumers - who consumes a trace event; never changed once in use
 * @shared:	the data of the event's ftrace probe, if there are several
 * @rcu:	to free it once no hit can see it
 * @scratch:	the same for all sets; here, so that a hit which sees the set sees it
 * @perf:	perf, with all its events, is one of them
 * @nr_files:	how many instances are
 * @files:	the event's file in each of those
 */
struct trace_consumers {
	struct trace_event_file	shared;
	struct rcu_head		rcu;
	void __percpu		*scratch;
	bool			perf;
	int			nr_files;
	struct trace_event_file	*files[];
};

/* In the place of a file */
#define TRACE_CONSUMER_PERF	NULL

int trace_consumer_add(struct trace_event_call *call, struct trace_event_file *file);
void trace_consumer_remove(struct trace_event_call *call, struct trace_event_file *file);

#ifdef CONFIG_EVENT_TRACING
int trace_shared_init(struct trace_consumers *set);
void *trace_shared_reserve(struct trace_event_buffer *fbuffer,
			   struct trace_event_file *shared, unsigned long len);
void trace_shared_commit(struct trace_event_buffer *fbuffer, unsigned long ip);
#else
static inline void
trace_shared_commit(struct trace_event_buffer *fbuffer, unsigned long ip) { }
#endif

#endif /* __TRACE_SHARED_H */
