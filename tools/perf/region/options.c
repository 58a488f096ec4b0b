// SPDX-License-Identifier: GPL-2.0
/* --pair, --key and --nest, as the user types them. */
#include <errno.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/debug.h"
#include "util/sdt/sdt.h"
#include "timer/alloc.h"
#include "timer/filter.h"
#include "region/options.h"

/* Of a name or a key. Both must fit in a note. */
#define MAX_TEXT	256

/* The length of the event at @text. Its arguments and terms can have commas. */
static size_t event_length(const char *text)
{
	size_t len = *text == '%' ? sdt_spec__length(text) : 0;
	bool in_terms = false;
	int depth = 0;

	for (; text[len] && (text[len] != ',' || depth || in_terms); len++) {
		depth += (text[len] == '(') - (text[len] == ')');
		/* A breakpoint's length follows a slash too. */
		if (text[len] == '/' && !depth && (in_terms || !isdigit(text[len + 1])))
			in_terms = !in_terms;
	}
	return len;
}

static char *trimmed(const char *text, size_t len)
{
	return strim(timer__checked(strndup(text, len)));
}

int region_pairs__parse_pair(const struct option *opt, const char *text, int unset)
{
	struct region_pairs *pairs = opt->value;
	struct region_pair *pair = &pairs->all[pairs->nr];
	const char *rest = text;
	size_t len;

	if (unset)
		return -EINVAL;
	if (pairs->nr == REGION_MAX_PAIRS) {
		pr_err("There can be at most %d pairs.\n", REGION_MAX_PAIRS);
		return -E2BIG;
	}

	len = strcspn(text, "=%(/,");
	if (text[len] == '=') {
		pair->name = trimmed(text, len);
		rest += len + 1;
	}
	if (pair->name && (!*pair->name || len > MAX_TEXT))
		return timer__bad_value("--pair", text, "a name of 1 to 256 bytes before the '='");

	rest = skip_spaces(rest);
	len = event_length(rest);
	pair->begin = trimmed(rest, len);
	rest = skip_spaces(rest + len + !!rest[len]);
	pair->end = trimmed(rest, strlen(rest));

	len = event_length(rest);
	if (!*pair->begin || !*pair->end || rest[len] || *pair->begin == '{')
		return timer__bad_value("--pair", text, "two events, as [NAME=]BEGIN,END");
	if (!strcmp(pair->begin, pair->end))
		return timer__bad_value("--pair", text, "two different events");
	pairs->nr++;
	return 0;
}

static struct region_pair *last_pair(struct region_pairs *pairs)
{
	return pairs->nr ? &pairs->all[pairs->nr - 1] : &pairs->common;
}

int region_pairs__parse_key(const struct option *opt, const char *text, int unset)
{
	struct region_pair *pair = last_pair(opt->value);

	zfree(&pair->key);
	if (unset)
		return 0;

	pair->key = timer__checked(strdup(text));
	remove_spaces(pair->key);
	if (!*pair->key || strlen(pair->key) > MAX_TEXT)
		return timer__bad_value("--key", text, "the names of fields");
	return 0;
}

int region_pairs__parse_nest(const struct option *opt, const char *text __maybe_unused, int unset)
{
	last_pair(opt->value)->nest = !unset;
	return 0;
}

/* All but its event. The strings remain those of @pairs. */
struct region_role region_pairs__role(const struct region_pairs *pairs, int pair, bool is_end)
{
	return (struct region_role) {
		.pair	= pair,
		.is_end	= is_end,
		.nest	= pairs->all[pair].nest || pairs->common.nest,
		.name	= pairs->all[pair].name,
		.key	= pairs->all[pair].key ?: pairs->common.key,
	};
}
