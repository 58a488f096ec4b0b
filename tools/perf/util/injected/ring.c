// SPDX-License-Identifier: GPL-2.0
/*
 * A ring buffer that 'perf record' keeps apart for injected records.
 *
 * The recording's own ring buffers would be a poor place for them: those may be
 * full, are overwritten with --overwrite, and with --per-thread end with the
 * workload. So they go to a dummy event on perf's own thread, which has the
 * recording's clock, and are copied from there into the file.
 *
 * The event's descriptor may be handed to another process, which can then write
 * to the control page and make the kernel overwrite unread data. struct mmap
 * trusts the mapping, so it is not used here: each record is first copied out,
 * and then the copy is checked.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/ring_buffer.h>
#include <linux/zalloc.h>

#include "injected.h"
#include "perf-sys.h"
#include "recorder.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/record.h"
#include "util/sample.h"
#include "util/synthetic-events.h"

#define RING_SAMPLE_TYPE	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

struct ring_sample_id {
	u32	pid, tid;
	u64	time;
	u32	cpu, reserved;
};

/* Turns on the timestamps that @option needs, or says what conflicts with them. */
int inject_ring__configure(struct record_opts *opts, struct evlist *evlist, const char *option)
{
	struct evsel *evsel;

	if (opts->sample_time_set && !opts->sample_time) {
		pr_err("%s needs timestamps: it conflicts with --no-timestamp.\n", option);
		return -EINVAL;
	}

	evlist__for_each_entry(evlist, evsel) {
		struct evsel_config_term *term = evsel__get_config_term(evsel, TIME);

		if (term && !term->val.time) {
			pr_err("%s needs timestamps: it conflicts with time=0 in '%s'.\n",
			       option, evsel__name(evsel));
			return -EINVAL;
		}
	}

	opts->sample_time = true;
	opts->sample_time_set = true;
	return 0;
}

struct inject_ring *inject_ring__new(const struct record_opts *opts)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_type	= RING_SAMPLE_TYPE,
		.sample_id_all	= 1,
		.disabled	= 1,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
		.use_clockid	= opts->use_clockid,
		.clockid	= opts->use_clockid ? opts->clockid : 0,
	};
	struct inject_ring *ring = zalloc(sizeof(*ring));

	if (ring)
		ring->fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (!ring || ring->fd < 0) {
		pr_err("Cannot open an event for injected records: %m\n");
		zfree(&ring);
	}

	return ring;
}

void inject_ring__delete(struct inject_ring *ring)
{
	if (!ring)
		return;

	if (ring->base)
		munmap(ring->base, page_size + ring->size);
	close(ring->fd);
	free(ring);
}

/*
 * Maps @size bytes, a power of two, or less if the user may not lock that much.
 * Call this after the recording's ring buffers are mapped: their default size
 * assumes that all of perf_event_mlock_kb is still available.
 */
int inject_ring__mmap(struct inject_ring *ring, size_t size)
{
	for (size = max_t(size_t, size, page_size); size >= page_size; size /= 2) {
		void *base = mmap(NULL, page_size + size, PROT_READ | PROT_WRITE, MAP_SHARED,
				  ring->fd, 0);

		if (base != MAP_FAILED) {
			ring->base = base;
			ring->size = size;
			return 0;
		}
	}

	pr_err("Cannot map a ring buffer for injected records: %m\n"
	       "Try a smaller -m/--mmap-pages, or raise 'ulimit -l'.\n");
	return -ENOMEM;
}

/* Copies the next @len bytes, which must be no more than the ring holds. */
static void inject_ring__peek(const struct inject_ring *ring, void *buf, size_t len)
{
	const void *data = (void *)ring->base + page_size;
	size_t offset = ring->tail & (ring->size - 1);
	size_t first = min(len, ring->size - offset);

	memcpy(buf, data + offset, first);
	memcpy(buf + first, data, len - first);
}

static bool inject_ring__read(const struct inject_ring *ring, struct perf_event_header header,
			      struct inject_entry *entry)
{
	struct perf_record_inject *rec = &entry->event.inject;
	struct ring_sample_id id;

	if (header.size > sizeof(entry->event))
		return false;

	inject_ring__peek(ring, rec, header.size);
	rec->header = (struct perf_event_header){ .type = header.type, .size = header.size };
	rec->__reserved = 0;
	if (!perf_record_inject__valid(rec, sizeof(id)))
		return false;

	memcpy(&id, (void *)rec + header.size - sizeof(id), sizeof(id));
	entry->pid = id.pid;
	entry->tid = id.tid;
	entry->time = id.time;
	entry->cpu = id.cpu;
	return true;
}

/* Calls @cb for each injected record that is in the ring now, until it fails. */
int inject_ring__drain(struct inject_ring *ring, inject_entry_cb cb, void *data)
{
	struct inject_entry entry;
	int err = 0;
	u64 head;

	if (!ring || !ring->base)
		return 0;

	head = ring_buffer_read_head(ring->base);

	/* Compare the low 32 bits only, because a 32-bit kernel's head wraps at 4 GiB. */
	while (!err && (u32)ring->tail != (u32)head) {
		struct perf_event_header header;
		u32 left = head - ring->tail;

		inject_ring__peek(ring, &header, sizeof(header));
		if (left > ring->size || header.size < sizeof(header) || header.size > left) {
			/* There is no telling where the next record starts. */
			ring->nr_damaged++;
			ring->tail = head;
			break;
		}

		if (header.type == PERF_RECORD_INJECT && inject_ring__read(ring, header, &entry))
			err = cb(&entry, data);
		else
			ring->nr_damaged++;

		ring->tail += header.size;
	}

	ring_buffer_write_tail(ring->base, ring->tail);
	return err;
}

/* Makes the record that the kernel would. The caller sets the task and the time. */
void inject_entry__init(struct inject_entry *entry, u16 kind, u64 id, const void *data, u32 size)
{
	struct perf_record_inject *rec = &entry->event.inject;
	size_t total = sizeof(*rec) + PERF_ALIGN(size, sizeof(u64));

	memset(entry, 0, offsetof(struct inject_entry, event) + total);
	entry->cpu = -1;
	rec->header.type = PERF_RECORD_INJECT;
	rec->header.size = total;
	rec->kind = kind;
	rec->id = id;
	rec->size = size;
	memcpy(rec->data, data, size);
}

/*
 * Rewrites the record's sample_id in the layout that @evlist uses, and returns
 * the record. Like a synthesized record it gets the ID 0, which readers resolve
 * to the first event.
 */
union perf_event *inject_entry__event(struct inject_entry *entry, struct evlist *evlist)
{
	struct perf_record_inject *rec = &entry->event.inject;
	size_t size = sizeof(*rec) + PERF_ALIGN(rec->size, sizeof(u64));
	struct perf_sample sample;

	perf_sample__init(&sample, /*all=*/true);
	sample.pid = entry->pid;
	sample.tid = entry->tid;
	sample.time = entry->time;
	sample.cpu = entry->cpu;

	size += perf_event__synthesize_id_sample((void *)rec + size,
						 evlist__first(evlist)->core.attr.sample_type,
						 &sample);
	rec->header.size = size;
	perf_sample__exit(&sample);

	return &entry->event;
}
