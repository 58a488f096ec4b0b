// SPDX-License-Identifier: GPL-2.0
/*
 * Choose, name and retype the arguments of an SDT marker:
 *
 *	[NAME=]VALUE[:TYPE]
 *
 * A VALUE is argN, or +OFFSET(VALUE) for the memory at that offset from it.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "internal.h"
#include "strbuf.h"

#define MAX_OFFSET	1000000000
#define MAX_TEXT	3000

static bool is_field_name(const char *name)
{
	char clean[SDT_EVENT_NAME_SIZE];

	sdt_name__identifier(clean, "", name);
	return !strcmp(clean, name) && strlen(name) < SDT_ARG_NAME_SIZE;
}

/* The size of an integer type, or 0 for any other. */
static int integer_size(const char *type)
{
	static const char * const bits[] = { "8", "16", "32", "64" };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		if (*type && strchr("sux", *type) && !strcmp(type + 1, bits[i]))
			return 1 << i;
	}
	return 0;
}

/* Each take_*() consumes a piece of *@text. */
static bool take_char(const char **text, char c)
{
	if (**text != c)
		return false;

	++*text;
	return true;
}

static bool take_number(const char **text, long min, long max, int *number)
{
	char *end;
	long value;

	if (!isdigit((*text)[**text == '+' || **text == '-']))
		return false;

	value = strtol(*text, &end, 0);
	*text = end;
	*number = value;
	return value >= min && value <= max;
}

static void take_type_name(const char **text, struct sdt_value *value)
{
	size_t len = strcspn(*text, "[]/");

	scnprintf(value->type, sizeof(value->type), "%.*s", (int)len, *text);
	*text += len;
}

/* Returns what is wrong, or NULL. */
static const char *take_value(const char **text, struct sdt_value *value)
{
	int outer[SDT_MAX_DEPTH], depth = 0;

	while (**text == '+' || **text == '-') {
		if (depth == SDT_MAX_DEPTH)
			return "at most 6 pointers can be followed";
		if (!take_number(text, -MAX_OFFSET, MAX_OFFSET, &outer[depth++]) ||
		    !take_char(text, '('))
			return "memory is read with +OFFSET(argN), and OFFSET is at most 1 GB";
	}

	take_char(text, '$');
	if (!strstarts(*text, "arg") || !isdigit((*text)[3]))
		return "an argument is one of arg1 to arg32, +OFFSET(argN), or $vars";
	*text += strlen("arg");
	if (!take_number(text, 1, SDT_MAX_ARGS, &value->number))
		return "an argument is one of arg1 to arg32";

	while (depth) {
		if (!take_char(text, ')'))
			return "a ')' is missing";
		value->offsets[value->depth++] = outer[--depth];
	}
	return NULL;
}

/* What follows "string": [LENGTH] and /LIMIT, which are both optional */
static const char *take_text_length(const char **text, struct sdt_field *field)
{
	if (take_char(text, '[')) {
		const char *wrong = NULL;

		if (!isdigit(**text))
			wrong = take_value(text, &field->length);
		else if (!take_number(text, 1, MAX_TEXT, &field->count))
			wrong = "a text has 1 to 3000 bytes";
		if (wrong)
			return wrong;

		if (field->length.number && take_char(text, ':')) {
			take_type_name(text, &field->length);
			if (!integer_size(field->length.type))
				return "the type of a length is an integer type";
		}
		if (!take_char(text, ']'))
			return "a ']' is missing";
	}

	if (!field->count && take_char(text, '/') && !take_number(text, 1, MAX_TEXT, &field->limit))
		return "a text has 1 to 3000 bytes";
	return NULL;
}

static const char *parse_type(const char *text, struct sdt_field *field)
{
	const char *type = field->value.type;
	const char *wrong = NULL;
	bool is_char;
	int size;

	take_type_name(&text, &field->value);
	is_char = !strcmp(type, "char");
	size = is_char ? 1 : integer_size(type);

	if (!strcmp(type, "string")) {
		wrong = take_text_length(&text, field);
	} else if (size && (is_char || *text == '[')) {
		if (!take_char(&text, '[') ||
		    !take_number(&text, 1, MAX_TEXT / size, &field->count) ||
		    !take_char(&text, ']'))
			wrong = "an array is TYPE[N], and has 1 to 3000 bytes";
	} else if (!size && strcmp(type, "ustring") && strcmp(type, "symbol")) {
		wrong = "a type is string, ustring, symbol, char[N], or s, u or x and 8 to 64 bits";
	}
	return wrong ?: *text ? "something follows its type" : NULL;
}

/* @name and @type may be NULL. Returns what is wrong, or NULL. */
const char *sdt_field__init(struct sdt_field *field, const char *name, const char *arg,
			    const char *type)
{
	const char *wrong;

	memset(field, 0, sizeof(*field));
	if (!strcmp(arg, "$vars") || !strcmp(arg, "$params"))
		return name || type ? "$vars takes no name and no type" : NULL;

	wrong = take_value(&arg, &field->value);
	if (wrong || *arg)
		return wrong ?: "an argument is one of arg1 to arg32, +OFFSET(argN), or $vars";

	if (name && !is_field_name(name))
		return "an argument's name is a C identifier of at most 32 characters";
	if (name && (strstarts(name, "common_") || strstarts(name, "__probe_")))
		return "names that begin with common_ or __probe_ are the kernel's";

	if (name)
		strlcpy(field->name, name, sizeof(field->name));
	else
		scnprintf(field->name, sizeof(field->name), "arg%d", field->value.number);
	return type ? parse_type(type, field) : NULL;
}

/* Can the kernel describe the field by itself, without layout.c? */
bool sdt_field__is_plain(const struct sdt_field *field)
{
	if (integer_size(field->value.type))
		return field->count <= SDT_MAX_ELEMENTS;

	return !field->count && !field->length.number && !field->limit &&
	       strcmp(field->value.type, "symbol");
}

/* Make @arg the word at @offset from its value. Returns why that makes no sense, or NULL. */
static const char *sdt_arg__follow(struct sdt_arg *arg, const struct sdt_file *file, s32 offset)
{
	int word = sdt_file__word_size(file);

	if (arg->is_float || (arg->kind != SDT_ARG_CONSTANT && arg->size != word))
		return "it is not a pointer";
	if (arg->kind == SDT_ARG_MEMORY && word != sizeof(long))
		arg->problem = "uprobes cannot follow a 32-bit pointer in memory";

	arg->offsets[arg->depth++] = offset;
	arg->kind = SDT_ARG_MEMORY;
	arg->size = word;
	arg->is_signed = false;
	scnprintf(arg->type, sizeof(arg->type), "x%d", 8 * word);
	return NULL;
}

/* Returns why the integer type @type makes no sense for @arg, or NULL. */
static const char *sdt_arg__retype(struct sdt_arg *arg, const struct sdt_file *file,
				   const char *type)
{
	int size = integer_size(type);

	if (arg->type[0] == 'b')
		return "it is in a high-byte register";

	/* The bytes next to an argument hold anything. What it points to, the user knows. */
	if (!arg->depth && size > arg->size && arg->kind != SDT_ARG_CONSTANT)
		return "it is narrower than that";
	if (!arg->depth && size < arg->size && arg->kind == SDT_ARG_MEMORY &&
	    file->ehdr.e_ident[EI_DATA] == ELFDATA2MSB)
		return "it is wider than that";

	arg->size = size;
	arg->is_signed = type[0] == 's';
	arg->is_float = false;
	arg->value = sdt_arg__extend(arg, arg->value);
	strlcpy(arg->type, type, sizeof(arg->type));
	return NULL;
}

/* Make @arg the @value of @probe, as an array if @array. Returns why it cannot be, or NULL. */
static const char *sdt_arg__init(struct sdt_arg *arg, const struct sdt_probe *probe,
				 const struct sdt_value *value, bool array)
{
	const struct sdt_file *file = probe->site->file;
	const char *why = NULL;

	*arg = probe->args[value->number - 1];
	if (arg->problem)
		return NULL;

	for (int i = 0; !why && i < value->depth; i++)
		why = sdt_arg__follow(arg, file, value->offsets[i]);
	if (!why && array && !value->depth)
		why = sdt_arg__follow(arg, file, 0);
	if (!why && integer_size(value->type))
		why = sdt_arg__retype(arg, file, value->type);
	return why;
}

static const char *sdt_arg__set_length(struct sdt_arg *arg, const struct sdt_probe *probe,
				       const struct sdt_value *value)
{
	struct strbuf fetch = STRBUF_INIT;
	struct sdt_arg length;

	if (sdt_arg__init(&length, probe, value, /*array=*/false) || length.is_float ||
	    length.type[0] == 'b')
		return "its length is not an integer of that kind";

	if (length.problem) {
		arg->problem = "its length cannot be read";
		return NULL;
	}
	if (sdt_arg__add_fetch(&length, length.depth, 0, &fetch))
		arg->problem = "out of memory";
	else
		strlcpy(arg->length, fetch.buf, sizeof(arg->length));
	strbuf_release(&fetch);

	memcpy(arg->length_type, length.type, sizeof(arg->length_type));
	arg->indexed |= length.indexed;
	arg->assumed |= length.assumed;
	return NULL;
}

/* Make @arg what @field asks of @probe. Returns why that makes no sense, or NULL. */
static const char *sdt_field__apply(const struct sdt_field *field, const struct sdt_probe *probe,
				    struct sdt_arg *arg)
{
	const struct sdt_file *file = probe->site->file;
	const char *type = field->value.type;
	bool string = strstr(type, "string");
	const char *why = sdt_arg__init(arg, probe, &field->value, field->count && !string);

	memcpy(arg->name, field->name, sizeof(arg->name));
	if (why || arg->problem)
		return why;

	arg->typed = *type;
	arg->count = field->count ?: field->limit;
	if (string) {
		why = sdt_arg__follow(arg, file, 0);
		arg->shape = field->count || field->length.number ? SDT_TEXT : SDT_STRING;
		arg->whole = *type == 'u';
		strlcpy(arg->type, "string", sizeof(arg->type));
		if (!why && field->length.number)
			why = sdt_arg__set_length(arg, probe, &field->length);
	} else if (field->count) {
		arg->shape = integer_size(type) ? SDT_ARRAY : SDT_TEXT;
	} else if (!strcmp(type, "symbol")) {
		int word = sdt_file__word_size(file);

		if (arg->is_float || sdt_arg__retype(arg, file, word == 4 ? "x32" : "x64"))
			why = "it is not a pointer";
		arg->is_symbol = true;
	}
	return why;
}

static bool is_taken(const struct sdt_field *fields, int nr_fields, int number)
{
	for (int i = 0; i < nr_fields; i++) {
		if (fields[i].value.number == number)
			return true;
	}
	return false;
}

static int add_field(const struct sdt_marker *marker, struct sdt_field *all, int nr,
		     const struct sdt_field *field)
{
	int number = max(field->value.number, field->length.number);

	if (number > marker->nr_args) {
		pr_err("%%%s:%s has no arg%d: it has %d argument%s.\n", marker->provider,
		       marker->name, number, marker->nr_args, marker->nr_args == 1 ? "" : "s");
		return -EINVAL;
	}
	if (nr == SDT_MAX_ARGS) {
		pr_err("%%%s:%s: an event has at most %d arguments.\n", marker->provider,
		       marker->name, SDT_MAX_ARGS);
		return -E2BIG;
	}
	for (int i = 0; i < nr; i++) {
		if (!strcmp(all[i].name, field->name)) {
			pr_err("%%%s:%s: two arguments are named %s.\n", marker->provider,
			       marker->name, field->name);
			return -EINVAL;
		}
	}
	all[nr] = *field;
	return nr + 1;
}

/* Copy @fields to @all, with $vars spelled out. Returns their number. */
static int expand_fields(const struct sdt_marker *marker, const struct sdt_field *fields,
			 int nr_fields, struct sdt_field *all)
{
	int nr = 0;

	for (int i = 0; i < nr_fields && nr >= 0; i++) {
		if (fields[i].value.number) {
			nr = add_field(marker, all, nr, &fields[i]);
			continue;
		}

		for (int n = 1; n <= marker->nr_args && nr >= 0; n++) {
			struct sdt_field rest = { .value.number = n };

			scnprintf(rest.name, sizeof(rest.name), "arg%d", n);
			if (!is_taken(fields, nr_fields, n))
				nr = add_field(marker, all, nr, &rest);
		}
	}
	return nr;
}

/* Replace the marker's arguments with @fields. After an error, it can only be deleted. */
int sdt_marker__select(struct sdt_marker *marker, const struct sdt_field *fields, int nr_fields)
{
	struct sdt_field all[SDT_MAX_ARGS];
	int nr = marker->nr_probes ? expand_fields(marker, fields, nr_fields, all) : 0;

	if (nr < 0)
		return nr;

	for (int i = 0; i < marker->nr_probes; i++) {
		struct sdt_probe *probe = &marker->probes[i];
		struct sdt_arg *args = calloc(nr + 1, sizeof(*args));

		if (!args)
			return -ENOMEM;

		for (int n = 0; n < nr; n++) {
			const struct sdt_value *value = &all[n].value;
			const char *why = sdt_field__apply(&all[n], probe, &args[n]);

			if (why) {
				pr_err("%%%s:%s: arg%d (%s) cannot be read as %s: %s.\n",
				       marker->provider, marker->name, value->number,
				       args[n].operand, value->depth ? "an address" : value->type,
				       why);
				free(args);
				return -EINVAL;
			}
		}
		free(probe->args);
		probe->args = args;
	}
	marker->nr_args = nr;
	return 0;
}
