// SPDX-License-Identifier: GPL-2.0
/*
 * A marker's name as a user types it, given to -e and to perf probe, for a program
 * with fixed markers. A second line is a --filter.
 *
 * There is no tracefs, so an event list goes as far as opening uprobe_events.
 */
#include <linux/err.h>
#include <linux/string.h>

#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "parse-events.h"
#include "sdt/internal.h"
#include "strbuf.h"
#include "target.h"

#include "sdt-check.h"
#include "sdt-elf.h"

static const char program[] = "1\n"
	"00app:tick:-4@%eax 8@-16(%rbp) -4@$-5 8@var(%rip) 8f@%rsi 1@%ah 8@%xmm0 2@8(%rsp)\n"
	"11app:two__sites:-4@%edi\n"
	"21app:two__sites:-8@%rdi 8@%rsi\n"
	"30my.app:dash-and.dot:8@%rax\n"
	"40my_app:dash_and_dot:\n"
	"K0app:misplaced:8@%rax\n";

static LIST_HEAD(files);
static LIST_HEAD(two_sites);

/* strglobmatch() reads past a glob that ends in "[" or "[!", and is exponential in its stars. */
static bool is_safe_glob(const char *glob)
{
	int stars = 0;

	for (const char *c = glob; *c; c++)
		stars += *c == '*';
	return stars <= 6 && !str_ends_with(glob, "[") && !str_ends_with(glob, "[!");
}

static bool stays_here(const char *path)
{
	return !path || (*path != '/' && !strstr(path, ".."));
}

static struct evlist *parse(const char *text)
{
	struct evlist *evlist = evlist__new();
	struct parse_events_error error;
	int err;

	parse_events_error__init(&error);
	err = parse_events(evlist, text, &error);
	parse_events_error__exit(&error);
	if (!err)
		return evlist;
	evlist__put(evlist);
	return NULL;
}

static void try_event_list(const char *text, const char *filter)
{
	const char *argv[2] = { PROGRAM };
	struct evlist *evlist = parse(text);
	bool found = false, safe = true;
	struct target target = {};
	struct evsel *evsel;

	if (!evlist)
		return;

	evlist__for_each_entry(evlist, evsel) {
		struct sdt_spec spec;
		const char *wrong;

		if (!evsel__is_unresolved_sdt(evsel))
			continue;

		wrong = sdt_spec__parse(&spec, evsel->name);
		assert(!wrong);
		found = true;
		safe &= is_safe_glob(spec.provider) && is_safe_glob(spec.name) &&
			stays_here(spec.path);
		sdt_spec__exit(&spec);
		if (filter)
			evsel__set_filter(evsel, filter);
	}

	if (found && safe) {
		int err = evlist__resolve_sdt(evlist, &target, argv, /*counting=*/false);

		assert(err < 0);
	}
	evlist__put(evlist);
}

/* Any path can be written with backslashes, and what follows it is still understood. */
static void try_as_path(const char *path)
{
	struct strbuf text = STRBUF_INIT;
	struct evlist *evlist;
	struct sdt_spec spec;
	const char *wrong;
	struct evsel *evsel;

	strbuf_addstr(&text, "%app:tick@");
	for (const char *c = path; *c; c++)
		strbuf_addf(&text, "\\%c", *c);
	strbuf_addstr(&text, "(arg1)/bypass-bpf/:u,%app:two__sites");

	evlist = parse(text.buf);
	assert(evlist && evlist__nr_entries(evlist) == 2);
	evsel = evlist__first(evlist);
	assert(evsel->core.attr.bypass_bpf && evsel->core.attr.exclude_kernel);
	wrong = sdt_spec__parse(&spec, evsel->name);
	assert(!wrong && !strcmp(spec.path, path) && !strcmp(spec.args, "arg1"));

	sdt_spec__exit(&spec);
	evlist__put(evlist);
	strbuf_release(&text);
}

static void try_probe(char *text)
{
	struct probe_trace_event *tevs = NULL;
	struct perf_probe_event pev = {};

	/* strpbrk_esq() steps from a null pointer if a quote is not closed. */
	if (!is_sdt_event(text) || strpbrk(text, "\"'"))
		return;

	if (!parse_perf_probe_command(text, &pev) && pev.sdt && stays_here(pev.target) &&
	    is_safe_glob(pev.group ?: "") && is_safe_glob(pev.event)) {
		int nr;

		pev.target = pev.target ?: strdup(PROGRAM);
		nr = probe_sdt__find_events(&pev, &tevs, /*required=*/true);
		check_probes(tevs, nr);
	}
	clear_perf_probe_event(&pev);
}

/* Only the first site lacks a field, and only arg2. */
static void try_filter(const char *filter)
{
	struct sdt_marker *marker = list_first_entry(&two_sites, struct sdt_marker, node);

	for (int i = 0; i < marker->nr_probes; i++) {
		struct strbuf fields = STRBUF_INIT;
		char *rewritten = sdt_marker__filter_for(marker, &marker->probes[i], filter,
							 &fields);

		assert(rewritten && !fields.len);
		assert(!strcmp(rewritten, filter) || (i == 0 && strstr(filter, "arg2")));
		free(rewritten);
	}
}

/* A filter on text with a length and on an array is refused, or names neither afterwards. */
static void try_block_filter(const char *filter)
{
	struct strbuf added = STRBUF_INIT;
	struct sdt_marker *marker;
	struct sdt_field fields[2];
	LIST_HEAD(markers);

	sdt_field__init(&fields[0], "text", "arg2", "string[arg1]");
	sdt_field__init(&fields[1], "bytes", "+8(arg2)", "x8[4]");
	sdt_markers__find(&markers, &files, "app", "tick");
	marker = list_first_entry(&markers, struct sdt_marker, node);

	if (!sdt_marker__select(marker, fields, ARRAY_SIZE(fields)) &&
	    !sdt_marker__prepare_filter(marker, filter)) {
		char *rewritten;

		sdt_marker__limit_text(marker);
		rewritten = sdt_marker__filter_for(marker, marker->probes, filter, &added);
		assert(rewritten);
		assert(!strstarts(rewritten, "text") && !strstarts(rewritten, "bytes"));
		free(rewritten);
	}
	strbuf_release(&added);
	sdt_markers__delete(&markers);
}

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	static struct image image;

	debug_set_file(stderr);
	set_up();
	image__build(&image, program, strlen(program));
	write_program(image.bytes, image.size);

	sdt_files__add(&files, PROGRAM, PROGRAM);
	sdt_markers__find(&two_sites, &files, "app", "two__sites");
	assert(!list_empty(&two_sites));
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup(size ? (const char *)data : "", size), *filter = text;

	strsep(&filter, "\n");
	try_event_list(text, filter);
	try_probe(text);
	if (*text)
		try_as_path(text);
	if (filter) {
		try_filter(filter);
		try_block_filter(filter);
	}
	free(text);
	return 0;
}
