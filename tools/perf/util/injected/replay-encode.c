// SPDX-License-Identifier: GPL-2.0
/* Making up a trace event from FIELD=VALUE arguments. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <event-parse.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "replay.h"
#include "util/debug.h"
#include "util/trace-event.h"

/* Stores @value in the byte order of the machine that the format is from. */
void replay__put_number(struct replay *replay, int offset, int size, u64 value)
{
	bool big_endian = tep_is_file_bigendian(replay->format->tep);

	for (int i = 0; i < size; i++, value >>= 8)
		replay->data[offset + (big_endian ? size - 1 - i : i)] = value;
}

/* A dynamic cpumask_t is an array too, but has no brackets and so no TEP_FIELD_IS_ARRAY. */
bool replay__field_is_array(const struct tep_format_field *field)
{
	return field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC);
}

/* TEP_FIELD_IS_STRING cannot tell, because it is also set for arrays of u8. */
bool replay__field_is_text(const struct tep_format_field *field)
{
	return (field->flags & TEP_FIELD_IS_ARRAY) && !(field->flags & TEP_FIELD_IS_POINTER) &&
	       strstr(field->type, "char") && !strstr(field->type, "unsigned");
}

static int too_big(const struct replay *replay)
{
	pr_err("The record for %s:%s would have more than %d bytes.\n",
	       replay->format->system, replay->format->name, PERF_INJECT_MAX_SIZE);
	return -E2BIG;
}

/* Stores the number at *@str in @size bytes, and moves *@str past it. */
static int put_parsed(struct replay *replay, const struct tep_format_field *field,
		      int offset, int size, const char **str)
{
	bool negative = **str == '-';
	const char *digits = *str + negative;
	bool hex = !strncasecmp(digits, "0x", 2);
	u64 value, limit;
	char *end;

	if (size < 1 || size > (int)sizeof(value)) {
		pr_err("Field '%s' has a type that cannot be set: %s\n", field->name, field->type);
		return -EINVAL;
	}

	errno = 0;
	value = strtoull(digits, &end, hex ? 16 : 10);
	if (!isdigit(*digits) || (*end && *end != ',')) {
		pr_err("Field '%s' takes a number, not '%s'.\n", field->name, *str);
		return -EINVAL;
	}

	/* A hex number is a bit pattern, so it may set the sign bit of a signed field. */
	limit = ~0ULL >> (64 - 8 * size);
	if ((field->flags & TEP_FIELD_IS_SIGNED) && (negative || !hex))
		limit = limit / 2 + negative;
	else if (negative)
		limit = 0;

	if (errno || value > limit) {
		pr_err("%.*s is out of range for field '%s' (%s).\n",
		       (int)(end - *str), *str, field->name, field->type);
		return -ERANGE;
	}

	replay__put_number(replay, offset, size, negative ? -value : value);
	*str = end;
	return 0;
}

/* Stores a string or a list of numbers in at most @room bytes. Returns how many it took. */
static int put_value(struct replay *replay, const struct tep_format_field *field,
		     int offset, int room, const char *value)
{
	bool array = replay__field_is_array(field);
	int size = array ? (int)field->elementsize ?: 1 : field->size;
	int len = 0;

	if (replay__field_is_text(field)) {
		if (strlen(value) >= (size_t)room)
			return -E2BIG;
		memcpy(replay->data + offset, value, strlen(value));
		return strlen(value) + 1;
	}

	if (array && !*value)
		return 0;

	do {
		int err;

		if (size > room - len)
			return -E2BIG;

		err = put_parsed(replay, field, offset + len, size, &value);
		if (err)
			return err;
		len += size;
	} while (*value++);

	return len;
}

static int put_field(struct replay *replay, const struct tep_format_field *field,
		     const char *value)
{
	int offset = replay->size, len;

	if (!(field->flags & TEP_FIELD_IS_DYNAMIC)) {
		if (!value)
			return 0;

		len = put_value(replay, field, field->offset, field->size, value);
		if (len == -E2BIG)
			pr_err("The value is too long for field '%s' (%s).\n",
			       field->name, field->type);
		return min(len, 0);
	}

	len = put_value(replay, field, offset, PERF_INJECT_MAX_SIZE - offset, value ?: "");
	if (len < 0)
		return len == -E2BIG ? too_big(replay) : len;

	replay->size += len;
	if (tep_field_is_relative(field->flags))
		offset -= field->offset + field->size;
	replay__put_number(replay, field->offset, field->size, len << 16 | offset);
	return 0;
}

/* Returns the VALUE of the last FIELD=VALUE in @argv that names @field, or NULL. */
static const char *find_value(const struct tep_format_field *field, int argc, const char **argv)
{
	size_t len = strlen(field->name);

	while (argc--) {
		if (!strncmp(argv[argc], field->name, len) && argv[argc][len] == '=')
			return argv[argc] + len + 1;
	}

	return NULL;
}

static int check_argument(struct tep_format_field **fields, const char *arg)
{
	for (int i = 0; fields[i]; i++) {
		if (find_value(fields[i], 1, &arg))
			return 0;
	}

	pr_err("'%s' is not FIELD=VALUE for a field of this event. The fields are:\n", arg);
	for (int i = 0; fields[i]; i++)
		pr_err("  %-24s %s\n", fields[i]->name, fields[i]->type);
	return -EINVAL;
}

/* Returns a NULL-terminated array of the fields that the user may set. */
static struct tep_format_field **settable_fields(struct tep_event *format)
{
	struct tep_format *all = &format->format;
	struct tep_format_field **fields, *field;
	int nr = 0;

	fields = calloc(all->nr_common + all->nr_fields + 1, sizeof(*fields));
	if (!fields)
		return NULL;

	for (field = all->common_fields; field; field = field->next) {
		if (strcmp(field->name, "common_type"))
			fields[nr++] = field;
	}
	for (field = all->fields; field; field = field->next)
		fields[nr++] = field;

	return fields;
}

static void put_common(struct replay *replay, const char *name, u64 value)
{
	struct tep_format_field *field = tep_find_common_field(replay->format, name);

	if (field)
		replay__put_number(replay, field->offset, field->size, value);
}

/* Fields that @argv leaves out are zero or empty, except that common_pid is ours. */
int replay__encode(struct replay *replay, struct tep_event *format, int argc, const char **argv)
{
	struct tep_format_field **fields = settable_fields(format);
	int i, err = 0;

	if (!fields)
		return -ENOMEM;

	memset(replay, 0, sizeof(*replay));
	replay->format = format;
	for (i = 0; fields[i]; i++)
		replay->size = max_t(u32, replay->size, fields[i]->offset + fields[i]->size);

	if (replay->size > PERF_INJECT_MAX_SIZE) {
		err = too_big(replay);
	} else {
		put_common(replay, "common_type", format->id);
		put_common(replay, "common_pid", getpid());
	}

	for (i = 0; !err && i < argc; i++)
		err = check_argument(fields, argv[i]);

	for (i = 0; !err && fields[i]; i++)
		err = put_field(replay, fields[i], find_value(fields[i], argc, argv));

	free(fields);
	return err;
}
