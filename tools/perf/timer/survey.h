/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_SURVEY_H
#define __PERF_TIMER_SURVEY_H

#include "timer/notes.h"

struct evlist;
struct perf_event_attr;
struct perf_session;

s64 timer_survey__now(void);
bool timer_survey__can_open(struct perf_event_attr *attr);
bool timer_survey__has_cgroups(void);
void timer_survey__bpf(struct timer_notes *notes, struct evlist *evlist);
void timer_survey__start(struct timer_notes *notes, struct evlist *evlist);
void timer_survey__finish(struct timer_notes *notes, struct perf_session *session);

#endif /* __PERF_TIMER_SURVEY_H */
