/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_SHADOW_H
#define __PERF_SDT_SHADOW_H

#include <linux/compiler.h>
#include <stdbool.h>
#include <sys/types.h>

struct sdt_marker;

#ifdef HAVE_GELF_GETNOTE_SUPPORT
int sdt_shadows__add(const struct sdt_marker *marker, bool workload);
void sdt_shadows__start(void);
void sdt_shadows__watch(pid_t pid);
#else
static inline void sdt_shadows__watch(pid_t pid __maybe_unused)
{
}
#endif

#endif /* __PERF_SDT_SHADOW_H */
