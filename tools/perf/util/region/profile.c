// SPDX-License-Identifier: GPL-2.0
/*
 * Which region a sample is in, for --sort region and --region.
 *
 * A sample can be delivered long after later begins and ends, as for phases. So
 * each thread keeps the history of its open regions, which grows with the file.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <subcmd/parse-options.h>

#include "region.h"
#include "util/debug.h"
#include "util/escape.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/strlist.h"

#define MAX_REGIONS_LISTED	20

struct region_conf region_conf;

/**
 * struct region_path - a region within others. There is one of each.
 * @outer: the path of the region around it, or NULL
 * @name: escaped, and owned by regions::names
 * @source: likewise
 * @selected: it or an outer one is in region_conf::filter
 */
struct region_path {
	const struct region_path	*outer;
	const char			*name, *source;
	bool				selected;
};

static size_t hash_path(long key, void *ctx __maybe_unused)
{
	const struct region_path *path = (const void *)key;

	return (size_t)path->outer * 8191 + (size_t)path->name;
}

static bool equal_path(long a, long b, void *ctx __maybe_unused)
{
	return !memcmp((const void *)a, (const void *)b, offsetof(struct region_path, selected));
}

/* Call before the session's events are processed. */
int machine__profile_regions(struct machine *machine)
{
	struct regions *regions;

	if (!(region_conf.wanted || region_conf.filter) || machine->regions)
		return 0;

	regions = machine__track_regions(machine);
	if (!regions)
		return -ENOMEM;

	regions->name_by = region_conf.name_by;
	regions->paths = hashmap__new(hash_path, equal_path, NULL);
	regions->names = strlist__new(NULL, NULL);
	return IS_ERR(regions->paths) || !regions->names ? -ENOMEM : 0;
}

void regions__delete_paths(struct regions *regions)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!IS_ERR_OR_NULL(regions->paths)) {
		hashmap__for_each_entry(regions->paths, entry, bucket)
			free(entry->pvalue);
	}
	hashmap__free(regions->paths);
	strlist__delete(regions->names);
}

/* Adds the escaped @text to @list, and returns the list's copy. */
static const char *add_name(struct strlist *list, const char *text)
{
	char *name = malloc(ESCAPED_SIZE(strlen(text)));
	struct str_node *node = NULL;

	if (name) {
		escape_text(name, text, strlen(text));
		strlist__add(list, name);
		node = strlist__find(list, name);
	}
	free(name);
	return node ? node->s : NULL;
}

static const struct region_path *findnew_path(struct regions *regions, const struct region *region,
					      const struct region_path *outer)
{
	struct region_path key = { .outer = outer }, *path;
	struct strlist *filter = region_conf.filter;

	key.name = add_name(regions->names, region->name);
	key.source = region->source == region->name ? key.name :
						      add_name(regions->names, region->source);
	if (!key.name || !key.source)
		return NULL;
	if (hashmap__find(regions->paths, &key, &path))
		return path;

	key.selected = (outer && outer->selected) ||
		       (filter && (strlist__has_entry(filter, key.name) ||
				   strlist__has_entry(filter, key.source)));
	path = memdup(&key, sizeof(key));
	if (path && hashmap__add(regions->paths, path, path))
		zfree(&path);
	return path;
}

/* The open regions of @thread have changed at @time. Those from @first on have new paths. */
int region_thread__changed(struct regions *regions, struct region_thread *thread,
			   struct list_head *first, u64 time)
{
	const struct region_path *path = NULL;

	if (!regions->paths)
		return 0;

	if (first->prev != &thread->open)
		path = list_entry(first->prev, struct region, node)->path;
	for (; first != &thread->open; first = first->next) {
		struct region *region = list_entry(first, struct region, node);

		path = findnew_path(regions, region, path);
		if (!path)
			return -ENOMEM;
		region->path = path;
	}
	return time_map__set(&thread->history, time, path);
}

static const struct region_path *sample_path(struct machine *machine,
					     const struct perf_sample *sample)
{
	struct region_thread *thread;

	if (!machine || !machine->regions)
		return NULL;

	thread = regions__find_thread(machine->regions, sample->tid, sample->cpu);
	return thread ? time_map__get(&thread->history, sample->time) : NULL;
}

/* The escaped name of the innermost region that @sample is in, or NULL. The machine owns it. */
const char *machine__region(struct machine *machine, const struct perf_sample *sample)
{
	const struct region_path *path = sample_path(machine, sample);

	return !path ? NULL : *path->name ? path->name : "[empty]";
}

int region_filter__parse(const struct option *opt __maybe_unused, const char *str, int unset)
{
	if (unset) {
		strlist__delete(region_conf.filter);
		region_conf.filter = NULL;
		return 0;
	}

	region_conf.filter = region_conf.filter ?: strlist__new(NULL, NULL);
	return region_conf.filter && add_name(region_conf.filter, str) ? 0 : -1;
}

bool region_filter__skip(struct machine *machine, const struct perf_sample *sample)
{
	const struct region_path *path;

	if (!region_conf.filter)
		return false;

	path = sample_path(machine, sample);
	return !path || !path->selected;
}

/* Once all events are read: fails if a field or a region that was asked for is not there. */
int region_filter__check(struct machine *machine)
{
	struct str_node *wanted, *node;
	int listed = 0;

	if (machine->regions && machine->regions->refused)
		return -EINVAL;
	if (!region_conf.filter || !machine->regions || session_done())
		return 0;

	strlist__for_each_entry(wanted, region_conf.filter) {
		struct strlist *names = machine->regions->names;

		if (strlist__has_entry(names, wanted->s))
			continue;

		ui__error("There is no region \"%s\" in any thread.\n", wanted->s);
		if (strlist__empty(names))
			pr_err("The recording has none: see 'perf region record'.\n");
		else
			pr_err("The regions are:\n");
		strlist__for_each_entry(node, names) {
			if (listed++ == MAX_REGIONS_LISTED) {
				pr_err("  ...\n");
				break;
			}
			pr_err("  \"%s\"\n", node->s);
		}
		return -ENOENT;
	}

	return 0;
}
