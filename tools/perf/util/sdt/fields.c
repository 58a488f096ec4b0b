// SPDX-License-Identifier: GPL-2.0
/* Choose, name and retype the arguments of an SDT marker: [NAME=]argN[:TYPE]. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "internal.h"

static bool is_field_name(const char *name)
{
	char clean[SDT_EVENT_NAME_SIZE];

	sdt_name__identifier(clean, "", name);
	return !strcmp(clean, name) && strlen(name) < SDT_ARG_NAME_SIZE;
}

static bool is_field_type(const char *type)
{
	static const char * const bits[] = { "8", "16", "32", "64" };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		if (*type && strchr("sux", *type) && !strcmp(type + 1, bits[i]))
			return true;
	}
	return !strcmp(type, "string");
}

/* @name and @type may be NULL. Returns what is wrong, or NULL. */
const char *sdt_field__init(struct sdt_field *field, const char *name, const char *arg,
			    const char *type)
{
	unsigned long number = 0;
	char *end = NULL;

	memset(field, 0, sizeof(*field));
	if (!strcmp(arg, "$vars") || !strcmp(arg, "$params"))
		return name || type ? "$vars takes no name and no type" : NULL;

	arg += *arg == '$';
	if (strstarts(arg, "arg") && isdigit(arg[3]))
		number = strtoul(arg + 3, &end, 10);
	if (!number || number > SDT_MAX_ARGS || *end)
		return "an argument is one of arg1 to arg32, or $vars";

	name = name ?: arg;
	if (!is_field_name(name))
		return "an argument's name is a C identifier of at most 32 characters";
	if (strstarts(name, "common_") || strstarts(name, "__probe_"))
		return "names that begin with common_ or __probe_ are the kernel's";
	if (type && !is_field_type(type))
		return "an argument's type is string, or s, u or x and then 8, 16, 32 or 64";

	field->number = number;
	strlcpy(field->name, name, sizeof(field->name));
	strlcpy(field->type, type ?: "", sizeof(field->type));
	return NULL;
}

/* Returns why @type makes no sense for @arg, or NULL. */
static const char *sdt_arg__retype(struct sdt_arg *arg, const struct sdt_file *file,
				   const char *type)
{
	bool in_memory = arg->kind == SDT_ARG_MEMORY;
	char pointer[sizeof(arg->fetch)];
	int size = atoi(type + 1) / 8;

	if (arg->type[0] == 'b')
		return "it is in a high-byte register";

	if (!strcmp(type, "string")) {
		if (arg->is_float || (arg->kind != SDT_ARG_CONSTANT &&
				      arg->size != sdt_file__word_size(file)))
			return "it is not a pointer";

		memcpy(pointer, arg->fetch, sizeof(pointer));
		if (in_memory && arg->size != sizeof(long))
			arg->problem = "uprobes cannot follow a 32-bit pointer in memory";
		else if (scnprintf(arg->fetch, sizeof(arg->fetch), "+0(%s)", pointer) !=
			 (int)strlen(pointer) + 4)
			arg->problem = "its operand is too long";
	} else {
		/* The bytes next to a value hold anything. */
		if (size > arg->size && arg->kind != SDT_ARG_CONSTANT)
			return "it is narrower than that";
		if (size < arg->size && in_memory && file->ehdr.e_ident[EI_DATA] == ELFDATA2MSB)
			return "it is wider than that";

		arg->size = size;
		arg->is_signed = type[0] == 's';
		arg->is_float = false;
		arg->value = sdt_arg__extend(arg, arg->value);
	}
	strlcpy(arg->type, type, sizeof(arg->type));
	return NULL;
}

static bool is_taken(const struct sdt_field *fields, int nr_fields, int number)
{
	for (int i = 0; i < nr_fields; i++) {
		if (fields[i].number == number)
			return true;
	}
	return false;
}

static int add_field(const struct sdt_marker *marker, struct sdt_field *all, int nr,
		     const struct sdt_field *field)
{
	if (field->number > marker->nr_args) {
		pr_err("%%%s:%s has no arg%d: it has %d argument%s.\n", marker->provider,
		       marker->name, field->number, marker->nr_args,
		       marker->nr_args == 1 ? "" : "s");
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
		if (fields[i].number) {
			nr = add_field(marker, all, nr, &fields[i]);
			continue;
		}

		for (int n = 1; n <= marker->nr_args && nr >= 0; n++) {
			struct sdt_field rest = { .number = n };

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
			const char *why = NULL;

			args[n] = probe->args[all[n].number - 1];
			memcpy(args[n].name, all[n].name, sizeof(args[n].name));
			if (*all[n].type && !args[n].problem)
				why = sdt_arg__retype(&args[n], probe->site->file, all[n].type);
			if (why) {
				pr_err("%%%s:%s: arg%d (%s) cannot be read as %s: %s.\n",
				       marker->provider, marker->name, all[n].number,
				       args[n].operand, all[n].type, why);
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
