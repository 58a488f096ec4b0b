// SPDX-License-Identifier: GPL-2.0
/*
 * Streams of timer events, through perf timer's decoding, pairing and views.
 *
 * The input is a struct setup and then steps. Most bytes stand for values that
 * are likely to pair up: one of a few timers, a known callback, a time close to
 * the present. The others give extreme or arbitrary values, and whole payloads.
 *
 * Whatever the events, each arming has one end, no duration exceeds the one that
 * it is part of, and the output is text, CSV or JSON as asked.
 */
#include <ctype.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <wchar.h>
#include <event-parse.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/env.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/intlist.h"
#include "util/machine.h"
#include "util/sample.h"
#include "util/strlist.h"
#include "util/symbol.h"
#include "util/timer-params.h"
#include "timer/causes.h"
#include "timer/view.h"

#define TEXT		0x81000000ULL
#define FUNCTION_SIZE	0x100
#define START		(100 * (u64)NSEC_PER_SEC)
#define TICK		(4 * NSEC_PER_MSEC)
/* 32 bits of these wrap soon after START. */
#define FIRST_JIFFY	((1ULL << 32) - START / TICK - 8)
#define MAX_TRACEPOINTS	64
/* A step is one of the first tracepoints, or else the last of these says that a byte chooses. */
#define SAMPLE_STEPS	24
/* More steps than this make an input too slow to be worth mutating. */
#define MAX_QUICK_STEPS	3000

struct setup {
	u8	kernel, view, format, keys, filters, clock, top;
	u8	unrecorded[SAMPLE_STEPS / 8];
	/* 'L' repeats steps often enough to fill what perf timer bounds. */
	u8	length;
};

enum step {
	STEP_COMM = SAMPLE_STEPS,
	STEP_FORK,
	STEP_EXIT,
	STEP_INJECT,
	STEP_LOST,
	STEP_LOST_AT_END,
	STEP_REPEAT,
	NR_STEPS,
};

static struct kernel {
	unsigned int	lacks;
	int		long_size, int_size;
	bool		swap;
	struct evlist	*evlist;
	struct tracepoint {
		struct evsel		*evsel;
		struct tep_event	*event;
		unsigned int		size;
	} tracepoints[MAX_TRACEPOINTS];
} kernels[] = {
	{ .long_size = 8, .int_size = 4 },
	{ .long_size = 8, .int_size = 4, .lacks = ~(TIMER_HAS_WAS_ARMED | TIMER_HAS_BUCKET) },
	{ .long_size = 8, .int_size = 4, .lacks = ~0U },
	{ .long_size = 4, .int_size = 4, .swap = true },
	/* No kernel is like these, but a file can say so. */
	{ .long_size = 8, .int_size = 8, .lacks = TIMER_HAS_BASE | TIMER_HAS_REQUEST },
	{ .long_size = 2, .int_size = 1, .lacks = TIMER_HAS_DEADLINE | TIMER_HAS_WAS_ARMED },
};

static const char * const functions[] = {
	"_text", "plain", "tick_nohz_handler", "hrtick", "delayed_work_timer_fn",
	"timerfd_tmrproc", "it_real_fn", "mod_timer", "=a_long_name,\"with\\\033[2J\377;in_it",
	"asm_sysvec_timer", "__local_bh_enable_ip", "_etext",
};

static struct machine machine;
static void (*real_deliver)(struct timer_pairing *p, const struct timer_instance *inst);
static s64 nr_delivered;

struct stream {
	const u8		*at, *end;
	const struct kernel	*kernel;
	struct timer_analysis	an;
	u64			now, first_timer;
	unsigned int		nr_steps, repeat_factor;
};

static void require(bool holds)
{
	if (!holds)
		abort();
}

static void take_bytes(struct stream *s, void *to, size_t size)
{
	size_t got = min(size, (size_t)(s->end - s->at));

	memcpy(to, s->at, got);
	memset(to + got, 0, size - got);
	s->at += got;
}

static u8 take(struct stream *s)
{
	return s->at < s->end ? *s->at++ : 0;
}

/* Half of all bytes give @base + n * @stride, for an n below @nr. */
static u64 take_value(struct stream *s, u64 base, u64 stride, unsigned int nr)
{
	static const u64 extremes[] = {
		-1ULL, INT64_MAX, INT64_MIN, INT64_MAX - 1, INT64_MIN + 1, INT32_MAX, UINT32_MAX,
		1ULL << 32, 1ULL << 62, MAX_NR_CPUS - 1, MAX_NR_CPUS,
	};
	u8 tag = take(s);
	u64 value;

	if (tag < 128)
		return base + tag % nr * stride;
	if (tag < 224)
		return tag - 128;
	if (tag < 240)
		return extremes[(tag - 224) % ARRAY_SIZE(extremes)];
	take_bytes(s, &value, sizeof(value));
	return value;
}

static int take_task(struct stream *s)
{
	return take_value(s, 0, 1, 4);
}

static bool is_one_of(const char *name, const char *names)
{
	char word[32];

	snprintf(word, sizeof(word), " %s ", name);
	return strstr(names, word);
}

static bool is_int(const char *name)
{
	return is_one_of(name, " clockid mode was_armed flags base_cpu reason which pid ") ||
	       is_one_of(name, " prev_pid next_pid state success dependency ");
}

static u64 take_field(struct stream *s, const struct timer_tracepoint *tp,
		      const struct timer_field *field)
{
	switch (field->member) {
	case offsetof(struct timer_event, addr):
		return take_value(s, s->first_timer, 8, 4);
	case offsetof(struct timer_event, function):
		return take_value(s, TEXT, FUNCTION_SIZE, ARRAY_SIZE(functions) + 2);
	case offsetof(struct timer_event, task):
	case offsetof(struct timer_event, prev_task):
	case offsetof(struct timer_event, target_cpu):
		return take_value(s, 0, 1, 4);
	case offsetof(struct timer_event, state):
		return take_value(s, -1, 1, 3);
	case offsetof(struct timer_event, flags):
		return take_value(s, 0, tp->wheel ? 0x80001 : 1, 16);
	case offsetof(struct timer_event, expires):
	case offsetof(struct timer_event, softexpires):
	case offsetof(struct timer_event, bucket):
	case offsetof(struct timer_event, now):
	case offsetof(struct timer_event, now_mono):
		if (tp->wheel)
			return take_value(s, FIRST_JIFFY + s->now / TICK - 4, 1, 16);
		return take_value(s, (s->now / NSEC_PER_MSEC - 4) * NSEC_PER_MSEC,
				  NSEC_PER_MSEC, 16);
	default:
		return take_value(s, 0, 1, 16);
	}
}

static void fill_payload(struct stream *s, int index, u8 *raw)
{
	const struct timer_tracepoint *tp = &timer_tracepoints[index];
	const struct tep_format_field *format = s->kernel->tracepoints[index].event->format.fields;

	for (const struct timer_field *field = tp->fields; field->name; field++) {
		u64 value;

		if (field->feature & s->kernel->lacks)
			continue;
		value = take_field(s, tp, field);
		for (int i = 0; i < format->size; i++, value >>= 8)
			raw[format->offset + (s->kernel->swap ? format->size - 1 - i : i)] = value;
		format = format->next;
	}
}

static void take_place(struct stream *s, struct perf_sample *sample)
{
	u8 tag = take(s);

	/* Mostly forward, from a nanosecond to an hour */
	if (tag < 240)
		s->now += (1ULL + tag % 4) << (tag < 200 ? tag / 8 : tag - 200);
	else
		s->now = take_value(s, s->now, -NSEC_PER_MSEC, 128);
	sample->time = s->now;
	sample->cpu = take_value(s, 0, 1, 2);
	sample->tid = take_task(s);
	sample->pid = (sample->tid + 1) / 2;
}

static void step_sample(struct stream *s, int index, struct perf_sample *sample)
{
	static const u8 contexts[] = { 0, 0x10, 0x08, 0x40 };
	const struct tracepoint *tracepoint = &s->kernel->tracepoints[index];
	u8 how = take(s), *raw;

	sample->evsel = tracepoint->evsel;
	if (!sample->evsel)
		return;

	/* No larger than it has to be, for ASan. */
	sample->raw_size = how >= 240 ? take(s) : tracepoint->size;
	raw = malloc(sample->raw_size);
	sample->raw_data = raw;
	if (how >= 240) {
		take_bytes(s, raw, sample->raw_size);
	} else {
		raw[0] = contexts[how % 4];
		fill_payload(s, index, raw);
	}
	if (how & 4) {
		u64 nr = take(s) % 4;

		sample->callchain = malloc((nr + 1) * sizeof(u64));
		sample->callchain->nr = nr;
		for (u64 i = 0; i < nr; i++)
			sample->callchain->ips[i] = take_value(s, TEXT + 1, FUNCTION_SIZE, 16);
	}

	timer_loss__sample(&s->an.pairing.loss, sample->cpu, sample->time);
	/* perf timer stops at a sample that it refuses. Nothing may depend on that. */
	timer_analysis__sample(&s->an, sample);
	free(sample->callchain);
	free(raw);
}

static void step_record(struct stream *s, enum step kind, struct perf_sample *sample)
{
	const struct perf_tool *tool = &s->an.tool;
	union perf_event *event = calloc(1, sizeof(*event));
	char *comm = (char *)event + offsetof(struct perf_record_comm, comm);
	u64 value;

	if (kind == STEP_COMM) {
		size_t len = take(s);

		/* A file can hold longer names than the kernel has. */
		event->comm.tid = sample->tid;
		take_bytes(s, comm, len % 32);
		if (len >= 224)
			memset(comm + len % 32, take(s), 600);
		tool->comm(tool, event, sample, &machine);
	} else if (kind == STEP_INJECT) {
		event->inject.kind = PERF_INJECT_PARAM;
		event->inject.id = take(s) % 16;
		value = take_value(s, -FIRST_JIFFY * TICK, TICK / 4, 8);
		memcpy(event->inject.data, &value, sizeof(value));
		tool->inject(tool, event, sample, &machine);
	} else {
		event->fork.pid = sample->pid;
		event->fork.tid = sample->tid;
		event->fork.ptid = take_task(s);
		(kind == STEP_FORK ? tool->fork : tool->exit)(tool, event, sample, &machine);
	}
	free(event);
}

static void run_steps(struct stream *s, bool repeating);

/* Run the next bytes several times, on the same timers or on new ones. */
static void step_repeat(struct stream *s)
{
	unsigned int times = take(s), stride = take(s) % 2 * 32, size = take(s);
	const u8 *start = s->at, *end = s->end;

	times = s->repeat_factor ? times * s->repeat_factor : times % 16;
	s->repeat_factor = 0;
	s->end = start + min(size, (unsigned int)(end - start));
	for (; times; times--) {
		s->at = start;
		s->first_timer += stride;
		run_steps(s, true);
	}
	s->end = end;
}

static void run_steps(struct stream *s, bool repeating)
{
	struct timer_loss *loss = &s->an.pairing.loss;

	for (; s->at < s->end; s->nr_steps++) {
		enum step step = take(s) % NR_STEPS;
		struct perf_sample sample = {};

		if (step == STEP_REPEAT) {
			if (!repeating)
				step_repeat(s);
			continue;
		}
		take_place(s, &sample);
		if (step < STEP_COMM) {
			step_sample(s, step == STEP_COMM - 1 ? take(s) % MAX_TRACEPOINTS : step,
				    &sample);
		} else if (step == STEP_LOST) {
			timer_loss__report(loss, sample.cpu, sample.time, take_value(s, 1, 1, 128));
		} else if (step == STEP_LOST_AT_END) {
			timer_loss__count(loss, sample.cpu, take_value(s, 1, 1, 128));
			timer_loss__finish(loss);
		} else {
			step_record(s, step, &sample);
		}
	}
}

static void check_instance(struct timer_pairing *p, const struct timer_instance *inst)
{
	nr_delivered++;
	require(!inst->refs);
	require(inst->outcome != TIMER_EXPIRED || inst->ended > 0);
	if (inst->queued != TIMER_UNKNOWN)
		require(inst->queued >= 0 && inst->queued <= inst->late);
	if (inst->run != TIMER_UNKNOWN)
		require(inst->run >= 0 && inst->run <= inst->exited - inst->ended);
	if (inst->late != TIMER_UNKNOWN && inst->armed != TIMER_UNKNOWN &&
	    !timer_type__is_cpu_time(inst->type))
		require(inst->late >= 0 && inst->late <= max_t(s64, inst->ended - inst->armed, 0));
	if (p->find_causes && inst->late != TIMER_UNKNOWN && !timer_type__is_cpu_time(inst->type)) {
		struct timer_causes causes;

		timer_causes__find(&causes, p, inst);
		require(causes.nr);
		timer_causes__exit(&causes);
	}
	real_deliver(p, inst);
}

/* UTF-8 with no control character but the newline, by libc's decoder and not by perf's. */
static void check_text(const char *text, size_t size)
{
	mbstate_t state = {};

	for (size_t at = 0, len; at < size; at += len) {
		wchar_t c = text[at];

		len = c > 0 && c < 0x80 ? 1 : mbrtowc(&c, text + at, size - at, &state);
		require(len >= 1 && len <= 4);
		require(c == '\n' || (c >= ' ' && c < 0x7f) || c >= 0xa0);
	}
}

/* Each line has as many fields as the first, and none is a formula. */
static void check_csv(const char *p, char sep)
{
	const char stops[] = { sep, '"', '\n', 0 };

	for (int wanted = 0, nr = 1; *p; p++, nr++) {
		const char *first = p + (*p == '"');

		require(!strchr("=+@", *first) && (*first != '-' || isdigit(first[1])));
		while (*p == '"') {
			p = strchr(p + 1, '"');
			require(p);
			p++;
		}
		if (p == first)
			p += strcspn(p, stops);
		require(*p == sep || *p == '\n');
		if (*p == '\n') {
			wanted = wanted ?: nr;
			require(nr == wanted);
			nr = 0;
		}
	}
}

static const char *skip_blanks(const char *p)
{
	while (*p == ' ' || *p == '\n')
		p++;
	return p;
}

static const char *skip_digits(const char *p)
{
	require(isdigit(*p));
	while (isdigit(*p))
		p++;
	return p;
}

static const char *skip_json_string(const char *p)
{
	require(*p == '"');
	for (p++; *p != '"'; p++) {
		require(*p && *p != '\n');
		if (*p != '\\')
			continue;
		if (*++p != 'u')
			require(*p && strchr("\"\\bfnrt", *p));
		else
			require(isxdigit(p[1]) && isxdigit(p[2]) && isxdigit(p[3]) &&
				isxdigit(p[4]));
	}
	return p + 1;
}

static const char *skip_json(const char *p)
{
	char close;

	p = skip_blanks(p);
	if (*p == '"')
		return skip_json_string(p);
	if (*p == 'n' || *p == 't' || *p == 'f') {
		const char *word = *p == 'n' ? "null" : *p == 't' ? "true" : "false";

		require(!strncmp(p, word, strlen(word)));
		return p + strlen(word);
	}
	if (*p != '[' && *p != '{') {
		p = skip_digits(p + (*p == '-'));
		return *p == '.' ? skip_digits(p + 1) : p;
	}

	close = *p == '[' ? ']' : '}';
	if (*skip_blanks(p + 1) == close)
		return skip_blanks(p + 1) + 1;
	do {
		if (close == '}') {
			p = skip_json_string(skip_blanks(p + 1));
			require(*p == ':');
		}
		p = skip_blanks(skip_json(p + 1));
	} while (*p == ',');
	require(*p == close);
	return p + 1;
}

static void check_output(char *text, size_t size, bool json, const char *sep)
{
	check_text(text, size);
	if (json)
		require(!*skip_blanks(skip_json(text)));
	else if (sep)
		check_csv(text, *sep);
	free(text);
}

static void set_filter(struct timer_filter *filter, u8 which)
{
	if (which & 1)
		filter->functions = strlist__new("*_timer_*,0x*", NULL);
	if (which & 2)
		filter->pids = intlist__new("1,3");
	if (which & 4)
		filter->types = 1U << TIMER_TYPE_WHEEL | 1U << TIMER_TYPE_PROF;
	filter->by_cpu = which & 8;
	__set_bit(1, filter->cpus);
	if (which & 16)
		filter->time.start = START + TICK;
	if (which & 32)
		filter->time.end = which & 64 ? (u64)INT64_MAX + 1 : START + NSEC_PER_SEC;
}

static void set_recording(struct stream *s, const struct setup *setup)
{
	struct timer_clock *clock = &s->an.pairing.clock;
	struct timer_params params = { .tick_ns = TICK, .hrtimer_res_ns = 1 };

	for (int i = 0; timer_tracepoints[i].name; i++) {
		const struct tracepoint *tracepoint = &s->kernel->tracepoints[i];
		bool recorded = !(setup->unrecorded[i % SAMPLE_STEPS / 8] & 1 << i % 8);

		tracepoint->evsel->tp_format = recorded ? tracepoint->event : NULL;
		tracepoint->evsel->core.attr.use_clockid = !(setup->clock & 1);
		tracepoint->evsel->priv = NULL;
	}
	require(!timer_analysis__set_events(&s->an, s->kernel->evlist));

	if (setup->clock & 2)
		timer_clock__set_hz(clock, 1 + setup->clock / 16 * 100, TIMER_HZ_OPTION);
	if (setup->clock & 4) {
		params.tick_ns = take_value(s, TICK, TICK, 4);
		params.hrtimer_res_ns = take_value(s, 1, TICK, 2);
		params.realtime_offset = take_value(s, 0, NSEC_PER_SEC, 4);
		params.boottime_offset = take_value(s, 0, NSEC_PER_SEC, 4);
		params.tai_offset = take_value(s, 0, NSEC_PER_SEC, 4);
	}
	if (!(setup->clock & 8))
		timer_clock__set_params(clock, &params, TIMER_HZ_HEADER);
	s->an.pairing.names.machine = &machine;
}

static void add_tracepoint(struct kernel *kernel, struct tep_handle *tep, int index)
{
	const struct timer_tracepoint *tp = &timer_tracepoints[index];
	struct tracepoint *tracepoint = &kernel->tracepoints[index];
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_TRACEPOINT,
		.sample_type	= PERF_SAMPLE_RAW | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
				  PERF_SAMPLE_TID,
		.sample_period	= 1,
		.clockid	= CLOCK_MONOTONIC,
	};
	char text[2048];
	int len, offset = 1;

	len = sprintf(text, "name: %s\nID: %d\nformat:\n", tp->name, index + 1);
	len += sprintf(text + len, "\tfield:u8 common_flags;\toffset:0;\tsize:1;\tsigned:0;\n\n");
	for (const struct timer_field *field = tp->fields; field->name; field++) {
		bool narrow = is_int(field->name);
		int size = narrow ? kernel->int_size : tp->wheel ? kernel->long_size : 8;

		if (field->feature & kernel->lacks)
			continue;
		len += sprintf(text + len, "\tfield:int %s;\toffset:%d;\tsize:%d;\tsigned:%d;\n",
			       field->name, offset, size, narrow);
		offset += size;
	}
	len += sprintf(text + len, "\nprint fmt: \"event\"\n");
	require(!tep_parse_format(tep, &tracepoint->event, text, len, tp->sys));

	tracepoint->size = offset;
	tracepoint->evsel = evsel__new(&attr);
	tracepoint->evsel->needs_swap = kernel->swap;
	evlist__add(kernel->evlist, tracepoint->evsel);
}

static void load_symbols(void)
{
	static struct perf_env env;
	static char path[32];
	int fd = memfd_create("kallsyms", 0);
	union perf_event event = { .mmap = {
		.header		= { PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, sizeof(event.mmap) },
		.start		= TEXT,
		.len		= ARRAY_SIZE(functions) * FUNCTION_SIZE,
		.pgoff		= TEXT,
		.filename	= "[kernel.kallsyms]_text",
	} };
	struct perf_sample sample = { .cpumode = PERF_RECORD_MISC_KERNEL };

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		dprintf(fd, "%llx T %s\n", TEXT + i * FUNCTION_SIZE, functions[i]);
	dprintf(fd, "%llx t late\t[module]\n", TEXT + ARRAY_SIZE(functions) * FUNCTION_SIZE);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	symbol_conf.kallsyms_name = path;

	perf_env__init(&env);
	require(!symbol__init(NULL) && !machine__init(&machine, "", HOST_KERNEL_ID));
	machine.env = &env;
	require(!machine__process_mmap_event(&machine, &event, &sample));
	require(machine__find_kernel_symbol(&machine, TEXT + FUNCTION_SIZE, NULL));
}

int LLVMFuzzerInitialize(int *argc __maybe_unused, char ***argv __maybe_unused)
{
	require(setlocale(LC_CTYPE, "C.UTF-8"));
	load_symbols();
	for (struct kernel *kernel = kernels; kernel < kernels + ARRAY_SIZE(kernels); kernel++) {
		struct tep_handle *tep = tep_alloc();

		kernel->evlist = evlist__new();
		for (int i = 0; timer_tracepoints[i].name; i++) {
			require(i < MAX_TRACEPOINTS);
			add_tracepoint(kernel, tep, i);
		}
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct timer_view *(*const views[])(struct timer_options *opts) = {
		timer_report__new, timer_latency__new, timer_wakeups__new, timer_timehist__new,
	};
	static const char * const separators[] = { NULL, NULL, ",", "'" };
	struct stream s = { .at = data, .end = data + size, .now = START, .first_timer = 0x1000 };
	const struct timer_totals *totals = &s.an.pairing.totals;
	size_t text_size, timeline_size;
	struct timer_options opts;
	char *text, *timeline;
	FILE *timeline_fp = NULL;
	struct setup setup;

	take_bytes(&s, &setup, sizeof(setup));
	s.kernel = &kernels[setup.kernel % ARRAY_SIZE(kernels)];
	s.repeat_factor = setup.length == 'L' ? 80 : 0;
	opts = (struct timer_options) {
		.table.fp	= open_memstream(&text, &text_size),
		.table.json	= setup.format % 4 == 1,
		.table.sep	= separators[setup.format % 4],
		.table.keys	= setup.keys % 128 ?: TIMER_DEFAULT_KEYS,
		.top		= setup.top,
		.print_lat	= setup.view & 4,
		.print_runtime	= setup.view & 8,
		.cancelled	= setup.view & 16,
		.churn		= setup.view & 32,
		.hist		= setup.view & 64,
	};

	timer_analysis__init(&s.an);
	real_deliver = s.an.pairing.deliver;
	s.an.pairing.deliver = check_instance;
	nr_delivered = 0;
	set_filter(&s.an.filter, setup.filters);
	set_recording(&s, &setup);
	timer_analysis__add_view(&s.an, views[setup.view % 4](&opts));
	if (setup.format & 4) {
		timeline_fp = open_memstream(&timeline, &timeline_size);
		timer_analysis__add_view(&s.an, timer_perfetto__new(timeline_fp, 1));
	}

	run_steps(&s, false);
	timer_analysis__finish(&s.an);
	require(nr_delivered == totals->armed + totals->unseen);
	require(!s.an.pairing.nr_held);
	timer_analysis__exit(&s.an);

	fclose(opts.table.fp);
	check_output(text, text_size, opts.table.json, opts.table.sep);
	if (timeline_fp) {
		fclose(timeline_fp);
		check_output(timeline, timeline_size, true, NULL);
	}
	return s.nr_steps > MAX_QUICK_STEPS ? -1 : 0;
}
