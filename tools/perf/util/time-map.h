/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIME_MAP_H
#define __PERF_TIME_MAP_H

#include <stddef.h>
#include <linux/types.h>

/* A value that changes over time. All zeroes is one that has always been NULL. */
struct time_map {
	struct time_map_change {
		u64		time;
		const void	*value;
	} *changes;		/* sorted by time */
	size_t	nr, allocated;
};

int time_map__set(struct time_map *map, u64 time, const void *value);
const void *time_map__get(const struct time_map *map, u64 time);
size_t time_map__count(const struct time_map *map, u64 time);
void time_map__exit(struct time_map *map);

#endif /* __PERF_TIME_MAP_H */
