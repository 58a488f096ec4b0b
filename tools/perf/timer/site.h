/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_SITE_H
#define __PERF_TIMER_SITE_H

#include "timer/event.h"
#include "timer/names.h"

void timer_site__find(struct timer_names *names, const struct timer_event *ev, bool by_task,
		      const char **site, const char **stack);

#endif /* __PERF_TIMER_SITE_H */
