/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_PARAMS_H
#define __PERF_RECORD_PARAMS_H

#include <stdbool.h>

#include <linux/types.h>

struct evlist;
struct inject_ring;
struct option;
struct record_opts;

/**
 * struct record_params - the kernel parameters that 'perf record' injects
 * @start: those to inject at the start, a bit for each id
 * @end: those to inject at the end
 * @named: those that the user named; the rest are left out if they are refused
 * @ring: where they go; NULL if there are none
 */
struct record_params {
	u64			start;
	u64			end;
	u64			named;
	struct inject_ring	*ring;
};

int record_params__parse(const struct option *opt, const char *str, int unset);
int record_params__parse_start(const struct option *opt, const char *str, int unset);

int record_params__open(struct record_params *params, struct record_opts *opts,
			struct evlist *evlist);
void record_params__close(struct record_params *params);

int record_params__inject_start(struct record_params *params);
int record_params__inject_end(struct record_params *params);

#endif /* __PERF_RECORD_PARAMS_H */
