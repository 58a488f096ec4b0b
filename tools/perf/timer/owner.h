/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_OWNER_H
#define __PERF_TIMER_OWNER_H

#include "timer/store.h"

struct timer_owner timer_owner__current(struct timer_pairing *p, const struct timer_event *ev);
void timer_owner__assign(struct timer_pairing *p, struct timer_memory *mem,
			 struct timer_instance *inst, const struct timer_event *ev,
			 bool restart, bool in_callback);

#endif /* __PERF_TIMER_OWNER_H */
