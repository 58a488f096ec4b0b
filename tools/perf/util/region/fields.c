// SPDX-License-Identifier: GPL-2.0
/* The fields of the events of a pair, as text. A record may come from any perf.data. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "region.h"
#include "util/debug.h"
#include "util/machine.h"
#include "util/sdt/sdt.h"
#include "util/strbuf.h"
#include "util/thread.h"

enum { GENERIC_COMM, GENERIC_PID, GENERIC_TID, GENERIC_CPU };

static const char * const generic_names[] = { "comm", "pid", "tid", "cpu" };

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>

/* An unsigned number of this size is taken for an address. */
#define LOWEST_POINTER	BIT_ULL(46)

static const struct tep_format_field *find_field(const struct tep_event *format, const char *name)
{
	return format ? tep_find_any_field((struct tep_event *)format, name) : NULL;
}

/*
 * @field or the next that is worth showing. The names of a probe's address and of a
 * system call's number begin with two underscores.
 */
static const struct tep_format_field *shown(const struct tep_format_field *field)
{
	while (field && strstarts(field->name, "__"))
		field = field->next;
	return field;
}

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static int add_number(struct strbuf *buf, const struct tep_format_field *field, const void *data,
		      size_t size, bool as_key)
{
	u64 number = tep_read_number(field->event->tep, data, size);
	bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;

	if (is_signed)
		number = sign_extend64(number, 8 * size - 1);
	if (as_key || strchr(field->type, '*') ||
	    (strstr(field->type, "ptr_t") && number >= LOWEST_POINTER))
		return strbuf_addf(buf, "%#" PRIx64, number) ?: REGION_VALUE_TEXT;

	return (is_signed ? strbuf_addf(buf, "%" PRId64, (s64)number) :
			    strbuf_addf(buf, "%" PRIu64, number)) ?: REGION_VALUE_NUMBER;
}

static int add_array(struct strbuf *buf, const struct tep_format_field *field, const char *data,
		     size_t size)
{
	size_t step = is_number_size(field->elementsize) ? field->elementsize : 1;
	int err = strbuf_addch(buf, '{');

	for (size_t at = 0; err >= 0 && at + step <= size; at += step) {
		err = at ? strbuf_addch(buf, ',') : 0;
		err = err ?: add_number(buf, field, data + at, step, /*as_key=*/false);
	}
	return min(err, 0) ?: strbuf_addch(buf, '}') ?: REGION_VALUE_TEXT;
}

/* Returns an enum region_value or -errno. */
static int add_field(struct strbuf *buf, const struct tep_format_field *field,
		     const struct region_hit *hit, bool as_key)
{
	size_t offset = field->offset, size = field->size;
	const char *data;
	bool cut;
	int is_text = sdt_record__text(field, hit->raw, hit->raw_size, &data, &size, &cut);

	if (is_text > 0)
		return strbuf_add(buf, data, strnlen(data, size)) ?:
		       strbuf_addstr(buf, cut ? "..." : "") ?: REGION_VALUE_TEXT;
	if (is_text < 0 || offset > hit->raw_size || size > hit->raw_size - offset)
		return REGION_VALUE_NULL;

	if (field->flags & TEP_FIELD_IS_DYNAMIC && size == sizeof(u32)) {
		u32 location = tep_read_number(field->event->tep, hit->raw + offset, size);

		offset = (location & 0xffff) +
			 (field->flags & TEP_FIELD_IS_RELATIVE ? offset + size : 0);
		size = location >> 16;
		if (!size || offset > hit->raw_size || size > hit->raw_size - offset)
			return REGION_VALUE_NULL;
	}

	data = hit->raw + offset;
	if (!(field->flags & TEP_FIELD_IS_ARRAY) && is_number_size(size))
		return add_number(buf, field, data, size, as_key);
	if (strstr(field->type, "char") && !strstr(field->type, "unsigned"))
		return strbuf_add(buf, data, strnlen(data, size)) ?: REGION_VALUE_TEXT;
	return add_array(buf, field, data, size);
}

/* Calls @cb for each field that is worth showing. */
int region_hit__iterate_fields(const struct region_hit *hit, const struct tep_event *format,
			       region_field_cb cb, void *data)
{
	const struct tep_format_field *field = format ? shown(format->format.fields) : NULL;
	struct strbuf buf;
	int type = strbuf_init(&buf, 64);

	for (; type >= 0 && field; field = shown(field->next)) {
		type = strbuf_setlen(&buf, 0) ?: add_field(&buf, field, hit, /*as_key=*/false);
		if (type >= 0)
			cb(field->name, type, type == REGION_VALUE_NULL ? "NULL" : buf.buf, data);
	}
	strbuf_release(&buf);
	return min(type, 0);
}

static void list_fields(const struct tep_event *format)
{
	const struct tep_format_field *field = format ? shown(format->format.fields) : NULL;

	for (; field; field = shown(field->next))
		pr_err(" %s", field->name);
}
#else
static const struct tep_format_field *find_field(const struct tep_event *format __maybe_unused,
						 const char *name __maybe_unused)
{
	return NULL;
}

static int add_field(struct strbuf *buf __maybe_unused,
		     const struct tep_format_field *field __maybe_unused,
		     const struct region_hit *hit __maybe_unused, bool as_key __maybe_unused)
{
	return REGION_VALUE_NULL;
}

static void list_fields(const struct tep_event *format __maybe_unused)
{
}
#endif

static bool find_one(struct region_field *field, const struct tep_event *format, const char *name)
{
	field->format = find_field(format, name);
	for (field->generic = GENERIC_COMM; field->generic <= GENERIC_CPU; field->generic++) {
		if (!strcmp(name, generic_names[field->generic]))
			return true;
	}
	return field->format;
}

/* @names is FIELD[=END_FIELD],... and @format may be NULL. Prints nothing. */
int region_fields__parse(struct region_fields *fields, const struct tep_event *format,
			 const char *names, bool is_end)
{
	char *copy = strdup(names), *rest = copy;
	int err = copy ? 0 : -ENOMEM;

	for (fields->nr = 0; !err && rest; fields->nr++) {
		char *at_end = strsep(&rest, ","), *name = strsep(&at_end, "=");

		if (fields->nr == REGION_MAX_FIELDS ||
		    !find_one(&fields->all[fields->nr], format, is_end && at_end ? at_end : name))
			err = -ENOENT;
	}
	if (err)
		fields->nr = 0;
	free(copy);
	return err;
}

/* Says why region_fields__parse() has failed. */
void region_fields__explain(const struct tep_event *format, const char *event, const char *names)
{
	pr_err("'%s' does not name up to %d fields of %s. It has:\n ", names, REGION_MAX_FIELDS,
	       event);
	list_fields(format);
	for (size_t i = 0; i < ARRAY_SIZE(generic_names); i++) {
		if (!find_field(format, generic_names[i]))
			pr_err(" %s", generic_names[i]);
	}
	pr_err("\n");
}

/* The machine owns the string. NULL if the recording does not tell. */
const char *region_hit__comm(const struct region_hit *hit)
{
	struct thread *thread = machine__find_thread(hit->machine, hit->pid, hit->tid);
	const char *comm = thread && thread__comm_set(thread) ? thread__comm_str(thread) : NULL;

	thread__put(thread);
	return comm;
}

static int add_generic(struct strbuf *buf, int generic, const struct region_hit *hit, bool as_key)
{
	int number = generic == GENERIC_PID ? hit->pid :
		     generic == GENERIC_TID ? hit->tid : hit->cpu;
	const char *comm = generic == GENERIC_COMM ? region_hit__comm(hit) : NULL;

	if (comm)
		return strbuf_addstr(buf, comm) ?: REGION_VALUE_TEXT;
	if (generic == GENERIC_COMM || number < 0)
		return REGION_VALUE_NULL;
	return strbuf_addf(buf, as_key ? "%#x" : "%d", number) ?: REGION_VALUE_NUMBER;
}

/*
 * Appends the values, for people or @as_key. Keys are equal if their values are,
 * whatever the types of the fields.
 */
int region_fields__format(const struct region_fields *fields, const struct region_hit *hit,
			  bool as_key, struct strbuf *buf)
{
	int err = 0;

	for (int i = 0; !err && i < fields->nr; i++) {
		const struct region_field *field = &fields->all[i];
		int type = field->format ? add_field(buf, field->format, hit, as_key) :
					   add_generic(buf, field->generic, hit, as_key);

		err = type == REGION_VALUE_NULL ? strbuf_addstr(buf, "NULL") : min(type, 0);
		if (!err && i + 1 < fields->nr)
			err = as_key ? strbuf_addf(buf, "/%zu/", buf->len) : strbuf_addch(buf, ' ');
	}
	return err;
}
