/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_PROBE_SDT_H
#define __PERF_PROBE_SDT_H

#include <linux/compiler.h>
#include <stdbool.h>

struct perf_probe_event;
struct probe_trace_event;

#ifdef HAVE_GELF_GETNOTE_SUPPORT
int probe_sdt__find_events(struct perf_probe_event *pev, struct probe_trace_event **tevs,
			   bool required);
#else
static inline int probe_sdt__find_events(struct perf_probe_event *pev __maybe_unused,
					 struct probe_trace_event **tevs __maybe_unused,
					 bool required __maybe_unused)
{
	return 0;
}
#endif

#endif /* __PERF_PROBE_SDT_H */
