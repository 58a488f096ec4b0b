// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <time.h>

#include "single_eval_consumer.h"

#define INSTANCES	TP_TRACEFS "/instances/"
#define RING_SIZE	(256 * 1024)
#define MAX_RECORDS	4096

/* From events/header_page and events/header_event in tracefs. */
struct subbuffer {
	__u64 time;
	__u64 commit;
	__u32 words[16384 / 4];
};

#define COMMIT_SIZE_MASK	0xfffff
#define DELTA_BITS		27

enum { TYPE_PADDING = 29, TYPE_TIME_EXTEND, TYPE_TIME_STAMP };

struct sample {
	struct perf_event_header header;
	__u64 time;
	__u64 period;
	__u32 size;
	__u8 data[2 * OVERSIZE];
};

void equal(long long actual, long long expected, const char *what, const char *func, int line)
{
	if (actual == expected)
		return;
	printf("# %s:%d: %s is %lld, not %lld\n", func, line, what, actual, expected);
	exit(1);
}

static struct consumer *consumer_new(const char *instance, const char *event)
{
	struct consumer *c = calloc(1, sizeof(*c));

	REQUIRE(c);
	c->instance = instance;
	c->event = event;
	c->id = tp_id(event);
	REQUIRE(c->id > 0);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		c->cpu[cpu].records = calloc(MAX_RECORDS, sizeof(struct record));
		REQUIRE(c->cpu[cpu].records);
	}
	return c;
}

struct consumer *perf_open(const char *event, const char *filter, pid_t pid)
{
	struct consumer *c = consumer_new(NULL, event);
	struct perf_event_attr attr = {
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW,
		.disabled	= 1,
		.use_clockid	= 1,
		.clockid	= CLOCK_MONOTONIC,
	};

	for (int cpu = 0; cpu < CPUS; cpu++) {
		int fd = tp_try_open_named(event, attr, pid, cpu);

		REQUIRE(fd >= 0);
		c->cpu[cpu].fd = fd;
		c->cpu[cpu].ring = tp_map(fd, RING_SIZE / getpagesize(), false);
		REQUIRE(!filter || !ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter));
		REQUIRE(!ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	}
	return c;
}

void instance_write(struct consumer *c, const char *file, const char *text)
{
	tp_must_write(tp_format(INSTANCES "%s/%s", c->instance, file), text);
}

void instance_write_event(struct consumer *c, const char *file, const char *text)
{
	char path[128];

	snprintf(path, sizeof(path), "events/%s/%s", c->event, file);
	instance_write(c, path, text);
}

struct consumer *instance_open(const char *name, const char *event, const char *filter)
{
	struct consumer *c = consumer_new(name, event);
	char path[256];

	snprintf(path, sizeof(path), INSTANCES "%s", name);
	REQUIRE(!mkdir(path, 0700) || errno == EEXIST);
	for (int cpu = 0; cpu < CPUS; cpu++)
		c->cpu[cpu].fd = -1;
	instance_write_event(c, "filter", filter ?: "0");
	instance_write_event(c, "enable", "1");
	return c;
}

void consumer_stop(struct consumer *c)
{
	if (c->instance) {
		instance_write_event(c, "enable", "0");
		return;
	}
	for (int cpu = 0; cpu < CPUS; cpu++)
		REQUIRE(!ioctl(c->cpu[cpu].fd, PERF_EVENT_IOC_DISABLE, 0));
}

static void forget(struct consumer *c, int cpu)
{
	while (c->cpu[cpu].nr)
		free(c->cpu[cpu].records[--c->cpu[cpu].nr].data);
	c->cpu[cpu].others = 0;
}

void consumer_close(struct consumer *c)
{
	if (c->instance)
		consumer_stop(c);

	for (int cpu = 0; cpu < CPUS; cpu++) {
		if (!c->instance)
			tp_unmap(&c->cpu[cpu].ring);
		if (c->cpu[cpu].fd >= 0)
			close(c->cpu[cpu].fd);
		forget(c, cpu);
		free(c->cpu[cpu].records);
	}
	free(c);
}

void remove_instance(const char *name)
{
	char path[256];

	snprintf(path, sizeof(path), INSTANCES "%s", name);
	REQUIRE(!rmdir(path) || errno == ENOENT);
}

static void truncate_file(const char *instance, const char *file)
{
	char path[256];
	int fd;

	snprintf(path, sizeof(path), INSTANCES "%s/%s", instance, file);
	fd = open(path, O_WRONLY | O_TRUNC);
	REQUIRE(fd >= 0 ? !close(fd) : errno == ENOENT);
}

/* Disable its events and drop its records. */
void clear_instance(const char *name)
{
	truncate_file(name, "set_event");
	truncate_file(name, "trace");
}

static void add(struct consumer *c, int cpu, struct record record)
{
	void *copy;

	if (c->instance && record.header->type != c->id) {
		c->cpu[cpu].others++;
		return;
	}

	copy = malloc(record.size);
	REQUIRE(copy && c->cpu[cpu].nr < MAX_RECORDS);
	record.data = memcpy(copy, record.data, record.size);
	c->cpu[cpu].records[c->cpu[cpu].nr++] = record;
}

static void drain_perf(struct consumer *c, int cpu)
{
	struct sample s;

	while (tp_next(&c->cpu[cpu].ring, &s)) {
		EQUAL(s.header.type, PERF_RECORD_SAMPLE);
		add(c, cpu, (struct record) { s.time, s.period, s.size, { s.data } });
	}
}

static void parse_subbuffer(struct consumer *c, int cpu, struct subbuffer *sub)
{
	__u32 *word = sub->words, *end = word + (sub->commit & COMMIT_SIZE_MASK) / 4;
	__u64 time = sub->time;

	while (word < end) {
		__u32 type = *word & 31, delta = *word >> 5;

		word++;
		if (type == TYPE_PADDING) {
			if (!delta)
				break;
			word += *word / 4;
		} else if (type >= TYPE_TIME_EXTEND) {
			if (type == TYPE_TIME_STAMP)
				time = 0;
			time += ((__u64)*word++ << DELTA_BITS) + delta;
		} else {
			size_t size = type ? type * 4 : *word++ - 4;

			time += delta;
			add(c, cpu, (struct record) { time, 1, size, { word } });
			word += size / 4;
		}
	}
}

static void drain_instance(struct consumer *c, int cpu)
{
	struct subbuffer sub;
	char path[256];

	if (c->cpu[cpu].fd < 0) {
		snprintf(path, sizeof(path), INSTANCES "%s/per_cpu/cpu%d/trace_pipe_raw",
			 c->instance, cpu);
		c->cpu[cpu].fd = open(path, O_RDONLY | O_NONBLOCK);
		REQUIRE(c->cpu[cpu].fd >= 0);
	}
	while (read(c->cpu[cpu].fd, &sub, sizeof(sub)) > 0)
		parse_subbuffer(c, cpu, &sub);
}

int drain(struct consumer *c, int cpu)
{
	forget(c, cpu);
	if (c->instance)
		drain_instance(c, cpu);
	else
		drain_perf(c, cpu);
	return c->cpu[cpu].nr;
}
