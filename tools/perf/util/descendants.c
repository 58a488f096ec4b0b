// SPDX-License-Identifier: GPL-2.0
/* The processes that descend from those of -p, as /proc shows them now. */
#include "descendants.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>

#include "debug.h"
#include "intlist.h"
#include "strbuf.h"
#include "target.h"

bool target_descendants;

/* Returns 0 for a process that has ended. */
static int parent_of(int pid)
{
	static const char format[] =
		") %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d";
	int parent, threads;
	char path[32], *stat, *rest, state;
	size_t size;

	scnprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (filename__read_str(path, &stat, &size))
		return 0;

	/* The name before this may have any characters. */
	rest = strrchr(stat, ')');
	if (!rest || sscanf(rest, format, &state, &parent, &threads) != 3 ||
	    (state == 'Z' && threads == 1))
		parent = 0;
	free(stat);
	return parent;
}

/* Every process but perf, with its parent as the node's data. */
static struct intlist *read_parents(void)
{
	DIR *proc = opendir("/proc");
	struct intlist *parents = proc ? intlist__new(NULL) : NULL;
	struct dirent *entry;

	while (parents && (entry = readdir(proc))) {
		int pid = atoi(entry->d_name);
		struct int_node *node = pid > 0 && pid != getpid() ?
					intlist__findnew(parents, pid) : NULL;

		if (node)
			node->priv = (void *)(long)parent_of(pid);
	}
	if (proc)
		closedir(proc);
	return parents;
}

/* Append ",PID" to @list for each descendant of @pids that is not one of them, and count them. */
static int find_descendants(const char *pids, struct strbuf *list)
{
	struct intlist *family = intlist__new(pids), *parents = read_parents();
	int nr = family && parents ? 0 : -EINVAL, before = -1;
	struct int_node *node;

	/* Process ids wrap around, so a child can come before its parent. */
	while (nr >= 0 && nr != before) {
		before = nr;
		intlist__for_each_entry(node, parents) {
			if (nr < 0 || !intlist__has_entry(family, (long)node->priv) ||
			    intlist__add(family, node->i))
				continue;
			nr = strbuf_addf(list, ",%lu", node->i) ?: nr + 1;
		}
	}
	intlist__delete(family);
	intlist__delete(parents);
	return nr;
}

/* Apply --descendants to the target's processes, or bring that up to date. Prints errors. */
int target__add_descendants(struct target *target)
{
	static struct strbuf list = STRBUF_INIT;
	static const char *given;
	int err;

	if (!target_descendants)
		return 0;

	given = given ?: target->pid;
	if (!given) {
		pr_err("--descendants needs -p.\n");
		return -EINVAL;
	}

	strbuf_release(&list);
	err = strbuf_addstr(&list, given) ?: find_descendants(given, &list);
	target->pid = err < 0 ? given : list.buf;
	if (err < 0)
		pr_err("Cannot find the descendants of %s: %s\n", given, strerror(-err));
	return min(err, 0);
}

/* How many processes --descendants would add. */
int target__nr_descendants(const struct target *target)
{
	struct strbuf list = STRBUF_INIT;
	int nr = target->pid && !target_descendants ? find_descendants(target->pid, &list) : 0;

	strbuf_release(&list);
	return max(nr, 0);
}
