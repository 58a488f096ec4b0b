// SPDX-License-Identifier: GPL-2.0
/*
 * Checking a filter against the fields of its event. This never decides whether
 * a filter is valid: that is for the kernel. So it only picks out the
 * comparisons, and ignores how they are combined.
 */
#include <string.h>
#include <unistd.h>

#include <event-parse.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "tp-filter.h"
#include "util/debug.h"
#include "util/evsel.h"

#define SPACES	" \t\r\n"
#define OPS	"=!<>&~"

/* name[index].suffix op value, as pointers into the filter */
struct comparison {
	const char *name, *name_end;
	const char *op;
	const char *value, *end;
};

/* The fields that every event has, and its format does not list. */
static const struct {
	const char *name;
	const char *cap;	/* NULL if all kernels have it */
} generic_fields[] = {
	{ .name = "CPU" },
	{ .name = "cpu" },
	{ .name = "common_cpu" },
	{ .name = "COMM" },
	{ .name = "comm" },
	{ .name = "TGID", .cap = "filter_tgid_uid" },
	{ .name = "UID", .cap = "filter_tgid_uid" },
};

static const char *skip_word(const char *s)
{
	while (isalnum(*s) || *s == '_')
		s++;
	return s;
}

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

/* Find the first comparison from @s on. The next one is from c->end on. */
static bool next_comparison(const char *s, struct comparison *c)
{
	c->name = s + strspn(s, SPACES "()!&|");
	c->name_end = skip_word(c->name);
	c->op = c->name_end + strcspn(c->name_end, OPS);
	c->value = c->op + strspn(c->op, OPS SPACES);

	if (is_quote(*c->value)) {
		c->end = strchrnul(c->value + 1, *c->value);
		c->end += !!*c->end;
	} else {
		c->end = c->value + strcspn(c->value, SPACES "()&|");
	}
	return c->name_end != c->name;
}

static bool has_suffix(const struct comparison *c)
{
	return memchr(c->name_end, '.', c->op - c->name_end);
}

static bool word_is(const char *word, const char *name)
{
	size_t len = skip_word(word) - word;

	return strlen(name) == len && !strncmp(word, name, len);
}

static struct tep_format_field *find_field(const struct tep_event *event, const char *word)
{
	struct tep_format_field *field;

	for (field = event->format.fields; field; field = field->next) {
		if (word_is(word, field->name))
			return field;
	}
	for (field = event->format.common_fields; field; field = field->next) {
		if (word_is(word, field->name))
			return field;
	}
	return NULL;
}

static int find_generic_field(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_fields); i++) {
		if (word_is(word, generic_fields[i].name))
			return i;
	}
	return -1;
}

/* Whether the word at @word names a field. */
static bool has_field(const struct tep_event *event, const char *word)
{
	return find_field(event, word) || find_generic_field(word) >= 0;
}

/* NULL, and no complaint, for an event that was given by its number. */
static const struct tep_event *format_of(struct evsel *evsel)
{
	return evsel->tp_sys ? evsel__tp_format(evsel) : NULL;
}

/* Whether the word at @word is a field that a filter of @evsel can name. */
bool evsel__has_filter_field(struct evsel *evsel, const char *word)
{
	const struct tep_event *event = format_of(evsel);

	return event && has_field(event, word);
}

static const char *wrong_name(const struct tep_event *event, const struct comparison *c)
{
	int generic = find_generic_field(c->name);

	if (!has_field(event, c->name))
		return "Field not found";
	if (!find_field(event, c->name) && generic_fields[generic].cap &&
	    !tp_filter__kernel_has(generic_fields[generic].cap))
		return "This kernel does not have this field";
	if (*c->name_end == '[' && !tp_filter__kernel_has("filter_array"))
		return "This kernel cannot filter on an element of an array";
	return NULL;
}

static const char *wrong_value(const struct tep_event *event, const struct comparison *c)
{
	const struct tep_format_field *field = find_field(event, c->name);
	bool number = isdigit(*c->value) || *c->value == '-';

	if (!*c->op)
		return "Expecting an operator";
	if (c->value == c->end)
		return "Expecting a value";
	if (is_quote(*c->value) && !strchr(c->value + 1, *c->value))
		return "Missing matching quote";
	if (has_suffix(c) || strstarts(c->value, "CPUS"))
		return NULL;

	if (!number && !is_quote(*c->value)) {
		if (!has_field(event, c->value))
			return "Invalid value (did you forget quotes)?";
		if (!tp_filter__kernel_has("filter_fields"))
			return "This kernel cannot compare two fields";
		return NULL;
	}

	if (!field || (field->flags & TEP_FIELD_IS_POINTER))
		return NULL;
	if (field->flags & TEP_FIELD_IS_STRING)
		return number && *c->name_end != '[' ? "This field is a string" : NULL;
	if (!number)
		return "This field is not a string";
	if (*c->value != '-' || (field->flags & TEP_FIELD_IS_SIGNED))
		return NULL;
	if (strcmp(event->system, "syscalls") && strcmp(event->system, "raw_syscalls"))
		return "This field is unsigned";
	if (!tp_filter__kernel_has("filter_syscall_args"))
		return "This kernel takes no negative number for a system call's argument";
	return NULL;
}

/* Fill in @error if @filter, which the kernel has refused, has a common mistake. */
void evsel__guess_filter_error(struct evsel *evsel, const char *filter,
			       struct tp_filter_error *error)
{
	const struct tep_event *event = format_of(evsel);
	const char *why = NULL, *at = NULL;
	struct comparison c;

	/* The names in its filters are those of functions. */
	if (!event || !strcmp(event->system, "ftrace"))
		return;

	if (strlen(filter) >= (size_t)getpagesize()) {
		why = "The filter is too long";
		at = filter + getpagesize() - 1;
	}

	for (const char *s = filter; !why && next_comparison(s, &c); s = c.end) {
		why = wrong_name(event, &c);
		at = why ? c.name : c.value;
		why = why ?: wrong_value(event, &c);
	}

	if (why) {
		strlcpy(error->why, why, sizeof(error->why));
		error->pos = at - filter;
	}
}

void evsel__fprintf_filter_fields(struct evsel *evsel, FILE *fp)
{
	const struct tep_event *event = format_of(evsel);
	const struct tep_format_field *field;

	if (!event)
		return;

	fprintf(fp, "The fields of %s:%s are:\n", event->system, event->name);
	for (field = event->format.fields; field; field = field->next)
		fprintf(fp, "  %-20s %s\n", field->name, field->type);
	fprintf(fp, "  and those of every event: common_pid, CPU, COMM%s\n",
		tp_filter__kernel_has("filter_tgid_uid") ? ", TGID, UID" : "");
}

/* The kernel reads a string at a pointer from its own memory, unless it is told not to. */
void evsel__warn_filter_pointers(struct evsel *evsel, const char *filter)
{
	const struct tep_event *event;
	struct comparison c;

	if (!evsel->tp_sys || strcmp(evsel->tp_sys, "syscalls") || !strpbrk(filter, "\"'"))
		return;

	event = format_of(evsel);
	for (const char *s = filter; event && next_comparison(s, &c); s = c.end) {
		const struct tep_format_field *field = find_field(event, c.name);

		if (!field || !(field->flags & TEP_FIELD_IS_POINTER) ||
		    !is_quote(*c.value) || has_suffix(&c))
			continue;

		ui__warning("%s: '%s' points to user memory, so this is never true:\n"
			    "  %.*s\nTo compare the string there, write:\n  %s.ustring%.*s\n",
			    evsel__name(evsel), field->name, (int)(c.end - c.name), c.name,
			    field->name, (int)(c.end - c.name_end), c.name_end);
	}
}
