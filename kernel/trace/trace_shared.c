// SPDX-License-Identifier: GPL-2.0
/*
 * One evaluation of a hit, handed to several consumers.
 *
 * A consumer is perf, or one ftrace instance. To evaluate a hit is to run the
 * event's TP_fast_assign(), called the assign here, which fills in the record.
 *
 * An event's ftrace probe reserves space in the buffer of a trace_event_file,
 * runs the assign, and commits. When there are several consumers, the probe is
 * given a stand-in for that file, from struct trace_consumers. Reserving then
 * yields scratch memory, and committing copies the record to each instance and
 * passes it to perf. All of them see the same bytes after the header. Each keeps
 * its own filter, triggers, pid list and clock.
 *
 * The scratch is a per-CPU stack. Preemption is off, so hits nest strictly,
 * whether by interrupt, by NMI, or because an assign or a trigger causes a hit.
 * One per-CPU addition claims the space and counts the depth. No ring buffer is
 * there to stop an assign that keeps hitting itself, so the depth is limited.
 *
 * See Documentation/trace/single-evaluation.rst.
 */
#include <linux/percpu.h>
#include <linux/perf_listeners.h>
#include <linux/sizes.h>

#include "trace.h"
#include "trace_shared.h"

#define SCRATCH_SIZE	SZ_32K
#define MAX_DEPTH	8

/* scratch_used has the bytes in its low bits, and the depth above them. */
#define ONE_LEVEL	BIT(24)

struct shared_hit {
	struct task_struct	*task;
	u64			count;
	unsigned int		len;
	unsigned int		claim;
	u64			record[];
};

static DEFINE_PER_CPU(unsigned int, scratch_used);

/* Called before a hit can be shared by @set. The memory is kept for good. */
int trace_shared_init(struct trace_consumers *set)
{
	static void __percpu *scratch;

	if (!scratch)
		scratch = __alloc_percpu(SCRATCH_SIZE, sizeof(u64));

	set->scratch = scratch;
	return scratch ? 0 : -ENOMEM;
}

static struct trace_consumers *consumers_of(struct trace_event_file *shared)
{
	return container_of(shared, struct trace_consumers, shared);
}

static struct shared_hit *hit_of(struct trace_event_buffer *fbuffer)
{
	return fbuffer->entry - offsetof(struct shared_hit, record);
}

/* perf pads a record so that, with its u32 length, it fills whole u64. */
static unsigned long padded(unsigned long len)
{
	return ALIGN(len + sizeof(u32), sizeof(u64)) - sizeof(u32);
}

#ifdef CONFIG_PERF_EVENTS
static void perf_missed(struct trace_consumers *set, bool too_deep)
{
	if (set->perf)
		perf_trace_miss(perf_trace_listeners(set->shared.event_call),
				too_deep ? PERF_MISS_RECURSION : PERF_MISS_SIZE);
}

static __always_inline void deliver_to_perf(struct trace_event_call *call,
					    struct shared_hit *shared, unsigned long ip)
{
	struct pt_regs *regs;
	void *record;
	int size;

	if (!perf_trace_wanted(call, shared->task))
		return;

	record = perf_trace_begin(call, shared->count, shared->task);
	size = record ? perf_trace_pad(record, shared->len) : 0;
	if (!size)
		return;

	memcpy(record, shared->record, size);

	/* arm64's macro takes only an argument that is named as its field is. */
	regs = perf_regs_before(record);
	perf_arch_fetch_caller_regs(regs, ip);
	perf_trace_submit(record, size);
}
#else
static void perf_missed(struct trace_consumers *set, bool too_deep) { }
static void deliver_to_perf(struct trace_event_call *call, struct shared_hit *shared,
			    unsigned long ip)
{
}
#endif

/*
 * There is no room for a hit: tell everyone. Triggers do not fire, since one of
 * them may be what has filled the stack.
 */
static noinline void drop_hit(struct trace_consumers *set, bool too_deep)
{
	for (int i = 0; i < set->nr_files; i++) {
		struct trace_event_file *file = set->files[i];

		if (!(READ_ONCE(file->flags) & EVENT_FILE_FL_SOFT_DISABLED))
			ring_buffer_count_dropped(file->tr->array_buffer.buffer);
	}

	perf_missed(set, too_deep);
}

void *trace_shared_reserve(struct trace_event_buffer *fbuffer,
			   struct trace_event_file *shared, unsigned long len)
{
	unsigned int size, used;
	struct shared_hit *hit;

	lockdep_assert_preemption_disabled();

	size = ALIGN(padded(min_t(unsigned long, len, SCRATCH_SIZE)), sizeof(u64));
	size += sizeof(*hit);
	used = this_cpu_add_return(scratch_used, ONE_LEVEL + size);
	if (unlikely(used % ONE_LEVEL > SCRATCH_SIZE || used / ONE_LEVEL > MAX_DEPTH)) {
		this_cpu_sub(scratch_used, ONE_LEVEL + size);
		drop_hit(consumers_of(shared), used / ONE_LEVEL > MAX_DEPTH);
		return NULL;
	}

	/* Touch the space only while it is claimed. Pairs with the commit. */
	barrier();
	hit = this_cpu_ptr(consumers_of(shared)->scratch) + used % ONE_LEVEL - size;
	hit->task = NULL;
	hit->count = 1;
	hit->len = len;
	hit->claim = ONE_LEVEL + size;

	/* Holes and fields that the assign skips must not show an earlier record. */
	memset(hit->record, 0, size - sizeof(*hit));

	fbuffer->trace_ctx = tracing_gen_ctx_dec();
	fbuffer->trace_file = shared;
	fbuffer->entry = hit->record;

	return fbuffer->entry;
}

/* The values of __perf_count() and __perf_task(), for a class that has them. */
void trace_shared_set_target(struct trace_event_buffer *fbuffer, u64 count,
			     struct task_struct *task)
{
	hit_of(fbuffer)->count = count;
	hit_of(fbuffer)->task = task;
}
EXPORT_SYMBOL_GPL(trace_shared_set_target);

static __always_inline void deliver_to_file(struct trace_event_file *file,
					    struct shared_hit *hit, unsigned int trace_ctx)
{
	struct trace_entry *record = (void *)hit->record;
	struct trace_event_buffer fbuffer __uninitialized;
	unsigned long flags = READ_ONCE(file->flags);

	/* This fires the triggers that have no condition. */
	if (trace_trigger_soft_disabled(file))
		return;

	if ((flags & EVENT_FILE_FL_PID_FILTER) && trace_event_ignore_this_pid(file))
		return;

	/* A trigger's condition is tested whatever the event's filter says. */
	if ((flags & (EVENT_FILE_FL_FILTERED | EVENT_FILE_FL_TRIGGER_COND)) ==
	    EVENT_FILE_FL_FILTERED &&
	    !filter_match_preds(rcu_dereference_sched(file->filter), record))
		return;

	fbuffer.event = trace_event_buffer_lock_reserve(&fbuffer.buffer, file, record->type,
							hit->len, trace_ctx);
	if (!fbuffer.event)
		return;

	fbuffer.trace_file = file;
	fbuffer.trace_ctx = trace_ctx;
	fbuffer.regs = NULL;
	fbuffer.entry = ring_buffer_event_data(fbuffer.event);
	memcpy(fbuffer.entry + sizeof(*record), record + 1, hit->len - sizeof(*record));

	trace_event_buffer_commit(&fbuffer);
}

void trace_shared_commit(struct trace_event_buffer *fbuffer, unsigned long ip)
{
	struct trace_consumers *set = consumers_of(fbuffer->trace_file);
	struct trace_event_call *call = set->shared.event_call;
	struct shared_hit *hit = hit_of(fbuffer);

	tracing_generic_entry_update(fbuffer->entry, call->event.type, fbuffer->trace_ctx);

	for (int i = 0; i < set->nr_files; i++)
		deliver_to_file(set->files[i], hit, fbuffer->trace_ctx);

	if (set->perf)
		deliver_to_perf(call, hit, ip);

	barrier();
	this_cpu_sub(scratch_used, hit->claim);
}
