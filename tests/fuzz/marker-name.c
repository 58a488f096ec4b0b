// SPDX-License-Identifier: GPL-2.0
/*
 * Marks on their way into a recording, and names as users type them. The first
 * byte of the input chooses one of modes[]; the rest is that mode's text.
 *
 * syscall(), mmap() and ioctl() stand in for the kernel's part of an event.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/bits.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "marks.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/injected/injected.h"
#include "util/injected/recorder.h"
#include "util/machine.h"
#include "util/record.h"
#include "util/strlist.h"
#include "util/time-utils.h"

#define MAX_TEXT	8192
#define MAX_WORDS	16

/* By descriptor. Like a 32-bit kernel's, the head wraps at 4 GiB. */
static struct event {
	bool				open;
	struct perf_event_mmap_page	*page;
	size_t				size;
	u32				head;
} events[256];

static struct {
	struct evlist		*evlist;
	struct record_marks	*marks;
	struct event		*shared;
	int			nr_taken;
	u64			time;
	/* The text of each mark, and a newline. */
	char			taken[2 * MAX_TEXT];
	size_t			len;
} recording;

static struct event *find_event(int fd)
{
	return fd >= 0 && fd < (int)ARRAY_SIZE(events) && events[fd].open ? &events[fd] : NULL;
}

#define REAL(function)	((typeof(function) *)dlsym(RTLD_NEXT, #function))

long syscall(long number, ...)
{
	va_list ap;
	long arg[6];

	if (number == __NR_perf_event_open) {
		int fd = open("/dev/null", O_RDONLY);

		assert(fd >= 0 && fd < (int)ARRAY_SIZE(events));
		events[fd] = (struct event){ .open = true };
		return fd;
	}

	va_start(ap, number);
	for (int i = 0; i < 6; i++)
		arg[i] = va_arg(ap, long);
	va_end(ap);

	return REAL(syscall)(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	struct event *event = find_event(fd);

	if (!event)
		return REAL(mmap)(addr, len, prot, flags, fd, offset);

	event->size = len - page_size;
	event->page = REAL(mmap)(NULL, len, prot, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return event->page;
}

static void event__write(struct event *event, const void *data, size_t len)
{
	u8 *ring = (u8 *)event->page + page_size;

	for (size_t i = 0; i < len; i++)
		ring[event->head++ % event->size] = ((const u8 *)data)[i];
	event->page->data_head = event->head;
}

static int event__inject(struct event *event, const struct perf_event_inject *arg)
{
	u64 sample_id[3] = { 0, rdclock(), 0 }, zero = 0;
	struct perf_record_inject rec = {
		.header.type	= PERF_RECORD_INJECT,
		.header.size	= sizeof(rec) + PERF_ALIGN(arg->size, 8) + sizeof(sample_id),
		.kind		= arg->kind,
		.size		= arg->size,
		.id		= arg->id,
	};

	assert(arg->size <= PERF_INJECT_MAX_SIZE);
	if (!event->page)
		return -EINVAL;
	if ((u32)(event->head - event->page->data_tail) + rec.header.size >= event->size)
		return -ENOSPC;

	event__write(event, &rec, sizeof(rec));
	event__write(event, (void *)(uintptr_t)arg->data, arg->size);
	event__write(event, &zero, PERF_ALIGN(arg->size, 8) - arg->size);
	event__write(event, sample_id, sizeof(sample_id));
	return 0;
}

int ioctl(int fd, unsigned long request, ...)
{
	struct event *event = find_event(fd);
	va_list ap;
	void *arg;

	va_start(ap, request);
	arg = va_arg(ap, void *);
	va_end(ap);

	if (!event)
		return REAL(ioctl)(fd, request, arg);

	errno = request == PERF_EVENT_IOC_INJECT ? -event__inject(event, arg) : 0;
	return errno ? -1 : 0;
}

/* Whatever the ring buffer held, this is what would go into the file. */
static int take(struct inject_entry *entry, void *data __maybe_unused)
{
	struct perf_record_inject *rec = &inject_entry__event(entry, recording.evlist)->inject;

	assert(rec->header.type == PERF_RECORD_INJECT && !rec->header.misc);
	assert(rec->kind == PERF_INJECT_USER || rec->kind == PERF_INJECT_TRACE);
	assert(evsel__valid_inject(evlist__first(recording.evlist), rec));
	assert(entry->time >= recording.time);
	recording.time = entry->time;
	recording.nr_taken++;

	if (recording.len + rec->size < sizeof(recording.taken)) {
		memcpy(recording.taken + recording.len, rec->data, rec->size);
		recording.len += rec->size;
		recording.taken[recording.len++] = '\n';
	}
	return 0;
}

static void start_recording(void)
{
	struct record_opts opts = {};
	struct perf_event_attr *attr;

	recording.evlist = evlist__new();
	assert(!evlist__add_dummy(recording.evlist));
	attr = &evlist__first(recording.evlist)->core.attr;
	attr->sample_id_all = 1;
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
			    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

	recording.marks = record_marks__new(&opts, recording.evlist, /*users=*/NULL);
	assert(recording.marks && !record_marks__start(recording.marks, take, NULL));
	recording.nr_taken = 0;
	recording.len = 0;
	recording.time = 0;

	/* The workload's is the larger one. */
	recording.shared = events;
	for (size_t fd = 0; fd < ARRAY_SIZE(events); fd++) {
		if (events[fd].size > recording.shared->size)
			recording.shared = &events[fd];
	}
}

static void end_recording(void)
{
	assert(!record_marks__end(recording.marks, /*last_file=*/true));
	record_marks__delete(recording.marks);
	evlist__put(recording.evlist);
	memset(events, 0, sizeof(events));
}

/* The words are separated by NULs. There is at least one. */
static int split(const char *text, size_t len, const char **words)
{
	int nr = 0;

	for (size_t i = 0; i <= len && nr < MAX_WORDS; i += strlen(text + i) + 1)
		words[nr++] = text + i;
	return nr;
}

/* What each line of @text should come to, if it is taken as one command. */
static void check_control(const char *text, size_t len, int nr_stops, int nr_errors)
{
	size_t taken = 0;

	for (size_t i = 0, n; i <= len; i += n + 1) {
		const char *line = text + i;
		size_t size;

		n = strcspn(line, "\n");
		nr_stops -= !strncmp(line, "stop", 4);
		/* There is no event to take a filter. */
		nr_errors -= !strncmp(line, "filter", 6);
		if (strncmp(line, "mark", 4))
			continue;

		size = n > 5 ? n - 5 : 0;
		if ((n > 4 && line[4] != ' ') || size > PERF_INJECT_MAX_SIZE) {
			nr_errors--;
			continue;
		}

		assert(!size || !memcmp(recording.taken + taken, line + 5, size));
		taken += size;
		assert(recording.taken[taken++] == '\n');
	}
	assert(taken == recording.len && !nr_stops && !nr_errors);
}

static void control_commands(char *text, size_t len)
{
	struct evlist *evlist = evlist__new();
	int ctl[2], ack[2], nr_stops = 0, nr_errors = 0;

	assert(!pipe2(ctl, O_NONBLOCK) && !pipe2(ack, O_NONBLOCK));
	assert(write(ctl[1], text, len) == (ssize_t)len && write(ctl[1], "\n", 1) == 1);

	start_recording();
	assert(!evlist__initialize_ctlfd(evlist, ctl[0], ack[1]));
	evlist__ctlfd_on_mark(evlist, record_marks__mark, recording.marks);

	while (evlist__poll(evlist, 0) > 0) {
		enum evlist_ctl_cmd cmd = EVLIST_CTL_CMD_UNSUPPORTED;
		char answer[256] = "";
		bool answered;

		evlist__ctlfd_process(evlist, &cmd);
		answered = read(ack[0], answer, sizeof(answer) - 1) > 0;
		assert(answered || cmd != EVLIST_CTL_CMD_MARK);
		nr_stops += cmd == EVLIST_CTL_CMD_STOP;
		nr_errors += !strncmp(answer, "error: ", 7);
		assert(!record_marks__drain(recording.marks));
	}

	end_recording();
	check_control(text, len, nr_stops, nr_errors);

	evlist__put(evlist);
	for (int i = 0; i < 2; i++) {
		close(ctl[i]);
		close(ack[i]);
	}
}

/* --phase with a mark's text selects the time from that mark on, and no other. */
static void check_phase(const char *text)
{
	struct perf_record_inject *rec = calloc(1, sizeof(*rec) + strlen(text));
	struct strlist *filter = NULL;
	struct option option = { .value = &filter };
	struct machine machine = {};

	rec->size = strlen(text);
	memcpy(rec->data, text, rec->size);

	if (phase_filter__parse(&option, text, 0)) {
		assert(rec->size > PERF_INJECT_MAX_SIZE);
	} else {
		bool unnamed = !strcmp(phase__label(text), phase__label(""));

		assert(!phase_filter__check(filter, &machine) == unnamed);
		assert(!machine__start_phase(&machine, rec, 2));
		check_escaped(machine__phase(&machine, 2), rec->data, rec->size);
		assert(!phase_filter__check(filter, &machine));
		assert(!phase_filter__skip(filter, &machine, 2));
		assert(phase_filter__skip(filter, &machine, 1) == !unnamed);
	}

	phases__delete(machine.phases);
	strlist__delete(filter);
	free(rec);
}

static void mark_command(char *text, size_t len)
{
	const char *argv[2 + MAX_WORDS + 1] = { "mark", "--" };
	int nr = split(text, len, argv + 2), status;
	char fd[16];

	len = argv[1 + nr] + strlen(argv[1 + nr]) - text;

	start_recording();
	sprintf(fd, "%d", (int)(recording.shared - events));
	setenv(PERF_MARK_FD_ENV, fd, 1);
	status = cmd_mark(2 + nr, argv);
	end_recording();

	for (size_t i = 0; i < len; i++)
		text[i] = text[i] ?: ' ';

	if (len > PERF_INJECT_MAX_SIZE)
		assert(status == 1 && !recording.nr_taken);
	else
		assert(!status && recording.len == len + 1 && !memcmp(recording.taken, text, len));

	check_phase(text);
}

/* A byte chooses the event. What perf mark --event makes, perf script must accept. */
static void event_fields(char *text, size_t len)
{
	struct tep_event *format = tep_find_event(tep, 1 + (u8)(*text - 1) % NR_SOUND_FORMATS);
	const char *argv[MAX_WORDS];
	int argc = len > 1 ? split(text + 1, len - 1, argv) : 0;
	struct perf_record_inject *rec;

	if (replay__encode(replay, format, argc, argv)) {
		assert(argc);
		return;
	}

	assert(replay->size <= PERF_INJECT_MAX_SIZE);
	rec = calloc(1, sizeof(*rec) + replay->size);
	rec->size = replay->size;
	memcpy(rec->data, replay->data, rec->size);

	assert(!replay__decode(replay, format, rec));
	assert(!memcmp(replay->data, rec->data, rec->size));
	print_replay(NULL);
	free(rec);
}

/*
 * The workload's ring buffer holds anything. Bit 0 of the first byte has the output
 * switched, and the other bits move the head.
 */
static void shared_ring(char *text, size_t len)
{
	s8 flags = *text;
	u64 before = rdclock();

	start_recording();
	event__write(recording.shared, text + 1, len ? len - 1 : 0);
	recording.shared->page->data_head += flags >> 1;

	if (flags & 1) {
		assert(!record_marks__end(recording.marks, /*last_file=*/false));
		recording.time = 0;
		assert(!record_marks__start(recording.marks, take, NULL));
	}
	end_recording();

	/* The limit may be ahead by as long as the start took. */
	assert(!recording.time ||
	       (recording.time >= before && recording.time <= 2 * rdclock() - before));
}

static int count_entry(struct inject_entry *entry, void *count)
{
	assert(entry->event.inject.kind == PERF_INJECT_USER);
	++*(int *)count;
	return 0;
}

/* Each word is a mark. None is lost where the ring buffer and its head wrap. */
static void wrapping_ring(char *text, size_t len)
{
	struct record_opts opts = {};
	struct inject_ring *ring = inject_ring__new(&opts);
	const char *words[MAX_WORDS];
	int nr = split(text, len, words), count = 0;

	assert(!inject_ring__mmap(ring, 0));
	events[ring->fd].head = -64;
	ring->tail = events[ring->fd].head;
	ring->base->data_tail = ring->tail;

	for (int i = 0; i < nr; i++) {
		assert(!perf_event__inject(ring->fd, PERF_INJECT_USER, 0, words[i],
					   strnlen(words[i], PERF_INJECT_MAX_SIZE)));
		assert(!inject_ring__drain(ring, count_entry, &count));
	}
	assert(count == nr && !ring->nr_damaged);

	inject_ring__delete(ring);
	memset(events, 0, sizeof(events));
}

static void parameter_names(char *text, size_t len __maybe_unused)
{
	struct record_params params = {};
	struct option option = { .value = &params };

	if (record_params__parse(&option, text, 0))
		return;

	assert(params.named && params.start == params.named && params.end == params.named);
	for (int id = 0; id < 64; id++)
		assert(!(params.named & BIT_ULL(id)) || strstr(text, inject_param__name(id)));
}

static void (* const modes[])(char *text, size_t len) = {
	control_commands, mark_command, event_fields, shared_ring, wrapping_ring, parameter_names,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text;

	if (!tep)
		set_up_marks();
	if (!size || size > MAX_TEXT)
		return 0;

	text = calloc(size, 1);
	memcpy(text, data + 1, size - 1);
	modes[*data % ARRAY_SIZE(modes)](text, size - 1);
	free(text);
	return 0;
}
