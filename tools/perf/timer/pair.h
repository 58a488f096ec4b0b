/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pairing turns events into instances. An instance is one arming of a timer
 * and what became of it, and is all that the views get to see.
 *
 * Each of these files calls only those below it:
 *
 *   pair.c      decides which events belong to one instance
 *   holders.c   what ran on each CPU, for causes.c
 *   effects.c   what an expiry does to other callbacks, tasks and idle CPUs
 *   itimer.c    the timers of setitimer()
 *   owner.c     who armed an instance
 *   store.c     the timers, and the instances that wait in them
 *   instance.c  an instance's life, up to its delivery
 *   timing.c    its deadline, slack and lateness
 */
#ifndef __PERF_TIMER_PAIR_H
#define __PERF_TIMER_PAIR_H

#include "timer/state.h"

void timer_pairing__init(struct timer_pairing *p);
void timer_pairing__exit(struct timer_pairing *p);
void timer_pairing__event(struct timer_pairing *p, const struct timer_event *ev);
void timer_pairing__finish(struct timer_pairing *p);

#endif /* __PERF_TIMER_PAIR_H */
