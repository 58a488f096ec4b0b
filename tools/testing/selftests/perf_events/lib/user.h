/* SPDX-License-Identifier: GPL-2.0 */
/* Running a test as an ordinary user, who can become root again to set things up. */
#ifndef TP_USER_H
#define TP_USER_H

#include "event.h"

#define TP_NOBODY	65534

/* An ordinary user's events get no hits in the kernel, but do get those of system calls. */
#define TP_SYS_PRCTL	"syscalls/sys_enter_prctl"

/* As tp_missing(), for a test that traces its own system calls as @uid. */
static inline const char *tp_user_missing(uid_t uid)
{
	if (tp_missing())
		return tp_missing();
	if (!tp_exists(TP_SYS_PRCTL) || tp_is_compat_task())
		return "needs CONFIG_FTRACE_SYSCALLS, and a native task";
	if (uid && tp_read_long("/proc/sys/kernel/perf_event_paranoid") != 2)
		return "needs perf_event_paranoid at 2";
	return NULL;
}

/* Returns who this task was before. Only root has any effective capability. */
static inline uid_t tp_become(uid_t uid)
{
	uid_t old = getuid();

	tp_must(setresuid(0, 0, 0));
	tp_must(setresuid(uid, uid, 0));
	return old;
}

/* A counter of the trace event @name that the current user may open on itself. */
static inline struct perf_event_attr tp_user_counter(const char *name)
{
	uid_t uid = tp_become(0);
	struct perf_event_attr attr = tp_counter(tp_id(name));

	tp_become(uid);
	attr.exclude_kernel = !!uid;
	return attr;
}

/* Returns 0 or the errno. */
static inline int tp_try_filter(int fd, const char *filter)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) ? errno : 0;
}

#endif /* TP_USER_H */
