/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_OVERWRITE_H
#define __PERF_TIMER_OVERWRITE_H

#include <stdbool.h>

struct evlist;
struct perf_session;
struct timer_analysis;

bool timer_overwrite__is_used(struct evlist *evlist);
void timer_overwrite__prepare(struct timer_analysis *an, struct perf_session *session);

#endif /* __PERF_TIMER_OVERWRITE_H */
