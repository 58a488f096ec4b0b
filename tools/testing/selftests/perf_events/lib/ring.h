/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a perf ring buffer, and taking its samples apart. */
#ifndef TP_RING_H
#define TP_RING_H

#include <sys/mman.h>

#include <linux/perf_event.h>

#include "system.h"

struct tp_ring {
	struct perf_event_mmap_page *page;
	int fd;
	size_t size;		/* of the data */
	bool backward;
	__u64 seen;		/* the position up to which records were read */
};

union tp_record {
	struct perf_event_header header;
	__u64 words[1024];	/* the body starts at words[1] */
};

/* Absent fields are zero. The pointers point into the record. */
struct tp_sample {
	__u16 misc;
	__u32 pid, tid, cpu, cpu_reserved;
	__u64 identifier, ip, time, addr, id, stream_id, period, count;
	__u64 nr_ips;
	const __u64 *ips;
	__u32 raw_size;
	const void *raw;
	__u64 user_abi, user_reg;
	__u64 stack_size, stack_used;
	const void *stack;
	__u64 weight, data_src, transaction;
	__u64 intr_abi, intr_reg, cgroup;
};

struct tp_tally {
	int samples, throttles, unthrottles;
};

/* A backward ring is mapped read-only, so the kernel overwrites it. */
static inline struct tp_ring tp_map(int fd, int pages, bool backward)
{
	struct tp_ring ring = { .fd = fd, .size = pages * getpagesize(), .backward = backward };

	ring.page = mmap(NULL, (pages + 1) * getpagesize(),
			 backward ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring.page == MAP_FAILED)
		tp_die("cannot map a ring: %m");
	return ring;
}

static inline void tp_unmap(struct tp_ring *ring)
{
	tp_must(munmap(ring->page, ring->page->data_offset + ring->page->data_size));
}

static inline __u64 tp_ring_head(struct tp_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static inline void tp_ring_copy(struct tp_ring *ring, void *to, __u64 from, size_t len)
{
	const void *data = (void *)ring->page + ring->page->data_offset;
	size_t offset = from & (ring->page->data_size - 1);
	size_t first = ring->page->data_size - offset;

	if (first > len)
		first = len;
	memcpy(to, data + offset, first);
	memcpy(to + first, data, len - first);
}

static inline size_t __tp_ring_record(struct tp_ring *ring, struct perf_event_header *rec,
				      size_t room, __u64 pos, __u64 end)
{
	size_t size;

	tp_ring_copy(ring, rec, pos, sizeof(*rec));
	size = rec->size;
	if (!size || size % 8 || size > room || size > end - pos)
		tp_die("a record of %zu bytes, with %llu in the ring", size, end - pos);
	tp_ring_copy(ring, rec, pos, size);
	return size;
}

static inline bool __tp_next(struct tp_ring *ring, struct perf_event_header *rec, size_t room)
{
	__u64 head = tp_ring_head(ring);

	if (head == ring->seen)
		return false;

	if (ring->backward) {
		while (head != ring->seen)
			head += __tp_ring_record(ring, rec, room, head, ring->seen);
		ring->seen -= rec->size;
	} else {
		ring->seen += __tp_ring_record(ring, rec, room, ring->seen, head);
		__atomic_store_n(&ring->page->data_tail, ring->seen, __ATOMIC_RELEASE);
	}
	return true;
}

/*
 * Copy out the record at @pos, which must end by @end, and return its size. @rec
 * points to a union tp_record, or to any other type that begins with a header.
 */
#define tp_ring_record(ring, rec, pos, end) \
	__tp_ring_record(ring, (void *)(rec), sizeof(*(rec)), pos, end)

/* Take the oldest unread record, if there is one. */
#define tp_next(ring, rec)	__tp_next(ring, (void *)(rec), sizeof(*(rec)))

/* Drop all unread records of a forward ring. */
static inline void tp_skip_all(struct tp_ring *ring)
{
	ring->seen = tp_ring_head(ring);
	__atomic_store_n(&ring->page->data_tail, ring->seen, __ATOMIC_RELEASE);
}

struct tp_cursor {
	const void *at, *end;
};

static inline const void *tp_take(struct tp_cursor *c, __u64 size)
{
	const void *at = c->at;

	if (size > (__u64)(c->end - at))
		tp_die("a field runs past the end of its sample");
	c->at += size;
	return at;
}

static inline __u64 tp_take64(struct tp_cursor *c, bool present)
{
	return present ? *(const __u64 *)tp_take(c, sizeof(__u64)) : 0;
}

static inline __u32 tp_take32(struct tp_cursor *c, bool present)
{
	return present ? *(const __u32 *)tp_take(c, sizeof(__u32)) : 0;
}

/* For events with no read_format in their samples and one register per mask. */
static inline struct tp_sample tp_parse(const union tp_record *rec, __u64 type)
{
	struct tp_cursor c = { &rec->words[1], (void *)rec + rec->header.size };
	struct tp_sample s = { .misc = rec->header.misc };

	if (rec->header.type != PERF_RECORD_SAMPLE)
		tp_die("a record of type %u in place of a sample", rec->header.type);

	s.identifier	= tp_take64(&c, type & PERF_SAMPLE_IDENTIFIER);
	s.ip		= tp_take64(&c, type & PERF_SAMPLE_IP);
	s.pid		= tp_take32(&c, type & PERF_SAMPLE_TID);
	s.tid		= tp_take32(&c, type & PERF_SAMPLE_TID);
	s.time		= tp_take64(&c, type & PERF_SAMPLE_TIME);
	s.addr		= tp_take64(&c, type & PERF_SAMPLE_ADDR);
	s.id		= tp_take64(&c, type & PERF_SAMPLE_ID);
	s.stream_id	= tp_take64(&c, type & PERF_SAMPLE_STREAM_ID);
	s.cpu		= tp_take32(&c, type & PERF_SAMPLE_CPU);
	s.cpu_reserved	= tp_take32(&c, type & PERF_SAMPLE_CPU);
	s.period	= tp_take64(&c, type & PERF_SAMPLE_PERIOD);
	s.count		= tp_take64(&c, type & PERF_SAMPLE_READ);
	s.nr_ips	= tp_take64(&c, type & PERF_SAMPLE_CALLCHAIN);
	s.ips		= tp_take(&c, s.nr_ips * sizeof(__u64));
	s.raw_size	= tp_take32(&c, type & PERF_SAMPLE_RAW);
	s.raw		= tp_take(&c, s.raw_size);
	s.user_abi	= tp_take64(&c, type & PERF_SAMPLE_REGS_USER);
	s.user_reg	= tp_take64(&c, s.user_abi);
	s.stack_size	= tp_take64(&c, type & PERF_SAMPLE_STACK_USER);
	s.stack		= tp_take(&c, s.stack_size);
	s.stack_used	= tp_take64(&c, s.stack_size);
	s.weight	= tp_take64(&c, type & PERF_SAMPLE_WEIGHT);
	s.data_src	= tp_take64(&c, type & PERF_SAMPLE_DATA_SRC);
	s.transaction	= tp_take64(&c, type & PERF_SAMPLE_TRANSACTION);
	s.intr_abi	= tp_take64(&c, type & PERF_SAMPLE_REGS_INTR);
	s.intr_reg	= tp_take64(&c, s.intr_abi);
	s.cgroup	= tp_take64(&c, type & PERF_SAMPLE_CGROUP);

	if (c.at != c.end)
		tp_die("%td bytes too many in a sample of type %#llx", c.end - c.at, type);
	return s;
}

/* Drain a ring into @tally. THROTTLE and UNTHROTTLE records must alternate. */
static inline void tp_tally(struct tp_ring *ring, struct tp_tally *tally)
{
	union tp_record rec;

	while (tp_next(ring, &rec)) {
		bool throttled = tally->throttles > tally->unthrottles;

		if (rec.header.type == PERF_RECORD_SAMPLE)
			tally->samples++;
		else if (rec.header.type == PERF_RECORD_THROTTLE && !throttled)
			tally->throttles++;
		else if (rec.header.type == PERF_RECORD_UNTHROTTLE && throttled)
			tally->unthrottles++;
		else
			tp_die("a record of type %u while %sthrottled", rec.header.type,
			       throttled ? "" : "not ");
	}
}

/* Drain a ring that should hold nothing but samples, and count them. */
static inline int tp_samples(struct tp_ring *ring)
{
	struct tp_tally tally = {};

	tp_tally(ring, &tally);
	if (tally.throttles)
		tp_die("the event was throttled");
	return tally.samples;
}

#endif /* TP_RING_H */
