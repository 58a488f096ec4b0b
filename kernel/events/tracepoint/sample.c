// SPDX-License-Identifier: GPL-2.0
/*
 * Turning a hit into a sample for one listener: choosing the way at open, and
 * the ways that sample.h does not have. hit.h has the overview.
 */
#include "sample.h"

/* Out of line, so that the other ways do not pay for @data. */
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

/* The fields that perf_tp_write_sample() knows. Each of the first takes one u64. */
#define PERF_TP_FIXED_FIELDS						\
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
	 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |		\
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |	\
	 PERF_SAMPLE_CGROUP)
#define PERF_TP_DIRECT_FIELDS	(PERF_TP_FIXED_FIELDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

void perf_tp_sample_setup(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct perf_listener *tp = &event->tp;

	if (event->parent) {
		*tp = event->parent->tp;
		tp->flags |= PERF_TP_CHILD;
		return;
	}

	tp->top = event;
	tp->fields = attr->sample_type & PERF_TP_DIRECT_FIELDS;
	tp->size = sizeof(struct perf_event_header) +
		   hweight32(tp->fields & PERF_TP_FIXED_FIELDS) * sizeof(u64);

	if (is_sampling_event(event))
		tp->flags |= PERF_TP_SAMPLES;
	if (attr->exclude_kernel)
		tp->flags |= PERF_TP_USER_ONLY;
	if (attr->wakeup_events && !attr->watermark)
		tp->flags |= PERF_TP_WAKEUP_EVENTS;
	if (bitmap_subset((const unsigned long *)attr, (const unsigned long *)&perf_tp_plain_attr,
			  BITS_PER_TYPE(*attr)))
		tp->flags |= PERF_TP_PLAIN;
	if (tp->fields == attr->sample_type && event->overflow_handler == perf_event_output_forward)
		tp->flags |= PERF_TP_DIRECT;
	if ((tp->flags & ~PERF_TP_WAKEUP_EVENTS) ==
	    (PERF_TP_SAMPLES | PERF_TP_PLAIN | PERF_TP_DIRECT) &&
	    (tp->fields & ~PERF_TP_USUAL_IDS) == PERF_TP_USUAL_FIELDS)
		tp->flags |= PERF_TP_USUAL;
}

/* perf_callchain(), unwinding once for all the listeners that want the same. */
struct perf_callchain_entry *perf_tp_callchain(struct perf_event *event,
					       struct perf_trace_hit *hit)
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
	if (hit->has_callchain && hit->callchain_key == key &&
	    hit->callchain_gen == __this_cpu_read(perf_callchain_generation[level]))
		return hit->callchain;

	/* Good for as long as this unwind is the buffer's only new use. */
	hit->callchain_gen = __this_cpu_read(perf_callchain_generation[level]) + 1;
	hit->callchain_key = key;
	hit->has_callchain = true;
	scoped_guard(rcu)
		hit->callchain = perf_callchain(event, hit->regs);

	return hit->callchain;
}

/* What __perf_event_overflow() comes down to if perf_tp_is_one_sample(). */
noinline void perf_tp_output_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	struct perf_sample_data data __uninitialized;
	struct perf_raw_record raw;

	perf_tp_sample_init(&data, &raw, event, hit);
	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		perf_sample_set_callchain(&data, perf_tp_callchain(event, hit));

	READ_ONCE(event->overflow_handler)(event, &data, hit->regs);
}

/*
 * Whether @hit is exactly one sample of @event, with no other consequence: no
 * period to keep and no throttling.
 */
static __always_inline bool
perf_tp_is_one_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	if (unlikely(!(event->tp.flags & PERF_TP_PLAIN) || !perf_tp_still_plain(event)))
		return false;

	return (event->tp.fields & PERF_SAMPLE_PERIOD) ||
	       (hit->count == 1 && event->hw.sample_period == 1);
}

void perf_tp_event_sample(struct perf_event *event, struct perf_trace_hit *hit)
{
	if (likely(perf_tp_is_one_sample(event, hit)))
		perf_tp_one_sample(event, hit, event->tp.fields, event->tp.flags & PERF_TP_DIRECT);
	else
		perf_tp_event_overflow(event, hit);
}
