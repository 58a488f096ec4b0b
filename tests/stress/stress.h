/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the stress program share. */
#ifndef STRESS_H
#define STRESS_H

#include <ctype.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>

/* The selftests' helpers need none of the harness, which allows only one file. */
#define __KSELFTEST_HARNESS_H

#include "lib/event.h"
#include "lib/ring.h"

#include "stress-module/request.h"

/* Sets of CPUs. The last one goes off and on line. */
#define HOTPLUG_CPU	(NR_GUEST_CPUS - 1)
#define ALL_CPUS	((1 << NR_GUEST_CPUS) - 1)
#define STEADY_CPUS	(ALL_CPUS >> 1)

/* The most hits in one round. They are numbered from 0. */
#define MAX_HITS	256

/* Seconds to wait for what must happen. Only a failing run waits them out. */
#define PATIENCE	600

/* ledger.c: the sums of all the workers */

enum balance {
	COUNTS, FILTERED_COUNTS, RUN_COUNTS, HIDDEN, UNHIDDEN, SAMPLES, SAMPLE_SEQS,
	FTRACE_RECORDS, FTRACE_SEQS, INJECTIONS, INJECTION_SEQS,
	NR_BALANCES
};

/* What must have happened for a run to pass. */
enum deed {
	/* A round of each activity */
	DO_HITS, DO_TASK, DO_CPU, DO_FORK, DO_CGROUP, DO_TARGET, DO_BPF, DO_FTRACE, DO_INJECT,
	DO_UNLOAD, DO_HOTPLUG,
	NR_ACTIVITIES,
	/* An event on each source */
	ON_MODULE = NR_ACTIVITIES, ON_VEILED, ON_STATIC, ON_SYSCALL, ON_KPROBE, ON_KRETPROBE,
	ON_UPROBE, ON_KPROBE_PMU, ON_UPROBE_PMU, ON_URETPROBE_PMU, ON_BRIEF,
	/* An event of each kind */
	AS_COUNTER, AS_DIRECT, AS_GENERAL, AS_OVERFLOW,
	WITH_CALLCHAIN, WITH_FILTER, WITH_GROUP, WITH_BYPASS,
	SAW_INTERRUPT, SAW_LOST, SAW_ORPHANS, SAW_MIXED_RING,
	NR_DEEDS
};

void *shared_memory(size_t size);
void ledger_init(void);
void did(enum deed deed, __u64 times);
const char *deed_name(enum deed deed);
/* Enter that @a + @b should be @expected. @what is shown if it is not. */
void balance(enum balance which, __u64 a, __u64 b, __u64 expected, const char *what);
bool ledger_complete(void);
void ledger_progress(unsigned int seconds);
bool ledger_report(void);

/* chance.c */

void seed(__u64 value, unsigned int stream);
unsigned int below(unsigned int n);
bool one_in(unsigned int n);
void nap(unsigned int max_ms);
void wander(unsigned int cpus);

/* source.c: things to hit */

struct source {
	enum deed deed;
	/* Its name in tracefs, or else its PMU. */
	char event[48];
	const char *pmu;
	/* The names of its fields, if it has them. */
	const char *seq, *owner;
	/* The module that has it. All others are hit by one prctl(). */
	const char *module;
	/* "kprobe" or "uprobe", if it must be defined in tracefs. */
	const char *probe;

	struct perf_event_attr attr;
	struct tp_field seq_field, owner_field;
	int control;
};

void source_get(struct source *source, enum deed which);
void source_put(struct source *source);
void source_burst(const struct source *source, struct request request);

/* filter.c */

struct filter {
	enum {
		PASS_ALL, PASS_INSIDE, PASS_OUTSIDE, PASS_BITS, PASS_OTHERS,
		/* Only the modules' events have the fields for these. */
		PASS_STRING, PASS_GLOB, PASS_ELEMENT,
		NR_FILTERS
	} kind;
	unsigned int a, b;
	/* Empty if there is no filter. */
	char text[160];
};

void filter_choose(struct filter *filter, const struct source *source, pid_t owner);
bool filter_passes(const struct filter *filter, unsigned int seq);
unsigned int filter_count(const struct filter *filter, unsigned int hits);

/* round.c and listener.c: open some events, cause hits, balance, close */

struct listener {
	enum deed kind;
	struct perf_event_attr attr;
	struct filter filter;
	/* One event for each CPU of the round, or one that follows the task. */
	int nr_events, fds[NR_GUEST_CPUS];
	struct tp_ring rings[NR_GUEST_CPUS];
	unsigned int samples, distinct;
	bool seen[MAX_HITS];
};

struct round {
	enum deed activity;
	struct source source;
	/* As for perf_event_open(). With no @cpus, the events follow the task. */
	pid_t pid;
	unsigned long flags;
	unsigned int cpus;
	bool inherit;
	/* Children make some of the hits. */
	bool forks;
	/* The events also see other workers' hits, and must filter them out. */
	bool crowded;
	/* The hits name @pid as their target. */
	bool aimed;
	/* Whether a BPF program hides hits. */
	enum { HIDES_NONE, HIDES_ANY, HIDES_ALL } hides;

	pid_t owner;
	unsigned int hits;
	int nr_listeners;
	struct listener listeners[3];
};

void listener_open(struct listener *l, const struct round *round, const struct listener *leader);
void listener_drain(struct listener *l, const struct round *round);
void listener_settle(struct listener *l, const struct round *round);
void listener_close(struct listener *l);

void round_open(struct round *round);
void round_fire(struct round *round);
void round_settle(struct round *round);
void round_close(struct round *round);
void round_close_under_children(struct round *round);

/* The activities. Each call is one round. */

#define NR_HITTERS	2

extern pid_t hitters[NR_HITTERS];
extern const char *brief_module, *cgroup_path;

void do_hits(void);
void do_task(void);
void do_cpu(void);
void do_fork(void);
void do_cgroup(void);
void do_target(void);
void do_bpf(void);
void do_ftrace(void);
void do_inject(void);
void do_unload(void);
void do_hotplug(void);

/* watch.c: counters that last for the whole run */

void watch_start(void);
void watch_settle(void);

#endif
