// SPDX-License-Identifier: GPL-2.0
/*
 * Turn %PROVIDER:NAME in an event list into tracepoints.
 *
 * Events are parsed before the workload or the process is known. The parser leaves
 * a stand-in, which collects the group, modifiers, terms and filter as any
 * tracepoint does. Here it becomes the first of the events that it names, and is
 * cloned for the others: one for each marker that matches, and for each set of
 * fields among a marker's sites.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "dwarf-regs.h"
#include "evlist.h"
#include "evsel.h"
#include "internal.h"
#include "target.h"

/**
 * struct resolver - What evlist__resolve_sdt() works with
 * @evlist: The events
 * @target: What they monitor
 * @argv: The workload
 * @counting: No sample will show the arguments
 * @searched: @files has been filled
 * @files: The target's files
 * @standin: The event that is being resolved
 * @filter: Its filter
 * @grouped: It is in a group, if only by itself
 * @last: The last event that it has become, or NULL
 */
struct resolver {
	struct evlist		*evlist;
	struct target		*target;
	const char		**argv;
	bool			counting;
	bool			searched;
	struct list_head	files;
	struct evsel		*standin;
	char			*filter;
	bool			grouped;
	struct evsel		*last;
};

/* Split "[NAME=]argN[:TYPE],..." in place. Returns the number of fields. */
static int parse_fields(char *args, struct sdt_field fields[SDT_MAX_ARGS])
{
	char *text, *rest;
	int nr = 0;

	for (text = strtok_r(args, ", ", &rest); text; text = strtok_r(NULL, ", ", &rest)) {
		const char *name = strchr(text, '=') ? strsep(&text, "=") : NULL;
		const char *arg = strsep(&text, ":");
		const char *wrong = "there are more than 32 arguments";

		if (nr < SDT_MAX_ARGS)
			wrong = sdt_field__init(&fields[nr++], name, arg, text);
		if (wrong) {
			pr_err("Bad SDT argument '%s': %s.\n", name ?: arg, wrong);
			return -EINVAL;
		}
	}
	return nr;
}

static struct evsel *next_evsel(struct resolver *r)
{
	struct evsel *evsel;

	if (!r->last)
		return r->standin;

	if (!list_empty(&r->standin->bpf_filters)) {
		pr_err("A BPF filter cannot be shared by several SDT events.\n");
		return NULL;
	}

	evsel = evsel__clone(r->standin);
	if (!evsel)
		return NULL;

	evlist__add(r->evlist, evsel);
	list_move(&evsel->core.node, &r->last->core.node);
	if (r->grouped) {
		evsel->core.nr_members = 0;
		evsel->core.attr.pinned = 0;
		evsel->core.attr.exclusive = 0;
		evsel__leader(evsel)->core.nr_members++;
		zfree(&evsel->group_name);
	} else {
		evsel__set_leader(evsel, evsel);
	}
	evsel->cmdline_group_boundary = r->last->cmdline_group_boundary;
	r->last->cmdline_group_boundary = false;
	return evsel;
}

static int add_event(struct resolver *r, const struct sdt_marker *marker,
		     const struct sdt_probe *model)
{
	const struct sdt_uprobe *uprobe = sdt_uprobe__create(marker, model);
	struct evsel *evsel;

	if (IS_ERR(uprobe))
		return PTR_ERR(uprobe);

	evsel = next_evsel(r);
	if (!evsel)
		return -EINVAL;
	r->last = evsel;

	evsel->core.attr.config = uprobe->id;
	/* This loses no hit, and lets the tools do without the kernel's maps. */
	if (!evsel->core.attr.exclude_user)
		evsel->core.attr.exclude_kernel = 1;

	zfree(&evsel->name);
	if (asprintf(&evsel->name, "sdt_%s:%s", marker->provider, marker->name) < 0) {
		evsel->name = NULL;
		return -ENOMEM;
	}

#ifdef HAVE_LIBTRACEEVENT
	free(evsel->tp_sys);
	free(evsel->tp_name);
	evsel->tp_sys = strdup(uprobe->group);
	evsel->tp_name = strdup(uprobe->event);
	if (!evsel->tp_sys || !evsel->tp_name)
		return -ENOMEM;
#endif

	if (r->filter) {
		free(evsel->filter);
		evsel->filter = sdt_marker__filter_for(marker, model, r->filter);
		if (!evsel->filter)
			return -ENOMEM;
	}
	return 0;
}

/* An emulator would read our breakpoint as one of its own instructions. */
static bool sdt_file__is_native(const struct sdt_file *file)
{
	u16 machine = file->ehdr.e_machine, host = EM_HOST;

	return machine == host || (host == EM_X86_64 && machine == EM_386) ||
	       (host == EM_386 && machine == EM_X86_64) ||
	       (host == EM_PPC64 && machine == EM_PPC);
}

static int add_marker(struct resolver *r, struct sdt_marker *marker)
{
	struct evsel *first = NULL;

	for (int i = 0; i < marker->nr_probes; i++) {
		const struct sdt_file *file = marker->probes[i].site->file;

		if (!sdt_file__is_native(file)) {
			pr_err("%s is for another architecture.\n", file->name);
			return -ENOEXEC;
		}
	}

	if (r->counting && !r->filter)
		marker->nr_args = 0;
	sdt_marker__unify_constants(marker);
	sdt_marker__warn(marker);

	for (int i = 0; i < marker->nr_probes; i++) {
		const struct sdt_probe *probe = &marker->probes[i], *model = marker->probes;
		int err;

		while (!sdt_marker__same_fields(marker, model, probe))
			model++;
		if (model != probe)
			continue;

		err = add_event(r, marker, model);
		if (err)
			return err;

		/* perf stat adds up the events that point at a first one. */
		r->last->first_wildcard_match = first;
		first = first ?: r->last;
	}

	/* In a process that runs already, the kernel finds every semaphore. */
	return target__has_task(r->target) ? 0 : sdt_shadows__add(marker, r->argv[0]);
}

/* A file that the user names goes in @named. */
static int find_markers(struct resolver *r, const struct sdt_spec *spec, struct list_head *named,
			struct list_head *markers)
{
	struct list_head *files = spec->path ? named : &r->files;
	int err = 0;

	if (spec->path) {
		err = sdt_files__add_named(files, spec->path, r->target, r->argv);
	} else if (!r->searched) {
		r->searched = true;
		err = sdt_files__add_target(files, r->target, r->argv);
	}
	err = err ?: sdt_markers__find(markers, files, spec->provider, spec->name);

	if (!err && list_empty(markers) && !spec->path && !target__has_task(r->target)) {
		sdt_files__add_wrapped(files, r->argv);
		err = sdt_markers__find(markers, files, spec->provider, spec->name);
	}

	if (!err && list_empty(markers)) {
		sdt_files__report_missing(files, spec->provider, spec->name);
		err = -ENOENT;
	}
	return err;
}

static int resolve_spec(struct resolver *r, struct sdt_spec *spec)
{
	struct sdt_field fields[SDT_MAX_ARGS];
	int nr_fields = spec->args ? parse_fields(spec->args, fields) : 0;
	struct sdt_marker *marker;
	LIST_HEAD(markers);
	LIST_HEAD(named);
	int err;

	if (nr_fields < 0)
		return nr_fields;

	err = find_markers(r, spec, &named, &markers);
	list_for_each_entry(marker, &markers, node) {
		if (!err && spec->args)
			err = sdt_marker__select(marker, fields, nr_fields);
		err = err ?: add_marker(r, marker);
	}
	if (!err && !r->last) {
		pr_err("No site of %%%s:%s can be probed.\n", spec->provider, spec->name);
		err = -EINVAL;
	}

	sdt_markers__delete(&markers);
	sdt_files__delete(&named);
	return err;
}

static int resolve(struct resolver *r, struct evsel *evsel)
{
	struct sdt_spec spec;
	int err = -ENOMEM;

	r->standin = evsel;
	r->last = NULL;
	r->filter = evsel->filter;
	evsel->filter = NULL;

	/* See parse_events__set_leader() for the empty name. */
	r->grouped = evsel->group_name || evsel__leader(evsel)->core.nr_members > 1;
	if (evsel->group_name && !*evsel->group_name)
		zfree(&evsel->group_name);

	/* The parser has checked the syntax. */
	if (!sdt_spec__parse(&spec, evsel->name))
		err = resolve_spec(r, &spec);
	sdt_spec__exit(&spec);
	zfree(&r->filter);
	return err;
}

/**
 * evlist__resolve_sdt - Create the probes for the SDT markers in an event list
 * @evlist: The events, parsed but not configured yet
 * @target: What they will monitor
 * @argv: The workload, which ends with a NULL and may be empty
 * @counting: The events are only counted, so only a filter needs their arguments
 *
 * The probes last until sdt_uprobes__remove(). Errors are printed.
 */
int evlist__resolve_sdt(struct evlist *evlist, struct target *target, const char **argv,
			bool counting)
{
	struct resolver r = {
		.evlist = evlist,
		.target = target,
		.argv = argv,
		.counting = counting,
		.files = LIST_HEAD_INIT(r.files),
	};
	struct evsel *evsel;
	int err = 0, idx = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (!err && evsel__is_unresolved_sdt(evsel))
			err = resolve(&r, evsel);
	}

	if (r.standin) {
		evlist__for_each_entry(evlist, evsel)
			evsel->core.idx = idx++;
	}
	if (!err)
		sdt_shadows__start();
	sdt_files__delete(&r.files);
	return err;
}
