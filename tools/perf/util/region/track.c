// SPDX-License-Identifier: GPL-2.0
/* Pairing begins with ends. region.h has the overview. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <perf/event.h>

#include "include/perf/perf_mark.h"
#include "region.h"
#include "util/evsel.h"
#include "util/injected/injected.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/strbuf.h"

/* The index in region_thread::innermost of the program's own regions */
#define PROGRAM		REGION_MAX_PAIRS

static size_t hash_tid(long tid, void *ctx __maybe_unused)
{
	return tid;
}

static bool equal_tid(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static size_t hash_key(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool equal_key(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

struct regions *machine__track_regions(struct machine *machine)
{
	struct regions *regions = zalloc(sizeof(*regions));

	if (!regions)
		return NULL;

	regions->machine = machine;
	hashmap__init(&regions->threads, hash_tid, equal_tid, NULL);
	hashmap__init(&regions->by_key, hash_key, equal_key, NULL);
	INIT_LIST_HEAD(&regions->keyed);
	machine->regions = regions;
	return regions;
}

/* Each CPU has an idle task of its own, and all have the tid 0. */
static long thread_id(pid_t tid, int cpu)
{
	return tid ?: -3L - cpu;
}

struct region_thread *regions__find_thread(struct regions *regions, pid_t tid, int cpu)
{
	struct region_thread *thread;

	return hashmap__find(&regions->threads, thread_id(tid, cpu), &thread) ? thread : NULL;
}

static struct region_thread *findnew_thread(struct regions *regions, pid_t tid, int cpu)
{
	struct region_thread *thread = regions__find_thread(regions, tid, cpu);

	if (thread)
		return thread;

	thread = zalloc(sizeof(*thread));
	if (!thread || hashmap__add(&regions->threads, thread_id(tid, cpu), thread)) {
		free(thread);
		return NULL;
	}
	INIT_LIST_HEAD(&thread->open);
	return thread;
}

/* A program's region has its name in place of fields. */
static struct region *region__new(struct regions *regions, const struct region_role *role,
				  const struct region_hit *hit, u64 time)
{
	const struct region_fields *names = role ? &role->name_fields : &regions->generic_names;
	struct region *region = malloc(sizeof(*region) + hit->raw_size + 1);
	char *copy = (char *)(region + 1);
	struct strbuf name;

	if (!region)
		return NULL;

	*region = (struct region) { .role = role, .start = time, .hit = *hit };
	if (hit->raw_size)
		memcpy(copy, hit->raw, hit->raw_size);
	copy[hit->raw_size] = '\0';
	region->hit.raw = copy;
	region->source = role ? role->name ?: evsel__name(role->evsel) : copy;
	region->name = region->source;
	if (!names->nr)
		return region;

	if (strbuf_init(&name, 64) || strbuf_setlen(&name, 0) ||
	    region_fields__format(names, hit, /*as_key=*/false, &name)) {
		strbuf_release(&name);
		free(region);
		return NULL;
	}
	region->name = strbuf_detach(&name, NULL);
	return region;
}

/* @region must be the innermost of its thread and source, or of its key. */
static void close_region(struct regions *regions, struct region_thread *thread,
			 struct region *region, enum region_outcome outcome, u64 time)
{
	struct list_head *later = region->node.next;
	struct region *outer = region->outer;

	if (regions->closed)
		regions->closed(regions, region, outcome, time);

	/* All regions of a key share the outermost's string. Replacing a value cannot fail. */
	if (!region->key) {
		thread->innermost[region->role ? region->role->pair : PROGRAM] = outer;
	} else if (outer) {
		hashmap__update(&regions->by_key, outer->key, outer, NULL, NULL);
	} else {
		hashmap__delete(&regions->by_key, region->key, NULL, NULL);
		free(region->key);
	}

	list_del(&region->node);
	if (thread && region_thread__changed(regions, thread, later, time))
		regions->error = -ENOMEM;
	if (region->name != region->source)
		free((char *)region->name);
	free(region);
}

/* Closes @thread's regions of the sources from @first to @last. */
static void close_sources(struct regions *regions, struct region_thread *thread, int first,
			  int last, enum region_outcome outcome, u64 time)
{
	for (int i = first; i <= last; i++) {
		while (thread->innermost[i])
			close_region(regions, thread, thread->innermost[i], outcome, time);
	}
}

/* Closes all regions of pairs, and those of programs too if @last is PROGRAM. */
static void close_all(struct regions *regions, int last, enum region_outcome outcome, u64 time)
{
	struct region *region, *prev;
	struct hashmap_entry *entry;
	size_t bucket;

	list_for_each_entry_safe_reverse(region, prev, &regions->keyed, node)
		close_region(regions, NULL, region, outcome, time);
	hashmap__for_each_entry(&regions->threads, entry, bucket)
		close_sources(regions, entry->pvalue, 0, last, outcome, time);
}

/* A begin or an end within one thread. @role is NULL for the program's. */
static int step_thread(struct regions *regions, struct region_thread *thread,
		       const struct region_role *role, bool is_end, const struct region_hit *hit,
		       u64 time)
{
	struct region **innermost = &thread->innermost[role ? role->pair : PROGRAM], *region;

	if (*innermost && (is_end || (role && !role->nest)))
		close_region(regions, thread, *innermost, is_end ? REGION_ENDED : REGION_UNENDED,
			     time);
	else if (is_end)
		regions->nr_unbegun++;
	if (is_end)
		return 0;

	region = region__new(regions, role, hit, time);
	if (!region)
		return -ENOMEM;
	region->outer = *innermost;
	*innermost = region;
	list_add_tail(&region->node, &thread->open);
	return region_thread__changed(regions, thread, &region->node, time);
}

static int begin_keyed(struct regions *regions, const struct region_role *role,
		       const struct region_hit *hit, u64 time, const char *key,
		       struct region *outer)
{
	struct region *region = region__new(regions, role, hit, time);

	if (!region)
		return -ENOMEM;

	region->outer = outer;
	region->key = outer ? outer->key : strdup(key);
	if (!region->key || hashmap__set(&regions->by_key, region->key, region, NULL, NULL))
		return -ENOMEM;
	list_add_tail(&region->node, &regions->keyed);
	return 0;
}

static int step_keyed(struct regions *regions, const struct region_role *role,
		      const struct region_hit *hit, u64 time)
{
	struct strbuf key = STRBUF_INIT;
	struct region *open = NULL;
	int err = strbuf_addf(&key, "%u:", role->pair) ?:
		  region_fields__format(&role->key_fields, hit, /*as_key=*/true, &key);

	if (!err && hashmap__find(&regions->by_key, key.buf, &open) &&
	    (role->is_end || !role->nest)) {
		close_region(regions, NULL, open, role->is_end ? REGION_ENDED : REGION_UNENDED,
			     time);
		open = NULL;
	} else if (role->is_end) {
		regions->nr_unbegun++;
	}

	if (!err && !role->is_end)
		err = begin_keyed(regions, role, hit, time, key.buf, open);
	strbuf_release(&key);
	return err;
}

static struct region_hit sample_hit(struct regions *regions, const struct perf_sample *sample,
				    const void *raw, u32 size)
{
	return (struct region_hit) {
		regions->machine, sample->pid, sample->tid, sample->cpu, raw, raw ? size : 0,
	};
}

static int process_sample(struct regions *regions, struct perf_sample *sample)
{
	struct region_hit hit = sample_hit(regions, sample, sample->raw_data, sample->raw_size);
	int idx = sample->evsel->core.idx, err = 0;
	const struct region_role *role = idx < regions->nr_roles ? regions->roles[idx] : NULL;

	if (sample->time < regions->from || (regions->until && sample->time > regions->until))
		return 0;

	for (; !err && role; role = role->next) {
		struct region_thread *thread;

		regions->nr_events++;
		if (role->key) {
			err = step_keyed(regions, role, &hit, sample->time);
			continue;
		}
		thread = findnew_thread(regions, hit.tid, hit.cpu);
		if (!thread)
			return -ENOMEM;
		err = step_thread(regions, thread, role, role->is_end, &hit, sample->time);
	}
	return err;
}

static int process_inject(struct regions *regions, const struct perf_record_inject *rec,
			  struct perf_sample *sample)
{
	struct region_hit hit = sample_hit(regions, sample, rec->data, rec->size);
	u64 time = sample->time - min_t(u64, rec->id >> PERF_MARK_MOVED_SHIFT, sample->time);
	u64 failures = rec->id & PERF_MARK_FAILURES;
	struct region_thread *thread;

	if (rec->kind == PERF_MARK_GAP) {
		close_all(regions, PROGRAM - 1, REGION_DISCARDED, sample->time);
		regions->from = max_t(u64, regions->from, rec->id);
		regions->nr_gaps++;
	}
	if (rec->kind != PERF_MARK_BEGIN && rec->kind != PERF_MARK_END)
		return 0;

	thread = findnew_thread(regions, hit.tid, hit.cpu);
	if (!thread)
		return -ENOMEM;

	if (thread->has_marked && thread->failures != failures) {
		close_sources(regions, thread, PROGRAM, PROGRAM, REGION_DISCARDED, time);
		regions->nr_failures++;
	}
	thread->has_marked = true;
	thread->failures = failures;
	regions->nr_waits += !!(rec->id & PERF_MARK_WAITED);
	regions->nr_events++;
	return step_thread(regions, thread, NULL, rec->kind == PERF_MARK_END, &hit, time);
}

/* An exec ends the program, and an exit the thread too. */
static void end_program(struct regions *regions, pid_t tid, bool exits, u64 time)
{
	struct region_thread *thread = tid ? regions__find_thread(regions, tid, 0) : NULL;

	if (!thread)
		return;

	close_sources(regions, thread, exits ? 0 : PROGRAM, PROGRAM, REGION_UNENDED, time);
	thread->has_marked = false;
	if (exits && !regions->paths) {
		hashmap__delete(&regions->threads, tid, NULL, NULL);
		free(thread);
	}
}

/* Call with each record, in the order of time. */
int regions__process(struct regions *regions, union perf_event *event, struct perf_sample *sample)
{
	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_INJECT:
		/* That has said why. To fail here would add that the file is damaged. */
		if (!regions->resolved && regions__resolve_roles(regions)) {
			regions->refused = true;
			session_done = 1;
		}
		if (regions->refused)
			return 0;
		if (event->header.type == PERF_RECORD_SAMPLE)
			return process_sample(regions, sample);
		if (evsel__valid_inject(sample->evsel, &event->inject))
			return process_inject(regions, &event->inject, sample);
		break;
	case PERF_RECORD_LOST:
		close_all(regions, PROGRAM - 1, REGION_DISCARDED, sample->time);
		break;
	case PERF_RECORD_EXIT:
		end_program(regions, event->fork.tid, /*exits=*/true, sample->time);
		break;
	case PERF_RECORD_COMM:
		if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			end_program(regions, event->comm.tid, /*exits=*/false, sample->time);
		break;
	default:
		break;
	}
	return regions->error;
}

/* Closes what is still open when the recording ends. */
void regions__finish(struct regions *regions)
{
	close_all(regions, PROGRAM, REGION_UNENDED, INT64_MAX);
}

void regions__delete(struct regions *regions)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!regions)
		return;

	regions__delete_paths(regions);
	regions->paths = NULL;
	regions->closed = NULL;
	regions__finish(regions);
	hashmap__for_each_entry(&regions->threads, entry, bucket) {
		time_map__exit(&((struct region_thread *)entry->pvalue)->history);
		free(entry->pvalue);
	}
	hashmap__clear(&regions->threads);
	hashmap__clear(&regions->by_key);
	regions__delete_roles(regions);
	free(regions);
}
