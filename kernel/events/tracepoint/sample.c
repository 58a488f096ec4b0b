// SPDX-License-Identifier: GPL-2.0
/*
 * Turning a hit into a sample for one listener. hit.h has the overview.
 */
#include "hit.h"

/* Out of line, so that a hit which is not sampled does not pay for @data. */
static noinline void perf_tp_event_overflow(struct perf_event *event,
					    struct perf_trace_hit *hit)
{
	struct perf_sample_data data __uninitialized;
	struct perf_raw_record raw;

	perf_tp_sample_init(&data, &raw, event, hit);
	perf_swevent_event(event, hit->count, &data, hit->regs);
}

/*
 * The attributes that are known to add nothing to what __perf_event_overflow()
 * does. An event with any other bit set, such as freq, sigtrap or one that is
 * added later, always goes through that function.
 */
static const struct perf_event_attr perf_tp_plain_attr = {
	.type = U32_MAX, .size = U32_MAX,
	.config = U64_MAX, .config1 = U64_MAX, .config2 = U64_MAX,

	/* When it counts */
	.disabled = 1, .enable_on_exec = 1, .remove_on_exec = 1,
	.inherit = 1, .inherit_thread = 1, .inherit_stat = 1,
	.pinned = 1, .exclusive = 1,
	.exclude_user = 1, .exclude_kernel = 1, .exclude_hv = 1, .exclude_idle = 1,
	.exclude_host = 1, .exclude_guest = 1, .bypass_bpf = 1,

	/* What a sample holds */
	.sample_period = U64_MAX, .sample_type = U64_MAX, .read_format = U64_MAX,
	.sample_regs_user = U64_MAX, .sample_regs_intr = U64_MAX,
	.sample_stack_user = U32_MAX, .sample_max_stack = U16_MAX,
	.exclude_callchain_kernel = 1, .exclude_callchain_user = 1,
	.defer_callchain = 1, .precise_ip = 3, .use_clockid = 1, .clockid = -1,

	/* The buffer, and the other records in it */
	.watermark = 1, .wakeup_events = U32_MAX, .write_backward = 1,
	.sample_id_all = 1, .task = 1, .comm = 1, .comm_exec = 1,
	.mmap = 1, .mmap2 = 1, .mmap_data = 1, .build_id = 1,
	.context_switch = 1, .namespaces = 1, .cgroup = 1,
	.ksymbol = 1, .bpf_event = 1, .text_poke = 1, .defer_output = 1,
};

void perf_tp_sample_setup(struct perf_event *event)
{
	if (event->parent)
		event->tp_plain = event->parent->tp_plain;
	else
		event->tp_plain = bitmap_subset((const unsigned long *)&event->attr,
						(const unsigned long *)&perf_tp_plain_attr,
						BITS_PER_TYPE(event->attr));
}

/*
 * Whether @hit is exactly one sample of @event, with no other consequence: no
 * period to keep and no throttling. A limit and SIGIO can be set after the open.
 */
static __always_inline bool
perf_tp_is_one_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	if (!event->tp_plain || atomic_read(&event->event_limit) || *perf_event_fasync(event))
		return false;

	return (event->attr.sample_type & PERF_SAMPLE_PERIOD) ||
	       (hit->count == 1 && event->hw.sample_period == 1);
}

/* perf_callchain(), unwinding once for all the listeners that want the same. */
static __always_inline struct perf_callchain_entry *
perf_tp_callchain(struct perf_event *event, struct perf_trace_hit *hit)
{
	struct task_struct *task = READ_ONCE(event->ctx->task);
	int level = interrupt_context_level();
	u32 key;

	key = event->attr.sample_max_stack << 4 |
	      event->attr.exclude_callchain_kernel << 3 |
	      event->attr.exclude_callchain_user << 2 |
	      event->attr.defer_callchain << 1 |
	      (task && task != current);

	/* BPF's stack helpers use the same buffer, and may have run meanwhile. */
	if (hit->callchain && hit->callchain_key == key &&
	    hit->callchain_gen == __this_cpu_read(perf_callchain_generation[level]))
		return hit->callchain;

	/* Good for as long as this unwind is the buffer's only new use. */
	hit->callchain_gen = __this_cpu_read(perf_callchain_generation[level]) + 1;
	hit->callchain_key = key;
	scoped_guard(rcu)
		hit->callchain = perf_callchain(event, hit->regs);

	return hit->callchain;
}

/* What __perf_event_overflow() comes down to if perf_tp_is_one_sample(). */
static noinline void perf_tp_output_sample(struct perf_event *event,
					   struct perf_trace_hit *hit)
{
	struct perf_sample_data data __uninitialized;
	struct perf_raw_record raw;

	perf_tp_sample_init(&data, &raw, event, hit);
	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		perf_sample_set_callchain(&data, perf_tp_callchain(event, hit));

	READ_ONCE(event->overflow_handler)(event, &data, hit->regs);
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
 * including PERF_SAMPLE_RAW, whose order is ABI; any other field, including any
 * that is added later, and any unusual state of the buffer goes the general way.
 * The tp_records selftest holds the two against each other.
 */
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
static void perf_tp_one_sample(struct perf_event *event, struct perf_trace_hit *hit)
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

void perf_tp_event_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	if (likely(perf_tp_is_one_sample(event, hit)))
		perf_tp_one_sample(event, hit);
	else
		perf_tp_event_overflow(event, hit);
}
