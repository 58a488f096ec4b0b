/* SPDX-License-Identifier: GPL-2.0 */
/* Finding tracepoints and their fields, and opening perf events on them. */
#ifndef TP_EVENT_H
#define TP_EVENT_H

#include <stdarg.h>

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "tp_system.h"

#define TP_TRACEFS	"/sys/kernel/tracing"

/* A prctl() with this option hits the tracepoint and does nothing else. */
#define TP_PRCTL	"task/task_prctl_unknown"
#define TP_PRCTL_OPTION	0x54505450

/* In common_flags */
#define TP_FLAG_IRQS_OFF 0x01

struct tp_field {
	unsigned int offset;
	unsigned int size;
};

/* What the tests need and do not have, or NULL. */
static inline const char *tp_missing(void)
{
	cpu_set_t set;

	if (geteuid())
		return "needs root";
	if (access(TP_TRACEFS "/events", F_OK))
		return "needs tracefs at " TP_TRACEFS;
	tp_must(sched_getaffinity(0, sizeof(set), &set));
	if (!CPU_ISSET(0, &set) || !CPU_ISSET(1, &set))
		return "needs CPUs 0 and 1";
	return NULL;
}

/* @name is "system/event". The result lasts until the next call. */
static inline char *tp_path(const char *name, const char *file)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), TP_TRACEFS "/events/%s/%s", name, file);
	return path;
}

static inline bool tp_exists(const char *name)
{
	return !access(tp_path(name, "id"), F_OK);
}

static inline int tp_id(const char *name)
{
	return tp_read_long(tp_path(name, "id"));
}

static inline struct tp_field tp_field(const char *name, const char *field)
{
	char format[8192], scalar[64], array[64], *at;
	struct tp_field f;

	tp_read_file(tp_path(name, "format"), format, sizeof(format));
	snprintf(scalar, sizeof(scalar), " %s;", field);
	snprintf(array, sizeof(array), " %s[", field);
	at = strstr(format, scalar) ?: strstr(format, array);
	if (!at || sscanf(strchr(at, ';'), "; offset:%u; size:%u", &f.offset, &f.size) != 2)
		tp_die("%s has no field %s", name, field);
	return f;
}

/* The value of an integer field, without sign extension. */
static inline __u64 tp_value(const void *raw, struct tp_field f)
{
	union { __u8 b; __u16 w; __u32 l; __u64 q; } v;

	if (f.size > sizeof(v))
		tp_die("a field of %u bytes is not an integer", f.size);
	memcpy(&v, raw + f.offset, f.size);
	return f.size == 1 ? v.b : f.size == 2 ? v.w : f.size == 4 ? v.l : v.q;
}

static inline struct perf_event_attr tp_counter(int id)
{
	return (struct perf_event_attr) {
		.size	= sizeof(struct perf_event_attr),
		.type	= PERF_TYPE_TRACEPOINT,
		.config	= id,
	};
}

static inline struct perf_event_attr tp_sampler(int id, __u64 period, __u64 sample_type)
{
	struct perf_event_attr attr = tp_counter(id);

	attr.sample_period = period;
	attr.sample_type = sample_type;
	return attr;
}

static inline struct perf_event_attr tp_software(int config)
{
	struct perf_event_attr attr = tp_counter(config);

	attr.type = PERF_TYPE_SOFTWARE;
	return attr;
}

static inline int tp_try_open(struct perf_event_attr attr, pid_t pid, int cpu, int group,
			      unsigned long flags)
{
	return syscall(__NR_perf_event_open, &attr, pid, cpu, group, flags);
}

static inline int tp_open(struct perf_event_attr attr, pid_t pid, int cpu, int group)
{
	return tp_must(tp_try_open(attr, pid, cpu, group, 0));
}

/*
 * The last close of a tracepoint waits for several grace periods. A disabled
 * event that outlives the tests spares each of them that wait.
 */
static inline void tp_hold(const char *name)
{
	struct perf_event_attr attr;

	if (tp_missing() || !tp_exists(name))
		return;
	attr = tp_counter(tp_id(name));
	attr.disabled = 1;
	tp_open(attr, -1, 0, -1);
}

static inline __printf(2, 3) void tp_set_filter(int fd, const char *fmt, ...)
{
	char filter[4096];
	va_list args;

	va_start(args, fmt);
	vsnprintf(filter, sizeof(filter), fmt, args);
	va_end(args);
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		tp_die("filter '%s': %m", filter);
}

static inline void tp_enable(int fd)
{
	tp_must(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
}

static inline void tp_disable(int fd)
{
	tp_must(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0));
}

static inline __u64 tp_event_id(int fd)
{
	__u64 id;

	tp_must(ioctl(fd, PERF_EVENT_IOC_ID, &id));
	return id;
}

/* Word @n of what read() gives: the count, then what read_format asks for. */
static inline __u64 tp_read(int fd, unsigned int n)
{
	__u64 words[5];

	if (tp_must(read(fd, words, sizeof(words))) <= n * sizeof(words[0]))
		tp_die("the event has no word %u", n);
	return words[n];
}

static inline __u64 tp_count(int fd)
{
	return tp_read(fd, 0);
}

static inline void tp_prctl(unsigned long arg2, unsigned long arg3, unsigned long arg4,
			    unsigned long arg5)
{
	syscall(__NR_prctl, TP_PRCTL_OPTION, arg2, arg3, arg4, arg5);
}

/* Hit TP_PRCTL @n times, with arg2 counting from 0. */
static inline void tp_hit(int n)
{
	for (int i = 0; i < n; i++)
		tp_prctl(i, 0, 0, 0);
}

#endif /* TP_EVENT_H */
