/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_LIVE_H
#define __PERF_TIMER_LIVE_H

#include <stdbool.h>

struct timer_analysis;
struct timer_options;

/* record.c */
int timer_live__check_access(const char *command);
char *timer_live__events(unsigned int sets, bool callchains);
int timer_record(int argc, const char **argv);

/* top.c */
int timer_top(struct timer_analysis *an, struct timer_options *opts, double delay,
	      unsigned int iterations);

#endif /* __PERF_TIMER_LIVE_H */
