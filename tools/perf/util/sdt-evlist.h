/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_EVLIST_H
#define __PERF_SDT_EVLIST_H

#include <linux/compiler.h>
#include <stdbool.h>

struct evlist;
struct target;

#ifdef HAVE_GELF_GETNOTE_SUPPORT
int evlist__resolve_sdt(struct evlist *evlist, struct target *target, const char **argv,
			bool counting);
#else
static inline int evlist__resolve_sdt(struct evlist *evlist __maybe_unused,
				      struct target *target __maybe_unused,
				      const char **argv __maybe_unused,
				      bool counting __maybe_unused)
{
	return 0;
}
#endif

#endif /* __PERF_SDT_EVLIST_H */
