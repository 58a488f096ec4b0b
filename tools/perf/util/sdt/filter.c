// SPDX-License-Identifier: GPL-2.0
/*
 * Filters for a marker whose sites differ.
 *
 * The kernel refuses a filter that names a field which its event lacks. Where only
 * some sites lack an argument, a comparison with it is false at those sites.
 */
#include <string.h>
#include <linux/ctype.h>
#include <linux/string.h>

#include "internal.h"
#include "strbuf.h"

#define NEVER "common_pid < 0"

static bool only_others_have(const struct sdt_marker *marker, const struct sdt_probe *probe,
			     const char *name, size_t len)
{
	for (int n = 0; n < marker->nr_args; n++) {
		const struct sdt_arg *arg = &probe->args[n];

		if (!arg->problem || strlen(arg->name) != len || strncmp(arg->name, name, len))
			continue;

		for (int i = 0; i < marker->nr_probes; i++) {
			if (!marker->probes[i].args[n].problem)
				return true;
		}
	}
	return false;
}

/* Step over the operator and the value that follow a field's name. */
static const char *skip_comparison(const char *text)
{
	const char *quote;

	text = skip_spaces(text);
	text = skip_spaces(text + strspn(text, "=!<>&~"));
	if (*text != '"' && *text != '\'')
		return text + strcspn(text, " \t)&|");

	quote = strchrnul(text + 1, *text);
	return quote + (*quote != '\0');
}

/* Return a copy of @filter for the event that holds @probe, or NULL for lack of memory. */
char *sdt_marker__filter_for(const struct sdt_marker *marker, const struct sdt_probe *probe,
			     const char *filter)
{
	struct strbuf buf;
	int err = strbuf_init(&buf, strlen(filter) + 1) ?: strbuf_setlen(&buf, 0);

	while (!err && *filter) {
		const char *end;
		size_t len = 0;

		while (isalnum(filter[len]) || filter[len] == '_')
			len++;

		end = len ? skip_comparison(filter + len) : filter + 1;
		if (only_others_have(marker, probe, filter, len))
			err = strbuf_addstr(&buf, NEVER);
		else
			err = strbuf_add(&buf, filter, end - filter);
		filter = end;
	}

	if (!err)
		return strbuf_detach(&buf, NULL);
	strbuf_release(&buf);
	return NULL;
}
