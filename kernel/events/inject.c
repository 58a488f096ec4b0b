// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_INJECT: place one record in an event's ring buffer.
 *
 * A ring buffer copes with writers that nest on one CPU, but not with writers
 * on two: see perf_output_get_handle(). The caller may run anywhere, so it only
 * prepares the record, which is then written where the event's own records are:
 *
 *  - for an event bound to a CPU, on that CPU, whether or not the event also
 *    follows a task;
 *
 *  - for any other event, on the CPU that runs its task. A task that is not
 *    running writes nothing, and holding ctx->lock keeps its events from being
 *    scheduled in, so the caller then writes from its own CPU. (If an inherited
 *    event was redirected into such a ring buffer, its children race with every
 *    other writer, including this one.)
 *
 * ctx->mutex is not held, or one caller's page fault would stall all the others
 * and the event's task as well.
 *
 * See Documentation/userspace-api/perf_inject.rst.
 */

#include <linux/cleanup.h>
#include <linux/perf_event.h>
#include <linux/pid_namespace.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/uaccess.h>

#include "internal.h"
#include "params.h"

/* The whole record is assembled here, so that one copy puts it in the ring buffer. */
struct perf_inject_record {
	struct perf_event_header	header;
	u16				kind;
	u16				zero;
	u32				size;
	u64				id;
	u64				words[];	/* the data, then sample_id */
};

/* The most words that perf_inject_sample_id() stores. */
#define PERF_INJECT_ID_WORDS	6

/* A record of more words than this is assembled on the heap. */
#define PERF_INJECT_STACK_WORDS	48

struct perf_inject_request {
	struct perf_event		*event;
	struct perf_inject_record	*record;
	struct perf_param_view		view;		/* for PERF_INJECT_PARAM */
	u32				pid, tid;	/* the caller's */
	int				ret;
};

/*
 * Fills in @sample, and stores it at @word as perf_event__output_id_sample()
 * would. perf_event_header__init() cannot be used: it takes the pid from
 * current, which in an IPI is whichever task was interrupted.
 */
static __always_inline u64 *
perf_inject_sample_id(struct perf_inject_request *req, struct perf_sample_data *sample, u64 *word)
{
	struct perf_event *event = req->event;
	u64 type = event->attr.sample_type;

	sample->type = type;
	sample->tid_entry.pid = req->pid;
	sample->tid_entry.tid = req->tid;
	sample->time = event->clock();
	sample->id = event->id;
	sample->stream_id = event->id;
	sample->cpu_entry.cpu = smp_processor_id();
	sample->cpu_entry.reserved = 0;

	if (type & PERF_SAMPLE_TID)
		memcpy(word++, &sample->tid_entry, sizeof(*word));
	if (type & PERF_SAMPLE_TIME)
		*word++ = sample->time;
	if (type & PERF_SAMPLE_ID)
		*word++ = sample->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		*word++ = sample->stream_id;
	if (type & PERF_SAMPLE_CPU)
		memcpy(word++, &sample->cpu_entry, sizeof(*word));
	if (type & PERF_SAMPLE_IDENTIFIER)
		*word++ = sample->id;

	return word;
}

static __always_inline int perf_inject_write(struct perf_inject_request *req)
{
	struct perf_inject_record *record = req->record;
	u64 *end = record->words + DIV_ROUND_UP(record->size, sizeof(u64));
	struct perf_sample_data sample __uninitialized;
	struct perf_event *event = req->event;
	struct perf_output_handle handle __uninitialized;
	int ret;

	lockdep_assert_irqs_disabled();

	if (event->attr.sample_id_all)
		end = perf_inject_sample_id(req, &sample, end);

	if (record->kind == PERF_INJECT_PARAM)
		record->words[0] = perf_param_read(&req->view);

	record->header.size = (void *)end - (void *)record;
	ret = perf_output_begin_inject(&handle, &sample, event, record->header.size);
	if (ret)
		return ret;

	__output_copy(&handle, record, record->header.size);
	perf_output_end(&handle);

	return 0;
}

static void perf_inject_cpu_ipi(void *info)
{
	struct perf_inject_request *req = info;

	/* A CPU on its way down may never run the irq_work that wakes the reader. */
	req->ret = cpu_active(smp_processor_id()) ? perf_inject_write(req) : -ENXIO;
}

static int perf_inject_on_cpu(struct perf_inject_request *req, int cpu)
{
	int ret;

	if (!cpu_active(cpu))
		return -ENXIO;

	/*
	 * Anyone may bind an event on their own task to any CPU. That must not
	 * let them send IPIs to a CPU outside their affinity.
	 */
	if (req->event->hw.target && !cpumask_test_cpu(cpu, current->cpus_ptr)) {
		ret = perf_allow_cpu();
		if (ret)
			return ret;
	}

	return smp_call_function_single(cpu, perf_inject_cpu_ipi, req, 1) ?: req->ret;
}

/* Returns -EAGAIN if the event's task is running on another CPU. */
static int perf_inject_try_task(struct perf_inject_request *req)
{
	struct perf_event *event = req->event;
	struct perf_event_context *ctx = event->ctx; /* only CPU events migrate */

	guard(raw_spinlock_irqsave)(&ctx->lock);

	/* An exiting task detaches from its context, and writes its last records after that. */
	if (ctx->task != event->hw.target || event->state <= PERF_EVENT_STATE_EXIT)
		return -ESRCH;

	if (ctx->is_active && ctx->task != current)
		return -EAGAIN;

	return perf_inject_write(req);
}

static void perf_inject_task_ipi(void *info)
{
	struct perf_inject_request *req = info;

	req->ret = perf_inject_try_task(req);
}

/*
 * event_function_call() would send an IPI even if the task is asleep. That is
 * the usual case here: the task is a recorder that waits for its workload.
 */
static int perf_inject_on_task(struct perf_inject_request *req)
{
	struct task_struct *task = req->event->hw.target;

	/* A context switch may swap this context with that of a task that inherited it. */
	if (req->event->attr.inherit)
		return -EINVAL;

	for (;;) {
		req->ret = perf_inject_try_task(req);
		if (req->ret == -EAGAIN)
			smp_call_function_single(task_cpu(task), perf_inject_task_ipi, req, 1);
		if (req->ret != -EAGAIN)
			return req->ret;

		cond_resched();
	}
}

/* perf_output_begin_inject() fails with -ENOSPC for several reasons. Tell them apart. */
static int perf_inject_refusal(struct perf_event *event, int cpu)
{
	struct perf_buffer *rb;

	guard(rcu)();

	rb = rcu_dereference(event->rb);
	if (!rb || !rb->nr_pages)
		return -EINVAL;

	return rb->cpu == cpu ? -ENOSPC : -ENXIO;
}

static int perf_inject_submit(struct perf_inject_request *req)
{
	struct perf_event *event = req->event;
	int cpu = READ_ONCE(event->cpu);
	int ret;

	if (READ_ONCE(event->state) <= PERF_EVENT_STATE_REVOKED)
		return -ENODEV;

	if (likely(event->ns == &init_pid_ns)) {
		req->pid = task_tgid_nr(current);
		req->tid = task_pid_nr(current);
	} else {
		req->pid = task_tgid_nr_ns(current, event->ns);
		req->tid = task_pid_nr_ns(current, event->ns);
	}

	ret = cpu == -1 ? perf_inject_on_task(req) : perf_inject_on_cpu(req, cpu);

	return ret == -ENOSPC ? perf_inject_refusal(event, cpu) : ret;
}

/* Validates the request. Returns the size of the record's data, or an error. */
static int perf_inject_check(const struct perf_event_inject *arg, struct perf_param_view *view)
{
	if (arg->flags)
		return -EINVAL;

	switch (arg->kind) {
	case PERF_INJECT_PARAM:
		if (arg->size || arg->data)
			return -EINVAL;
		return perf_param_view_init(view, arg->id) ?: (int)sizeof(u64);
	case PERF_INJECT_USER:
	case PERF_INJECT_TRACE:
		if (arg->size > PERF_INJECT_MAX_SIZE)
			return -E2BIG;
		/* A 32-bit kernel must not truncate a bad pointer to a valid one. */
		if (arg->size && arg->data != (uintptr_t)arg->data)
			return -EFAULT;
		return arg->size;
	default:
		return -EINVAL;
	}
}

int perf_event_inject(struct perf_event *event, const struct perf_event_inject __user *uarg)
{
	u64 __uninitialized stack[PERF_INJECT_STACK_WORDS];
	struct perf_inject_record *record = (void *)stack;
	struct perf_inject_request req = { .event = event };
	void *heap __free(kfree) = NULL;
	struct perf_event_inject arg;
	unsigned int words, room;
	int size;

	if (copy_from_user(&arg, uarg, sizeof(arg)))
		return -EFAULT;

	size = perf_inject_check(&arg, &req.view);
	if (size < 0)
		return size;

	words = DIV_ROUND_UP(size, sizeof(u64));
	room = struct_size(record, words, words + PERF_INJECT_ID_WORDS);
	if (room > sizeof(stack)) {
		heap = kmalloc(room, GFP_KERNEL);
		if (!heap)
			return -ENOMEM;
		record = heap;
	}

	*record = (struct perf_inject_record) {
		.header.type	= PERF_RECORD_INJECT,
		.kind		= arg.kind,
		.size		= size,
		.id		= arg.id,
	};

	if (arg.size) {
		record->words[words - 1] = 0;
		if (copy_from_user(record->words, u64_to_user_ptr(arg.data), arg.size))
			return -EFAULT;
	}

	req.record = record;

	return perf_inject_submit(&req);
}
