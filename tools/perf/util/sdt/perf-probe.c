// SPDX-License-Identifier: GPL-2.0
/*
 * perf probe's events for SDT markers.
 *
 * They come from the file as it is now. The build-id cache only names files,
 * since any version of perf may have written the definitions in it.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/zalloc.h>

#include "build-id.h"
#include "debug.h"
#include "internal.h"
#include "namespaces.h"
#include "probe-event.h"
#include "strbuf.h"
#include "strlist.h"

static int add_file(struct list_head *files, const char *name, struct nsinfo *nsi)
{
	struct sdt_file *file;
	struct nscookie nsc;
	char *path;
	int err;

	nsinfo__mountns_enter(nsi, &nsc);
	path = realpath(name, NULL);
	file = path ? sdt_files__add(files, path, path) : ERR_PTR(-errno);
	nsinfo__mountns_exit(&nsc);

	err = PTR_ERR_OR_ZERO(file);
	if (!err && strcmp(file->name, path)) {
		/* The name goes into the definition, so it must still be the path. */
		sdt_file__delete(file);
		err = -EINVAL;
	} else if (!err && !file->nr_sites) {
		sdt_file__close(file);
	}
	free(path);
	return err;
}

static void add_cached_files(struct list_head *files, struct nsinfo *nsi)
{
	struct strlist *ids = build_id_cache__list_all(true);
	struct str_node *id;

	if (!ids)
		return;

	strlist__for_each_entry(id, ids) {
		char *path = build_id_cache__origname(id->s);

		if (path)
			add_file(files, path, nsi);
		free(path);
	}
	strlist__delete(ids);
}

static int make_event(const struct sdt_marker *marker, const struct sdt_probe *probe,
		      struct probe_trace_event *tev)
{
	const char *path = probe->site->file->name;
	struct strbuf buf = STRBUF_INIT;
	int err;

	if (!sdt_path__is_plain(path)) {
		pr_err("A probe definition cannot hold the space or '#' in '%s'.\n", path);
		return -EINVAL;
	}

	/* The parser would cut the real path at its first colon. */
	err = sdt_marker__define(marker, probe, marker->group, marker->event, "/", &buf);
	if (!err)
		err = parse_probe_trace_command(buf.buf, tev);
	strbuf_release(&buf);
	if (err)
		return err;

	free(tev->point.module);
	tev->point.module = strdup(path);
	return tev->point.module ? 0 : -ENOMEM;
}

static int select_args(struct list_head *markers, const struct perf_probe_event *pev)
{
	struct sdt_field fields[SDT_MAX_ARGS];
	struct sdt_marker *marker;
	int err = 0;

	for (int i = 0; i < pev->nargs; i++) {
		const struct perf_probe_arg *arg = &pev->args[i];
		const char *wrong = "there are more than 32 arguments";

		if (arg->field)
			wrong = "perf knows no members of an argument: use +OFFSET(argN)";
		else if (i < SDT_MAX_ARGS)
			wrong = sdt_field__init(&fields[i], arg->name, arg->var, arg->type);
		if (!wrong && !sdt_field__is_plain(&fields[i]))
			wrong = "a lasting event cannot have that type: give it to perf record -e";
		if (wrong) {
			pr_err("Bad SDT argument '%s': %s.\n", arg->name ?: arg->var, wrong);
			return -EINVAL;
		}
	}

	list_for_each_entry(marker, markers, node) {
		if (!err && pev->nargs)
			err = sdt_marker__select(marker, fields, pev->nargs);
	}
	return err;
}

/* The kernel would take "a.b" and "a_b" for the sites of one marker. */
static bool name_is_taken(struct list_head *markers, const struct sdt_marker *marker)
{
	const struct sdt_marker *other = marker;

	list_for_each_entry_continue(other, markers, node) {
		if (!strcmp(other->group, marker->group) && !strcmp(other->event, marker->event)) {
			pr_err("%%%s:%s and %%%s:%s would both be named %s:%s.\n",
			       marker->provider, marker->name, other->provider, other->name,
			       marker->group, marker->event);
			return true;
		}
	}
	return false;
}

static int make_events(struct list_head *markers, struct probe_trace_event **tevs)
{
	struct sdt_marker *marker;
	int nr = 0, err = 0;

	list_for_each_entry(marker, markers, node) {
		if (name_is_taken(markers, marker))
			return -EEXIST;
		sdt_marker__drop_indexed(marker, /*always=*/false);
		sdt_marker__keep_common_args(marker);
		sdt_marker__warn(marker);
		sdt_marker__warn_strings(marker, /*counting=*/false);
		nr += marker->nr_probes;
	}
	if (!nr)
		return -EINVAL;
	if (nr > probe_conf.max_probes) {
		pr_err("There are %d sites, and --max-probes is %d.\n", nr, probe_conf.max_probes);
		return -E2BIG;
	}

	*tevs = calloc(nr, sizeof(**tevs));
	if (!*tevs)
		return -ENOMEM;

	nr = 0;
	list_for_each_entry(marker, markers, node) {
		for (int i = 0; !err && i < marker->nr_probes; i++)
			err = make_event(marker, &marker->probes[i], &(*tevs)[nr++]);
	}
	if (!err)
		return nr;

	while (nr--)
		clear_probe_trace_event(&(*tevs)[nr]);
	zfree(tevs);
	return err;
}

/*
 * Return the number of events, one for each site of the markers that @pev names.
 * Unless they are @required, finding none is no error.
 */
int probe_sdt__find_events(struct perf_probe_event *pev, struct probe_trace_event **tevs,
			   bool required)
{
	LIST_HEAD(markers);
	LIST_HEAD(files);
	int ret = 0;

	if (pev->target)
		ret = add_file(&files, pev->target, pev->nsi);
	else
		add_cached_files(&files, pev->nsi);
	if (ret) {
		if (!required)
			return 0;
		pr_err("Cannot read SDT markers from %s: %s\n", pev->target,
		       sdt_file__strerror(ret));
		return ret;
	}

	ret = sdt_markers__find(&markers, &files, pev->group ?: "*", pev->event);
	if (!ret && !list_empty(&markers)) {
		ret = select_args(&markers, pev) ?: make_events(&markers, tevs);
	} else if (!ret && required) {
		sdt_files__report_missing(&files, pev->group ?: "*", pev->event);
		ret = -ENOENT;
	}
	if (ret > 0)
		pev->uprobes = true;

	sdt_markers__delete(&markers);
	sdt_files__delete(&files);
	return ret;
}
