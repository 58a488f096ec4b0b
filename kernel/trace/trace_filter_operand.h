/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __TRACE_FILTER_OPERAND_H
#define __TRACE_FILTER_OPERAND_H

#include <linux/types.h>

/* One side of a predicate: a copy of what matters of its struct ftrace_event_field. */
struct filter_operand {
	int		filter_type;
	int		offset;
	int		size;
	bool		is_signed;
	bool		maybe_int;	/* a long that may hold an int */
};

bool filter_operand_is_integer(const struct filter_operand *operand);
bool filter_operand_is_string(const struct filter_operand *operand);
u64 filter_operand_integer(const struct filter_operand *operand, void *record);
int filter_operands_compare(const struct filter_operand *a, const struct filter_operand *b,
			    void *record);

struct ftrace_event_field;
struct trace_event_call;

bool filter_is_syscall_arg(struct trace_event_call *call, const struct ftrace_event_field *field);
void filter_narrow_syscall_arg(struct ftrace_event_field *arg);
void filter_fit_syscall_arg(struct ftrace_event_field *arg, u64 val, bool negative);

#endif /* __TRACE_FILTER_OPERAND_H */
