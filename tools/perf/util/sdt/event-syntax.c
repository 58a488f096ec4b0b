// SPDX-License-Identifier: GPL-2.0
/*
 * The syntax of an SDT marker in an event list:
 *
 *	%PROVIDER:NAME[(ARGS)][@PATH][/TERMS/][:MODIFIERS]
 *
 * A path has slashes and may have colons, so those end it only where what follows
 * is a term or a modifier. A backslash makes the next character part of the path.
 */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/tracing_path.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "evsel.h"
#include "parse-events.h"
#include "pmu.h"
#include "sdt.h"

#define NAME_ENDS	":,{}/(@ \t\n"
#define MODIFIERS	"ukhpPGHSDIWebRX"

static bool ends_event(const char *text)
{
	return !*text || *text == ',' || *text == '}';
}

static bool is_modifiers(const char *text)
{
	size_t len = *text == ':' ? strspn(text + 1, MODIFIERS) : 0;

	return len && ends_event(text + 1 + len);
}

static bool is_terms(const char *text)
{
	const char *end = *text == '/' ? strchr(text + 1, '/') : NULL;
	size_t len;

	if (!end)
		return false;

	len = strcspn(++text, "=,/");
	if (text[len] != '=' && !ends_event(end + 1) && !is_modifiers(end + 1))
		return false;

	for (int i = 0; i < __PARSE_EVENTS__TERM_TYPE_NR; i++) {
		const char *term = parse_events__term_type_str(i);

		if (term && strlen(term) == len && strstarts(text, term))
			return true;
	}
	return false;
}

/* The ')' that matches the '(' at @text, or NULL. */
static const char *args_end(const char *text)
{
	for (int depth = 0; *text; text++) {
		depth += (*text == '(') - (*text == ')');
		if (!depth)
			return text;
	}
	return NULL;
}

/* The arguments may follow the path too, but "lib (1).so" has none. */
static bool is_args(const char *text)
{
	const char *end = *text == '(' ? args_end(text) : NULL;

	return end && (ends_event(end + 1) || is_modifiers(end + 1) || is_terms(end + 1));
}

static const char *skip_path(const char *text)
{
	while (!ends_event(text) && !is_modifiers(text) && !is_terms(text) && !is_args(text))
		text += text[0] == '\\' && text[1] ? 2 : 1;
	return text;
}

static const char *skip_args(const char *text)
{
	const char *end = args_end(text);

	return end ? end + 1 : text + strlen(text);
}

/* How much of @text, which begins with '%', comes before the terms and modifiers. */
size_t sdt_spec__length(const char *text)
{
	const char *end = text + strcspn(text, NAME_ENDS);

	if (*end == ':')
		end += 1 + strcspn(end + 1, NAME_ENDS);
	while (*end == '(' || *end == '@')
		end = *end == '(' ? skip_args(end) : skip_path(end + 1);
	return end - text;
}

static char *copy_path(const char *text, const char *end)
{
	char *path = zalloc(end - text + 1);

	for (char *to = path; path && text < end; text++) {
		text += *text == '\\' && text + 1 < end;
		*to++ = *text;
	}
	return path;
}

/* Returns what is wrong, or NULL. Call sdt_spec__exit() in either case. */
const char *sdt_spec__parse(struct sdt_spec *spec, const char *text)
{
	const char *colon = ++text, *end;

	memset(spec, 0, sizeof(*spec));
	colon += strcspn(colon, NAME_ENDS);
	end = *colon == ':' ? colon + 1 + strcspn(colon + 1, NAME_ENDS) : colon;
	if (colon == text || end <= colon + 1)
		return "an SDT marker is named %PROVIDER:NAME";

	spec->provider = strndup(text, colon - text);
	spec->name = strndup(colon + 1, end - colon - 1);
	if (!spec->provider || !spec->name)
		return "out of memory";

	for (text = end; *text; text = end) {
		if (*text == '(' && !spec->args) {
			end = skip_args(text);
			if (!args_end(text))
				return "the arguments lack their ')'";
			spec->args = strndup(text + 1, end - text - 2);
			if (!spec->args)
				return "out of memory";
		} else if (*text == '@' && !spec->path) {
			end = skip_path(++text);
			if (end == text)
				return "no path follows '@'";
			spec->path = copy_path(text, end);
			if (!spec->path)
				return "out of memory";
		} else {
			return "a marker has one list of arguments and one path";
		}
	}
	return NULL;
}

void sdt_spec__exit(struct sdt_spec *spec)
{
	zfree(&spec->provider);
	zfree(&spec->name);
	zfree(&spec->args);
	zfree(&spec->path);
}

/* bpftrace has usdt:FILE:PROVIDER:NAME, and lets the provider or the file be left out. */
static void hint_for_usdt(char *rest)
{
	const char *file = strsep(&rest, ":"), *provider = strsep(&rest, ":"), *name = rest;

	if (!name) {
		name = provider ?: file;
		file = provider ? file : "";
		provider = "*";
	}
	if (!strcmp(file, "*"))
		file = "";
	fprintf(stderr, "In perf, that marker is -e '%%%s:%s%s%s'. Arguments count from arg1\n",
		provider, name, *file ? "@" : "", file);
}

static void hint_for_tracepoint(char *event)
{
	const char *system = strsep(&event, ":");
	char *dir;

	if (!event || strpbrk(system, "%/*?") || !event[strspn(event, MODIFIERS)] ||
	    !strcmp(system, "mem"))
		return;

	/* Where tracefs cannot be read, only a name in DTrace's style speaks for a marker. */
	dir = get_events_file(system);
	if (dir && access(dir, F_OK) && (errno == ENOENT || strstr(event, "__")))
		fprintf(stderr, "If %s:%s is an SDT marker, write it as -e '%%%s:%s'\n", system,
			event, system, event);
	put_events_file(dir);
}

/* @events could not be parsed. Say how to write those of them that may be meant as markers. */
void sdt_events__hint(const char *events)
{
	char *copy = strdup(events), *rest = copy, *event;

	while ((event = strsep(&rest, ",{}"))) {
		/* Its arguments have commas and colons. */
		if (*event == '%' && strchr(event, '('))
			break;

		if (strstarts(event, "usdt:") || strstarts(event, "U:"))
			hint_for_usdt(strchr(event, ':') + 1);
		else
			hint_for_tracepoint(event);
	}
	free(copy);
}

/* The parser's stand-in for SDT markers is a tracepoint that is named as the user wrote it. */
bool evsel__is_unresolved_sdt(const struct evsel *evsel)
{
	return evsel->core.attr.type == PERF_TYPE_TRACEPOINT && evsel->name &&
	       evsel->name[0] == '%';
}

/* Is @evsel an event of the marker that @text names, with or without its arguments and path? */
bool evsel__is_sdt_named(const struct evsel *evsel, const char *text)
{
	const char *name = evsel->name;
	size_t len;

	if (*text++ != '%' || !name || !strstarts(name, "sdt_"))
		return false;

	if (!strstarts(text, "sdt_"))
		name += strlen("sdt_");
	len = strcspn(text, "(@");
	return !strncmp(name, text, len) && !name[len];
}

/* A marker whose sites differ has several events, with one name. */
bool evsel__same_sdt(const struct evsel *a, const struct evsel *b)
{
	return a->name && b->name && strstarts(a->name, "sdt_") && !strcmp(a->name, b->name);
}

/* Does @evsel count a marker through the uprobe PMU? Then it must not be inherited. */
bool evsel__is_sdt_counter(const struct evsel *evsel)
{
	return evsel->name && strstarts(evsel->name, "sdt_") && evsel->pmu &&
	       !strcmp(evsel->pmu->name, "uprobe");
}
