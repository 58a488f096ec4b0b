/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_EFFECTS_H
#define __PERF_TIMER_EFFECTS_H

#include "timer/state.h"

void timer_effects__init(struct timer_pairing *p);
void timer_effects__entry(struct timer_pairing *p, struct timer_instance *inst,
			  const struct timer_event *ev);
void timer_effects__exit(struct timer_pairing *p, const struct timer_instance *inst);
void timer_effects__event(struct timer_pairing *p, const struct timer_event *ev,
			  struct timer_instance *running);
void timer_effects__finish(struct timer_pairing *p);

#endif /* __PERF_TIMER_EFFECTS_H */
