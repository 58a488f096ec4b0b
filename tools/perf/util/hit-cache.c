// SPDX-License-Identifier: GPL-2.0
/* Filling and emptying the hit cache. hit-cache.h has the overview and the lookup. */
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "addr_location.h"
#include "dso.h"
#include "evlist.h"
#include "evsel.h"
#include "hit-cache.h"
#include "machine.h"
#include "map.h"
#include "session.h"
#include "thread.h"

/*
 * Release it with free(). Returns NULL without memory, or if samples can hit DSOs
 * by addresses that are not in their callchain. The caller then does without.
 */
struct hit_cache *hit_cache__new(struct perf_session *session)
{
	struct hit_cache *cache;
	struct evsel *evsel;

	evlist__for_each_entry(session->evlist, evsel) {
		u64 type = evsel->core.attr.sample_type;

		if (type & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_BRANCH_STACK))
			return NULL;
	}

	cache = zalloc(sizeof(*cache));
	if (cache) {
		cache->machine = &session->machines.host;
		cache->generation = 1;
	}

	return cache;
}

/* To be called for each of the kernel's records as it is delivered. */
void hit_cache__note_record(struct hit_cache *cache, u32 type)
{
	switch (type) {
	/* These can be frequent, and change no map. */
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_CALLCHAIN_DEFERRED:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		break;
	default:
		cache->generation++;
		cache->kernel.nr = 0;
	}
}

bool hit_cache__add_thread(struct hit_cache *cache, struct hit_thread *slot, u32 pid, u32 tid)
{
	/* As any sample does, make the thread known to the machine. */
	struct thread *thread = machine__findnew_thread(cache->machine, pid, tid);

	if (!thread)
		return false;
	thread__put(thread);

	slot->generation = cache->generation;
	slot->pid = pid;
	slot->tid = tid;
	slot->user.nr = 0;
	return true;
}

static const struct hit_range *hit_space__add(struct hit_space *space, u64 start, u64 end)
{
	u32 i = space->nr < HIT_CACHE_RANGES ? space->nr++ : space->oldest++ % HIT_CACHE_RANGES;

	/* The last kernel map can reach the top, but a callchain's context markers are in none. */
	space->ranges[i].start = start;
	space->ranges[i].size = min_t(u64, end, PERF_CONTEXT_MAX) - start;
	return &space->ranges[i];
}

const struct hit_range *hit_cache__add_range(struct hit_cache *cache, struct hit_thread *slot,
					     u8 cpumode, u64 addr)
{
	struct hit_space *space = cpumode == PERF_RECORD_MISC_KERNEL ? &cache->kernel : &slot->user;
	const struct hit_range *range = NULL;
	struct addr_location al;
	struct thread *thread;

	if (addr >= (u64)PERF_CONTEXT_MAX)
		return NULL;

	thread = machine__findnew_thread(cache->machine, slot->pid, slot->tid);
	if (!thread)
		return NULL;

	addr_location__init(&al);
	if (!thread__find_map(thread, cpumode, addr, &al))
		range = hit_space__add(space, addr, addr + 1);
	else if (dso__hit(map__dso(al.map)))
		range = hit_space__add(space, map__start(al.map), map__end(al.map));
	addr_location__exit(&al);
	thread__put(thread);

	return range;
}
