// SPDX-License-Identifier: GPL-2.0
/*
 * Giving a hit to the events of the task that it names, its target.
 *
 * Those events are on no list of listeners, because their task is not running
 * here. Each context keeps them in a tree, by CPU and tracepoint, and a hit
 * searches that under ctx->lock. The task that does run may belong to another
 * user, so a sample says nothing about it unless the event has ->tp_sees_current.
 */
#include "hit.h"

/*
 * Can @event get a hit that names its task as the target? It must be bound to a
 * CPU, as only that CPU may write to its buffer. And a synchronous signal cannot
 * be sent to another task.
 */
static bool is_tp_target_event(struct perf_event *event)
{
	return event->tp_event && event->attr.type == PERF_TYPE_TRACEPOINT &&
	       event->hw.target && event->cpu >= 0 && !event->attr.sigtrap;
}

void perf_tp_target_init(struct perf_event *event)
{
	if (!event->parent && is_tp_target_event(event))
		atomic_inc(&event->tp_event->perf_nr_targets);

	/* Whoever may not watch a CPU may not learn what else runs on it. */
	if (event->parent)
		event->tp_sees_current = event->parent->tp_sees_current;
	else if (is_tp_target_event(event) && is_sampling_event(event) &&
		 !event->attr.exclude_kernel)
		event->tp_sees_current = !perf_allow_cpu();
}

void perf_tp_target_exit(struct perf_event *event)
{
	if (!event->parent && is_tp_target_event(event))
		atomic_dec(&event->tp_event->perf_nr_targets);
}

#define __node_2_target(node)	rb_entry(node, struct perf_event, tp_target_node)

static inline u64 tp_target_key(int cpu, u16 type)
{
	return (u64)cpu << 16 | type;
}

static inline int tp_target_cmp(const void *key, const struct rb_node *node)
{
	struct perf_event *event = __node_2_target(node);
	u64 left = *(const u64 *)key, right = tp_target_key(event->cpu, event->attr.config);

	return left < right ? -1 : left > right;
}

static inline bool tp_target_less(struct rb_node *a, const struct rb_node *b)
{
	struct perf_event *event = __node_2_target(a);
	u64 key = tp_target_key(event->cpu, event->attr.config);

	return tp_target_cmp(&key, b) < 0;
}

void perf_tp_target_add(struct perf_event *event, struct perf_event_context *ctx)
{
	if (is_tp_target_event(event))
		rb_add(&event->tp_target_node, &ctx->tp_targets, tp_target_less);
}

void perf_tp_target_del(struct perf_event *event, struct perf_event_context *ctx)
{
	if (is_tp_target_event(event))
		rb_erase(&event->tp_target_node, &ctx->tp_targets);
}

/*
 * The registers and the user stack are those of current, which the owner of
 * @event may have no right to see. perf_callchain() has its own check.
 */
static void perf_tp_target_hide_regs(struct perf_event *event,
				     struct perf_sample_data *data)
{
	const struct perf_regs none = { .abi = PERF_SAMPLE_REGS_ABI_NONE };

	data->regs_user = none;
	data->regs_intr = none;
	data->sample_flags |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR;

	if (event->attr.sample_type & PERF_SAMPLE_REGS_USER)
		data->dyn_size += sizeof(none.abi);
	if (event->attr.sample_type & PERF_SAMPLE_REGS_INTR)
		data->dyn_size += sizeof(none.abi);
}

/* Without ->tp_sees_current, the same goes for its place in the kernel. */
static void perf_tp_target_hide_stack(struct perf_event *event,
				      struct perf_sample_data *data)
{
	static struct perf_callchain_entry empty;

	data->ip = 0;
	data->callchain = &empty;
	data->sample_flags |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;

	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		data->dyn_size += sizeof(empty.nr);
}

static void perf_tp_target_sample(struct perf_event *event,
				  struct perf_trace_hit *hit)
{
	struct perf_sample_data data;
	struct perf_raw_record raw;

	/* Cannot sample or pause an AUX event that is not running. */
	if (event->aux_event)
		return;

	/* The raw record has current's pid. Only an LSM permits it and not this. */
	if (!event->tp_sees_current && (event->attr.sample_type & PERF_SAMPLE_RAW))
		return;

	perf_tp_sample_init(&data, &raw, event, hit);
	perf_tp_target_hide_regs(event, &data);
	if (!event->tp_sees_current)
		perf_tp_target_hide_stack(event, &data);

	perf_swevent_sample_inactive(event, hit->count, &data, hit->regs);
}

DEFINE_PER_CPU(unsigned long, perf_tp_serial);

/*
 * The running task's events have had the hit, and the target's must not repeat
 * it. An event and its children have one count and one buffer. And a tool that
 * attaches to running threads gives their separate events one buffer too.
 *
 * Mark those events and buffers with a new number, and return it. Only this CPU
 * uses the marks of what is bound to it.
 */
static unsigned long perf_tp_mark_served(struct trace_event_call *call,
					 struct perf_trace_hit *hit, bool vetoed)
{
	unsigned long serial = this_cpu_inc_return(perf_tp_serial);
	struct perf_event *event;

	for_each_listener(event, call) {
		struct perf_event *top = event->parent ?: event;
		struct perf_buffer *rb = rcu_dereference(top->rb);

		if (event->cpu < 0)
			continue;

		top->tp_served = serial;
		if (!rb || !is_sampling_event(event) || event->attr.exclude_kernel ||
		    (event->hw.state & PERF_HES_STOPPED) || (vetoed && !event->attr.bypass_bpf))
			continue;
		if (perf_tp_filter_match(event, hit))
			rb->tp_served = serial;
	}

	return serial;
}

static void __perf_tp_event_target_task(struct perf_event *event, unsigned long served,
					struct perf_trace_hit *hit, bool vetoed)
{
	struct perf_event *top = event->parent ?: event;
	struct perf_buffer *rb = rcu_dereference(top->rb);

	if (!perf_tp_event_waits(event) || top->tp_served == served)
		return;
	if (!perf_tp_event_match(event, hit) || !perf_tp_event_gets(event, vetoed))
		return;

	local64_add(hit->count, &event->count);
	if (!is_sampling_event(event) || (rb && rb->tp_served == served))
		return;

	/* This covers the ids in the records of loss and of throttling too. */
	if (!event->tp_sees_current)
		__this_cpu_write(perf_stand_in, hit->task);
	perf_tp_target_sample(event, hit);
	__this_cpu_write(perf_stand_in, NULL);
}

void perf_tp_event_target_task(struct perf_trace_hit *hit, bool vetoed)
{
	struct trace_entry *entry = hit->record;
	struct task_struct *task = hit->task;
	struct perf_event_context *ctx;
	unsigned long flags, served = 0;
	struct rb_node *node;
	u64 key;

	perf_tp_hit_fill_ctx(hit);

	guard(rcu)();
	for (;;) {
		ctx = rcu_dereference(task->perf_event_ctxp);
		if (!ctx || RB_EMPTY_ROOT(&ctx->tp_targets))
			return;

		/* A context switch may swap it for a clone until it is locked. */
		raw_spin_lock_irqsave(&ctx->lock, flags);
		if (ctx == rcu_access_pointer(task->perf_event_ctxp))
			break;
		raw_spin_unlock_irqrestore(&ctx->lock, flags);
	}

	key = tp_target_key(smp_processor_id(), entry->type);
	rb_for_each(node, &key, &ctx->tp_targets, tp_target_cmp) {
		struct perf_event *event = __node_2_target(node);

		if (!served)
			served = perf_tp_mark_served(event->tp_event, hit, vetoed);
		__perf_tp_event_target_task(event, served, hit, vetoed);
	}
	raw_spin_unlock_irqrestore(&ctx->lock, flags);
}
