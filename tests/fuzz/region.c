// SPDX-License-Identifier: GPL-2.0
/*
 * Regions, and the other text that perf takes from a user, a file or a program. The
 * first byte of the input chooses one of modes[]; the rest is that mode's text.
 */
#include <sanitizer/lsan_interface.h>

#include "marks.h"
#include "region/analysis.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/injected/injected.h"
#include "util/injected/recorder.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/target.h"
#include "util/tp-filter/tp-filter.h"

#define MAX_TEXT	4096

static struct evlist *evlist;
static u64 nr_closed, nr_ended;

static void set_up(void)
{
	set_up_marks();
	evlist = evlist__new();
	for (int i = 0; i < NR_FORMATS; i++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_TRACEPOINT, .config = i + 1, .sample_period = 1,
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		};
		struct evsel *evsel = evsel__new(&attr);

		evsel->name = strdup("fuzz:event");
		evsel->tp_format = tep_find_event(tep, i + 1);
		evlist__add(evlist, evsel);
		assert(!perf_evsel__alloc_id(&evsel->core, 1, 1));
		perf_evlist__id_add(evlist__core(evlist), &evsel->core, 0, 0, i + 1);
	}
}

static struct evsel *choose_event(u8 byte)
{
	return evlist__id2evsel(evlist, 1 + byte % NR_FORMATS);
}

/* What is accepted is two events, and fits in a note. The options last as long as perf. */
static void pair_option(char *text, size_t len __maybe_unused)
{
	struct region_pairs pairs = {};
	struct option option = { .value = &pairs };
	struct region_role role;
	char note[1024];

	__lsan_disable();
	if (!region_pairs__parse_pair(&option, text, 0) &&
	    !region_pairs__parse_key(&option, text, 0)) {
		role = region_pairs__role(&pairs, 0, false);
		assert(*pairs.all[0].begin && strstr(text, pairs.all[0].begin));
		assert(*pairs.all[0].end && strstr(text, pairs.all[0].end));
		assert(!strchr(role.key, ' '));
		assert(region_role__format_note(&role, note, sizeof(note)) < (int)sizeof(note));
	}
	__lsan_enable();
}

static void closed(struct regions *regions __maybe_unused, const struct region *region,
		   enum region_outcome outcome, u64 time)
{
	char *json = region__describe(region, /*json=*/true);

	check_text(json, strlen(json), "");
	free(json);
	assert(time >= region->start);
	nr_closed++;
	nr_ended += outcome == REGION_ENDED;
}

/* Each word is an event's number and its note. Returns what follows the empty word. */
static char *read_notes(struct regions *regions, char *text, const char *end)
{
	size_t offset = offsetof(struct perf_record_event_update, notes), len;

	for (; text < end && *text; text += len + 1) {
		struct perf_record_event_update *ev;

		len = strlen(text);
		ev = calloc(1, max(offset + len, sizeof(*ev)));
		ev->header.size = offset + len - 1;
		ev->type = PERF_EVENT_UPDATE__NOTES;
		ev->id = choose_event(*text)->core.id[0];
		memcpy((char *)ev + offset, text + 1, len - 1);
		regions__read_note(regions, evlist, ev);
		free(ev);
	}
	return text + 1;
}

/* A step is its kind, an event, a thread and a size, and then a record of that size. */
static int step(struct regions *regions, const u8 *head, size_t size, u64 time)
{
	static const u32 types[] = {
		PERF_RECORD_SAMPLE, PERF_RECORD_SAMPLE, PERF_RECORD_SAMPLE, PERF_RECORD_INJECT,
		PERF_RECORD_INJECT, PERF_RECORD_LOST, PERF_RECORD_EXIT, PERF_RECORD_COMM,
	};
	struct perf_sample sample = {
		.evsel = choose_event(head[1]), .tid = head[2] % 4 - 1, .cpu = head[2] / 4 % 3 - 1,
		.time = time, .raw_size = size, .raw_data = memcpy(malloc(size), head + 4, size),
	};
	struct inject_entry entry;
	const char *name;
	int err;

	inject_entry__init(&entry, PERF_MARK_BEGIN + head[1] % 3, head[2] / 64, head + 4, size);
	entry.event.header.type = types[head[0] % ARRAY_SIZE(types)];
	entry.event.header.misc = PERF_RECORD_MISC_COMM_EXEC;
	if (entry.event.header.type == PERF_RECORD_EXIT)
		entry.event.fork.tid = sample.tid;
	if (entry.event.header.type == PERF_RECORD_COMM)
		entry.event.comm.tid = sample.tid;

	err = regions__process(regions, &entry.event, &sample);
	name = machine__region(regions->machine, &sample) ?: "";
	check_text(name, strlen(name), "");
	free(sample.raw_data);
	return err;
}

/* The fields to name regions by, the notes, and steps. Each begin is closed once. */
static void stream(char *text, size_t len)
{
	const char *end = text + len;
	struct machines machines;
	struct regions *regions;
	u64 time = 0;
	u8 *at;

	region_conf = (struct region_conf) { .wanted = true, .name_by = *text ? text : NULL };
	assert(!machines__init(&machines, NULL) && !machine__profile_regions(&machines.host));
	regions = machines.host.regions;
	regions->closed = closed;
	nr_closed = 0;
	nr_ended = 0;

	at = (u8 *)read_notes(regions, text + strlen(text) + 1, end);
	for (; (char *)at + 4 <= end && (char *)at + 4 + at[3] <= end; at += 4 + at[3]) {
		if (step(regions, at, at[3], ++time))
			break;
	}
	regions__finish(regions);
	assert(nr_closed + nr_ended + regions->nr_unbegun == regions->nr_events);
	machines__exit(&machines);
}

static int take(struct inject_entry *entry, void *taken)
{
	assert(perf_record_inject__valid(&entry->event.inject, 0));
	assert(entry->event.inject.kind != PERF_INJECT_PARAM);
	assert(entry->event.inject.kind != PERF_MARK_GAP);
	assert(entry->pid == (u32)getpid() && entry->time <= mark_clock());
	*(bool *)taken = true;
	return 0;
}

/* We are both sides of the socket. A message is taken if and only if the answer says so. */
static void message(char *text, size_t len)
{
	struct mark_socket *sock = mark_socket__new(NULL);
	struct target target = {};
	bool taken = false;
	int fd, pid = getpid();
	s32 answer = -1;

	assert(!mark_socket__listen(sock, evlist, &target));
	fd = perf_mark__connect(pid, /*trust_pid=*/true, &pid);
	if (len >= sizeof(struct perf_mark_message) && text[4] & 1)
		memcpy(text + 4, &pid, sizeof(pid));
	assert(send(fd, text, len, 0) == (ssize_t)len);

	mark_socket__close(sock, take, &taken);
	recv(fd, &answer, sizeof(answer), 0);
	assert(taken == !answer);
	close(fd);
	mark_socket__delete(sock);
}

static void timer_notes(char *text, size_t len)
{
	struct timer_notes notes = {};
	struct timer_names names;

	timer_names__init(&names);
	timer_notes__parse(&notes, &names, text, len);
	timer_symbols__sort(&names.symbols);
	assert(notes.start >= 0 && notes.ring_bytes >= 0);
	timer_names__exit(&names);
}

/* A byte chooses the event. A guess points into the filter. */
static void filter(char *text, size_t len)
{
	struct evsel *evsel = choose_event(*text);
	struct tp_filter_error error = {};

	text += !!len;
	evsel__guess_filter_error(evsel, text, &error);
	evsel__warn_filter_pointers(evsel, text);
	assert(error.pos <= strlen(text));
}

static void (* const modes[])(char *text, size_t len) = {
	pair_option, stream, message, timer_notes, filter,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text;

	if (!tep)
		set_up();
	if (!size || size > MAX_TEXT)
		return 0;

	text = calloc(size, 1);
	memcpy(text, data + 1, size - 1);
	modes[*data % ARRAY_SIZE(modes)](text, size - 1);
	free(text);
	return 0;
}
