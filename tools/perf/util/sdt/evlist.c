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
#include "descendants.h"
#include "evlist.h"
#include "evsel.h"
#include "internal.h"
#include "strbuf.h"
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

/* Split "[NAME=]VALUE[:TYPE],..." in place. Returns the number of fields. */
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

/* Return the next event, under the marker's name, or NULL. */
static struct evsel *add_evsel(struct resolver *r, const struct sdt_marker *marker)
{
	struct evsel *evsel = next_evsel(r);

	if (!evsel)
		return NULL;
	r->last = evsel;

	/* This loses no hit, and lets the tools do without the kernel's maps. */
	if (!evsel->core.attr.exclude_user)
		evsel->core.attr.exclude_kernel = 1;

	zfree(&evsel->name);
	if (asprintf(&evsel->name, "sdt_%s:%s", marker->provider, marker->name) < 0) {
		evsel->name = NULL;
		return NULL;
	}
	return evsel;
}

/* A group would have to do without inheritance as a whole. */
static bool uses_pmu(const struct resolver *r)
{
	return r->counting && !r->filter && !r->grouped && sdt_pmu__is_only_way();
}

static int add_counter(struct resolver *r, const struct sdt_marker *marker,
		       const struct sdt_probe *probe)
{
	struct evsel *evsel = add_evsel(r, marker);

	if (!target__has_cpu(r->target) && r->target->inherit)
		pr_warning_once("Warning: without the right to write tracefs, markers are not counted in new threads and children. With -a they are.\n");

	return evsel ? sdt_pmu__configure(evsel, probe->site) : -EINVAL;
}

static int add_event(struct resolver *r, const struct sdt_marker *marker,
		     const struct sdt_probe *model)
{
	const struct sdt_uprobe *uprobe = sdt_uprobe__create(marker, model, r->filter, r->counting);
	struct evsel *evsel;

	if (IS_ERR(uprobe))
		return PTR_ERR(uprobe);

	evsel = add_evsel(r, marker);
	if (!evsel)
		return -EINVAL;
	evsel->core.attr.config = uprobe->id;

#ifdef HAVE_LIBTRACEEVENT
	free(evsel->tp_sys);
	free(evsel->tp_name);
	evsel->tp_sys = strdup(uprobe->group);
	evsel->tp_name = strdup(uprobe->event);
	if (!evsel->tp_sys || !evsel->tp_name)
		return -ENOMEM;
#endif

	if (r->filter) {
		struct strbuf fields = STRBUF_INIT;

		free(evsel->filter);
		evsel->filter = sdt_marker__filter_for(marker, model, r->filter, &fields);
		strbuf_release(&fields);
		if (!evsel->filter)
			return -ENOMEM;
	}
	return 0;
}

static void warn_of_shadow(const struct sdt_marker *marker, const char *where)
{
	for (int i = 0; i < marker->nr_probes; i++) {
		const struct sdt_site *site = marker->probes[i].site;

		if (!sdt_site__shadow(site))
			continue;

		pr_warning("Warning: %%%s:%s: its semaphore shares a page of %s with RELRO data.\n"
			   "It may not fire in %s. Link with -z separate-loadable-segments to avoid that.\n",
			   marker->provider, marker->name, site->file->name, where);
		break;
	}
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
	sdt_marker__drop_indexed(marker, /*always=*/false);
	if (r->filter && sdt_marker__prepare_filter(marker, r->filter))
		return -EINVAL;
	sdt_marker__limit_text(marker);
	sdt_marker__unify_constants(marker);
	sdt_marker__warn(marker);

	for (int i = 0; i < marker->nr_probes; i++) {
		const struct sdt_probe *probe = &marker->probes[i], *model = marker->probes;
		int err;

		while (!sdt_marker__same_fields(marker, model, probe))
			model++;

		if (uses_pmu(r))
			err = add_counter(r, marker, probe);
		else if (model == probe)
			err = add_event(r, marker, model);
		else
			continue;
		if (err)
			return err;

		/* perf stat adds up the events that point at a first one. */
		r->last->first_wildcard_match = first;
		first = first ?: r->last;
	}

	sdt_marker__warn_strings(marker, r->counting);

	/* In a process that runs already, the kernel finds every semaphore. */
	if (target__has_task(r->target))
		return 0;

	warn_of_shadow(marker, r->argv[0] ? "a program that the command starts, or loads late" :
					    "a process that starts from now on");
	return r->argv[0] ? sdt_shadows__add(marker) : 0;
}

/* If so, a marker that is missing has most likely been mistyped. */
static bool have_provider(struct list_head *files, const char *provider)
{
	LIST_HEAD(markers);
	bool found;

	sdt_markers__find(&markers, files, provider, "*");
	found = !list_empty(&markers);
	sdt_markers__delete(&markers);
	return found;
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

	if (!err && list_empty(markers) && !spec->path) {
		sdt_files__add_near(files, NULL, r->argv);
		err = sdt_markers__find(markers, files, spec->provider, spec->name);
	}
	if (!err && list_empty(markers) && !spec->path && !have_provider(files, spec->provider)) {
		sdt_files__add_installed(files, NULL);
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
	err = err ?: sdt_watch__add(spec, &markers);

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

static void warn_of_children(const struct target *target)
{
	int nr = target__nr_descendants(target);

	if (nr)
		pr_warning_once("Note: -p %s leaves out %d existing child process%s. --descendants takes %s too.\n",
				target->pid, nr, nr == 1 ? "" : "es", nr == 1 ? "it" : "them");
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
	int err = target__add_descendants(target), idx = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (!err && evsel__is_unresolved_sdt(evsel))
			err = resolve(&r, evsel);
	}

	if (r.standin) {
		evlist__for_each_entry(evlist, evsel)
			evsel->core.idx = idx++;
	}
	if (!err && r.standin) {
		warn_of_children(target);
		sdt_shadows__start();
		sdt_watch__start(target, &r.files);
	}
	sdt_files__delete(&r.files);
	return err;
}
