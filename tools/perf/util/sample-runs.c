// SPDX-License-Identifier: GPL-2.0
/* See sample-runs.h. Positions in a sample are counted in u64s, from its header. */
#include <stdlib.h>
#include <linux/bitops.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/rbtree.h>
#include <linux/zalloc.h>

#include "evlist.h"
#include "evsel.h"
#include "hit-cache.h"
#include "sample-runs.h"
#include "session.h"
#include "tool.h"

#define LAYOUT_BITS	10

/* The fields that follow the header and PERF_SAMPLE_IDENTIFIER. */
#define SAMPLE_HEAD_TYPE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct sample_head {
	u64	ip;
	u32	pid;
	u32	tid;
	u64	time;
};

/* Where the samples that have this ID have their callchain: 0 for nowhere. */
struct sample_layout {
	u64	id;
	u32	chain_pos;
	bool	known;
};

struct sample_run {
	struct rb_node		node;
	/* The next sample. The file offset and the sequence number are the whole run's. */
	struct ordered_event	next;
	const void		*end;
};

struct sample_runs {
	struct perf_session		*session;
	ordered_events__deliver_t	deliver;	/* the session's own */
	struct rb_root_cached		pending;	/* by their next sample */
	u64				nr_skipped;
	bool				started;
	size_t				head_pos;
	size_t				id_pos;
	size_t				min_size;
	struct sample_layout		layouts[1 << LAYOUT_BITS];
};

static const struct sample_head *sample_head(const void *event, size_t head_pos)
{
	return event + head_pos * sizeof(u64);
}

static bool sample_run__less(struct rb_node *a, const struct rb_node *b)
{
	const struct ordered_event *x = &rb_entry(a, struct sample_run, node)->next;
	const struct ordered_event *y = &rb_entry(b, struct sample_run, node)->next;

	return x->timestamp != y->timestamp ? x->timestamp < y->timestamp : x->seq < y->seq;
}

size_t sample_runs__take(struct sample_runs *runs, union perf_event *event, size_t size,
			 u64 file_offset, const char *file_path)
{
	struct events_stats *stats = evlist__stats(runs->session->evlist);
	struct ordered_events *oe = &runs->session->ordered_events;
	const size_t head_pos = runs->head_pos, min_size = runs->min_size;
	void *start = event, *pos = start, *last = start;
	u64 first_time, time, max_time, nr = 0;
	struct sample_run *run;

	if (event->header.type != PERF_RECORD_SAMPLE || size < min_size)
		return 0;

	/* The queue counts the samples that come too late, and takes 0 and -1 for no time. */
	first_time = sample_head(event, head_pos)->time;
	if (!first_time || first_time < oe->last_flush)
		return 0;

	/* A flush must have all of a run or none of it, as only the last sample is queued. */
	max_time = first_time <= oe->next_flush ? oe->next_flush : -2ULL;

	for (time = first_time; size >= min_size; nr++) {
		const struct perf_event_header *header = pos;
		u64 next_time = sample_head(pos, head_pos)->time;

		if (header->type != PERF_RECORD_SAMPLE || header->size < min_size ||
		    header->size > size || next_time < time || next_time > max_time)
			break;

		time = next_time;
		last = pos;
		pos += header->size;
		size -= header->size;
	}

	run = nr > 1 ? malloc(sizeof(*run)) : NULL;
	if (!run)
		return 0;

	run->next = (struct ordered_event) {
		.timestamp	= first_time,
		.seq		= oe->next_seq,
		.file_offset	= file_offset,
		.file_path	= file_path,
		.event		= event,
	};
	run->end = last;
	rb_add_cached(&run->node, &runs->pending, sample_run__less);

	stats->nr_events[0] += nr - 1;
	stats->nr_events[PERF_RECORD_SAMPLE] += nr - 1;
	return last - start;
}

static noinline void sample_runs__learn_layout(struct sample_runs *runs, union perf_event *event,
					       struct sample_layout *layout)
{
	struct evsel *evsel = evlist__event2evsel(runs->session->evlist, event);

	layout->known = evsel;
	layout->chain_pos = 0;
	if (evsel && evsel__has_callchain(evsel)) {
		u64 before = PERF_SAMPLE_IDENTIFIER | SAMPLE_HEAD_TYPE | PERF_SAMPLE_ADDR |
			     PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
			     PERF_SAMPLE_PERIOD;

		layout->chain_pos = 1 + hweight64(evsel->core.attr.sample_type & before);
	}
}

static __always_inline bool sample_runs__covered(struct sample_runs *runs, struct hit_cache *cache,
						 union perf_event *event,
						 const struct sample_head *head)
{
	const u64 *words = (const u64 *)event;
	u64 id = words[runs->id_pos];
	struct sample_layout *layout = &runs->layouts[hash_64(id, LAYOUT_BITS)];
	const struct ip_callchain *chain = NULL;

	if (unlikely(layout->id != id)) {
		layout->id = id;
		sample_runs__learn_layout(runs, event, layout);
	}
	if (unlikely(!layout->known))
		return false;

	if (layout->chain_pos) {
		u32 nr_words = event->header.size / sizeof(u64);

		chain = (const void *)&words[layout->chain_pos];
		if (layout->chain_pos >= nr_words || chain->nr >= nr_words - layout->chain_pos)
			return false;
	}

	return hit_cache__covers(cache, head->pid, head->tid,
				 event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK,
				 head->ip, chain);
}

/* Deal with the samples of @run up to and including the time @limit. */
static int sample_runs__advance(struct sample_runs *runs, struct sample_run *run, u64 limit)
{
	struct hit_cache *cache = runs->session->hit_cache;
	const size_t head_pos = runs->head_pos;
	union perf_event *event = run->next.event;
	const void *end = run->end;
	int err;

	/* Even at the end of the run there is a sample to take the time from: the queued one. */
	while (event != end && sample_head(event, head_pos)->time <= limit) {
		const struct sample_head *head = sample_head(event, head_pos);

		if (likely(runs->started) &&
		    (!cache || sample_runs__covered(runs, cache, event, head))) {
			runs->nr_skipped++;
		} else {
			runs->started = true;
			run->next.event = event;
			run->next.timestamp = head->time;
			err = runs->deliver(&runs->session->ordered_events, &run->next);
			if (err < 0)
				return err;
		}
		event = (void *)event + event->header.size;
	}

	run->next.event = event;
	run->next.timestamp = sample_head(event, head_pos)->time;
	return 0;
}

static int sample_runs__deliver(struct ordered_events *oe, struct ordered_event *queued)
{
	struct perf_session *session = container_of(oe, struct perf_session, ordered_events);
	struct sample_runs *runs = session->sample_runs;
	struct rb_node *node;

	while ((node = rb_first_cached(&runs->pending))) {
		struct sample_run *run = rb_entry(node, struct sample_run, node);
		/* Records with the same time keep the order in which they were read. */
		u64 limit = queued->timestamp - (run->next.seq > queued->seq);
		int err;

		if (run->next.timestamp > limit)
			break;

		err = sample_runs__advance(runs, run, limit);
		if (err)
			return err;

		rb_erase_cached(node, &runs->pending);
		if (run->next.event == run->end)
			free(run);
		else
			rb_add_cached(node, &runs->pending, sample_run__less);
	}

	return runs->deliver(oe, queued);
}

static bool evsel__allows_sample_runs(struct evsel *evsel, u64 head_type)
{
	u64 type = evsel->core.attr.sample_type;

	if ((type & (PERF_SAMPLE_IDENTIFIER | SAMPLE_HEAD_TYPE)) != head_type)
		return false;

	/* With these, a record is not simply one sample to be delivered as it stands. */
	return !(type & PERF_SAMPLE_READ) && !evsel->core.attr.defer_callchain &&
	       !evsel__is_offcpu_event(evsel);
}

void perf_session__begin_sample_runs(struct perf_session *session)
{
	struct evlist *evlist = session->evlist;
	u64 identifier = evlist__first(evlist)->core.attr.sample_type & PERF_SAMPLE_IDENTIFIER;
	struct sample_runs *runs;
	struct evsel *evsel;

	if (!session->tool->ordered_events || session->header.needs_swap)
		return;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel__allows_sample_runs(evsel, identifier | SAMPLE_HEAD_TYPE))
			return;
	}

	runs = zalloc(sizeof(*runs));
	if (!runs)
		return;

	runs->session = session;
	runs->pending = RB_ROOT_CACHED;
	runs->head_pos = identifier ? 2 : 1;
	/* A lone event may have no ID. Its samples all have one layout, so the header will do. */
	runs->id_pos = evlist__nr_entries(evlist) > 1 ? 1 + evlist__id_pos(evlist) : 0;
	runs->min_size = max(runs->head_pos * sizeof(u64) + sizeof(struct sample_head),
			     (runs->id_pos + 1) * sizeof(u64));

	runs->deliver = session->ordered_events.deliver;
	session->ordered_events.deliver = sample_runs__deliver;
	session->sample_runs = runs;
}

u64 perf_session__end_sample_runs(struct perf_session *session)
{
	struct sample_runs *runs = session->sample_runs;
	struct sample_run *run, *tmp;
	u64 nr_skipped;

	if (!runs)
		return 0;

	/* There are some left if the session ended with an error. */
	rbtree_postorder_for_each_entry_safe(run, tmp, &runs->pending.rb_root, node)
		free(run);

	nr_skipped = runs->nr_skipped;
	session->ordered_events.deliver = runs->deliver;
	zfree(&session->sample_runs);
	return nr_skipped;
}
