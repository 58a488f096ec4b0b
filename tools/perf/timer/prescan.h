/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_PRESCAN_H
#define __PERF_TIMER_PRESCAN_H

#include <stdbool.h>
#include "timer/notes.h"

struct timer_prescan {
	/* Where to put what the notes say */
	struct timer_notes	*notes;
	struct timer_names	*names;

	u64	directory_bytes;
	bool	may_have_loss, has_samples;
	/* A pipe that ends within a record, whose type is @last_type if that is not 0 */
	bool	cut_off;
	u32	last_type;
};

int timer_prescan(int fd, const char *name, struct timer_prescan *scan);

#endif /* __PERF_TIMER_PRESCAN_H */
