// SPDX-License-Identifier: GPL-2.0
/*
 * The hit cache and sample runs must not change what a session finds. Make up
 * random recordings, and read each with them and without.
 *
 * A few threads on a few CPUs map files over each other all the time. Every
 * mapping is of a new file, so a sample that meets the wrong maps shows. Many
 * records have the same time, and some come a round too late.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <linux/bitmap.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "build-id.h"
#include "data.h"
#include "debug.h"
#include "dso.h"
#include "evlist.h"
#include "header.h"
#include "hit-cache.h"
#include "sample.h"
#include "sample-runs.h"
#include "session.h"
#include "symbol.h"
#include "synthetic-events.h"
#include "tests.h"
#include "tool.h"

#define NR_RECORDINGS	128
#define NR_RECORDS	4000
#define NR_RINGS	3
#define NR_SLOTS	(HIT_CACHE_RANGES + 8)
#define SLOT_SIZE	0x1000ULL
#define USER_BASE	0x400000ULL
#define KERNEL_BASE	0xffffffffc0000000ULL

#define BASIC		(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* A recording has the first of these alone, or all the others. The index is the ID. */
static const u64 sample_types[] = {
	BASIC | PERF_SAMPLE_CALLCHAIN,
	BASIC | PERF_SAMPLE_IDENTIFIER,
	BASIC | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD,
	BASIC | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_PERIOD |
		PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID,
};

struct cpu {
	u32	pid, tid;
	FILE	*ring;
	char	*data;
	size_t	size;
};

struct recording {
	FILE		*file;
	unsigned int	seed;
	u64		first_id, nr_ids;
	u64		time;
	int		nr_files, nr_late_modules;
	struct cpu	cpus[NR_RINGS];
};

struct findings {
	DECLARE_BITMAP(hit, NR_RECORDS);
	u64	nr_samples, nr_read;
	u64	first_time, last_time;
	u64	flushes;	/* a checksum of the queue's state after each round */
};

struct reading {
	struct perf_tool	tool;
	struct perf_session	*session;
	struct findings		found;
	u64			nr_looked_up;
};

static int below(struct recording *r, int n)
{
	return rand_r(&r->seed) % n;
}

/* Mostly in one slot, and often at the edge of the next. */
static u64 some_address(struct recording *r, bool kernel)
{
	int usual = kernel ? NR_SLOTS - 1 : 1;
	int slot = below(r, 16) ? usual : below(r, NR_SLOTS);

	/* A late module's slot is used only just before it comes and just after. */
	if (kernel && slot != usual)
		slot = below(r, 2) ? slot | 1 : 2 * (r->nr_late_modules - below(r, 2));

	return (kernel ? KERNEL_BASE : USER_BASE) + slot * SLOT_SIZE +
	       (below(r, 2) ? SLOT_SIZE - 1 : 0);
}

static void make_sample(struct recording *r, struct cpu *cpu, union perf_event *event)
{
	u64 words[16], id = r->first_id + below(r, r->nr_ids);
	struct ip_callchain *chain = (void *)words;
	bool kernel = below(r, 2);
	struct perf_sample sample = {
		.id = id, .pid = cpu->pid, .tid = cpu->tid, .time = r->time,
		.ip = some_address(r, kernel), .callchain = chain,
	};

	chain->nr = 0;
	for (int in_kernel = kernel; in_kernel >= 0; in_kernel--) {
		chain->ips[chain->nr++] = in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
		for (int n = below(r, 4); n; n--)
			chain->ips[chain->nr++] = some_address(r, in_kernel);
	}

	event->header.type = PERF_RECORD_SAMPLE;
	event->header.misc = kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	event->header.size = perf_event__sample_event_size(&sample, sample_types[id], 0, 0);
	perf_event__synthesize_sample(event, sample_types[id], 0, 0, &sample);
}

/* The last one reaches the top, where a callchain's context markers are. */
static void make_module(struct recording *r, int slot, union perf_event *event)
{
	event->header.type = PERF_RECORD_MMAP;
	event->header.misc = PERF_RECORD_MISC_KERNEL;
	event->header.size = offsetof(struct perf_record_mmap, filename) + 16;
	event->mmap.start = KERNEL_BASE + slot * SLOT_SIZE;
	event->mmap.len = slot == NR_SLOTS - 1 ? ~event->mmap.start : SLOT_SIZE;
	sprintf(event->mmap.filename, "/none/%hu.ko", (u16)r->nr_files++);
}

/* The kernel's even slots get their modules late. BPF programs take over odd ones. */
static void make_side_band(struct recording *r, struct cpu *cpu, union perf_event *event)
{
	struct perf_sample id = { .id = r->first_id, .time = r->time };
	unsigned int kind = below(r, 8);

	if (kind == 0 && r->nr_late_modules < NR_SLOTS / 2) {
		make_module(r, 2 * r->nr_late_modules++, event);
	} else if (kind == 0) {
		int slot = 2 * below(r, NR_SLOTS / 2 - 1) + 1;

		event->header.type = PERF_RECORD_KSYMBOL;
		event->header.size = offsetof(struct perf_record_ksymbol, name) + 8;
		event->ksymbol.addr = KERNEL_BASE + slot * SLOT_SIZE;
		event->ksymbol.len = SLOT_SIZE;
		event->ksymbol.flags = below(r, 2) ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0;
		strcpy(event->ksymbol.name, "prog");
	} else if (kind <= 2) {
		event->header.type = kind == 1 ? PERF_RECORD_FORK : PERF_RECORD_EXIT;
		event->header.size = sizeof(event->fork);
		event->fork.pid = cpu->pid;
		event->fork.tid = cpu->tid;
		event->fork.ppid = cpu->pid == cpu->tid ? cpu->pid % 3 + 1 : cpu->pid;
		event->fork.ptid = event->fork.ppid;
	} else {
		event->header.type = PERF_RECORD_MMAP;
		event->header.misc = PERF_RECORD_MISC_USER;
		event->header.size = offsetof(struct perf_record_mmap, filename) + 16;
		event->mmap.pid = cpu->pid;
		event->mmap.tid = cpu->tid;
		event->mmap.start = round_down(some_address(r, false), SLOT_SIZE);
		event->mmap.len = SLOT_SIZE;
		sprintf(event->mmap.filename, "/none/%hu", (u16)r->nr_files++);
	}

	event->header.size += perf_event__synthesize_id_sample((void *)event + event->header.size,
							       sample_types[id.id], &id);
}

static void drain(struct recording *r, struct cpu *cpu)
{
	fflush(cpu->ring);
	fwrite(cpu->data, cpu->size, 1, r->file);
	rewind(cpu->ring);
}

static void write_records(struct recording *r)
{
	const struct perf_event_header round = {
		.type = PERF_RECORD_FINISHED_ROUND, .size = sizeof(round),
	};
	unsigned int calm = 8 << below(r, 4), next_cpu = 0;
	union perf_event event;

	for (int slot = 1; slot < NR_SLOTS; slot += 2) {
		memset(&event, 0, sizeof(event));
		make_module(r, slot, &event);
		event.header.size += 3 * sizeof(u64);	/* a sample ID of zeros: no time */
		fwrite(&event, event.header.size, 1, r->file);
	}

	for (int i = 0; i < NR_RECORDS - NR_SLOTS; i++) {
		struct cpu *cpu = &r->cpus[below(r, NR_RINGS)];

		/* Two threads of a process share their place in the cache. */
		if (!cpu->pid || !below(r, 30)) {
			cpu->pid = 1 + below(r, 3);
			cpu->tid = cpu->pid + below(r, 2) * HIT_CACHE_THREADS;
		}

		r->time += !below(r, 3);
		memset(&event, 0, sizeof(event));
		if (below(r, calm))
			make_sample(r, cpu, &event);
		else
			make_side_band(r, cpu, &event);
		fwrite(&event, event.header.size, 1, cpu->ring);

		if (below(r, 40))
			continue;
		if (below(r, 4))
			drain(r, &r->cpus[next_cpu]);
		next_cpu = (next_cpu + 1) % NR_RINGS;
		if (!next_cpu)
			fwrite(&round, sizeof(round), 1, r->file);
	}

	for (int i = 0; i < NR_RINGS; i++)
		drain(r, &r->cpus[i]);
}

static int write_recording(const char *path, unsigned int seed)
{
	struct recording r = {
		.file = fopen(path, "w"), .seed = seed, .time = 1,
		.first_id = seed % 2, .nr_ids = seed % 2 ? ARRAY_SIZE(sample_types) - 1 : 1,
	};
	struct perf_file_header header = {
		.size = sizeof(header),
		.attr_size = sizeof(struct perf_event_attr) + sizeof(struct perf_file_section),
	};
	const u32 nr_cpus[] = { NR_RINGS, NR_RINGS };
	struct perf_file_section feature = { .size = sizeof(nr_cpus) };

	TEST_ASSERT_VAL("cannot write the recording", r.file);
	memcpy(&header.magic, "PERFILE2", sizeof(header.magic));
	fseek(r.file, sizeof(header), SEEK_SET);
	for (u64 id = 0; id < ARRAY_SIZE(sample_types); id++)
		fwrite(&id, sizeof(id), 1, r.file);

	header.attrs.offset = ftell(r.file);
	header.attrs.size = r.nr_ids * header.attr_size;
	for (u64 id = r.first_id; id < r.first_id + r.nr_ids; id++) {
		struct perf_file_section ids = { sizeof(header) + id * sizeof(id), sizeof(id) };
		struct perf_event_attr attr = {
			.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr),
			.sample_type = sample_types[id], .sample_id_all = 1,
		};

		fwrite(&attr, sizeof(attr), 1, r.file);
		fwrite(&ids, sizeof(ids), 1, r.file);
	}

	for (struct cpu *cpu = r.cpus; cpu < r.cpus + NR_RINGS; cpu++) {
		cpu->ring = open_memstream(&cpu->data, &cpu->size);
		TEST_ASSERT_VAL("no memory", cpu->ring);
	}
	header.data.offset = ftell(r.file);
	write_records(&r);
	header.data.size = ftell(r.file) - header.data.offset;
	for (struct cpu *cpu = r.cpus; cpu < r.cpus + NR_RINGS; cpu++) {
		fclose(cpu->ring);
		free(cpu->data);
	}

	/* A reader warns if it is not told how many CPUs there are. */
	__set_bit(HEADER_NRCPUS, header.adds_features);
	feature.offset = ftell(r.file) + sizeof(feature);
	fwrite(&feature, sizeof(feature), 1, r.file);
	fwrite(nr_cpus, sizeof(nr_cpus), 1, r.file);

	rewind(r.file);
	fwrite(&header, sizeof(header), 1, r.file);
	return fclose(r.file);
}

static int process_sample(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct reading *reading = container_of(tool, struct reading, tool);
	struct hit_cache *cache = reading->session->hit_cache;

	if (!reading->found.nr_samples++)
		reading->found.first_time = sample->time;
	reading->found.last_time = sample->time;

	if (cache && hit_cache__covers(cache, sample->pid, sample->tid, sample->cpumode,
				       sample->ip, sample->callchain))
		return 0;

	reading->nr_looked_up++;
	return build_id__mark_dso_hit(tool, event, sample, machine);
}

static int process_round(const struct perf_tool *tool, union perf_event *event,
			 struct ordered_events *oe)
{
	struct findings *found = &container_of(tool, struct reading, tool)->found;
	int err = perf_event__process_finished_round(tool, event, oe);

	found->flushes = found->flushes * 31 + oe->last_flush;
	found->flushes = found->flushes * 31 + oe->next_flush;
	found->flushes = found->flushes * 31 + oe->nr_unordered_events;
	return err;
}

static int note_hit(struct dso *dso, struct machine *machine __maybe_unused, void *data)
{
	struct findings *found = data;
	int file;

	if (dso__hit(dso) && sscanf(dso__long_name(dso), "/none/%d", &file) == 1)
		__set_bit(file, found->hit);
	return 0;
}

static int read_recording(const char *path, struct reading *reading, bool cache, bool runs)
{
	struct perf_data data = { .path = path, .mode = PERF_DATA_MODE_READ };
	struct perf_session *session;
	u64 nr_skipped;
	int err;

	memset(reading, 0, sizeof(*reading));
	perf_tool__init(&reading->tool, /*ordered_events=*/true);
	reading->tool.sample = process_sample;
	reading->tool.mmap = perf_event__process_mmap;
	reading->tool.fork = perf_event__process_fork;
	reading->tool.exit = perf_event__process_exit;
	reading->tool.finished_round = process_round;
	reading->tool.no_warn = true;

	session = perf_session__new(&data, &reading->tool);
	TEST_ASSERT_VAL("cannot open the recording", !IS_ERR(session));
	reading->session = session;
	if (cache)
		session->hit_cache = hit_cache__new(session);
	if (runs)
		perf_session__begin_sample_runs(session);

	err = perf_session__process_events(session);

	nr_skipped = perf_session__end_sample_runs(session);
	reading->found.nr_samples += nr_skipped;
	reading->found.nr_read = evlist__stats(session->evlist)->nr_events[PERF_RECORD_SAMPLE];
	machine__for_each_dso(&session->machines.host, note_hit, &reading->found);
	zfree(&session->hit_cache);
	perf_session__delete(session);

	TEST_ASSERT_VAL("cannot read the recording", !err);
	TEST_ASSERT_VAL("too few samples were skipped", !runs || nr_skipped > NR_RECORDS / 4);
	TEST_ASSERT_VAL("too few samples were covered",
			!cache || reading->nr_looked_up < NR_RECORDS / 4);
	return TEST_OK;
}

static int compare_readings(const char *path, bool cache, bool runs)
{
	struct reading plain, fast;
	const struct findings *a = &plain.found, *b = &fast.found;

	if (read_recording(path, &plain, false, false) || read_recording(path, &fast, cache, runs))
		return TEST_FAIL;

	TEST_ASSERT_VAL("too few DSOs were hit", bitmap_weight(a->hit, NR_RECORDS) > NR_SLOTS / 2);
	/* Runs without a cache are for a tool that does not look for hits. */
	TEST_ASSERT_VAL("other DSOs were hit", !cache || bitmap_equal(a->hit, b->hit, NR_RECORDS));
	TEST_ASSERT_VAL("another count", a->nr_samples == b->nr_samples);
	TEST_ASSERT_VAL("other statistics", a->nr_read == b->nr_read);
	TEST_ASSERT_VAL("another first time", a->first_time == b->first_time);
	TEST_ASSERT_VAL("another last time", a->last_time == b->last_time);
	TEST_ASSERT_VAL("other flushes", a->flushes == b->flushes);
	return TEST_OK;
}

static int compare_all(bool cache, bool runs)
{
	bool was_lazy = symbol_conf.lazy_load_kernel_maps;
	char path[] = "/tmp/perf-test-XXXXXX";
	int fd = mkstemp(path), err = TEST_OK;

	TEST_ASSERT_VAL("cannot make a file", fd >= 0);
	close(fd);

	symbol_conf.lazy_load_kernel_maps = true;
	for (unsigned int seed = 0; seed < NR_RECORDINGS && !err; seed++) {
		err = write_recording(path, seed) ?: compare_readings(path, cache, runs);
		if (err)
			pr_debug("with the seed %u\n", seed);
	}
	symbol_conf.lazy_load_kernel_maps = was_lazy;

	unlink(path);
	return err;
}

static int test__cache(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return compare_all(/*cache=*/true, /*runs=*/false);
}

static int test__runs(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return compare_all(/*cache=*/false, /*runs=*/true);
}

static int test__both(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return compare_all(/*cache=*/true, /*runs=*/true);
}

static struct test_case tests__sample_runs[] = {
	TEST_CASE("The hit cache alone", cache),
	TEST_CASE("Sample runs alone", runs),
	TEST_CASE("Sample runs with the hit cache", both),
	{ .name = NULL, }
};

struct test_suite suite__sample_runs = {
	.desc = "Skipping samples that hit no new DSO",
	.test_cases = tests__sample_runs,
};
