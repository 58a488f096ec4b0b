/* SPDX-License-Identifier: GPL-2.0 */
/* Uprobes on the test's own functions. */
#ifndef TP_UPROBE_H
#define TP_UPROBE_H

#include "event.h"

#define TP_UPROBE_TYPE		"/sys/bus/event_source/devices/uprobe/type"
#define TP_UPROBE_EVENTS	TP_TRACEFS "/uprobe_events"

/* As tp_missing(), for a test that needs uprobes. */
static inline const char *tp_uprobe_missing(void)
{
	return tp_missing() ?: access(TP_UPROBE_TYPE, F_OK) ? "needs CONFIG_UPROBE_EVENTS" : NULL;
}

/* Where a function or an initialized variable is in /proc/self/exe. */
static inline unsigned long tp_file_offset(const void *object)
{
	unsigned long address = (unsigned long)object, start, end, offset;
	FILE *maps = fopen("/proc/self/maps", "r");

	while (maps && fscanf(maps, "%lx-%lx %*s %lx%*[^\n]", &start, &end, &offset) == 3) {
		if (address >= start && address < end) {
			fclose(maps);
			return address - start + offset;
		}
	}
	tp_die("no mapping has %p", object);
}

static inline struct perf_event_attr tp_uprobe_counter(void (*function)(void))
{
	struct perf_event_attr attr = tp_counter(0);

	attr.type = tp_read_long(TP_UPROBE_TYPE);
	attr.uprobe_path = (unsigned long)"/proc/self/exe";
	attr.probe_offset = tp_file_offset(function);
	return attr;
}

/* A call that the compiler cannot inline. */
static inline void tp_call(void (*function)(void))
{
	asm volatile("" : "+r" (function));
	function();
}

#endif /* TP_UPROBE_H */
