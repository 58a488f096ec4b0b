/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_PIDNS_H
#define __PERF_TIMER_PIDNS_H

#include "timer/event.h"
#include "timer/names.h"

void timer_pidns__translate(struct timer_names *names, struct timer_event *ev);

#endif /* __PERF_TIMER_PIDNS_H */
