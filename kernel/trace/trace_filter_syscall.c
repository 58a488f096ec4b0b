// SPDX-License-Identifier: GPL-2.0
/*
 * A system call's arguments in a filter. The record has them as unsigned longs,
 * whatever they are declared as, and the format that says so is ABI.
 */
#include <linux/string.h>
#include <linux/syscalls.h>

#include "trace.h"
#include "trace_filter_operand.h"

static const char * const int_types[] = {
	"int", "s32", "__s32", "pid_t", "clockid_t", "timer_t", "mqd_t", "key_t", "key_serial_t",
	"rwf_t", NULL
};

static const char * const unsigned_int_types[] = {
	"unsigned int", "unsigned", "u32", "__u32", "uid_t", "gid_t", "qid_t", NULL
};

/* Whether @field, or the array that it is an element of, holds a system call's argument. */
bool filter_is_syscall_arg(struct trace_event_call *call, const struct ftrace_event_field *field)
{
	if (field->filter_type != FILTER_OTHER || field->size != sizeof(long) ||
	    field->offset < offsetof(struct syscall_trace_enter, args))
		return false;

	if (is_syscall_trace_event(call))
		return !field->is_signed;

	return !strcmp(call->class->system, "raw_syscalls") && !field->is_signed;
}

/* Make @arg, a copy of an argument's field, the 32 bits that it is declared with, if so. */
void filter_narrow_syscall_arg(struct ftrace_event_field *arg)
{
	const char *type = arg->type ? arg->type + str_has_prefix(arg->type, "const ") : "";

	if (match_string(int_types, -1, type) >= 0)
		arg->is_signed = true;
	else if (match_string(unsigned_int_types, -1, type) < 0)
		return;

	if (IS_ENABLED(CONFIG_CPU_BIG_ENDIAN))
		arg->offset += arg->size - sizeof(int);
	arg->size = sizeof(int);
}

/* The same, if @arg is to be compared with @val, which is @negative or not. */
void filter_fit_syscall_arg(struct ftrace_event_field *arg, u64 val, bool negative)
{
	bool is_int = (s64)val == (s32)val;

	if (is_int || (!negative && val <= U32_MAX))
		filter_narrow_syscall_arg(arg);

	if (negative)
		arg->is_signed = true;
	else if (val > S32_MAX)
		arg->is_signed = false;
}
