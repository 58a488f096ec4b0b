/* SPDX-License-Identifier: GPL-2.0 */
/* Claiming space in a ring buffer and publishing it, for the callers that inline it. */
#ifndef _KERNEL_EVENTS_OUTPUT_H
#define _KERNEL_EVENTS_OUTPUT_H

#include <linux/circ_buf.h>
#include <linux/perf_event.h>

#include "internal.h"

void perf_output_wakeup(struct perf_event *event, struct perf_buffer *rb);
void perf_output_put_handle(struct perf_output_handle *handle);

/*
 * We need to ensure a later event_id doesn't publish a head when a former
 * event isn't done writing. However since we need to deal with NMIs we
 * cannot fully serialize things.
 *
 * We only publish the head (and generate a wakeup) when the outer-most
 * event completes.
 */
static __always_inline void perf_output_get_handle(struct perf_output_handle *handle)
{
	struct perf_buffer *rb = handle->rb;

	/*
	 * Avoid an explicit LOAD/STORE such that architectures with memops
	 * can use them.
	 */
	(*(volatile unsigned int *)&rb->nest)++;
	handle->wakeup = local_read(&rb->wakeup);
}

static __always_inline void __perf_output_put_handle(struct perf_output_handle *handle)
{
	struct perf_buffer *rb = handle->rb;
	unsigned long head;
	unsigned int nest;

	/*
	 * If this isn't the outermost nesting, we don't have to update
	 * @rb->user_page->data_head.
	 */
	nest = READ_ONCE(rb->nest);
	if (nest > 1) {
		WRITE_ONCE(rb->nest, nest - 1);
		return;
	}

again:
	/*
	 * In order to avoid publishing a head value that goes backwards,
	 * we must ensure the load of @rb->head happens after we've
	 * incremented @rb->nest.
	 *
	 * Otherwise we can observe a @rb->head value before one published
	 * by an IRQ/NMI happening between the load and the increment.
	 */
	barrier();
	head = local_read(&rb->head);

	/*
	 * IRQ/NMI can happen here and advance @rb->head, causing our
	 * load above to be stale.
	 */

	/*
	 * Since the mmap() consumer (userspace) can run on a different CPU:
	 *
	 *   kernel				user
	 *
	 *   if (LOAD ->data_tail) {		LOAD ->data_head
	 *			(A)		smp_rmb()	(C)
	 *	STORE $data			LOAD $data
	 *	smp_wmb()	(B)		smp_mb()	(D)
	 *	STORE ->data_head		STORE ->data_tail
	 *   }
	 *
	 * Where A pairs with D, and B pairs with C.
	 *
	 * In our case (A) is a control dependency that separates the load of
	 * the ->data_tail and the stores of $data. In case ->data_tail
	 * indicates there is no room in the buffer to store $data we do not.
	 *
	 * D needs to be a full barrier since it separates the data READ
	 * from the tail WRITE.
	 *
	 * For B a WMB is sufficient since it separates two WRITEs, and for C
	 * an RMB is sufficient since it separates two READs.
	 *
	 * See perf_output_begin().
	 */
	smp_wmb(); /* B, matches C */
	WRITE_ONCE(rb->user_page->data_head, head);

	/*
	 * We must publish the head before decrementing the nest count,
	 * otherwise an IRQ/NMI can publish a more recent head value and our
	 * write will (temporarily) publish a stale value.
	 */
	barrier();
	WRITE_ONCE(rb->nest, 0);

	/*
	 * Ensure we decrement @rb->nest before we validate the @rb->head.
	 * Otherwise we cannot be sure we caught the 'last' nested update.
	 */
	barrier();
	if (unlikely(head != local_read(&rb->head))) {
		WRITE_ONCE(rb->nest, 1);
		goto again;
	}

	if (handle->wakeup != local_read(&rb->wakeup))
		perf_output_wakeup(handle->event, rb);
}

static __always_inline bool
ring_buffer_has_space(unsigned long head, unsigned long tail,
		      unsigned long data_size, unsigned int size,
		      bool backward)
{
	if (!backward)
		return CIRC_SPACE(head, tail, data_size) >= size;
	else
		return CIRC_SPACE(tail, head, data_size) >= size;
}

static __always_inline bool
ring_buffer_crosses_page(struct perf_buffer *rb, unsigned long head, unsigned int size)
{
	unsigned long page_size = PAGE_SIZE << page_order(rb);

	return (head & (page_size - 1)) + size > page_size;
}

/* A variant of __perf_output_begin(). Once inlined, it has only its own tests. */
struct perf_output_mode {
	/* The buffer is written from its end to its beginning. */
	bool backward;
	/*
	 * Fail unless the record fits in one page and no PERF_RECORD_LOST is due.
	 * Preemption is disabled, which keeps the buffer alive, and the event has
	 * no parent.
	 */
	bool whole;
	/*
	 * The caller deals with a failure, so it is not reported as a lost record.
	 */
	bool optional;
	/* For PERF_EVENT_IOC_INJECT; see perf_output_begin_inject(). */
	bool inject;
};

static __always_inline int
__perf_output_begin(struct perf_output_handle *handle,
		    struct perf_sample_data *data,
		    struct perf_event *event, unsigned int size,
		    const struct perf_output_mode mode)
{
	const bool backward = mode.backward;
	struct perf_buffer *rb;
	unsigned long tail, offset, head;
	int have_lost, page_shift;
	struct {
		struct perf_event_header header;
		u64			 id;
		u64			 lost;
	} lost_event __uninitialized;

	if (!mode.whole)
		rcu_read_lock();
	/*
	 * For inherited events we send all the output towards the parent.
	 */
	if (!mode.whole && event->parent)
		event = event->parent;

	rb = rcu_dereference_all(event->rb);
	if (unlikely(!rb))
		goto out;

	if (unlikely(rb->paused)) {
		if (rb->nr_pages && !mode.optional) {
			local_inc(&rb->lost);
			atomic64_inc(&event->lost_samples);
		}
		goto out;
	}

	/* perf_pmu_migrate_context() moves an event away from its ring. */
	if (mode.inject && rb->cpu != -1 && rb->cpu != smp_processor_id())
		goto out;

	handle->rb    = rb;
	handle->event = event;
	handle->flags = 0;

	have_lost = local_read(&rb->lost);
	if (unlikely(have_lost)) {
		if (mode.whole)
			goto out;

		size += sizeof(lost_event);
		if (event->attr.sample_id_all)
			size += event->id_header_size;
	}

	if (!mode.whole)
		preempt_disable();
	perf_output_get_handle(handle);

	offset = local_read(&rb->head);
	do {
		if (mode.whole && unlikely(ring_buffer_crosses_page(rb, offset, size)))
			goto fail;

		head = offset;
		tail = READ_ONCE(rb->user_page->data_tail);
		if (!rb->overwrite) {
			if (unlikely(!ring_buffer_has_space(head, tail,
							    perf_data_size(rb),
							    size, backward)))
				goto fail;
		}

		/*
		 * The above forms a control dependency barrier separating the
		 * @tail load above from the data stores below. Since the @tail
		 * load is required to compute the branch to fail below.
		 *
		 * A, matches D; the full memory barrier userspace SHOULD issue
		 * after reading the data and before storing the new tail
		 * position.
		 *
		 * See perf_output_put_handle().
		 */

		if (!backward)
			head += size;
		else
			head -= size;
	} while (!local_try_cmpxchg(&rb->head, &offset, head));

	if (backward) {
		offset = head;
		head = (u64)(-head);
	}

	/*
	 * We rely on the implied barrier() by local_cmpxchg() to ensure
	 * none of the data stores below can be lifted up by the compiler.
	 */

	if (unlikely(head - local_read(&rb->wakeup) > rb->watermark))
		local_add(rb->watermark, &rb->wakeup);

	page_shift = PAGE_SHIFT + page_order(rb);

	handle->page = (offset >> page_shift) & (rb->nr_pages - 1);
	offset &= (1UL << page_shift) - 1;
	handle->addr = rb->data_pages[handle->page] + offset;
	handle->size = (1UL << page_shift) - offset;

	if (unlikely(have_lost)) {
		lost_event.id          = event->id;
		lost_event.lost        = local_xchg(&rb->lost, 0);

		if (mode.inject) {
			lost_event.header.type = PERF_RECORD_LOST;
			lost_event.header.misc = 0;
			lost_event.header.size = sizeof(lost_event);
			if (event->attr.sample_id_all)
				lost_event.header.size += event->id_header_size;
		} else {
			/* XXX mostly redundant; @data is already fully initializes */
			perf_event_header__init(&lost_event.header, data,
						PERF_RECORD_LOST, /* misc= */ 0,
						sizeof(lost_event), event);
		}
		perf_output_put(handle, lost_event);
		perf_event__output_id_sample(event, handle, data);
	}

	return 0;

fail:
	if (!mode.optional) {
		local_inc(&rb->lost);
		atomic64_inc(&event->lost_samples);
	}
	if (mode.whole)
		__perf_output_put_handle(handle);
	else
		perf_output_put_handle(handle);
out:
	if (!mode.whole)
		rcu_read_unlock();

	return -ENOSPC;
}

/**
 * perf_output_reserve - claim a record's space in one piece, if that is easy
 * @handle:	for perf_output_commit()
 * @event:	an event that writes forward, and has no parent
 * @size:	of the record
 *
 * Preemption must be disabled until perf_output_commit(). If this fails, the
 * caller goes on to perf_output_begin(), which handles every case.
 *
 * Return: where to write the record, or NULL with nothing changed.
 */
static __always_inline void *
perf_output_reserve(struct perf_output_handle *handle, struct perf_event *event, unsigned int size)
{
	const struct perf_output_mode mode = { .whole = true, .optional = true };

	return __perf_output_begin(handle, NULL, event, size, mode) ? NULL : handle->addr;
}

static __always_inline void perf_output_commit(struct perf_output_handle *handle)
{
	__perf_output_put_handle(handle);
}

#endif /* _KERNEL_EVENTS_OUTPUT_H */
