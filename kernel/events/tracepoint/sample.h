/* SPDX-License-Identifier: GPL-2.0 */
/* The short way from a hit to a sample. sample.c has the others. */
#ifndef _KERNEL_EVENTS_TRACEPOINT_SAMPLE_H
#define _KERNEL_EVENTS_TRACEPOINT_SAMPLE_H

#include <linux/sched/clock.h>

#include "../output.h"
#include "hit.h"

/* What perf record asks of a tracepoint, with or without one of the ids. */
#define PERF_TP_USUAL_FIELDS	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |	\
				 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
#define PERF_TP_USUAL_IDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)

void perf_tp_event_sample(struct perf_event *event, struct perf_trace_hit *hit);
void perf_tp_output_sample(struct perf_event *event, struct perf_trace_hit *hit);
struct perf_callchain_entry *perf_tp_callchain(struct perf_event *event,
					       struct perf_trace_hit *hit);

/* A limit and SIGIO can be set after the open, and make an overflow more than a sample. */
static __always_inline bool perf_tp_still_plain(struct perf_event *event)
{
	return !(atomic_read(&event->event_limit) | (unsigned long)event->tp.top->fasync);
}

/*
 * Writing a tracepoint's sample straight into the ring buffer.
 *
 * The general path gathers a sample in a struct perf_sample_data, works out its
 * size, and copies it out, because a PMU driver may have supplied any part of it
 * and a record may straddle pages. No driver is involved in a tracepoint hit,
 * and the fields that tools ask for with one have a size that was known at open.
 * So claim the space first, and store each value where it belongs.
 *
 * This is a shortcut and never the only way. It takes the fields up to and
 * including PERF_SAMPLE_RAW, whose order is ABI, and PERF_SAMPLE_CGROUP; any other
 * field, including any that is added later, and any unusual state of the buffer goes
 * the general way. The tp_records selftest holds the two against each other.
 */

static __always_inline u64 *put_u32_pair(u64 *p, u32 first, u32 second)
{
	u32 *half = (u32 *)p;

	half[0] = first;
	half[1] = second;

	return p + 1;
}

/* Interrupts are off, which holds up RCU. */
static __always_inline u64 current_perf_cgroup_id(void)
{
#ifdef CONFIG_CGROUP_PERF
	return cgroup_id(task_css_check(current, perf_event_cgrp_id, 1)->cgroup);
#else
	return 0;
#endif
}

/* Returns false if nothing was written, and the general path has to do it. */
static __always_inline bool
perf_tp_write_sample(struct perf_event *event, struct perf_trace_hit *hit, const u32 type)
{
	struct perf_output_handle handle __uninitialized;
	struct perf_event *top = event->tp.top;
	struct perf_event_header *header;
	unsigned int size;
	u64 time = 0, *p, *end;

	if (unlikely(perf_guest_state()))
		return false;

	if (unlikely(!hit->has_ip)) {
		hit->has_ip = true;
		hit->ip = perf_arch_instruction_pointer(hit->regs);
		hit->misc = perf_arch_misc_flags(hit->regs);
	}

	size = event->tp.size;
	if (unlikely(type & PERF_SAMPLE_CALLCHAIN)) {
		/* Once: a BPF program on what we call next may reuse the buffer. */
		hit->callchain_nr = READ_ONCE(perf_tp_callchain(event, hit)->nr);
		size += struct_size(hit->callchain, ip, hit->callchain_nr);
	}
	if (likely(type & PERF_SAMPLE_RAW))
		size += round_up(sizeof(u32) + hit->size, sizeof(u64));

	/* Interrupts are off, which is all that local_clock() would see to. */
	if (likely(type & PERF_SAMPLE_TIME))
		time = likely(top->clock == local_clock) ? local_clock_noinstr() : top->clock();

	header = perf_output_reserve(&handle, top, size);
	if (unlikely(!header))
		return false;

	header->type = PERF_RECORD_SAMPLE;
	header->size = size;
	header->misc = hit->misc;
	p = (u64 *)(header + 1);

	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = top->id;
	if (likely(type & PERF_SAMPLE_IP))
		*p++ = hit->ip;
	if (likely(type & PERF_SAMPLE_TID)) {
		perf_event_current_ids(top, (u32 *)p, (u32 *)p + 1);
		p++;
	}
	if (likely(type & PERF_SAMPLE_TIME))
		*p++ = time;
	if (type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)) {
		if (type & PERF_SAMPLE_ADDR)
			*p++ = 0;
		if (type & PERF_SAMPLE_ID)
			*p++ = top->id;
		if (type & PERF_SAMPLE_STREAM_ID)
			*p++ = event->id;
	}
	if (likely(type & PERF_SAMPLE_CPU))
		p = put_u32_pair(p, smp_processor_id(), 0);
	if (likely(type & PERF_SAMPLE_PERIOD))
		*p++ = hit->count;
	if (unlikely(type & PERF_SAMPLE_CALLCHAIN)) {
		*p++ = hit->callchain_nr;
		memcpy(p, hit->callchain->ip, hit->callchain_nr * sizeof(u64));
		p += hit->callchain_nr;
	}

	end = (void *)header + size;
	if (unlikely(type & PERF_SAMPLE_CGROUP))
		*--end = current_perf_cgroup_id();
	if (likely(type & PERF_SAMPLE_RAW)) {
		u32 *raw = (u32 *)p;

		end[-1] = 0;
		raw[0] = (void *)end - (void *)(raw + 1);
		memcpy(raw + 1, hit->record, hit->size);
	}

	if (event->tp.flags & PERF_TP_WAKEUP_EVENTS)
		perf_output_count_sample(&handle, event);
	perf_output_commit(&handle);

	return true;
}

/*
 * Count and sample @hit for @event, given that it is exactly one sample with no
 * other consequence. @type is event->tp.fields, and @direct its PERF_TP_DIRECT.
 */
static __always_inline void
perf_tp_one_sample(struct perf_event *event, struct perf_trace_hit *hit, u32 type, bool direct)
{
	local64_add(hit->count, &event->count);

	if (likely(type & PERF_SAMPLE_RAW))
		perf_tp_hit_fill_ctx(hit);

	/* As in perf_swevent_event(): keep @event from being removed. */
	guard(irqsave)();
	if (unlikely(event->state != PERF_EVENT_STATE_ACTIVE ||
		     event->hw.interrupts == MAX_INTERRUPTS))
		return;

	if (unlikely(!direct || !perf_tp_write_sample(event, hit, type)))
		perf_tp_output_sample(event, hit);
}

/* Whether @event, which has no filter, takes every hit as one sample with the usual fields. */
static __always_inline bool perf_tp_is_usual(struct perf_event *event)
{
	return (event->tp.flags & PERF_TP_USUAL) && perf_tp_still_plain(event) &&
	       !(event->hw.state | __this_cpu_read(perf_hit_cpu.nr_disabled));
}

/* perf_tp_event_sample(), with most of the writer's tests decided by the compiler. */
static __always_inline void
perf_tp_usual_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	u32 ids = event->tp.fields & PERF_TP_USUAL_IDS;

	perf_tp_one_sample(event, hit, PERF_TP_USUAL_FIELDS | ids, true);
}

#endif /* _KERNEL_EVENTS_TRACEPOINT_SAMPLE_H */
