// SPDX-License-Identifier: GPL-2.0
/*
 * The tracepoints that perf timer reads, and their decoding. Fields are looked
 * up by name, once for each event: kernel versions say nothing about backports.
 */
#include <byteswap.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <event-parse.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "timer/event.h"

#define AS(name, member)		{ name, offsetof(struct timer_event, member), 0 }
#define FIELD(member)			AS(#member, member)
#define MAYBE_AS(name, member, has)	{ name, offsetof(struct timer_event, member), has }
#define MAYBE(member, has)		MAYBE_AS(#member, member, has)

/* x86 handles these apart from the interrupts of devices. */
#define VECTOR(name, kind) \
	{ "irq_vectors", name, TIMER_EV_##kind, TIMER_SET_CAUSES, false, {} }

const struct timer_tracepoint timer_tracepoints[] = {
	{ "timer", "hrtimer_expire_entry", TIMER_EV_ENTRY, TIMER_SET_EXPIRY, false, {
		AS("hrtimer", addr), FIELD(function), FIELD(now),
		MAYBE(expires, TIMER_HAS_DEADLINE), MAYBE(softexpires, TIMER_HAS_DEADLINE),
		MAYBE(now_mono, TIMER_HAS_DEADLINE), MAYBE(clockid, TIMER_HAS_DEADLINE) } },
	{ "timer", "hrtimer_expire_exit", TIMER_EV_EXIT, TIMER_SET_EXPIRY, false, {
		AS("hrtimer", addr) } },
	{ "timer", "hrtimer_setup", TIMER_EV_INIT, TIMER_SET_ARMING, false, {
		AS("hrtimer", addr), FIELD(clockid), FIELD(mode) } },
	{ "timer", "hrtimer_init", TIMER_EV_INIT, TIMER_SET_ARMING, false, {
		AS("hrtimer", addr), FIELD(clockid), FIELD(mode) } },
	{ "timer", "hrtimer_start", TIMER_EV_START, TIMER_SET_ARMING, false, {
		AS("hrtimer", addr), FIELD(function), FIELD(expires), FIELD(softexpires),
		FIELD(mode), MAYBE(was_armed, TIMER_HAS_WAS_ARMED),
		MAYBE(flags, TIMER_HAS_BASE), MAYBE(offset, TIMER_HAS_BASE),
		MAYBE(clockid, TIMER_HAS_BASE), MAYBE(base_cpu, TIMER_HAS_BASE) } },
	{ "timer", "hrtimer_start_expired", TIMER_EV_ALREADY_DUE, TIMER_SET_ARMING, false, {
		AS("hrtimer", addr) } },
	{ "timer", "hrtimer_cancel", TIMER_EV_CANCEL, TIMER_SET_ARMING, false, {
		AS("hrtimer", addr) } },

	{ "timer", "timer_expire_entry", TIMER_EV_ENTRY, TIMER_SET_EXPIRY, true, {
		AS("timer", addr), FIELD(function), FIELD(now), AS("baseclk", bucket),
		MAYBE(expires, TIMER_HAS_REQUEST), MAYBE(flags, TIMER_HAS_REQUEST) } },
	{ "timer", "timer_expire_exit", TIMER_EV_EXIT, TIMER_SET_EXPIRY, true, {
		AS("timer", addr) } },
	{ "timer", "timer_init", TIMER_EV_INIT, TIMER_SET_ARMING, true, {
		AS("timer", addr) } },
	{ "timer", "timer_start", TIMER_EV_START, TIMER_SET_ARMING, true, {
		AS("timer", addr), FIELD(function), FIELD(expires), FIELD(now), FIELD(flags),
		MAYBE_AS("bucket_expiry", bucket, TIMER_HAS_BUCKET) } },
	{ "timer", "timer_cancel", TIMER_EV_CANCEL, TIMER_SET_ARMING, true, {
		AS("timer", addr), MAYBE(reason, TIMER_HAS_REASON) } },

	{ "timer", "itimer_state", TIMER_EV_ITIMER_STATE, TIMER_SET_EXPIRY, false, {
		FIELD(which), FIELD(expires), FIELD(value_sec), FIELD(value_nsec),
		FIELD(interval_sec), FIELD(interval_nsec) } },
	{ "timer", "itimer_expire", TIMER_EV_ITIMER_EXPIRE, TIMER_SET_EXPIRY, false, {
		FIELD(which), AS("pid", task), FIELD(now) } },

	{ "workqueue", "workqueue_queue_work", TIMER_EV_WORK, TIMER_SET_EXPIRY, false, {
		FIELD(function) } },
	{ "sched", "sched_kthread_work_queue_work", TIMER_EV_WORK, TIMER_SET_EXPIRY, false, {
		FIELD(function) } },

	{ "sched", "sched_waking", TIMER_EV_WAKING, TIMER_SET_WAKEUPS, false, {
		AS("pid", task), MAYBE(target_cpu, TIMER_HAS_TARGET), MAYBE(prio, TIMER_HAS_PRIO),
		MAYBE_AS("comm", name, TIMER_HAS_NAME) } },
	{ "sched", "sched_switch", TIMER_EV_SWITCH, TIMER_SET_WAKEUPS, false, {
		AS("prev_pid", prev_task), AS("next_pid", task),
		MAYBE(prev_prio, TIMER_HAS_PRIO), MAYBE_AS("next_prio", prio, TIMER_HAS_PRIO),
		MAYBE_AS("prev_comm", prev_name, TIMER_HAS_NAME),
		MAYBE_AS("next_comm", name, TIMER_HAS_NAME) } },

	{ "power", "cpu_idle", TIMER_EV_IDLE, TIMER_SET_IDLE, false, {
		FIELD(state) } },
	{ "timer", "tick_stop", TIMER_EV_TICK_STOP, TIMER_SET_IDLE, false, {
		AS("success", state), AS("dependency", flags) } },
	{ "timer", "hrtimer_rearm", TIMER_EV_REPROGRAM, TIMER_SET_IDLE, false, {
		AS("next_event", expires) } },

	{ "sched", "sched_migrate_task", TIMER_EV_MIGRATE, TIMER_SET_WAKEUPS, false, {
		AS("pid", task), AS("dest_cpu", target_cpu) } },
	{ "task", "task_newtask", TIMER_EV_NEW_TASK, TIMER_SET_EXPIRY, false, {
		AS("pid", task), MAYBE_AS("comm", name, TIMER_HAS_NAME) } },
	{ "cpuhp", "cpuhp_enter", TIMER_EV_HOTPLUG, TIMER_SET_EXPIRY, false, {
		AS("cpu", target_cpu), AS("idx", state), AS("target", target_state) } },
	{ "sched", "sched_process_exit", TIMER_EV_TASK_EXIT, TIMER_SET_OVERWRITE, false, {
		MAYBE_AS("comm", name, TIMER_HAS_NAME) } },

	{ "irq", "irq_handler_entry", TIMER_EV_IRQ_ENTRY, TIMER_SET_CAUSES, false, {
		MAYBE(name, TIMER_HAS_NAME) } },
	{ "irq", "irq_handler_exit", TIMER_EV_IRQ_EXIT, TIMER_SET_CAUSES, false, {} },
	VECTOR("local_timer_entry", IRQ_ENTRY),
	VECTOR("local_timer_exit", IRQ_EXIT),
	VECTOR("reschedule_entry", IRQ_ENTRY),
	VECTOR("reschedule_exit", IRQ_EXIT),
	VECTOR("call_function_entry", IRQ_ENTRY),
	VECTOR("call_function_exit", IRQ_EXIT),
	VECTOR("call_function_single_entry", IRQ_ENTRY),
	VECTOR("call_function_single_exit", IRQ_EXIT),
	VECTOR("irq_work_entry", IRQ_WORK),
	{ "csd", "csd_function_entry", TIMER_EV_IRQ_ENTRY, TIMER_SET_CAUSES, false, {
		AS("func", function) } },
	{ "csd", "csd_function_exit", TIMER_EV_IRQ_EXIT, TIMER_SET_CAUSES, false, {} },
	{ "nmi", "nmi_handler", TIMER_EV_NMI, TIMER_SET_CAUSES, false, {
		AS("handler", function), AS("delta_ns", duration) } },
	{ "irq", "softirq_raise", TIMER_EV_SOFTIRQ_RAISE, TIMER_SET_CAUSES, false, {
		AS("vec", vector) } },
	{ "irq", "softirq_entry", TIMER_EV_SOFTIRQ_ENTRY, TIMER_SET_CAUSES, false, {
		AS("vec", vector) } },
	{ "irq", "softirq_exit", TIMER_EV_SOFTIRQ_EXIT, TIMER_SET_CAUSES, false, {} },
	{ "irq", "tasklet_entry", TIMER_EV_TASKLET_ENTRY, TIMER_SET_CAUSES, false, {
		AS("func", function) } },
	{ "irq", "tasklet_exit", TIMER_EV_TASKLET_EXIT, TIMER_SET_CAUSES, false, {} },
	{ .name = NULL }
};

static bool add_field(struct timer_format *format, struct tep_event *event,
		      const struct timer_field *wanted)
{
	const struct tep_format_field *field = tep_find_any_field(event, wanted->name);
	bool is_text = wanted->member == offsetof(struct timer_event, name) ||
		       wanted->member == offsetof(struct timer_event, prev_name);
	int i = format->nr_fields;
	bool is_dynamic;

	if (!field || field->offset < 0 || field->offset > UINT16_MAX)
		return false;
	is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC;
	if (is_text && !is_dynamic) {
		if (field->size < 1 || field->size > UINT8_MAX)
			return false;
	} else if (field->size != 1 && field->size != 2 && field->size != 4 && field->size != 8) {
		return false;
	}

	format->fields[i].is_text = is_text;
	format->fields[i].is_dynamic = is_dynamic;
	format->fields[i].member = wanted->member;
	format->fields[i].offset = field->offset;
	format->fields[i].size = field->size;
	format->fields[i].is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	format->min_size = max_t(unsigned int, format->min_size, field->offset + field->size);
	if (wanted->member == offsetof(struct timer_event, now))
		format->jiffies_bits = 8 * field->size;
	format->nr_fields++;
	return true;
}

/* Leaves @format->tp NULL for an event that is not in timer_tracepoints[]. */
int timer_format__init(struct timer_format *format, struct evsel *evsel)
{
	static const struct timer_field common_flags = FIELD(common_flags);
	static const struct timer_field common_pid = FIELD(common_pid);
	const struct timer_field *field = &common_flags;
	const struct timer_tracepoint *tp;
	struct tep_event *event;

	memset(format, 0, sizeof(*format));
	event = evsel__tp_format(evsel);
	if (!event)
		return 0;

	for (tp = timer_tracepoints; tp->name; tp++) {
		if (!strcmp(tp->sys, event->system) && !strcmp(tp->name, event->name))
			break;
	}
	if (!tp->name)
		return 0;

	if (!add_field(format, event, field))
		goto missing;
	if (add_field(format, event, &common_pid))
		format->has |= TIMER_HAS_PID;
	for (field = tp->fields; field->name; field++) {
		if (add_field(format, event, field))
			format->has |= field->feature;
		else if (field->feature)
			format->lacks |= field->feature;
		else
			goto missing;
	}
	format->has &= ~format->lacks;
	format->swap = evsel->needs_swap;
	format->tp = tp;
	return 0;

missing:
	pr_err("%s:%s has no field '%s': the recording kernel is too old.\n",
	       tp->sys, tp->name, field->name);
	return -EINVAL;
}

static s64 read_field(const void *p, int size, bool is_signed, bool swap)
{
	u64 v64;
	u32 v32;
	u16 v16;

	switch (size) {
	case 8:
		memcpy(&v64, p, sizeof(v64));
		return swap ? bswap_64(v64) : v64;
	case 4:
		memcpy(&v32, p, sizeof(v32));
		v32 = swap ? bswap_32(v32) : v32;
		return is_signed ? (s64)(s32)v32 : (s64)v32;
	case 2:
		memcpy(&v16, p, sizeof(v16));
		v16 = swap ? bswap_16(v16) : v16;
		return is_signed ? (s16)v16 : v16;
	default:
		return *(const u8 *)p;
	}
}

static void read_text(char *to, const struct timer_format *format, int i,
		      const struct perf_sample *sample)
{
	u32 offset = format->fields[i].offset, len = format->fields[i].size;

	if (format->fields[i].is_dynamic) {
		u32 location = read_field(sample->raw_data + offset, len, false, format->swap);

		offset = min(location & 0xffff, sample->raw_size);
		len = min(location >> 16, sample->raw_size - offset);
	}
	len = min_t(u32, len, TIMER_NAME_SIZE - 1);
	memcpy(to, sample->raw_data + offset, len);
	to[len] = '\0';
}

int timer_format__decode(const struct timer_format *format, struct perf_sample *sample,
			 struct timer_event *ev)
{
	if (sample->raw_size < format->min_size) {
		pr_err("A sample of %s:%s is shorter than its format: the file is damaged.\n",
		       format->tp->sys, format->tp->name);
		return -EINVAL;
	}

	ev->function = 0;
	for (int i = 0; i < format->nr_fields; i++) {
		s64 *member = (void *)ev + format->fields[i].member;

		if (format->fields[i].is_text)
			read_text((char *)member, format, i, sample);
		else
			*member = read_field(sample->raw_data + format->fields[i].offset,
					     format->fields[i].size, format->fields[i].is_signed,
					     format->swap);
	}

	if (ev->common_flags & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_NMI))
		ev->ctx = TIMER_CTX_HARD;
	else if (ev->common_flags & TRACE_FLAG_SOFTIRQ)
		ev->ctx = TIMER_CTX_SOFT;
	else
		ev->ctx = TIMER_CTX_TASK;

	ev->kind = format->tp->kind;
	ev->tracepoint = format->tp->name;
	ev->wheel = format->tp->wheel;
	ev->has = format->has;
	ev->jiffies_bits = format->jiffies_bits;
	ev->cpu = sample->cpu;
	ev->pid = sample->pid;
	ev->tid = sample->tid;
	ev->global_task = ev->task;
	if (!(ev->has & TIMER_HAS_PID))
		ev->common_pid = ev->tid;
	ev->time = sample->time;
	ev->callchain = sample->callchain;
	ev->sample = sample;
	ev->cgroup = sample->evsel->core.attr.sample_type & PERF_SAMPLE_CGROUP ? sample->cgroup : 0;
	return 0;
}
