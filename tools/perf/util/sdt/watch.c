// SPDX-License-Identifier: GPL-2.0
/*
 * Check afterwards that the markers were probed in the right files.
 *
 * A side-band event reports each file that the command maps as code. Files are
 * compared by inode number alone, since a mapping and stat() can disagree on the
 * device. That errs on the side of saying nothing.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <linux/err.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "event.h"
#include "evlist.h"
#include "internal.h"
#include "intlist.h"
#include "strlist.h"
#include "synthetic-events.h"
#include "target.h"

#define WAKEUP_BYTES	(32 * 1024)

/**
 * struct request - An event as the user wrote it
 * @node: In watch.requests
 * @provider: The glob for its provider
 * @name: That for its name
 * @named: The user chose the file
 * @first_file: The name of a file in which it is probed
 * @probed: The inodes of all those
 * @found: One of them is known to have been mapped
 */
struct request {
	struct list_head	node;
	char			*provider;
	char			*name;
	bool			named;
	char			*first_file;
	struct intlist		*probed;
	bool			found;
};

/* While @side_band runs, only its thread touches @paths, @mapped and @lost. */
static struct {
	struct list_head	requests;
	struct intlist		*without_markers;
	struct strlist		*paths;
	struct intlist		*mapped;
	struct evlist		*side_band;
	bool			workload;
	bool			lost;
} watch = {
	.requests = LIST_HEAD_INIT(watch.requests),
};

/* Note that the @markers for @spec have been probed. */
int sdt_watch__add(const struct sdt_spec *spec, struct list_head *markers)
{
	struct request *request = zalloc(sizeof(*request));
	struct sdt_marker *marker;

	if (!request)
		return -ENOMEM;

	request->provider = strdup(spec->provider);
	request->name = strdup(spec->name);
	request->named = spec->path;
	request->probed = intlist__new(NULL);
	list_add_tail(&request->node, &watch.requests);

	list_for_each_entry(marker, markers, node) {
		for (int i = 0; request->probed && i < marker->nr_probes; i++) {
			const struct sdt_file *file = marker->probes[i].site->file;

			request->first_file = request->first_file ?: strdup(file->name);
			request->found |= file->is_mapped;
			intlist__add(request->probed, file->ino);
		}
	}
	return request->provider && request->name && request->first_file ? 0 : -ENOMEM;
}

static void note_file(const char *path, u64 ino)
{
	struct stat st;

	if (*path != '/')
		return;

	intlist__add(watch.mapped, ino);
	/* On an overlay, the mapping may have the number of the file below. */
	if (!strlist__add(watch.paths, path) && !stat(path, &st))
		intlist__add(watch.mapped, st.st_ino);
}

static void note_mapping(const struct proc_map *map, void *data __maybe_unused)
{
	if (map->prot & PROT_EXEC)
		note_file(map->path, map->ino);
}

static int note_event(union perf_event *event, void *data __maybe_unused)
{
	if (event->header.type == PERF_RECORD_MMAP2)
		note_file(event->mmap2.filename, event->mmap2.ino);
	watch.lost |= event->header.type == PERF_RECORD_LOST;
	return 0;
}

static void stop_side_band(void)
{
	evlist__stop_sb_thread(watch.side_band);
	watch.side_band = NULL;
}

static void start_side_band(struct target *target)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.size = sizeof(attr),
		.inherit = !target->system_wide,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.sample_id_all = 1,
		.watermark = 1,
		.wakeup_watermark = WAKEUP_BYTES,
	};
	struct evlist *evlist = evlist__new();
	sigset_t all, old;

	stop_side_band();
	if (!evlist || evlist__add_sb_event(evlist, &attr, note_event, NULL)) {
		evlist__put(evlist);
		watch.lost = true;
		return;
	}

	/* Signals must interrupt the main thread. A start that fails frees the list. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	if (evlist__start_sb_thread(evlist, target))
		watch.lost = true;
	else
		watch.side_band = evlist;
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static bool all_found(void)
{
	struct request *request;
	struct int_node *ino;
	bool all = true;

	list_for_each_entry(request, &watch.requests, node) {
		intlist__for_each_entry(ino, request->probed)
			request->found |= intlist__has_entry(watch.mapped, ino->i);
		all &= request->found;
	}
	return all;
}

static void warn_not_mapped(const struct request *request, const char *what)
{
	int others = intlist__nr_entries(request->probed) - 1;

	pr_warning("Warning: %%%s:%s is probed in %s", request->provider, request->name,
		   request->first_file);
	if (others)
		pr_warning(" and %d more file%s", others, others == 1 ? "" : "s");
	pr_warning(", which %s.\n", what);
}

/* Call this after sdt_watch__add(), with the files that were @searched. */
void sdt_watch__start(struct target *target, struct list_head *searched)
{
	struct request *request;
	struct sdt_file *file;

	stop_side_band();
	watch.without_markers = watch.without_markers ?: intlist__new(NULL);
	watch.paths = watch.paths ?: strlist__new(NULL, NULL);
	watch.mapped = watch.mapped ?: intlist__new(NULL);
	if (!watch.without_markers || !watch.paths || !watch.mapped)
		return;

	list_for_each_entry(file, searched, node) {
		if (!file->nr_sites)
			intlist__add(watch.without_markers, file->ino);
	}

	watch.workload = target__none(target);
	if (watch.workload || all_found())
		return;

	sdt_target__walk_maps(target, note_mapping, NULL);
	if (all_found())
		return;

	/* Following a running process would take an event for each of its threads on each CPU. */
	if (target__has_task(target)) {
		list_for_each_entry(request, &watch.requests, node) {
			if (!request->found)
				warn_not_mapped(request, "the process has not mapped so far");
			request->found = true;
		}
	} else {
		start_side_band(&(struct target){ .system_wide = true, .uses_mmap = true });
	}
}

/* @pid is the workload, and has yet to exec. */
void sdt_watch__workload(pid_t pid)
{
	char number[16];

	if (!watch.workload)
		return;

	scnprintf(number, sizeof(number), "%d", pid);
	start_side_band(&(struct target){ .pid = number, .default_per_cpu = true });
}

static void warn_not_probed(const char *path)
{
	struct request *request;
	struct sdt_file *file;
	LIST_HEAD(files);
	struct stat st;

	if (stat(path, &st) || intlist__has_entry(watch.without_markers, st.st_ino))
		return;

	list_for_each_entry(request, &watch.requests, node) {
		LIST_HEAD(markers);

		if ((request->named && request->found) ||
		    intlist__has_entry(request->probed, st.st_ino))
			continue;

		if (list_empty(&files)) {
			file = sdt_file__new(path, path);
			if (IS_ERR(file))
				return;
			list_add(&file->node, &files);
		}

		file = list_first_entry(&files, struct sdt_file, node);
		sdt_markers__find(&markers, &files, request->provider, request->name);
		if (!list_empty(&markers))
			pr_warning("Warning: %s was mapped and has %%%s:%s, but was not probed. Add -e '%%%s:%s@%s'.\n",
				   file->name, request->provider, request->name, request->provider,
				   request->name, file->name);
		sdt_markers__delete(&markers);
	}
	sdt_files__delete(&files);
}

static void report(void)
{
	struct request *request;
	struct str_node *path;

	/* A command that could not be started has mapped nothing. */
	if (strlist__empty(watch.paths))
		return;

	all_found();
	list_for_each_entry(request, &watch.requests, node) {
		if (!request->found && !watch.lost)
			warn_not_mapped(request, watch.workload ? "the command never mapped" :
								  "no process mapped");
	}
	strlist__for_each_entry(path, watch.paths)
		warn_not_probed(path->s);
}

/* Call this when the session is over. */
void sdt_watch__finish(void)
{
	struct request *request, *next;

	if (watch.side_band) {
		stop_side_band();
		report();
	}

	list_for_each_entry_safe(request, next, &watch.requests, node) {
		list_del(&request->node);
		free(request->provider);
		free(request->name);
		free(request->first_file);
		intlist__delete(request->probed);
		free(request);
	}
}
