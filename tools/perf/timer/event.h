/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_EVENT_H
#define __PERF_TIMER_EVENT_H

#include <stdbool.h>
#include <stdint.h>
#include <linux/types.h>

struct evsel;
struct perf_sample;

/* Any s64 that the recording does not tell. */
#define TIMER_UNKNOWN	INT64_MIN

enum timer_event_kind {
	TIMER_EV_INIT,
	TIMER_EV_START,
	TIMER_EV_CANCEL,
	TIMER_EV_ENTRY,
	TIMER_EV_EXIT,
	TIMER_EV_ALREADY_DUE,
	TIMER_EV_ITIMER_STATE,
	TIMER_EV_ITIMER_EXPIRE,
	/* These are not about a timer. */
	TIMER_EV_WORK,
	TIMER_EV_WAKING,
	TIMER_EV_SWITCH,
	TIMER_EV_IDLE,
	TIMER_EV_TICK_STOP,
	TIMER_EV_REPROGRAM,
	TIMER_EV_MIGRATE,
	TIMER_EV_NEW_TASK,
	TIMER_EV_HOTPLUG,
	TIMER_EV_TASK_EXIT,
	TIMER_EV_IRQ_ENTRY,
	TIMER_EV_IRQ_EXIT,
	TIMER_EV_IRQ_WORK,
	TIMER_EV_NMI,
	TIMER_EV_SOFTIRQ_RAISE,
	TIMER_EV_SOFTIRQ_ENTRY,
	TIMER_EV_SOFTIRQ_EXIT,
	TIMER_EV_TASKLET_ENTRY,
	TIMER_EV_TASKLET_EXIT,
};

enum timer_context {
	TIMER_CTX_TASK,
	TIMER_CTX_SOFT,
	TIMER_CTX_HARD,
	TIMER_NR_CTX,
};

/* Fields that only some kernels have. */
enum timer_feature {
	TIMER_HAS_REASON	= 1 << 0,
	TIMER_HAS_REQUEST	= 1 << 1,
	TIMER_HAS_DEADLINE	= 1 << 2,
	TIMER_HAS_BASE		= 1 << 3,
	TIMER_HAS_WAS_ARMED	= 1 << 4,
	TIMER_HAS_BUCKET	= 1 << 5,
	/* The analysis does without these if it must, and says nothing of it. */
	TIMER_HAS_TARGET	= 1 << 6,
	TIMER_HAS_PID		= 1 << 7,
	TIMER_HAS_NAME		= 1 << 8,
	TIMER_HAS_PRIO		= 1 << 9,
};

/* Bits of common_flags */
#define TRACE_FLAG_IRQS_OFF	0x01
#define TRACE_FLAG_NEED_RESCHED	0x04
#define TRACE_FLAG_HARDIRQ	0x08
#define TRACE_FLAG_SOFTIRQ	0x10
#define TRACE_FLAG_NMI		0x40

/* The mode in the hrtimer events */
#define MODE_REL		0x01
#define MODE_PINNED		0x02
#define MODE_SOFT		0x04
#define MODE_HARD		0x08

/* When to record a tracepoint. */
enum timer_event_set {
	TIMER_SET_EXPIRY	= 1 << 0,
	TIMER_SET_ARMING	= 1 << 1,
	TIMER_SET_WAKEUPS	= 1 << 2,
	TIMER_SET_IDLE		= 1 << 3,
	TIMER_SET_OVERWRITE	= 1 << 4,
	TIMER_SET_CAUSES	= 1 << 5,
};

/* For the name of a task or of an interrupt handler */
#define TIMER_NAME_SIZE		32

/* A decoded sample. Only the fields that its tracepoint has are set. */
struct timer_event {
	enum timer_event_kind	kind;
	enum timer_context	ctx;
	bool			wheel;
	unsigned int		has;		/* enum timer_feature */
	int			jiffies_bits;
	int			cpu, pid, tid;
	s64			time;
	const struct ip_callchain *callchain;
	const char		*tracepoint;
	struct perf_sample	*sample;
	u64			cgroup;		/* 0 if it was not recorded */

	s64	common_flags, common_pid, addr, function;
	s64	expires, softexpires, bucket, now, now_mono;
	s64	flags, mode, was_armed, reason, clockid, offset, base_cpu;
	s64	which, interval_sec, interval_nsec, value_sec, value_nsec;
	s64	task, prev_task, state, target_cpu, target_state;
	s64	prio, prev_prio, vector, duration;
	char	name[TIMER_NAME_SIZE], prev_name[TIMER_NAME_SIZE];
	/* As @common_pid is for @tid, this is @task in the initial pid namespace. */
	int	global_task;
};

#define TIMER_MAX_FIELDS	12

struct timer_field {
	const char	*name;
	u16		member;		/* Offset in struct timer_event */
	u16		feature;	/* 0 if every kernel has the field */
};

struct timer_tracepoint {
	const char		*sys, *name;
	enum timer_event_kind	kind;
	enum timer_event_set	set;
	bool			wheel;
	struct timer_field	fields[TIMER_MAX_FIELDS];
};

/* Ends with an entry that has no name. */
extern const struct timer_tracepoint timer_tracepoints[];

/* Where one kernel keeps the fields of one tracepoint. */
struct timer_format {
	const struct timer_tracepoint *tp;
	unsigned int	has, lacks;	/* enum timer_feature */
	unsigned int	min_size;
	int		jiffies_bits;
	bool		swap;
	int		nr_fields;
	struct {
		u16	member, offset;
		u8	size;
		bool	is_signed, is_text, is_dynamic;
	} fields[TIMER_MAX_FIELDS + 2];
};

int timer_format__init(struct timer_format *format, struct evsel *evsel);
int timer_format__decode(const struct timer_format *format, struct perf_sample *sample,
			 struct timer_event *ev);

/* Is @ev about something that timers cause, and not about a timer? */
static inline bool timer_event__is_effect(const struct timer_event *ev)
{
	return ev->kind >= TIMER_EV_WORK;
}

/* For TIMER_EV_IDLE: PWR_EVENT_EXIT */
static inline bool timer_event__is_idle_exit(const struct timer_event *ev)
{
	return (u32)ev->state == (u32)-1;
}

/* Values from a file can be anything: keep the arithmetic defined. */
static inline s64 timer__add(s64 a, s64 b)
{
	return (u64)a + (u64)b;
}

static inline s64 timer__sub(s64 a, s64 b)
{
	return (u64)a - (u64)b;
}

#endif /* __PERF_TIMER_EVENT_H */
