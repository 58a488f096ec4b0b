// SPDX-License-Identifier: GPL-2.0
/* A value that changes over time, for samples that are delivered out of order. */
#include "time-map.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <linux/zalloc.h>

/* Returns how many changes there have been by @time. */
size_t time_map__count(const struct time_map *map, u64 time)
{
	size_t low = 0, high = map->nr;

	while (low < high) {
		size_t mid = low + (high - low) / 2;

		if (map->changes[mid].time <= time)
			low = mid + 1;
		else
			high = mid;
	}

	return low;
}

/* The value is @value from @time until the next change. */
int time_map__set(struct time_map *map, u64 time, const void *value)
{
	size_t pos = time_map__count(map, time);
	struct time_map_change *change;

	if (map->nr == map->allocated) {
		size_t allocated = 2 * map->allocated ?: 16;

		change = realloc(map->changes, allocated * sizeof(*change));
		if (!change)
			return -ENOMEM;
		map->changes = change;
		map->allocated = allocated;
	}

	change = &map->changes[pos];
	memmove(change + 1, change, (map->nr++ - pos) * sizeof(*change));
	change->time = time;
	change->value = value;
	return 0;
}

const void *time_map__get(const struct time_map *map, u64 time)
{
	size_t nr = time_map__count(map, time);

	return nr ? map->changes[nr - 1].value : NULL;
}

void time_map__exit(struct time_map *map)
{
	zfree(&map->changes);
	map->nr = 0;
	map->allocated = 0;
}
