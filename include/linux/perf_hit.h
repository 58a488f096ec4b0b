/* SPDX-License-Identifier: GPL-2.0 */
/* Where a hit of a trace event is put together. See kernel/events/tracepoint/hit.h. */
#ifndef _LINUX_PERF_HIT_H
#define _LINUX_PERF_HIT_H

#include <linux/perf_event.h>
#include <linux/trace_events.h>

/**
 * struct perf_trace_hit - one hit of a trace event, on its way to the listeners
 * @first:	the first listener that has yet to get the hit
 * @bpf:	the trace event, if its BPF programs have yet to run
 * @task:	the target task, whose events also get it, or NULL
 * @record:	the event's fields, after a struct trace_entry
 * @count:	what the hit adds to a counter
 * @ip:		for PERF_SAMPLE_IP
 * @size:	of @record
 * @misc:	for a sample's header
 * @rctx:	the recursion context that the hit holds
 * @has_ip:	@ip and @misc are filled in
 * @has_ctx:	the flags and the preempt count in @record are filled in
 * @has_callchain: the last four members are filled in
 * @regs:	where the hit happened
 * @callchain:	the last one unwound for this hit
 * @callchain_nr: its depth
 * @callchain_key: the options that it was unwound with
 * @callchain_gen: the generation of its buffer
 */
struct perf_trace_hit {
	struct perf_event		*first;
	struct trace_event_call		*bpf;
	struct task_struct		*task;
	void				*record;
	u64				count;
	unsigned long			ip;
	unsigned int			size;
	u16				misc;
	u8				rctx;
	bool				has_ip;
	bool				has_ctx;
	bool				has_callchain;

	struct pt_regs			*regs;
	struct perf_callchain_entry	*callchain;
	u32				callchain_nr;
	u32				callchain_key;
	unsigned int			callchain_gen;
};

/*
 * Each CPU has one for each recursion context. A probe has only the address of
 * the record, and finds the registers just before it.
 */
struct perf_trace_scratch {
	struct perf_trace_hit	hit;
	struct pt_regs		regs ____cacheline_aligned;
	u64			record[PERF_MAX_TRACE_SIZE / sizeof(u64)];
	u64			spare;	/* see filter_gate_rejects() */
};

void perf_trace_submit_syscall(void *record, int size, struct pt_regs *regs, bool vetoed);

#endif /* _LINUX_PERF_HIT_H */
