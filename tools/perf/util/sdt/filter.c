// SPDX-License-Identifier: GPL-2.0
/*
 * Adapt a filter to the fields that the kernel has for a marker.
 *
 * The kernel refuses a filter that names a field which its event lacks. Where only
 * some sites lack an argument, a comparison with it is false at those sites.
 *
 * The kernel does not know a block (see layout.c) as text or as an array. So the
 * bytes that a comparison needs are fetched once more, as numbers.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "internal.h"
#include "strbuf.h"

#define NEVER	"common_pid < 0"
#define ALWAYS	"common_pid >= 0"

/**
 * struct comparison - NAME[INDEX] OPERATOR VALUE
 * @name: Where it begins
 * @name_len: The length of NAME
 * @index: INDEX, or -1
 * @op: OPERATOR
 * @value: VALUE, without its quotes
 * @value_len: Its length
 * @quoted: It had quotes
 * @end: Where the comparison ends
 */
struct comparison {
	const char	*name;
	int		name_len;
	long		index;
	const char	*op;
	const char	*value;
	int		value_len;
	bool		quoted;
	const char	*end;
};

/* Move @c to the first comparison after its end. The kernel finds the syntax errors. */
static bool comparison__next(struct comparison *c)
{
	const char *text = c->end + strspn(c->end, " \t\n()!&|");

	if (!*text)
		return false;

	c->name = text;
	while (isalnum(*text) || *text == '_')
		text++;
	c->name_len = text - c->name;
	c->index = *text == '[' && isdigit(text[1]) ? strtol(text + 1, NULL, 0) : -1;

	c->op = skip_spaces(text + strcspn(text, " \t\n()|=!<>&~"));
	text = skip_spaces(c->op + strspn(c->op, "=!<>&~"));

	c->quoted = *text == '"' || *text == '\'';
	c->value = text + c->quoted;
	c->end = c->quoted ? strchrnul(c->value, *text) : text + strcspn(text, " \t\n)&|");
	c->value_len = c->end - c->value;
	c->end += c->quoted && *c->end;
	return true;
}

static bool comparison__is_on(const struct comparison *c, const char *name)
{
	return !strncmp(name, c->name, c->name_len) && !name[c->name_len];
}

/* The number from 0 of the argument that @c names and some site has, or -1. */
static int comparison__find(const struct comparison *c, const struct sdt_marker *marker)
{
	for (int i = 0; i < marker->nr_probes; i++) {
		for (int n = 0; n < marker->nr_args; n++) {
			const struct sdt_arg *arg = &marker->probes[i].args[n];

			if (!arg->problem && comparison__is_on(c, arg->name))
				return n;
		}
	}
	return -1;
}

/* How many bytes a text must begin with, or -1 if the comparison is not as simple as that. */
static int comparison__literal(const struct comparison *c, bool *prefix)
{
	int len = strcspn(c->value, "*?[\\");

	*prefix = false;
	if (strstarts(c->op, "==") || strstarts(c->op, "!="))
		return c->value_len;
	if (*c->op != '~' || *c->value == '!')
		return -1;
	if (len >= c->value_len)
		return c->value_len;

	*prefix = true;
	return len == c->value_len - 1 && c->value[len] == '*' ? len : -1;
}

static bool sdt_arg__is_text(const struct sdt_arg *arg)
{
	return arg->shape == SDT_STRING || arg->shape == SDT_TEXT;
}

/* Returns what is wrong with the comparison, or NULL. */
static const char *sdt_arg__prepare(struct sdt_arg *arg, const struct comparison *c)
{
	bool prefix;

	if (arg->shape == SDT_ARRAY && (c->index < 0 || c->index >= arg->count))
		return "is an array: compare one of its elements, as NAME[0]";
	if (!sdt_arg__is_text(arg) && c->quoted)
		return "is a number. To read it as text, write %PROVIDER:NAME(arg1:string)";
	if (!sdt_arg__is_text(arg))
		return NULL;

	if (!c->quoted || c->index >= 0 || c->end == c->value + c->value_len)
		return "is text: compare it with a string in quotes";
	if (comparison__literal(c, &prefix) >= 0)
		return NULL;
	if (arg->shape == SDT_TEXT || arg->count)
		return "has a length or a limit, and takes only ==, != and ~ \"PREFIX*\"";

	arg->whole = true;
	return NULL;
}

static bool comparison__is_generic(const struct comparison *c)
{
	static const char * const names[] = { "cpu", "CPU", "comm", "COMM", "__probe_ip" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (comparison__is_on(c, names[i]))
			return true;
	}
	return !c->name_len || strstarts(c->name, "common_");
}

static void report_unknown(const struct sdt_marker *marker, const struct comparison *c)
{
	int shown = 0;

	pr_err("%%%s:%s: the filter names %.*s, which is not a field of the event.\n",
	       marker->provider, marker->name, c->name_len, c->name);

	for (int n = 0; n < marker->nr_args; n++) {
		const char *name = marker->probes->args[n].name;
		struct comparison field = { .name = name, .name_len = strlen(name) };

		if (comparison__find(&field, marker) >= 0)
			pr_err("%s%s", shown++ ? ", " : "Its fields: ", name);
	}
	pr_err("%s.%s\n", shown ? "" : "It has no fields",
	       comparison__is_on(c, "arg0") ? " Arguments count from arg1." : "");
}

/* Check @filter, and leave the strings for which it needs that to the kernel. Prints errors. */
int sdt_marker__prepare_filter(struct sdt_marker *marker, const char *filter)
{
	struct comparison c = { .end = filter };

	while (marker->nr_probes && comparison__next(&c)) {
		int n = comparison__find(&c, marker);

		if (n < 0 && !comparison__is_generic(&c)) {
			sdt_marker__warn(marker);
			report_unknown(marker, &c);
			return -EINVAL;
		}

		for (int i = 0; n >= 0 && i < marker->nr_probes; i++) {
			struct sdt_arg *arg = &marker->probes[i].args[n];
			const char *wrong = arg->problem ? NULL : sdt_arg__prepare(arg, &c);

			if (wrong) {
				pr_err("%%%s:%s: in the filter, %s %s.\n", marker->provider,
				       marker->name, arg->name, wrong);
				return -EINVAL;
			}
		}
	}
	return 0;
}

/**
 * struct rewrite - A filter that is being adapted
 * @filter: The result so far
 * @fields: Where the definitions of further fields go
 * @nr_fields: Their number
 */
struct rewrite {
	struct strbuf	filter;
	struct strbuf	*fields;
	int		nr_fields;
};

/* Define a field for @fetch, or else for what is @skip bytes into @arg, and name it. */
static int add_field(struct rewrite *r, const struct sdt_arg *arg, int skip, const char *fetch,
		     const char *type)
{
	int number = r->nr_fields++;

	return strbuf_addf(&r->filter, "common_filter%d ", number) ?:
	       strbuf_addf(r->fields, " common_filter%d=", number) ?:
	       (fetch ? strbuf_addstr(r->fields, fetch) :
			sdt_arg__add_fetch(arg, arg->depth, skip, r->fields)) ?:
	       strbuf_addf(r->fields, ":%s", type);
}

/* Require the @len bytes of @text at the start of @arg. */
static int add_bytes(struct rewrite *r, const struct sdt_arg *arg, const char *text, int len)
{
	int err = 0;

	for (int at = 0, size = 8; !err && at < len; at += size) {
		union {
			u8	byte;
			u16	half;
			u32	word;
			u64	wide;
		} n = { .wide = 0 };
		char type[8];

		while (size > len - at)
			size /= 2;
		memcpy(&n, text + at, size);
		scnprintf(type, sizeof(type), "u%d", 8 * size);

		err = strbuf_addstr(&r->filter, " && ") ?: add_field(r, arg, at, NULL, type) ?:
		      strbuf_addf(&r->filter, "== %" PRIu64, size == 8 ? n.wide :
				  size == 4 ? n.word : size == 2 ? n.half : n.byte);
	}
	return err;
}

static int add_text(struct rewrite *r, const struct sdt_arg *arg, const struct comparison *c)
{
	bool prefix, fixed = arg->shape == SDT_TEXT && !*arg->length;
	int len = comparison__literal(c, &prefix);
	char *text = strndup(c->value, len);
	int err = text ? strbuf_addstr(&r->filter, *c->op == '!' ? "!(" : "(") : -ENOMEM;

	if (*arg->length) {
		err = err ?: add_field(r, arg, 0, arg->length, arg->length_type) ?:
		      strbuf_addf(&r->filter, "%s %d", prefix ? ">=" : "==", len);
	} else {
		err = err ?: strbuf_addstr(&r->filter, fixed && len > arg->count ? NEVER : ALWAYS);
		/* The NUL must be there too. */
		len += !prefix && !(fixed && len == arg->count);
	}

	err = err ?: add_bytes(r, arg, text, len) ?: strbuf_addch(&r->filter, ')');
	free(text);
	return err;
}

static int add_comparison(struct rewrite *r, const struct sdt_arg *arg, const struct comparison *c)
{
	if (arg && arg->problem)
		return strbuf_addstr(&r->filter, NEVER);
	if (!arg || !arg->count)
		return strbuf_add(&r->filter, c->name, c->end - c->name);
	if (sdt_arg__is_text(arg))
		return add_text(r, arg, c);

	return add_field(r, arg, c->index * arg->size, NULL, arg->type) ?:
	       strbuf_add(&r->filter, c->op, c->end - c->op);
}

/*
 * Return a copy of the prepared @filter for the event that holds @probe, or NULL for lack
 * of memory. The arguments that its definition needs for that are appended to @fields.
 */
char *sdt_marker__filter_for(const struct sdt_marker *marker, const struct sdt_probe *probe,
			     const char *filter, struct strbuf *fields)
{
	struct comparison c = { .end = filter };
	struct rewrite r = { .fields = fields };
	int err = strbuf_init(&r.filter, strlen(filter) + 1) ?: strbuf_setlen(&r.filter, 0);

	for (; !err && comparison__next(&c); filter = c.end) {
		int n = comparison__find(&c, marker);

		err = strbuf_add(&r.filter, filter, c.name - filter) ?:
		      add_comparison(&r, n < 0 ? NULL : &probe->args[n], &c);
	}

	if (!err && !strbuf_addstr(&r.filter, filter))
		return strbuf_detach(&r.filter, NULL);
	strbuf_release(&r.filter);
	return NULL;
}
