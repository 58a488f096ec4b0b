/* SPDX-License-Identifier: GPL-2.0 */
/* A trace event's filter, as far as its users outside kernel/trace/ look into it. */
#ifndef _LINUX_TRACE_FILTER_H
#define _LINUX_TRACE_FILTER_H

#include <linux/types.h>
#include <linux/unaligned.h>

/*
 * A test that every record passes if it matches the filter: some bits of the
 * u64 at @offset are within a range, which may wrap around. It needs no call.
 * With no @bits, it lets every record through.
 */
struct filter_gate {
	unsigned long	offset;
	u64		bits;
	u64		first;
	u64		span;
};

struct event_filter {
	struct prog_entry __rcu	*prog;
	char			*filter_string;

	/* Only a perf event's filter has these. */
	struct filter_gate	gate;
	bool			reads_ctx;	/* common_flags or common_preempt_count */
};

/* The buffer that holds @record must have sizeof(u64) bytes to spare. */
static __always_inline bool filter_gate_rejects(const struct filter_gate *gate, void *record)
{
	if (!gate->bits)
		return false;

	return (get_unaligned_le64(record + gate->offset) & gate->bits) - gate->first > gate->span;
}

#endif /* _LINUX_TRACE_FILTER_H */
