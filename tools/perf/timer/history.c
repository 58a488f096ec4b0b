// SPDX-License-Identifier: GPL-2.0
/* The recent past of a live analysis, and how it becomes a perf.data file. */
#include <errno.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/session.h"
#include "timer/alloc.h"
#include "timer/analysis.h"
#include "timer/history.h"
#include "timer/live.h"

struct entry {
	s64				time;
	struct perf_event_header	header;
};

struct output {
	struct perf_tool	tool;
	struct perf_session	*session;
	FILE			*fp;
};

/* @size is a multiple of 8, and more than any record. */
void timer_history__init(struct timer_history *history, size_t size)
{
	*history = (struct timer_history) { .ring = timer__checked(malloc(size)), .size = size };
}

void timer_history__exit(struct timer_history *history)
{
	zfree(&history->ring);
}

static void put(struct timer_history *history, const void *from, size_t len)
{
	size_t at = history->head % history->size, first = min(len, history->size - at);

	memcpy(history->ring + at, from, first);
	memcpy(history->ring, from + first, len - first);
	history->head += len;
}

static void get(const struct timer_history *history, u64 pos, void *to, size_t len)
{
	size_t at = pos % history->size, first = min(len, history->size - at);

	memcpy(to, history->ring + at, first);
	memcpy(to + first, history->ring, len - first);
}

void timer_history__add(struct timer_history *history, const union perf_event *event, s64 time)
{
	while (history->head + sizeof(time) + event->header.size > history->tail + history->size) {
		struct entry oldest;

		get(history, history->tail, &oldest, sizeof(oldest));
		history->tail += sizeof(time) + oldest.header.size;
		history->dropped = oldest.time;
	}
	put(history, &time, sizeof(time));
	put(history, event, event->header.size);
}

/* Errors are noticed at the end. */
static int write_record(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	struct output *out = container_of(tool, struct output, tool);

	out->session->header.data_size += event->header.size;
	fwrite(event, event->header.size, 1, out->fp);
	return 0;
}

/* The analysis also knows the tasks that have exited since the oldest record. */
static void write_names(struct output *out, struct timer_names *names, union perf_event *event)
{
	size_t size = sizeof(event->comm) + out->session->machines.host.id_hdr_size;
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(&names->tasks, entry, bucket) {
		const struct timer_task *task = entry->pvalue;

		if (!task->exited || !task->comm || entry->key <= 0)
			continue;
		memset(event, 0, size);
		event->header.type = PERF_RECORD_COMM;
		event->header.size = size;
		event->comm.pid = entry->key;
		event->comm.tid = entry->key;
		strlcpy(event->comm.comm, task->comm, sizeof(event->comm.comm));
		write_record(&out->tool, event, NULL, NULL);
	}
}

static void write_records(struct output *out, const struct timer_history *history,
			  struct timer_live *live, bool with_maps)
{
	union perf_event *event = timer__zalloc(PERF_SAMPLE_MAX_SIZE);
	struct machine *machine = &out->session->machines.host;
	struct timer_pairing *p = &live->an->pairing;
	struct perf_tool *tool = &out->tool;
	struct evsel *evsel;

	perf_event__synthesize_id_index(tool, write_record, live->evlist, machine);
	perf_event__synthesize_kernel_mmap(tool, write_record, machine);
	perf_event__synthesize_modules(tool, write_record, machine);
	perf_event__synthesize_cgroups(tool, write_record, machine);
	write_names(out, &p->names, event);
	perf_event__synthesize_threads(tool, write_record, machine, with_maps,
				       /*mmap_data=*/false, 1);

	for (u64 pos = history->tail; pos < history->head; pos += event->header.size) {
		pos += sizeof(s64);
		get(history, pos, event, sizeof(event->header));
		get(history, pos, event, event->header.size);
		write_record(tool, event, NULL, NULL);
	}

	/* When a hit was missed is not known, so each file has all so far. */
	evlist__for_each_entry(live->evlist, evsel)
		evsel->missed = (struct missed_hits) {};
	perf_event__synthesize_missed(tool, live->evlist, write_record);

	timer_symbols__exit(&p->names.symbols);
	timer_symbols__read(&p->names.symbols, "/proc/kallsyms");
	timer_notes__write(&p->notes, &p->names, tool, write_record);
	free(event);
}

/* For a child process, as it leaves @live unfit for use. Says why if it fails. */
int timer_history__save(const struct timer_history *history, struct timer_live *live,
			const char *path, bool with_maps)
{
	static const int features[] = {
		HEADER_TRACING_DATA, HEADER_HOSTNAME, HEADER_OSRELEASE, HEADER_VERSION, HEADER_ARCH,
		HEADER_NRCPUS, HEADER_EVENT_DESC, HEADER_TIMER_PARAMS,
	};
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_WRITE };
	struct output out;
	int fd;

	perf_tool__init(&out.tool, /*ordered_events=*/false);
	out.tool.cgroup_events = live->opts.record_cgroup;
	out.session = perf_session__new(&data, &out.tool);
	if (IS_ERR(out.session))
		return PTR_ERR(out.session);

	fd = perf_data__fd(&data);
	out.fp = timer__checked(fdopen(fd, "w"));
	out.session->evlist = live->evlist;
	perf_session__set_id_hdr_size(out.session);
	/* Clocks may have been set since the start. */
	timer_params__read(&perf_session__env(out.session)->timer_params);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		perf_header__set_feat(&out.session->header, features[i]);

	if (!perf_session__write_header(out.session, live->evlist, fd, /*at_exit=*/false)) {
		write_records(&out, history, live, with_maps);
		if (!fflush(out.fp) && !ferror(out.fp) &&
		    !perf_session__write_header(out.session, live->evlist, fd, /*at_exit=*/true))
			return 0;
	}
	pr_err("Cannot write %s: %m\n", path);
	return -EIO;
}
