// SPDX-License-Identifier: GPL-2.0
/* A file's markers as entries of the build-id cache, where perf list finds them. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <linux/err.h>

#include "debug.h"
#include "internal.h"
#include "probe-file.h"
#include "strbuf.h"
#include "strlist.h"

static int probe_cache__add_sdt(struct probe_cache *pcache, struct sdt_marker *marker,
				const char *pathname)
{
	struct probe_cache_entry *entry;
	int ret = 0;

	/* Replace what an earlier scan, perhaps by an older perf, has left */
	entry = probe_cache__find_by_name(pcache, marker->group, marker->event);
	if (entry) {
		list_del_init(&entry->node);
		probe_cache_entry__delete(entry);
	}
	if (!marker->nr_probes)
		return 0;

	entry = probe_cache_entry__new(NULL);
	if (!entry)
		return -ENOMEM;
	list_add_tail(&entry->node, &pcache->entries);

	entry->sdt = true;
	entry->pev.group = strdup(marker->group);
	entry->pev.event = strdup(marker->event);
	if (asprintf(&entry->spev, "%s:%s=%s", marker->group, marker->event, marker->event) < 0)
		entry->spev = NULL;
	if (!entry->pev.group || !entry->pev.event || !entry->spev)
		return -ENOMEM;

	sdt_marker__drop_indexed(marker, /*always=*/true);
	sdt_marker__keep_common_args(marker);
	for (int i = 0; !ret && i < marker->nr_probes; i++) {
		struct strbuf buf = STRBUF_INIT;

		ret = sdt_marker__define(marker, &marker->probes[i], marker->group,
					 marker->event, pathname, &buf);
		if (!ret)
			ret = strlist__add(entry->tevlist, buf.buf);
		strbuf_release(&buf);
	}
	return ret;
}

int probe_cache__scan_sdt(struct probe_cache *pcache, const char *pathname)
{
	struct sdt_marker *marker;
	struct sdt_file *file;
	LIST_HEAD(markers);
	LIST_HEAD(files);
	int ret;

	if (!sdt_path__is_plain(pathname))
		return -EINVAL;

	file = sdt_file__new(pathname, pathname);
	if (IS_ERR(file)) {
		pr_debug4("Failed to get sdt note: %ld\n", PTR_ERR(file));
		return PTR_ERR(file);
	}
	list_add(&file->node, &files);

	ret = file->nr_sites ? sdt_markers__find(&markers, &files, "*", "*") : -ENOENT;
	list_for_each_entry(marker, &markers, node) {
		if (!ret)
			ret = probe_cache__add_sdt(pcache, marker, pathname);
	}
	sdt_markers__delete(&markers);
	sdt_file__delete(file);
	return ret;
}
