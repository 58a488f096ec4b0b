// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a made-up trace event.
 *
 * libtraceevent and the scripting engines expect records that the kernel made,
 * and follow the offsets and lengths in them. Any holder of PERF_MARK_FD can make
 * a replayed event, so its fields are checked first. The event's own print format
 * is used only if it takes no length, index or divisor from the record.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <event-parse.h>
#include <linux/bitops.h>
#include <linux/ctype.h>

#include "injected.h"
#include "replay.h"
#include "util/escape.h"
#include "util/trace-event.h"

/* Finds where the value of @field is. False if that is not within the record. */
static bool locate(const struct replay *replay, const struct tep_format_field *field,
		   u32 *offset, u32 *len)
{
	*offset = field->offset;
	*len = field->size;
	if (*offset > replay->size || *len > replay->size - *offset)
		return false;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		u32 loc = tep_read_number(replay->format->tep, replay->data + *offset, *len);

		*offset = tep_field_is_relative(field->flags) ? *offset + *len : 0;
		*offset += loc & 0xffff;
		*len = loc >> 16;
	}

	return *offset + *len <= replay->size;
}

static const char *find_bad_field(const struct replay *replay,
				  const struct tep_format_field *field)
{
	u32 offset, len;

	while (field && locate(replay, field, &offset, &len))
		field = field->next;

	return field ? field->name : NULL;
}

/* Returns NULL, or the name of a field that lies outside the record. */
const char *replay__decode(struct replay *replay, struct tep_event *format,
			   const struct perf_record_inject *rec)
{
	struct tep_format_field *type = tep_find_common_field(format, "common_type");
	u32 offset, len;

	memset(replay, 0, sizeof(*replay));
	replay->format = format;
	replay->size = rec->size;
	memcpy(replay->data, rec->data, rec->size);

	if (!type || !locate(replay, type, &offset, &len))
		return "common_type";

	/* libtraceevent picks the format by common_type: make that the one checked here. */
	replay__put_number(replay, type->offset, type->size, format->id);

	return find_bad_field(replay, format->format.common_fields) ?:
	       find_bad_field(replay, format->format.fields);
}

static bool arg_is_safe(const struct tep_print_arg *arg)
{
	enum tep_print_arg_type type = arg ? arg->type : TEP_PRINT_NULL;

	if (type == TEP_PRINT_FLAGS)
		return arg_is_safe(arg->flags.field);
	if (type == TEP_PRINT_SYMBOL)
		return arg_is_safe(arg->symbol.field);
	if (type == TEP_PRINT_TYPE)
		return arg_is_safe(arg->typecast.item);

	if (type == TEP_PRINT_OP) {
		const struct tep_print_arg *right = arg->op.right;
		char op = arg->op.op[0];

		if (strchr("[/%", op) && (!right || right->type != TEP_PRINT_ATOM))
			return false;

		/* libtraceevent takes a name that it does not know for 0, and divides by that. */
		if (strchr("/%", op) && !strtoull(right->atom.atom, NULL, 0))
			return false;

		return arg_is_safe(arg->op.left) && arg_is_safe(right);
	}

	return type == TEP_PRINT_NULL || type == TEP_PRINT_ATOM ||
	       type == TEP_PRINT_FIELD || type == TEP_PRINT_STRING;
}

static bool print_format_is_safe(const struct tep_event *format)
{
	const char *fmt = format->print_fmt.format;

	if (!fmt || strchr(fmt, '*') ||
	    (format->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISFTRACE)))
		return false;

	/* Most extensions of %p read a structure from the record. */
	while ((fmt = strchr(fmt, '%'))) {
		fmt += 1 + strspn(fmt + 1, "#+- .0123456789hlzLZ");
		if (fmt[0] == 'p' && isalpha(fmt[1]) && !strchr("sSfFxK", fmt[1]))
			return false;
	}

	for (const struct tep_print_arg *arg = format->print_fmt.args; arg; arg = arg->next) {
		if (!arg_is_safe(arg))
			return false;
	}

	return true;
}

static void print_by_format(struct replay *replay, int cpu, struct trace_seq *s)
{
	struct tep_record record = { .cpu = cpu, .size = replay->size, .data = replay->data };
	struct tep_event *format = replay->format;
	int flags = format->flags;

	/* Bypass the plugins' handlers, which trust the record. */
	format->flags |= TEP_EVENT_FL_NOHANDLE;
	tep_print_event(format->tep, s, &record, "%s", TEP_PRINT_INFO);
	format->flags = flags;
}

static void print_field(const struct replay *replay, const struct tep_format_field *field,
			struct trace_seq *s)
{
	u32 offset, len, size = field->size;

	locate(replay, field, &offset, &len);
	trace_seq_printf(s, "%s%s=", s->len ? " " : "", field->name);

	if (replay__field_is_array(field)) {
		if (replay__field_is_text(field)) {
			trace_seq_printf(s, "%.*s", (int)len, replay->data + offset);
			return;
		}
		size = field->elementsize;
	}

	if (size != 2 && size != 4 && size != 8)
		size = 1;

	for (u32 i = 0; i + size <= len; i += size) {
		u64 value = tep_read_number(replay->format->tep, replay->data + offset + i, size);

		if (i)
			trace_seq_putc(s, ',');

		if (field->flags & TEP_FIELD_IS_POINTER)
			trace_seq_printf(s, "%#" PRIx64, value);
		else if (field->flags & TEP_FIELD_IS_SIGNED)
			trace_seq_printf(s, "%" PRId64, (s64)sign_extend64(value, 8 * size - 1));
		else
			trace_seq_printf(s, "%" PRIu64, value);
	}
}

/* Prints the fields of an event that replay__decode() has accepted, as one line of text. */
void replay__fprintf(struct replay *replay, int cpu, FILE *fp)
{
	const struct tep_format_field *field;
	struct trace_seq s;
	char *text;

	trace_seq_init(&s);
	if (print_format_is_safe(replay->format)) {
		print_by_format(replay, cpu, &s);
	} else {
		for (field = replay->format->format.fields; field; field = field->next)
			print_field(replay, field, &s);
	}

	text = malloc(ESCAPED_SIZE(s.len));
	if (text) {
		escape_text(text, s.buffer, s.len);
		fputs(text, fp);
	}
	free(text);
	trace_seq_destroy(&s);
}
