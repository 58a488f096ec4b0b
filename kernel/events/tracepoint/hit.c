// SPDX-License-Identifier: GPL-2.0
/*
 * Taking a hit from the probe to each of its listeners. hit.h has the overview.
 */
#include "hit.h"
#include "sample.h"

DEFINE_PER_CPU_ALIGNED(struct perf_hit_cpu, perf_hit_cpu);
EXPORT_PER_CPU_SYMBOL_GPL(perf_hit_cpu);

static __always_inline struct perf_trace_hit *perf_tp_hit_of(void *record)
{
	return &container_of(record, struct perf_trace_scratch, record)->hit;
}

static __always_inline bool perf_tp_needs_record(struct perf_event *event)
{
	/*
	 * If a filter is being set right now, it may apply to this hit or not.
	 * A hit while the PMU is disabled is missed: perf_tp_event_gets() counts it.
	 */
	return (event->tp.flags & (PERF_TP_SAMPLES | PERF_TP_USER_ONLY)) ||
	       READ_ONCE(event->tp.top->filter) || perf_tp_pmu_disabled(event);
}

static __always_inline void perf_tp_count_one(struct perf_event *event, u64 count)
{
	if (likely(!(event->hw.state & PERF_HES_STOPPED)))
		local64_add(count, &event->count);
}

/* Returns the first event, from @event on, that needs the record. */
static __always_inline struct perf_event *
perf_tp_count(struct perf_event *event, u64 count)
{
	for_each_listener_from(event) {
		if (perf_tp_needs_record(event))
			break;
		perf_tp_count_one(event, count);
	}

	return event;
}

/* False if @task, the target of a hit of @call, has no event that could get it. */
static __always_inline bool perf_tp_target_listens(struct trace_event_call *call,
						   struct task_struct *task)
{
	struct perf_event_context *ctx;

	if (!perf_trace_has_target(call, task))
		return false;

	ctx = rcu_dereference_sched(task->perf_event_ctxp);
	return ctx && !RB_EMPTY_ROOT(&ctx->tp_targets);
}

/* Take the recursion context @rctx, which is free, and start a record in its scratch. */
static __always_inline void *
perf_tp_hold(unsigned long rctx, struct trace_event_call *call, struct perf_event *first,
	     u64 count, struct task_struct *task, bool bpf)
{
	struct perf_trace_scratch *scratch = __this_cpu_read(perf_hit_cpu.scratch[rctx]);

	current->perf_recursion[rctx] = PERF_RECURSION_HELD;
	barrier();

	scratch->hit.first = first;
	scratch->hit.bpf = bpf ? call : NULL;
	scratch->hit.task = task;
	scratch->hit.count = count;
	((struct trace_entry *)scratch->record)->type = call->event.type;

	return scratch->record;
}

/**
 * perf_trace_begin - start a hit of a trace event
 * @call:	the trace event
 * @count:	what the hit adds to a counter
 * @task:	the hit's target, or NULL
 *
 * Return: NULL if the hit is over. Otherwise a buffer for its record: the
 * caller passes it to perf_trace_pad(), fills in it and perf_regs_before(), and
 * calls perf_trace_submit(), all with preemption disabled.
 */
void *perf_trace_begin(struct trace_event_call *call, u64 count, struct task_struct *task)
{
	unsigned long rctx = likely(in_task()) ? 0 : interrupt_context_level();
	struct perf_event *event;

	lockdep_assert_preemption_disabled();

	if (unlikely(task) && !perf_tp_target_listens(call, task))
		task = NULL;

	if (unlikely(current->perf_recursion[rctx]))
		return perf_tp_miss_nested(call, task);

	/* A BPF program reads the record, and decides for the counters too. */
	if (unlikely(bpf_prog_array_valid(call)))
		return perf_tp_hold(rctx, call, perf_trace_listeners(call), count, task, true);

	/* Counting causes no hit, so it needs no recursion context. */
	event = perf_tp_count(perf_trace_listeners(call), count);
	if (event)
		return perf_tp_hold(rctx, call, event, count, task, false);

	return unlikely(task) ? perf_tp_hold(rctx, call, NULL, count, task, false) : NULL;
}
EXPORT_SYMBOL_GPL(perf_trace_begin);

/**
 * perf_trace_count_only - count a hit, if that is all that its listeners want
 * @first:	the first listener
 *
 * This is for a probe that may sleep or migrate while it builds its record. The
 * list can change meanwhile, so such a probe cannot serve some listeners first
 * and resume the iteration later, as perf_trace_begin() lets the others do.
 * Call it after the BPF programs have run.
 *
 * Return: true if all listeners have counted the hit, false if none has.
 */
bool perf_trace_count_only(struct perf_event *first)
{
	struct perf_event *event = first;
	unsigned long flags;

	if (first->tp.flags & PERF_TP_SAMPLES)
		return false;

	/* The list changes only in an IPI. Raw, so as not to cause a hit. */
	raw_local_irq_save(flags);

	for_each_listener_from(event) {
		if (perf_tp_needs_record(event)) {
			raw_local_irq_restore(flags);
			return false;
		}
	}

	if (unlikely(current->perf_recursion[interrupt_context_level()])) {
		perf_trace_miss_recursion(first);
	} else {
		for_each_listener_from(first)
			perf_tp_count_one(first, 1);
	}

	raw_local_irq_restore(flags);
	return true;
}

void perf_trace_oversize(void *record)
{
	struct perf_trace_hit *hit = perf_tp_hit_of(record);

	perf_trace_miss(hit->first, PERF_MISS_SIZE);
	put_recursion_context(current->perf_recursion, hit->rctx);
}
EXPORT_SYMBOL_GPL(perf_trace_oversize);

bool perf_tp_filter_match_ctx(struct event_filter *filter, struct perf_trace_hit *hit)
{
	perf_tp_hit_fill_ctx(hit);

	return filter_match_preds(filter, hit->record);
}

static __always_inline void perf_tp_finish(struct perf_trace_hit *hit, bool vetoed)
{
	/*
	 * If we got specified a target task, also iterate its context and
	 * deliver this event there too.
	 */
	if (unlikely(hit->task) && hit->task != current)
		perf_tp_event_target_task(hit, vetoed);

	put_recursion_context(current->perf_recursion, hit->rctx);
}

/* Give @hit to @event and the listeners after it, and then to its target. */
static __always_inline void __perf_tp_deliver(struct perf_trace_hit *hit,
					      struct perf_event *event, bool vetoed)
{
	/*
	 * Per being a tracepoint, this runs with preemption disabled.
	 */
	lockdep_assert_preemption_disabled();

	for_each_listener_from(event) {
		if (!perf_tp_event_match(event, hit))
			continue;

		if (unlikely(event->hw.state & PERF_HES_STOPPED) ||
		    !perf_tp_event_gets(event, vetoed))
			continue;

		if (!(event->tp.flags & PERF_TP_SAMPLES))
			local64_add(hit->count, &event->count);
		else
			perf_tp_event_sample(event, hit);
	}

	perf_tp_finish(hit, vetoed);
}

static noinline void perf_tp_deliver(struct perf_trace_hit *hit, struct perf_event *event)
{
	__perf_tp_deliver(hit, event, false);
}

static noinline void perf_tp_deliver_vetoed(struct perf_trace_hit *hit, struct perf_event *event)
{
	__perf_tp_deliver(hit, event, true);
}

/* The same from a usual listener on. Only this has the writer, and its large stack frame. */
static noinline void perf_tp_deliver_usual(struct perf_trace_hit *hit, struct perf_event *event)
{
	for (;;) {
		perf_tp_usual_sample(event, hit);

		event = perf_next_listener(event);
		if (!event)
			return perf_tp_finish(hit, false);
		if (perf_tp_filter(event) || !perf_tp_is_usual(event))
			return perf_tp_deliver(hit, event);
	}
}

/*
 * Move *@first on to the first listener that may want @record. Returns true if
 * that one is for perf_tp_deliver_usual().
 */
static __always_inline bool perf_tp_gates(struct perf_event **first, void *record)
{
	struct perf_event *event = *first;
	bool usual = false;

	for_each_listener_from(event) {
		struct event_filter *filter = perf_tp_filter(event);

		if (!filter)
			usual = perf_tp_is_usual(event);
		if (!filter || !filter_gate_rejects(&filter->gate, record))
			break;
	}

	*first = event;
	return usual;
}

/* Deliver a hit whose registers are not those in the scratch, and whose programs have run. */
static __always_inline void
perf_tp_deliver_regs(struct perf_event *first, void *record, int size, struct pt_regs *regs,
		     u64 count, struct task_struct *task, int rctx, bool vetoed)
{
	struct perf_trace_hit hit __uninitialized;
	struct trace_entry *entry = record;
	bool usual;

	entry->pid = current->pid;
	usual = perf_tp_gates(&first, record);

	hit.task = task;
	hit.regs = regs;
	hit.record = record;
	hit.count = count;
	hit.size = size;
	hit.rctx = rctx;
	hit.has_ip = false;
	hit.has_ctx = false;
	hit.has_callchain = false;

	if (unlikely(vetoed))
		perf_tp_deliver_vetoed(&hit, first);
	else if (usual)
		perf_tp_deliver_usual(&hit, first);
	else
		perf_tp_deliver(&hit, first);
}

void perf_tp_event(u16 event_type, u64 count, void *record, int entry_size,
		   struct pt_regs *regs, struct perf_event *first, int rctx,
		   struct task_struct *task, bool vetoed)
{
	((struct trace_entry *)record)->type = event_type;
	perf_tp_deliver_regs(first, record, entry_size, regs, count, task, rctx, vetoed);
}
EXPORT_SYMBOL_GPL(perf_tp_event);

static noinline void perf_tp_submit_bpf(void *record, int size)
{
	struct perf_trace_hit *hit = perf_tp_hit_of(record);
	struct trace_entry *entry = record;
	bool passed;

	hit->size = size;
	*(struct pt_regs **)entry = hit->regs;
	passed = trace_call_bpf(hit->bpf, entry);

	entry->type = hit->bpf->event.type;
	entry->pid = current->pid;
	hit->ip = instruction_pointer(hit->regs);
	hit->has_ctx = false;
	hit->has_callchain = false;

	if (passed)
		perf_tp_deliver(hit, hit->first);
	else
		__perf_tp_deliver(hit, hit->first, true);
}

/* End a hit that perf_trace_begin() started, now that its record is filled in. */
void perf_trace_submit(void *record, int size)
{
	struct perf_trace_hit *hit = perf_tp_hit_of(record);
	struct trace_entry *entry = record;
	struct perf_event *event = hit->first;
	bool usual;

	if (unlikely(hit->bpf))
		return perf_tp_submit_bpf(record, size);

	entry->pid = current->pid;

	usual = perf_tp_gates(&event, record);
	if (!event && likely(!hit->task))
		return put_recursion_context(current->perf_recursion, hit->rctx);

	hit->size = size;
	hit->ip = instruction_pointer(perf_regs_before(record));
	hit->has_ctx = false;
	hit->has_callchain = false;

	if (likely(usual))
		perf_tp_deliver_usual(hit, event);
	else
		perf_tp_deliver(hit, event);
}
EXPORT_SYMBOL_GPL(perf_trace_submit);

/* The same for a system call, which has the user's @regs and has run its programs already. */
void perf_trace_submit_syscall(void *record, int size, struct pt_regs *regs, bool vetoed)
{
	struct perf_trace_hit *hit = perf_tp_hit_of(record);

	perf_tp_deliver_regs(hit->first, record, size, regs, 1, NULL, hit->rctx, vetoed);
}
