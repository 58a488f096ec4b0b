/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_HIT_H
#define BENCH_HIT_H

#include "../common/util.h"

#define OPS_PER_RUN	2000

/* A name that only the operations' match() gives the task. */
#define MATCH_COMM	"match"

struct figure {
	double	value;
	double	spread;
};

/* Of one operation. A method fills in what it measures. */
struct cost {
	struct figure	warm;
	struct figure	cold;
};

/**
 * struct op - something cheap that user space can do to hit a tracepoint
 * @name:	prefix of the row that shows its cost with no consumer
 * @event:	the tracepoint, as "system/name"; with @kprobe, a function
 * @kprobe:	listeners put a kprobe on @event
 * @hits:	how often one @run hits it
 * @noisy:	other tasks, or the checks themselves, add a few hits
 * @needs:	optional, a file without which the operation's rows are left out
 * @setup:	optional, called once
 * @enter:	optional, called before each measurement, that of @base too
 * @leave:	undoes @enter
 * @run:	the operation
 * @match:	a variant that the rejecting filters accept
 * @has_base:	@base has been measured
 * @base:	the cost of @run with no consumer
 */
struct op {
	const char	*name;
	const char	*event;
	bool		kprobe;
	int		hits;
	bool		noisy;
	const char	*needs;
	void		(*setup)(void);
	void		(*enter)(void);
	void		(*leave)(void);
	void		(*run)(void);
	void		(*match)(void);
	bool		has_base;
	struct cost	base;
};

extern struct op op_switch, op_signal, op_syscall, op_syscall_exit, op_raw_syscall;
extern struct op op_prctl, op_rename, op_wait, op_format, op_kprobe;
extern struct op op_wakeup, op_wakeup_64_dummies, op_wakeup_64_tps;
extern pid_t sleeper;

void ops_init(void);

enum target {
	ON_SELF,	/* this task, wherever it runs */
	ON_SELF_CPU,	/* this task, on this CPU */
	ON_CPU,		/* every task on this CPU */
	ON_SLEEPER,	/* a task that never runs */
	ON_SLEEPER_CPU,	/* that task, on this CPU */
};

/* What a BPF peer does. */
#define PEER_OWN_TASK	0x01	/* leave unless this task is current */
#define PEER_REJECT	0x02	/* leave unless sig == 3 */
#define PEER_COUNT	0x04
#define PEER_RECORD	0x08	/* time, ids, CPU and the scalar arguments */
#define PEER_ALL_FIELDS	0x10	/* and the rest of the tracepoint's fields */
#define PEER_STACKS	0x20	/* and the kernel and user stacks */
#define PEER_SYSCALL	0x40	/* on sys_enter: leave unless it is getppid() */

/**
 * struct row - an operation and those who listen to it
 * @name:	its name in the results
 * @op:		the operation
 * @ops:	how many make a run, if the usual number takes too long
 * @events:	the tracepoints to open, if not just that of @op
 * @perf:	how many perf events to open on each tracepoint
 * @attr:	their attributes; counters if NULL
 * @target:	what they watch
 * @perf_bpf:	each has a BPF program that returns 0, and so gets no hit itself
 * @passes:	that program returns 1, and its event is on a task that never runs
 * @bystander:	a task that never runs has one more counter, bound to this CPU
 * @one_ring:	they all write to the ring of the first
 * @filter:	for perf events and ftrace instances
 * @rejects:	@filter accepts only the hits of &op.match
 * @instances:	how many ftrace instances record the tracepoint
 * @programs:	how many BPF programs are attached to it
 * @bpf:	PEER_* flags. With no @programs, the row has a BPF peer.
 * @ftrace_peer: the row has an ftrace peer
 */
struct row {
	const char			*name;
	struct op			*op;
	int				ops;
	const char			*events[3];
	int				perf;
	const struct perf_event_attr	*attr;
	enum target			target;
	bool				perf_bpf;
	bool				passes;
	bool				bystander;
	bool				one_ring;
	const char			*filter;
	bool				rejects;
	int				instances;
	int				programs;
	unsigned int			bpf;
	bool				ftrace_peer;
};

/* Ends with a row that has no name. */
extern const struct row rows[];

/**
 * struct consumer - perf, ftrace or BPF
 * @attach:	start as many listeners as the row asks for, which may be none
 * @reset:	forget the hits so far
 * @check:	exit unless each listener has received @hits hits since @reset
 * @detach:	undo @attach
 */
struct consumer {
	void	(*attach)(const struct row *row);
	void	(*reset)(const struct row *row);
	void	(*check)(const struct row *row, __u64 hits);
	void	(*detach)(const struct row *row);
};

extern const struct consumer perf_consumer, ftrace_consumer, bpf_consumer;

void ftrace_remove_instances(pid_t owner);

/**
 * struct method - a way to measure
 * @measure:	run the row's operation, whose listeners are attached
 * @report:	print the result, from which the operation's base has been subtracted
 */
struct method {
	void	(*measure)(const struct row *row, struct cost *cost);
	void	(*report)(const struct row *row, const char *column, const struct cost *cost);
};

extern const struct method count_method, trace_method, time_method;

void trace_init(void);
void time_init(size_t sweep_kib, bool allow_emulation);

/* This may be somebody's machine: other tasks hit the tracepoints, and its settings must stay. */
extern bool shared_machine;

void reset_listeners(const struct row *row);
void check_listeners(const struct row *row, int ops);
void expect(const struct row *row, const char *what, __u64 got, __u64 wanted);

/* The nanoseconds for each operation of one run. */
static __always_inline double time_run(const struct row *row)
{
	const struct op *op = row->op;
	int ops = row->ops ?: OPS_PER_RUN;
	double start, each;

	reset_listeners(row);
	start = tp_now();
	for (int i = 0; i < ops; i++)
		op->run();
	each = (tp_now() - start) / ops;
	check_listeners(row, ops);
	return each;
}

static inline bool has_callchain(const struct row *row)
{
	return row->attr && row->attr->sample_type & PERF_SAMPLE_CALLCHAIN;
}

#endif
