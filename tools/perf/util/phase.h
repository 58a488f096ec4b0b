/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PHASE_H
#define __PERF_PHASE_H

#include <stdbool.h>

#include <linux/types.h>

struct machine;
struct option;
struct perf_record_inject;
struct phases;
struct strlist;

int machine__start_phase(struct machine *machine, const struct perf_record_inject *marker,
			 u64 time);
const char *machine__phase(struct machine *machine, u64 time);
void phases__delete(struct phases *phases);

/* For --phase. The filter is a list of names; NULL lets everything through. */
int phase_filter__parse(const struct option *opt, const char *str, int unset);
bool phase_filter__skip(struct strlist *filter, struct machine *machine, u64 time);
int phase_filter__check(struct strlist *filter, struct machine *machine);

#endif /* __PERF_PHASE_H */
