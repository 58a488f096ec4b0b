// SPDX-License-Identifier: GPL-2.0
/*
 * Gather SDT sites into markers.
 *
 * A marker has many sites once it is inlined, or written more than once. Their
 * arguments can differ in number, in type and in whether they can be fetched,
 * while the probes of one kernel event must all have the same fields.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "hashmap.h"
#include "internal.h"
#include "strbuf.h"
#include "string2.h"

/* DTrace's "gc-start" is "gc__start" in the note. */
static bool matches_with_dashes(const char *name, const char *glob)
{
	char *dashed = strdup(name), *to = dashed;
	bool matches;

	if (!dashed)
		return false;

	for (; *name; name++) {
		if (strstarts(name, "__")) {
			*to++ = '-';
			name++;
		} else {
			*to++ = *name;
		}
	}
	*to = '\0';

	matches = strglobmatch(dashed, glob);
	free(dashed);
	return matches;
}

static bool name_matches(const char *name, const char *prefix, const char *glob, bool loose)
{
	char identifier[SDT_EVENT_NAME_SIZE];

	if (strglobmatch(name, glob) ||
	    (strstarts(glob, prefix) && strglobmatch(name, glob + strlen(prefix))))
		return true;
	if (!loose)
		return false;

	sdt_name__identifier(identifier, strstarts(glob, prefix) ? prefix : "", name);
	return strglobmatch(identifier, glob) || matches_with_dashes(name, glob);
}

static size_t site_hash(long key, void *ctx __maybe_unused)
{
	const struct sdt_site *site = (const struct sdt_site *)key;

	return str_hash(site->provider) + str_hash(site->name);
}

static bool same_marker(long key_a, long key_b, void *ctx __maybe_unused)
{
	const struct sdt_site *a = (const struct sdt_site *)key_a;
	const struct sdt_site *b = (const struct sdt_site *)key_b;

	return !strcmp(a->name, b->name) && !strcmp(a->provider, b->provider);
}

/* @known has each of @markers under its first site. */
static struct sdt_marker *sdt_markers__findnew(struct list_head *markers, struct hashmap *known,
					       const struct sdt_site *site)
{
	struct sdt_marker *marker;

	if (hashmap__find(known, site, &marker))
		return marker;

	marker = zalloc(sizeof(*marker));
	if (!marker)
		return NULL;

	marker->provider = site->provider;
	marker->name = site->name;
	sdt_name__identifier(marker->group, "sdt_", site->provider);
	sdt_name__identifier(marker->event, "", site->name);
	list_add_tail(&marker->node, markers);
	return hashmap__add(known, site, marker) ? NULL : marker;
}

/* Extend the @from arguments of @probe to @to, with ones that cannot be fetched. */
static int sdt_probe__pad(struct sdt_probe *probe, int from, int to)
{
	struct sdt_arg *args = realloc(probe->args, (to + 1) * sizeof(*args));

	if (!args)
		return -ENOMEM;

	probe->args = args;
	for (int i = from; i < to; i++) {
		args[i] = (struct sdt_arg){ .problem = "the site has no such argument" };
		scnprintf(args[i].name, sizeof(args[i].name), "arg%d", i + 1);
	}
	return 0;
}

static int sdt_marker__add(struct sdt_marker *marker, struct sdt_site *site)
{
	struct sdt_arg args[SDT_MAX_ARGS];
	struct sdt_probe *probe;
	int nr = site->problem ? 0 : sdt_site__parse_args(site, args);

	if (nr == -E2BIG)
		site->problem = "its note is damaged: it has too many arguments";
	else if (nr < 0)
		return nr;

	if (site->problem) {
		if (!marker->nr_refused++)
			marker->refused = site;
		return 0;
	}

	/* A linker that folds identical functions leaves a note for each. */
	for (int i = 0; i < marker->nr_probes; i++) {
		probe = &marker->probes[i];
		if (probe->site->file == site->file && probe->site->offset == site->offset)
			return 0;
	}

	if (nr > marker->nr_args) {
		for (int i = 0; i < marker->nr_probes; i++) {
			if (sdt_probe__pad(&marker->probes[i], marker->nr_args, nr))
				return -ENOMEM;
		}
		marker->nr_args = nr;
	}

	probe = realloc(marker->probes, (marker->nr_probes + 1) * sizeof(*probe));
	if (!probe)
		return -ENOMEM;
	marker->probes = probe;

	probe += marker->nr_probes++;
	*probe = (struct sdt_probe){ .site = site };
	if (sdt_probe__pad(probe, nr, marker->nr_args))
		return -ENOMEM;
	memcpy(probe->args, args, nr * sizeof(*args));
	return 0;
}

static int sdt_markers__add(struct list_head *markers, struct list_head *files,
			    const char *provider, const char *name, bool loose)
{
	struct sdt_file *file;
	struct hashmap known;
	int err = 0;

	hashmap__init(&known, site_hash, same_marker, NULL);
	list_for_each_entry(file, files, node) {
		for (int i = 0; !err && i < file->nr_sites; i++) {
			struct sdt_site *site = &file->sites[i];
			struct sdt_marker *marker;

			if (!name_matches(site->provider, "sdt_", provider, loose) ||
			    !name_matches(site->name, "", name, loose))
				continue;

			marker = sdt_markers__findnew(markers, &known, site);
			err = marker ? sdt_marker__add(marker, site) : -ENOMEM;
		}
	}
	hashmap__clear(&known);
	return err;
}

/*
 * Fill @markers, which must not outlive @files, with the sites that match two globs:
 * as they are in the notes, or failing that, as DTrace or tracefs would spell them.
 */
int sdt_markers__find(struct list_head *markers, struct list_head *files,
		      const char *provider, const char *name)
{
	char *provider_glob = strdup(provider), *name_glob = strdup(name);
	int err = -ENOMEM;

	if (provider_glob && name_glob) {
		/* The sites' names have been through the same. */
		sdt_name__clean(provider_glob, ".-$*?[]!");
		sdt_name__clean(name_glob, ".-$*?[]!");

		err = sdt_markers__add(markers, files, provider_glob, name_glob, /*loose=*/false);
		if (!err && list_empty(markers))
			err = sdt_markers__add(markers, files, provider_glob, name_glob,
					       /*loose=*/true);
	}
	free(provider_glob);
	free(name_glob);
	return err;
}

void sdt_markers__delete(struct list_head *markers)
{
	struct sdt_marker *marker, *next;

	list_for_each_entry_safe(marker, next, markers, node) {
		list_del(&marker->node);
		for (int i = 0; i < marker->nr_probes; i++)
			free(marker->probes[i].args);
		free(marker->probes);
		free(marker);
	}
}

static bool sdt_arg__is_integer(const struct sdt_arg *arg)
{
	return !arg->problem && !arg->is_float && !arg->depth && strchr("sux", arg->type[0]);
}

/* Would a field of the type of @arg show the same number as @constant? */
static bool sdt_arg__holds(const struct sdt_arg *arg, const struct sdt_arg *constant)
{
	return sdt_arg__extend(arg, constant->value) == constant->value &&
	       (arg->is_signed == constant->is_signed || (s64)constant->value >= 0);
}

/*
 * A literal 0 is an int even where the other sites pass a long. Give a constant
 * the type that those use, if it fits.
 */
void sdt_marker__unify_constants(struct sdt_marker *marker)
{
	for (int n = 0; n < marker->nr_args; n++) {
		const struct sdt_arg *model = NULL;

		for (int i = 0; i < marker->nr_probes; i++) {
			const struct sdt_arg *arg = &marker->probes[i].args[n];

			if (!sdt_arg__is_integer(arg))
				continue;
			if (!model || (model->kind == SDT_ARG_CONSTANT &&
				       (arg->kind != SDT_ARG_CONSTANT || arg->size > model->size)))
				model = arg;
		}

		for (int i = 0; model && i < marker->nr_probes; i++) {
			struct sdt_arg *arg = &marker->probes[i].args[n];

			if (arg == model || !sdt_arg__is_integer(arg) ||
			    arg->kind != SDT_ARG_CONSTANT || !sdt_arg__holds(model, arg))
				continue;

			memcpy(arg->type, model->type, sizeof(arg->type));
			arg->size = model->size;
			arg->is_signed = model->is_signed;
		}
	}
}

/* Give up the arguments at an indexed address, @always or if the kernel cannot read them. */
void sdt_marker__drop_indexed(struct sdt_marker *marker, bool always)
{
	static const char problem[] = "uprobes cannot read an indexed address on this kernel";

	for (int i = 0; i < marker->nr_probes; i++) {
		for (int n = 0; n < marker->nr_args; n++) {
			struct sdt_arg *arg = &marker->probes[i].args[n];

			if (arg->indexed && !arg->problem && (always || !sdt_kernel__has_index()))
				arg->problem = problem;
		}
	}
}

/* Give up the arguments that keep the sites from sharing one kernel event. */
void sdt_marker__keep_common_args(struct sdt_marker *marker)
{
	sdt_marker__unify_constants(marker);

	for (int n = 0; n < marker->nr_args; n++) {
		struct sdt_arg common = {};
		bool missing = false;

		for (int i = 0; i < marker->nr_probes && !common.problem; i++) {
			const struct sdt_arg *arg = &marker->probes[i].args[n];

			if (!*arg->operand)
				missing = true;
			else if (arg->problem || !*common.operand)
				common = *arg;
			else if (strcmp(arg->type, common.type))
				common.problem = "its type differs between the marker's sites";
		}
		if (missing && !common.problem)
			common.problem = "some of the marker's sites lack it";

		for (int i = 0; i < marker->nr_probes && common.problem; i++)
			marker->probes[i].args[n] = common;
	}
}

static void sdt_marker__warn_arg(const struct sdt_marker *marker, int n)
{
	const struct sdt_arg *lost = NULL, *bits = NULL, *assumed = NULL;
	char where[48] = "";
	int nr_lost = 0;

	for (int i = 0; i < marker->nr_probes; i++) {
		const struct sdt_arg *arg = &marker->probes[i].args[n];

		if (arg->problem && *arg->operand && !nr_lost++)
			lost = arg;
		else if (!arg->problem && arg->is_float)
			bits = arg;
		if (!arg->problem && arg->assumed)
			assumed = arg;
	}

	if (nr_lost < marker->nr_probes)
		scnprintf(where, sizeof(where), " at %d of %d sites", nr_lost, marker->nr_probes);
	if (lost)
		pr_warning("Warning: %%%s:%s: %s (%s) is left out%s: %s\n", marker->provider,
			   marker->name, lost->name, lost->operand, where, lost->problem);
	if (bits)
		pr_warning("Warning: %%%s:%s: %s is floating-point, and is shown as its bits\n",
			   marker->provider, marker->name, bits->name);
	if (assumed)
		pr_warning("Warning: %%%s:%s: %s (%s) is read from the exported variable. The file is stripped, and could have a static one of that name\n",
			   marker->provider, marker->name, assumed->name, assumed->operand);
}

/* Say what of the marker will not be recorded. */
void sdt_marker__warn(const struct sdt_marker *marker)
{
	if (marker->nr_refused)
		pr_warning("Warning: %%%s:%s: %d of %d sites cannot be probed. In %s, %s\n",
			   marker->provider, marker->name, marker->nr_refused,
			   marker->nr_refused + marker->nr_probes,
			   marker->refused->file->name, marker->refused->problem);

	for (int i = 0; i < marker->nr_probes; i++) {
		const struct sdt_site *site = marker->probes[i].site;

		if (!site->bad_semaphore)
			continue;
		pr_warning("Warning: %%%s:%s may not fire: its semaphore is not in the initialized data of %s\n",
			   marker->provider, marker->name, site->file->name);
		break;
	}

	for (int n = 0; n < marker->nr_args; n++)
		sdt_marker__warn_arg(marker, n);
}

/* Append what a line for uprobe_events has before the arguments to @buf. */
int sdt_site__define(const struct sdt_site *site, const char *group, const char *event,
		     const char *path, struct strbuf *buf)
{
	int err = strbuf_addf(buf, "p:%s/%s %s:0x%" PRIx64, group, event, path, site->offset);

	if (!err && site->semaphore)
		err = strbuf_addf(buf, "(0x%" PRIx64 ")", site->semaphore);
	return err;
}

/* Append the line for an event that the kernel describes itself, without a newline. */
int sdt_marker__define(const struct sdt_marker *marker, const struct sdt_probe *probe,
		       const char *group, const char *event, const char *path,
		       struct strbuf *buf)
{
	int err = sdt_site__define(probe->site, group, event, path, buf);

	for (int n = 0; !err && n < marker->nr_args; n++) {
		const struct sdt_arg *arg = &probe->args[n];

		if (arg->problem)
			continue;

		err = strbuf_addf(buf, " %s=", arg->name) ?:
		      sdt_arg__add_fetch(arg, arg->depth, 0, buf) ?:
		      strbuf_addf(buf, ":%s", arg->type);
		if (!err && arg->count)
			err = strbuf_addf(buf, "[%d]", arg->count);
	}
	return err;
}
