/* SPDX-License-Identifier: GPL-2.0 */
/* A perf event or an ftrace instance, and the raw records that it received. */
#ifndef SINGLE_EVAL_CONSUMER_H
#define SINGLE_EVAL_CONSUMER_H

#include "lib/missed.h"
#include "lib/ring.h"
#include "test_modules/single_eval_request.h"

#define CPUS		2
#define HIT_EVENT	"single_eval/hit"

/* These end the test, which has a process of its own. */
#define REQUIRE(condition) do {				\
	if (!(condition))				\
		tp_die("failed: %s", #condition);	\
} while (0)

#define EQUAL(actual, expected) equal(actual, expected, #actual, __func__, __LINE__)
void equal(long long actual, long long expected, const char *what, const char *func, int line);

struct header {
	__u16 type;
	__u8 flags;
	__u8 preempt_count;
	__s32 pid;
};

struct location {
	__u16 offset;
	__u16 size;
};

struct hit {
	struct header header;
	__u8 context;
	__u8 hole[7];
	__u64 seq;
	__u32 evaluation;
	__u8 unset[12];
	struct location text;
	struct location bytes;
};

struct record {
	__u64 time;
	__u64 period;
	size_t size;
	union {
		void *data;
		struct header *header;
		struct hit *hit;
	};
};

struct consumer {
	/* The instance's name, or NULL for perf. */
	const char *instance;
	const char *event;
	int id;
	struct {
		int fd;
		struct tp_ring ring;
		/* The records of @event that drain() has read, and how many others. */
		struct record *records;
		int nr, others;
	} cpu[CPUS];
};

/* Both kinds receive hits at once. @filter may be NULL. */
struct consumer *perf_open(const char *event, const char *filter, pid_t pid);
struct consumer *instance_open(const char *name, const char *event, const char *filter);

void instance_write(struct consumer *c, const char *file, const char *text);
void instance_write_event(struct consumer *c, const char *file, const char *text);
void consumer_stop(struct consumer *c);
void consumer_close(struct consumer *c);

/* Making an instance is slow, so it outlives its consumer and is used again. */
void remove_instance(const char *name);
void clear_instance(const char *name);

/* Replaces the records of one CPU with those that have come since. Returns how many. */
int drain(struct consumer *c, int cpu);

#endif
