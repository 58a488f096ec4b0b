/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_ITIMER_H
#define __PERF_TIMER_ITIMER_H

#include "timer/state.h"

void timer_itimer__process_exit(struct timer_pairing *p, int pid, int cpu, s64 time);
void timer_itimer__event(struct timer_pairing *p, struct timer_frame *frame,
			 const struct timer_event *ev);

#endif /* __PERF_TIMER_ITIMER_H */
