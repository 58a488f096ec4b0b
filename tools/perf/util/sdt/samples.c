// SPDX-License-Identifier: GPL-2.0
/*
 * Show the fields of an SDT marker's sample.
 *
 * The record and its format may come from any perf.data, and its text from any program.
 * layout.c describes the hidden fields, which only this file reads.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <event-parse.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "addr_location.h"
#include "escape.h"
#include "evsel.h"
#include "sample.h"
#include "sdt.h"
#include "strbuf.h"
#include "symbol.h"
#include "thread.h"

#define HIDDEN_PREFIX	"common_sdt_"

/* Where 64-bit kernels put PIE programs, their heaps, libraries and stacks */
#define LOWEST_POINTER	BIT_ULL(46)
#define HIGHEST_POINTER	BIT_ULL(48)

struct record {
	const struct tep_event	*format;
	const char		*data;
	size_t			size;
};

/**
 * struct value - One field of a record
 * @data: Its bytes
 * @size: Their number. For text, that of its characters
 * @is_text: It is text
 * @fault: It is text that could not be read
 * @null: A null pointer was on the way to it
 * @cut: It is text that goes on
 * @cut_field: The hidden field for that, or NULL
 */
struct value {
	const char			*data;
	size_t				size;
	bool				is_text;
	bool				fault;
	bool				null;
	bool				cut;
	const struct tep_format_field	*cut_field;
};

static bool is_marker(const struct tep_event *format)
{
	return format->system && strstarts(format->system, "sdt_") && format->format.fields &&
	       !strcmp(format->format.fields->name, "__probe_ip") && format->print_fmt.format;
}

static bool record__has(const struct record *rec, size_t offset, size_t size)
{
	return offset <= rec->size && size <= rec->size - offset;
}

static bool is_number_size(int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static u64 record__number(const struct record *rec, const struct tep_format_field *field,
			  const char *data, int size)
{
	u64 number = tep_read_number(rec->format->tep, data, size);

	return field->flags & TEP_FIELD_IS_SIGNED ? (u64)sign_extend64(number, 8 * size - 1) :
						    number;
}

/* Apply the hidden fields that belong to @field. Returns the length that they give, or -1. */
static s64 record__read_hidden(const struct record *rec, const struct tep_format_field *field,
			       struct value *value)
{
	const struct tep_format_field *hidden = rec->format->format.common_fields;
	s64 length = -1;

	for (; hidden; hidden = hidden->next) {
		const char *kind, *owner;
		u64 number;

		if (!strstarts(hidden->name, HIDDEN_PREFIX) || !is_number_size(hidden->size) ||
		    !record__has(rec, hidden->offset, hidden->size))
			continue;

		kind = hidden->name + strlen(HIDDEN_PREFIX);
		owner = strchr(kind, '_');
		if (!owner || strcmp(owner + 1, field->name))
			continue;

		number = record__number(rec, hidden, rec->data + hidden->offset, hidden->size);
		if (strstarts(kind, "pointer")) {
			value->null |= !number;
		} else if (strstarts(kind, "length")) {
			length = number;
		} else if (strstarts(kind, "cut")) {
			value->cut = number;
			value->cut_field = hidden;
		}
	}
	return length;
}

/* Returns false for a field that is outside of the record, or that no marker has. */
static bool record__read(const struct record *rec, const struct tep_format_field *field,
			 struct value *value)
{
	s64 length;

	if (field->size <= 0 || !record__has(rec, field->offset, field->size))
		return false;
	*value = (struct value){ .data = rec->data + field->offset, .size = field->size };
	length = record__read_hidden(rec, field, value);

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		u32 location;

		if (field->size != sizeof(location))
			return false;

		location = tep_read_number(rec->format->tep, value->data, sizeof(location));
		value->is_text = true;
		value->fault = !(location >> 16) ||
			       !record__has(rec, location & 0xffff, location >> 16);
		if (!value->fault)
			value->data = rec->data + (location & 0xffff);
		value->size = value->fault ? 0 : strnlen(value->data, location >> 16);
	} else if (strstarts(field->type, "char[")) {
		/* The last byte only shows whether the text goes on. */
		u64 room = field->size - 1;
		u64 size = length < 0 ? strnlen(value->data, field->size) : (u64)length;

		value->is_text = true;
		value->cut |= value->cut_field && size > room;
		value->size = min(size, room);
	}
	return true;
}

static int add_escaped(struct strbuf *buf, const char *text, size_t len)
{
	return strbuf_grow(buf, ESCAPED_SIZE(len)) ?:
	       strbuf_setlen(buf, buf->len + escape_text(buf->buf + buf->len, text, len));
}

static int add_symbol(struct strbuf *buf, u64 address, struct thread *thread)
{
	struct addr_location al;
	struct symbol *symbol;
	int err;

	addr_location__init(&al);
	symbol = thread ? thread__find_symbol(thread, PERF_RECORD_MISC_USER, address, &al) : NULL;

	if (!symbol)
		err = address ? strbuf_addf(buf, "%#" PRIx64, address) : strbuf_addstr(buf, "NULL");
	else
		err = add_escaped(buf, symbol->name, strlen(symbol->name));
	if (!err && symbol && al.addr != symbol->start)
		err = strbuf_addf(buf, "+%#" PRIx64, al.addr - symbol->start);

	addr_location__exit(&al);
	return err;
}

/* Only the print format tells x32 from u32. */
static bool is_hex(const struct tep_format_field *field)
{
	char label[128];

	scnprintf(label, sizeof(label), " %s=%s0x", field->name,
		  field->flags & TEP_FIELD_IS_ARRAY ? "{" : "");
	return strstr(field->event->print_fmt.format, label);
}

static int add_numbers(struct strbuf *buf, const struct record *rec,
		       const struct tep_format_field *field, const struct value *value)
{
	bool array = field->flags & TEP_FIELD_IS_ARRAY, hex = is_hex(field);
	int size = array && *field->type ? atoi(field->type + 1) / 8 : field->size;
	int err = is_number_size(size) ? strbuf_addstr(buf, array ? "{" : "") : -EINVAL;

	for (size_t at = 0; !err && at + size <= value->size; at += size) {
		u64 number = record__number(rec, field, value->data + at, size);
		const char *comma = at ? "," : "";

		if (!strcmp(field->type, "uintptr_t"))
			hex = number >= LOWEST_POINTER && number < HIGHEST_POINTER;

		if (hex)
			err = strbuf_addf(buf, "%s0x%" PRIx64, comma, number);
		else if (field->flags & TEP_FIELD_IS_SIGNED)
			err = strbuf_addf(buf, "%s%" PRId64, comma, (s64)number);
		else
			err = strbuf_addf(buf, "%s%" PRIu64, comma, number);
	}
	return err ?: strbuf_addstr(buf, array ? "}" : "");
}

static int add_field(struct strbuf *buf, const struct record *rec,
		     const struct tep_format_field *field, struct thread *thread)
{
	struct value value;

	if (!record__read(rec, field, &value))
		return -EINVAL;

	if (value.null)
		return strbuf_addstr(buf, "NULL");
	if (value.fault)
		return strbuf_addstr(buf, "(fault)");
	if (value.is_text)
		return strbuf_addch(buf, '"') ?: add_escaped(buf, value.data, value.size) ?:
		       strbuf_addstr(buf, value.cut ? "\"..." : "\"");
	if (!strcmp(field->type, "symbol_t") && is_number_size(field->size))
		return add_symbol(buf, record__number(rec, field, value.data, field->size), thread);
	return add_numbers(buf, rec, field, &value);
}

/* Return the fields as one line, to be freed, or NULL if the record is not a marker's. */
char *sdt_record__describe(const struct tep_event *format, const void *data, size_t size,
			   struct thread *thread, enum sdt_style style)
{
	const struct record rec = { .format = format, .data = data, .size = size };
	const struct tep_format_field *ip = format->format.fields;
	struct strbuf buf;
	int err;

	if (!is_marker(format) || !is_number_size(ip->size) ||
	    !record__has(&rec, ip->offset, ip->size))
		return NULL;

	err = strbuf_init(&buf, 128) ?: strbuf_setlen(&buf, 0);
	if (!err && style == SDT_STYLE_SCRIPT)
		err = strbuf_addf(&buf, "(%" PRIx64 ")",
				  record__number(&rec, ip, rec.data + ip->offset, ip->size));

	for (const struct tep_format_field *field = ip->next; !err && field; field = field->next) {
		const char *comma = field == ip->next ? "" : ", ";

		if (style == SDT_STYLE_SCRIPT)
			err = strbuf_addf(&buf, " %s=", field->name);
		else if (style == SDT_STYLE_TRACE)
			err = strbuf_addf(&buf, "%s%s: ", comma, field->name);
		else
			err = strbuf_addstr(&buf, comma);
		err = err ?: add_field(&buf, &rec, field, thread);
	}

	if (!err)
		return strbuf_detach(&buf, NULL);
	strbuf_release(&buf);
	return NULL;
}

/* Print that line. Returns false if there is none. */
bool sdt_record__fprintf(const struct tep_event *format, const void *data, size_t size,
			 struct thread *thread, enum sdt_style style, FILE *fp)
{
	char *line = sdt_record__describe(format, data, size, thread, style);

	if (!line)
		return false;

	fputs(line, fp);
	free(line);
	return true;
}

/*
 * If @field is a marker's text, point @text at its @len bytes and return 1. Return -1 if it
 * is a marker's and has no value, and 0 if it can be read like any tracepoint's field.
 */
int sdt_record__text(const struct tep_format_field *field, const void *data, size_t size,
		     const char **text, size_t *len, bool *cut)
{
	const struct record rec = { .format = field->event, .data = data, .size = size };
	struct value value;

	if (!is_marker(rec.format))
		return 0;
	if (!record__read(&rec, field, &value) || value.null || value.fault)
		return -1;
	if (!value.is_text)
		return 0;

	*text = value.data;
	*len = value.size;
	*cut = value.cut;
	return 1;
}

/*
 * Scripts, sort keys and converters take a field as it is. Return a copy of the sample's
 * record for them, to be freed, with zeros after the end of each text and in what is behind
 * a null pointer. Returns NULL if the record needs none of that.
 */
void *sdt_sample__tidy(const struct perf_sample *sample)
{
	const struct record rec = {
		.format = sample->evsel->tp_format,
		.data = sample->raw_data,
		.size = sample->raw_size,
	};
	const struct tep_format_field *field;
	char *copy = NULL;

	if (!rec.format || !is_marker(rec.format))
		return NULL;

	for (field = rec.format->format.fields->next; field; field = field->next) {
		struct value value;
		size_t keep;

		if (!record__read(&rec, field, &value) ||
		    !(value.null || (value.is_text && !(field->flags & TEP_FIELD_IS_DYNAMIC))))
			continue;

		copy = copy ?: memdup(rec.data, rec.size);
		if (!copy)
			break;

		keep = value.null ? 0 : value.size;
		memset(copy + field->offset + keep, 0, field->size - keep);
		if (value.cut)
			copy[value.cut_field->offset] = 1;
	}
	return copy;
}
