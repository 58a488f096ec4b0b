// SPDX-License-Identifier: GPL-2.0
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
 * including PERF_SAMPLE_RAW, whose order is ABI; any other field, including any
 * that is added later, and any unusual state of the buffer goes the general way.
 * The tp_records selftest holds the two against each other.
 */
#include <linux/perf_event.h>
#include <linux/trace_events.h>

#include "internal.h"

#define PERF_TP_DIRECT_FIELDS						\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |		\
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |	\
	 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

static __always_inline u64 *put_u32_pair(u64 *p, u32 first, u32 second)
{
	u32 *half = (u32 *)p;

	half[0] = first;
	half[1] = second;

	return p + 1;
}

/* Returns false if nothing was written, and the general path has to do it. */
static bool perf_tp_write_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	struct perf_output_handle handle __uninitialized;
	struct perf_event *top = event->parent ?: event;
	struct perf_callchain_entry *callchain = NULL;
	const u64 type = event->attr.sample_type;
	struct perf_event_header *header;
	unsigned int size, depth = 0;
	u64 *p;

	if (unlikely((type & ~PERF_TP_DIRECT_FIELDS) ||
		     event->overflow_handler != perf_event_output_forward ||
		     perf_guest_state()))
		return false;

	size = sizeof(*header) + event->header_size + event->id_header_size;
	if (unlikely(type & PERF_SAMPLE_CALLCHAIN)) {
		callchain = perf_tp_callchain(event, hit);
		/* Once: a BPF program on what we call next may reuse the buffer. */
		depth = READ_ONCE(callchain->nr);
		size += struct_size(callchain, ip, depth);
	}
	if (likely(type & PERF_SAMPLE_RAW))
		size += round_up(sizeof(u32) + hit->size, sizeof(u64));

	header = perf_output_reserve(&handle, top, size);
	if (unlikely(!header))
		return false;

	header->type = PERF_RECORD_SAMPLE;
	header->size = size;
	header->misc = perf_arch_misc_flags(hit->regs);
	p = (u64 *)(header + 1);

	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = top->id;
	if (likely(type & PERF_SAMPLE_IP))
		*p++ = perf_arch_instruction_pointer(hit->regs);
	if (type & PERF_SAMPLE_TID) {
		perf_event_current_ids(event, (u32 *)p, (u32 *)p + 1);
		p++;
	}
	if (type & PERF_SAMPLE_TIME)
		*p++ = event->clock();
	if (type & PERF_SAMPLE_ADDR)
		*p++ = 0;
	if (type & PERF_SAMPLE_ID)
		*p++ = top->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*p++ = event->id;
	if (type & PERF_SAMPLE_CPU)
		p = put_u32_pair(p, smp_processor_id(), 0);
	if (type & PERF_SAMPLE_PERIOD)
		*p++ = hit->count;
	if (callchain) {
		*p++ = depth;
		memcpy(p, callchain->ip, depth * sizeof(u64));
		p += depth;
	}
	if (likely(type & PERF_SAMPLE_RAW)) {
		u64 *end = (void *)header + size;
		u32 *raw = (u32 *)p;

		end[-1] = 0;
		raw[0] = (void *)end - (void *)(raw + 1);
		memcpy(raw + 1, hit->record, hit->size);
	}

	perf_output_count_sample(&handle, event);
	perf_output_commit(&handle);

	return true;
}

/* Count and sample @hit for @event, given that perf_tp_is_one_sample(). */
void perf_tp_one_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	local64_add(hit->count, &event->count);

	if (likely(event->attr.sample_type & PERF_SAMPLE_RAW))
		perf_tp_hit_fill_ctx(hit);

	/* As in perf_swevent_event(): keep @event from being removed. */
	guard(irqsave)();
	if (unlikely(event->state != PERF_EVENT_STATE_ACTIVE ||
		     event->hw.interrupts == MAX_INTERRUPTS))
		return;

	if (unlikely(!perf_tp_write_sample(event, hit)))
		perf_tp_output_sample(event, hit);
}
