/* SPDX-License-Identifier: GPL-2.0 */
/* A kprobe event that every prctl() hits, with arguments that a test chooses. */
#ifndef TP_KPROBE_H
#define TP_KPROBE_H

#include "event.h"

#define TP_KPROBE		"perf_selftest/prctl"
#define TP_KPROBE_EVENTS	TP_TRACEFS "/kprobe_events"

static inline bool tp_has_kprobes(void)
{
	return !access(TP_KPROBE_EVENTS, F_OK);
}

/* The probe is busy until a dead task's events have been freed. */
static inline void tp_kprobe_remove(void)
{
	__u64 deadline = tp_now() + TP_PATIENCE;

	while (tp_exists(TP_KPROBE) && tp_write_file(TP_KPROBE_EVENTS, "-:" TP_KPROBE)) {
		if (errno != EBUSY || tp_now() > deadline)
			tp_die("cannot remove " TP_KPROBE ": %m");
		usleep(1000);
	}
}

/* In @args, $arg1 is the option and $arg2 to $arg5 are prctl()'s arguments. */
static inline void tp_kprobe_add(const char *args)
{
	char line[1024];

	tp_kprobe_remove();
	snprintf(line, sizeof(line), "p:" TP_KPROBE " cap_task_prctl %s", args);
	if (tp_write_file(TP_KPROBE_EVENTS, line))
		tp_die("cannot define '%s': %m", line);
}

#endif /* TP_KPROBE_H */
