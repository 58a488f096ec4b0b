/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REGION_OPTIONS_H
#define __PERF_REGION_OPTIONS_H

#include <subcmd/parse-options.h>

#include "util/region/region.h"

/* A --pair, with the --key and --nest that follow it */
struct region_pair {
	char	*name, *begin, *end, *key;
	bool	nest;
};

struct region_pairs {
	struct region_pair	all[REGION_MAX_PAIRS];
	int			nr;
	/* The --key and --nest that come before any --pair, and so are for all */
	struct region_pair	common;
};

int region_pairs__parse_pair(const struct option *opt, const char *text, int unset);
int region_pairs__parse_key(const struct option *opt, const char *text, int unset);
int region_pairs__parse_nest(const struct option *opt, const char *text, int unset);
struct region_role region_pairs__role(const struct region_pairs *pairs, int pair, bool is_end);

#define OPT_PAIR(pairs, parse) \
	OPT_CALLBACK(0, "pair", pairs, "[name=]begin,end", \
		     "two events that begin and end a region", parse)
#define OPT_KEY(pairs) \
	OPT_CALLBACK(0, "key", pairs, "field,...", "pair them by these fields, not by thread", \
		     region_pairs__parse_key)
#define OPT_NEST(pairs) \
	OPT_CALLBACK_NOOPT(0, "nest", pairs, NULL, "a second begin is nested in the first", \
			   region_pairs__parse_nest)

/* record.c */

int region_record(int argc, const char **argv);
int region_record__live(int argc, const char **argv, struct option *options,
			const char * const *usage, int (*fork_reader)(void));

#endif /* __PERF_REGION_OPTIONS_H */
