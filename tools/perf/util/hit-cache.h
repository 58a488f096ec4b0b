/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When perf record ends, it reads its samples back to find the DSOs that were
 * "hit": those that hold a sample's IP or an address of its callchain. Nearly
 * every sample hits only what an earlier one has hit.
 *
 * The hit cache recognizes such samples. For the kernel and for each recent
 * thread it keeps some address ranges that are "covered": they belong to a DSO
 * that is marked already, or to none. It never marks a DSO itself. A sample
 * that it has any doubt about goes to build_id__mark_dso_hit().
 *
 * A side-band record may change what is mapped where, and empties the cache.
 */
#ifndef __PERF_HIT_CACHE_H
#define __PERF_HIT_CACHE_H

#include <stdbool.h>
#include <linux/compiler.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include "event.h"

struct machine;
struct perf_session;

#define HIT_CACHE_RANGES	16
#define HIT_CACHE_THREADS	256

struct hit_range {
	u64	start;
	u64	size;
};

/* Covered ranges of one address space. When it is full, the oldest is replaced. */
struct hit_space {
	u32			nr;
	u32			oldest;
	struct hit_range	ranges[HIT_CACHE_RANGES];
};

struct hit_thread {
	u64			generation;	/* valid if it is the cache's */
	u32			pid;
	u32			tid;
	struct hit_space	user;
};

struct hit_cache {
	struct machine		*machine;
	u64			generation;
	struct hit_space	kernel;
	struct hit_thread	threads[HIT_CACHE_THREADS];
};

struct hit_cache *hit_cache__new(struct perf_session *session);
void hit_cache__note_record(struct hit_cache *cache, u32 type);

bool hit_cache__add_thread(struct hit_cache *cache, struct hit_thread *slot, u32 pid, u32 tid);
const struct hit_range *hit_cache__add_range(struct hit_cache *cache, struct hit_thread *slot,
					     u8 cpumode, u64 addr);

/* The covered range that @addr is in, or NULL. */
static __always_inline const struct hit_range *
hit_cache__find(struct hit_cache *cache, struct hit_thread *slot, u8 cpumode, u64 addr)
{
	const struct hit_space *space;

	if (cpumode == PERF_RECORD_MISC_KERNEL)
		space = &cache->kernel;
	else if (cpumode == PERF_RECORD_MISC_USER)
		space = &slot->user;
	else
		return NULL;

	for (u32 i = 0; i < space->nr; i++) {
		if (addr - space->ranges[i].start < space->ranges[i].size)
			return &space->ranges[i];
	}

	return hit_cache__add_range(cache, slot, cpumode, addr);
}

/* True if it is certain that the sample hits no new DSO. @chain may be NULL. */
static __always_inline bool hit_cache__covers(struct hit_cache *cache, u32 pid, u32 tid, u8 cpumode,
					      u64 ip, const struct ip_callchain *chain)
{
	struct hit_thread *slot = &cache->threads[tid % HIT_CACHE_THREADS];
	struct hit_range last = { .size = 0 };

	if (unlikely(slot->generation != cache->generation || slot->pid != pid ||
		     slot->tid != tid) && !hit_cache__add_thread(cache, slot, pid, tid))
		return false;

	if (!hit_cache__find(cache, slot, cpumode, ip))
		return false;

	if (!chain)
		return true;

	cpumode = PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	for (const u64 *addr = chain->ips, *end = addr + chain->nr; addr < end; addr++) {
		const struct hit_range *range;

		/* Most callers are in the same DSO as their callee. */
		if (likely(*addr - last.start < last.size))
			continue;

		if (*addr == (u64)PERF_CONTEXT_KERNEL) {
			cpumode = PERF_RECORD_MISC_KERNEL;
			last.size = 0;
		} else if (*addr == (u64)PERF_CONTEXT_USER ||
			   *addr == (u64)PERF_CONTEXT_USER_DEFERRED) {
			cpumode = PERF_RECORD_MISC_USER;
			last.size = 0;
		} else {
			range = hit_cache__find(cache, slot, cpumode, *addr);
			if (!range)
				return false;
			last = *range;
		}
	}

	return true;
}

#endif /* __PERF_HIT_CACHE_H */
