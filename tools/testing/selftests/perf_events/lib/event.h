/* SPDX-License-Identifier: GPL-2.0 */
/* Opening, controlling and reading perf events. */
#ifndef TP_EVENT_H
#define TP_EVENT_H

#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "tracefs.h"

/* A prctl() with this option hits the tracepoint and does nothing else. */
#define TP_PRCTL	"task/task_prctl_unknown"
#define TP_PRCTL_OPTION	0x54505450

/* In common_flags */
#define TP_FLAG_IRQS_OFF 0x01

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

/* Returns a descriptor or a negative errno, and leaves that in errno too. */
static inline int tp_try_open(struct perf_event_attr attr, pid_t pid, int cpu, int group,
			      unsigned long flags)
{
	int fd;

	attr.size = sizeof(attr);
	fd = syscall(__NR_perf_event_open, &attr, pid, cpu, group, flags);
	return fd < 0 ? -errno : fd;
}

/* The same for the trace event @name, with the other attributes from @attr. */
static inline int tp_try_open_named(const char *name, struct perf_event_attr attr, pid_t pid,
				    int cpu)
{
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = tp_exists(name) ? tp_id(name) : -1;
	return tp_try_open(attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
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
	__u64 words[8];

	if ((size_t)tp_must(read(fd, words, sizeof(words))) <= n * sizeof(words[0]))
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
