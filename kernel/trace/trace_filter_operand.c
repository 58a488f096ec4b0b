// SPDX-License-Identifier: GPL-2.0
/*
 * The value of any field, for the predicates that are not a field of the record
 * against a constant. Those are compiled to something quicker.
 */
#include <linux/cred.h>
#include <linux/trace_events.h>

#include "trace_filter_operand.h"

bool filter_operand_is_integer(const struct filter_operand *operand)
{
	switch (operand->filter_type) {
	case FILTER_CPU:
	case FILTER_TGID:
	case FILTER_UID:
		return true;
	case FILTER_OTHER:
	case FILTER_TRACE_FN:
		return is_power_of_2(operand->size) && operand->size <= sizeof(u64);
	default:
		return false;
	}
}

bool filter_operand_is_string(const struct filter_operand *operand)
{
	switch (operand->filter_type) {
	case FILTER_STATIC_STRING:
		return operand->size;
	case FILTER_DYN_STRING:
	case FILTER_RDYN_STRING:
	case FILTER_COMM:
		return true;
	default:
		return false;
	}
}

/* Sign-extended, if it has a sign. */
u64 filter_operand_integer(const struct filter_operand *operand, void *record)
{
	void *at = record + operand->offset;

	switch (operand->filter_type) {
	case FILTER_CPU:
		return raw_smp_processor_id();
	case FILTER_TGID:
		return task_tgid_nr(current);
	case FILTER_UID:
		return __kuid_val(current_uid());
	}

	switch (operand->size) {
	case 1:
		return operand->is_signed ? (s64)*(s8 *)at : *(u8 *)at;
	case 2:
		return operand->is_signed ? (s64)*(s16 *)at : *(u16 *)at;
	case 4:
		return operand->is_signed ? (s64)*(s32 *)at : *(u32 *)at;
	default:
		if (operand->maybe_int && *(u64 *)at <= U32_MAX)
			return (s32)*(u64 *)at;
		return *(u64 *)at;
	}
}

/* Returns its length. It need not end with a NUL. */
static size_t filter_operand_string(const struct filter_operand *operand, void *record,
				    const char **str)
{
	void *at = record + operand->offset;
	size_t size = operand->size;

	if (operand->filter_type == FILTER_COMM) {
		*str = current->comm;
		size = TASK_COMM_LEN;
	} else if (operand->filter_type == FILTER_STATIC_STRING) {
		*str = at;
	} else {
		u32 loc = *(u32 *)at;

		*str = operand->filter_type == FILTER_DYN_STRING ? record : at + sizeof(loc);
		*str += loc & 0xffff;
		size = loc >> 16;
	}

	return strnlen(*str, size);
}

/* Less than 0, 0 or more, as @a is to @b. Of two strings it tells only whether they are equal. */
int filter_operands_compare(const struct filter_operand *a, const struct filter_operand *b,
			    void *record)
{
	bool a_negative, b_negative;
	u64 left, right;

	if (filter_operand_is_string(a)) {
		const char *a_str, *b_str;
		size_t len = filter_operand_string(a, record, &a_str);

		return len != filter_operand_string(b, record, &b_str) || memcmp(a_str, b_str, len);
	}

	left = filter_operand_integer(a, record);
	right = filter_operand_integer(b, record);
	a_negative = a->is_signed && (s64)left < 0;
	b_negative = b->is_signed && (s64)right < 0;

	if (a_negative != b_negative)
		return b_negative - a_negative;
	return (left > right) - (left < right);
}
