// SPDX-License-Identifier: GPL-2.0
/* Threads inject into a ring while other tasks' hits fill it and this one reads it. */
#include <pthread.h>

#include "stress.h"

#define NR_INJECTORS	2
#define ATTEMPTS	64
#define NR_IDS		(NR_INJECTORS * ATTEMPTS)
#define SAMPLE_TYPE	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW)

struct injected {
	struct perf_event_header header;
	__u16 kind, zero;
	__u32 size;
	__u64 id;
	__u8 data[];
};

struct session {
	int fd, cpu;
	struct tp_ring ring;
	unsigned int sizes[NR_IDS];
	/* The injectors' side */
	unsigned int next_id, finished;
	bool accepted[NR_IDS];
	/* The reader's side */
	unsigned int samples, records, intact[NR_IDS];
};

static void fill(__u8 *data, unsigned int id, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		data[i] = id + i;
}

static void *injector(void *arg)
{
	struct session *s = arg;
	__u8 data[PERF_INJECT_MAX_SIZE];

	for (int i = 0; i < ATTEMPTS; i++) {
		unsigned int id = __atomic_fetch_add(&s->next_id, 1, __ATOMIC_RELAXED);
		struct perf_event_inject request = {
			.kind = PERF_INJECT_USER, .id = id,
			.data = (uintptr_t)data, .size = s->sizes[id],
		};

		fill(data, id, request.size);
		s->accepted[id] = !ioctl(s->fd, PERF_EVENT_IOC_INJECT, &request);
		if (!s->accepted[id] && errno != ENOSPC &&
		    (errno != ENXIO || s->cpu != HOTPLUG_CPU))
			tp_die("an injection for CPU %d: %m", s->cpu);
		if (!s->accepted[id] || i % 8 == 0)
			usleep(1000);
	}
	__atomic_fetch_add(&s->finished, 1, __ATOMIC_RELEASE);
	return NULL;
}

static void take_injected(struct session *s, const struct injected *rec)
{
	__u8 data[PERF_INJECT_MAX_SIZE];

	s->records++;
	if (rec->kind != PERF_INJECT_USER || rec->id >= NR_IDS || rec->size != s->sizes[rec->id])
		return;
	fill(data, rec->id, rec->size);
	s->intact[rec->id] += !memcmp(rec->data, data, rec->size);
}

static void drain(struct session *s)
{
	union {
		union tp_record any;
		struct injected injected;
	} rec;

	while (tp_next(&s->ring, &rec.any)) {
		if (rec.any.header.type == PERF_RECORD_INJECT) {
			take_injected(s, &rec.injected);
		} else if (rec.any.header.type != PERF_RECORD_LOST) {
			tp_parse(&rec.any, SAMPLE_TYPE);
			s->samples++;
		}
	}
}

/* On a CPU or on a task that hits. Fails only if the CPU is offline. */
static bool open_session(struct session *s)
{
	struct perf_event_attr attr = tp_sampler(tp_id("stress/hit"), 1, SAMPLE_TYPE);
	pid_t pid = hitters[below(NR_HITTERS)];

	s->cpu = one_in(3) ? -1 : below(NR_GUEST_CPUS);
	if (s->cpu != -1 && one_in(2))
		pid = -1;
	attr.sample_id_all = one_in(2);
	for (int id = 0; id < NR_IDS; id++)
		s->sizes[id] = below((PERF_INJECT_MAX_SIZE >> below(6)) + 1);

	s->fd = tp_try_open(attr, pid, s->cpu, -1, 0);
	if (s->fd < 0 && errno == ENODEV && s->cpu == HOTPLUG_CPU)
		return false;
	s->ring = tp_map(tp_must(s->fd), 1 << below(5), false);
	return true;
}

static void settle(struct session *s)
{
	__u64 deadline = tp_now() + PATIENCE / 4 * 1000 * TP_MSEC;
	unsigned int accepted = 0, once = 0;
	char what[32];

	for (int id = 0; id < NR_IDS; id++)
		accepted += s->accepted[id];
	/* A record that interrupted a sample is published when that sample is. */
	for (drain(s); s->records < accepted && tp_now() < deadline; drain(s))
		usleep(1000);
	for (int id = 0; id < NR_IDS; id++)
		once += s->accepted[id] && s->intact[id] == 1;

	snprintf(what, sizeof(what), "a ring for CPU %d", s->cpu);
	balance(INJECTIONS, s->records, 0, accepted, what);
	balance(INJECTION_SEQS, once, 0, s->records, what);
	did(SAW_MIXED_RING, s->samples && s->records);
}

void do_inject(void)
{
	pthread_t threads[NR_INJECTORS];
	struct session s;

	do
		s = (struct session) {};
	while (!open_session(&s));

	for (int i = 0; i < NR_INJECTORS; i++) {
		wander(ALL_CPUS);
		errno = pthread_create(&threads[i], NULL, injector, &s);
		if (errno)
			tp_die("no thread: %m");
	}
	while (__atomic_load_n(&s.finished, __ATOMIC_ACQUIRE) < NR_INJECTORS) {
		drain(&s);
		usleep(1000);
	}
	for (int i = 0; i < NR_INJECTORS; i++)
		pthread_join(threads[i], NULL);

	settle(&s);
	tp_unmap(&s.ring);
	close(s.fd);
}
