/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_LIST_H
#define __PERF_SDT_LIST_H

#include <errno.h>
#include <linux/compiler.h>

#include "debug.h"

struct print_callbacks;

#ifdef HAVE_GELF_GETNOTE_SUPPORT
int print_sdt_markers(const struct print_callbacks *print_cb, void *print_state, const char *path);
#else
static inline int print_sdt_markers(const struct print_callbacks *print_cb __maybe_unused,
				    void *print_state __maybe_unused,
				    const char *path __maybe_unused)
{
	pr_err("SDT markers need a perf that is built with libelf.\n");
	return -EOPNOTSUPP;
}
#endif

#endif /* __PERF_SDT_LIST_H */
