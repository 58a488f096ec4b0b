/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_DESCENDANTS_H
#define __PERF_DESCENDANTS_H

#include <stdbool.h>

struct target;

extern bool target_descendants;

#define OPT_DESCENDANTS()							\
	OPT_BOOLEAN(0, "descendants", &target_descendants,			\
		    "with -p, also take the existing children, and theirs")

int target__add_descendants(struct target *target);
int target__nr_descendants(const struct target *target);

#endif /* __PERF_DESCENDANTS_H */
