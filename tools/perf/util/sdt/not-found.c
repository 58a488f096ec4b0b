// SPDX-License-Identifier: GPL-2.0
/* Tell the user that a marker was not found, what is like it, and where perf looked. */
#include <limits.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "internal.h"
#include "levenshtein.h"
#include "strlist.h"

#define MAX_MATCHES	8
#define MAX_FILES	40

/* Lower is nearer, and INT_MAX is not near at all. */
static int distance(const struct sdt_site *site, const char *provider, const char *name)
{
	int edits = levenshtein(name, site->name, 1, 1, 1, 1);
	bool same_provider = !strcmp(provider, site->provider);

	if (edits <= 1 + (int)strlen(name) / 4)
		return 2 * edits + !same_provider;
	if (strcasestr(site->name, name))
		return 100 + !same_provider;
	return same_provider ? 200 : INT_MAX;
}

static void print_near_matches(struct list_head *files, const char *provider, const char *name)
{
	struct strlist *near = strlist__new(NULL, NULL);
	struct sdt_file *file;
	struct str_node *pos;
	int shown = 0;

	if (!near)
		return;

	/* The list sorts its strings and drops duplicates. */
	list_for_each_entry(file, files, node) {
		for (int i = 0; i < file->nr_sites; i++) {
			const struct sdt_site *site = &file->sites[i];
			int rank = distance(site, provider, name);
			char line[256];

			scnprintf(line, sizeof(line), "%04d %%%s:%s", rank, site->provider,
				  site->name);
			if (rank != INT_MAX)
				strlist__add(near, line);
		}
	}

	strlist__for_each_entry(pos, near) {
		if (shown == MAX_MATCHES)
			break;
		pr_err("%s  %s\n", shown++ ? "" : "Near matches:\n", strchr(pos->s, '%'));
	}
	strlist__delete(near);
}

void sdt_files__report_missing(struct list_head *files, const char *provider, const char *name)
{
	struct sdt_file *file;
	int nr = 0;

	pr_err("No SDT marker matches %%%s:%s.\n", provider, name);
	print_near_matches(files, provider + (strstarts(provider, "sdt_") ? 4 : 0), name);

	pr_err("Files searched:%s\n", list_empty(files) ? " none" : "");
	list_for_each_entry(file, files, node) {
		if (nr++ >= MAX_FILES && verbose <= 0)
			continue;
		pr_err("  %s (%d site%s%s)\n", file->name, file->nr_sites,
		       file->nr_sites == 1 ? "" : "s", file->damaged ? ", damaged" : "");
	}
	if (nr > MAX_FILES && verbose <= 0)
		pr_err("  and %d more, which -v shows\n", nr - MAX_FILES);
	pr_err("Name another file with %%%s:%s@FILE. 'perf list sdt FILE' shows its markers.\n",
	       provider, name);
}
