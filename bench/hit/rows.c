// SPDX-License-Identifier: GPL-2.0
/* The rows. docs/figures.md describes them. */
#include <time.h>

#include "hit.h"

#define WHO_AND_WHEN	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define BASIC		(WHO_AND_WHEN | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
#define IDS		(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)

#define SAMPLES(type, ...) \
	(&(const struct perf_event_attr) { .sample_period = 1, .sample_type = (type), __VA_ARGS__ })

/* What "perf evlist -v" shows after a "perf record" of tracepoints. */
#define RECORD(type, ...)								\
	SAMPLES(BASIC | (type), .read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST,	\
		.disabled = 1, .sample_id_all = 1, __VA_ARGS__)
#define RECORD_CMD(type)								\
	RECORD(type, .inherit = 1, .enable_on_exec = 1, .mmap = 1, .mmap2 = 1,		\
	       .comm = 1, .comm_exec = 1, .task = 1, .ksymbol = 1, .bpf_event = 1,	\
	       .build_id = 1)
#define RECORD_ALL	RECORD(PERF_SAMPLE_IDENTIFIER)

#define THREE_EVENTS	{ "signal/signal_generate", "signal/signal_deliver", "task/task_rename" }
#define SCHED_EVENTS	{ "sched/sched_waking", "sched/sched_wakeup", "sched/sched_stat_runtime" }

#define ROW(_name, _op, ...)	{ .name = _name, .op = &op_##_op, __VA_ARGS__ }
#define COUNT(name, op, ...)	ROW(name, op, .perf = 1, __VA_ARGS__)
#define LAYOUT(name, _attr, ...) ROW(name, signal, .perf = 1, .attr = _attr, __VA_ARGS__)
#define SAMPLE(name, op, ...)	ROW(name, op, .perf = 1, .attr = SAMPLES(BASIC), __VA_ARGS__)
#define REJECT(name, op, _filter, ...) \
	SAMPLE(name, op, .filter = _filter, .rejects = true, .ftrace_peer = true, __VA_ARGS__)
#define PERF_BPF(name, op, ...)	COUNT(name, op, .target = ON_CPU, .perf_bpf = true, __VA_ARGS__)
#define PASSING_BPF(name, op) \
	COUNT(name, op, .target = ON_SLEEPER, .perf_bpf = true, .passes = true)

const struct row rows[] = {
	/*
	 * Programs that do not use the series: bcc's, libbpf's, and perf stat -a.
	 * They come first, because a task keeps its perf context once it has had
	 * an event, and would then switch at a cost that is not in the base.
	 */
	PERF_BPF("bpf_tracepoint", signal),
	PERF_BPF("bpf_syscall", syscall),
	PERF_BPF("bpf_syscall_exit", syscall_exit),
	PASSING_BPF("bpf_tracepoint_returns_1", signal),
	PASSING_BPF("bpf_syscall_returns_1", syscall),
	PERF_BPF("bpf_kprobe", kprobe),
	PERF_BPF("bpf_wakeup", wakeup),
	PERF_BPF("bpf_wakeup_64_dummies", wakeup_64_dummies),
	PERF_BPF("bpf_wakeup_64_tps", wakeup_64_tps),
	PERF_BPF("bpf_wakeup_64_tps_bystander", wakeup_64_tps, .bystander = true),
	COUNT("wakeup_count", wakeup, .target = ON_CPU),
	COUNT("wakeup_64_dummies_count", wakeup_64_dummies, .target = ON_CPU),
	COUNT("wakeup_64_tps_count", wakeup_64_tps, .target = ON_CPU),

	/* Context switches */
	COUNT("switch_bystander", switch, .events = { "signal/signal_generate" },
	      .target = ON_SLEEPER),
	SAMPLE("switch_bystander_sched_tps", switch, .events = SCHED_EVENTS, .target = ON_SLEEPER),
	ROW("switch_own_64_events", switch, .events = { "signal/signal_generate" }, .perf = 64),
	ROW("switch_own_640_events", switch, .events = { "signal/signal_generate" }, .perf = 640,
	    .ops = 50),
	ROW("switch_own_64_unparked", switch, .events = { "signal/signal_generate" }, .perf = 64,
	    .attr = &(const struct perf_event_attr) { .exclusive = 1 }),

	/* One tracepoint, every kind of listener */
	SAMPLE("no_listener", signal, .target = ON_SLEEPER),
	COUNT("no_listener_own_event", signal, .events = { "signal/signal_deliver" },
	      .bystander = true),
	COUNT("count", signal, .bpf = PEER_OWN_TASK | PEER_COUNT),
	REJECT("reject_1_pred", signal, "sig == 3", .bpf = PEER_REJECT | PEER_RECORD),
	REJECT("reject_8_preds", signal,
	       "sig==1 || sig==2 || sig==3 || sig==4 || sig==5 || sig==6 || sig==7 || sig==8"),
	SAMPLE("sample", signal, .ftrace_peer = true,
	       .bpf = PEER_OWN_TASK | PEER_RECORD | PEER_ALL_FIELDS),
	ROW("sample_x4", signal, .perf = 4, .attr = SAMPLES(BASIC), .ftrace_peer = true,
	    .bpf = PEER_RECORD),
	ROW("callchain", signal, .perf = 1, .attr = SAMPLES(BASIC | PERF_SAMPLE_CALLCHAIN),
	    .ftrace_peer = true,
	    .bpf = PEER_OWN_TASK | PEER_RECORD | PEER_ALL_FIELDS | PEER_STACKS),
	ROW("callchain_x4", signal, .perf = 4, .attr = SAMPLES(BASIC | PERF_SAMPLE_CALLCHAIN)),
	ROW("ftrace", signal, .instances = 1),
	ROW("ftrace_reject", signal, .instances = 1, .filter = "sig == 3", .rejects = true),
	SAMPLE("sample_and_3_ftrace", signal, .instances = 3),

	/* System calls */
	SAMPLE("syscall_bystander", raw_syscall, .target = ON_SLEEPER),
	COUNT("syscall_count", syscall, .bpf = PEER_SYSCALL | PEER_OWN_TASK | PEER_COUNT),
	SAMPLE("syscall_sample", syscall, .ftrace_peer = true,
	       .bpf = PEER_SYSCALL | PEER_OWN_TASK | PEER_RECORD),
	COUNT("raw_syscall_count", raw_syscall),
	SAMPLE("raw_syscall_sample", raw_syscall),

	/* Other tracepoints */
	COUNT("prctl_count", prctl),
	REJECT("prctl_reject", prctl, "arg2 == 3"),
	SAMPLE("prctl_sample", prctl, .ftrace_peer = true),
	COUNT("rename_count", rename),
	SAMPLE("rename_sample", rename, .ftrace_peer = true),
	COUNT("wait_count", wait),
	REJECT("wait_reject", wait, "pid == 1"),
	SAMPLE("wait_sample", wait, .ftrace_peer = true),
	COUNT("sched_switch_count", switch, .target = ON_CPU),
	REJECT("sched_switch_reject", switch, "prev_comm == \"" MATCH_COMM "\"", .target = ON_CPU),
	SAMPLE("sched_switch_sample", switch, .target = ON_CPU, .ftrace_peer = true),

	/* String filters */
	REJECT("reject_string", rename, "newcomm == \"" MATCH_COMM "\""),
	REJECT("reject_glob", rename, "newcomm ~ \"m*t?h\""),
	REJECT("reject_glob_middle", rename, "newcomm ~ \"m*ch\""),
	REJECT("reject_dynamic_string", wait, "comm == \"" MATCH_COMM "\""),
	SAMPLE("accept_string", rename, .filter = "newcomm != \"" MATCH_COMM "\"",
	       .ftrace_peer = true),
	SAMPLE("accept_glob_middle", rename, .filter = "newcomm ~ \"me*re\"", .ftrace_peer = true),

	/* Other layouts */
	LAYOUT("layout_raw_only", SAMPLES(PERF_SAMPLE_RAW)),
	LAYOUT("layout_no_raw", SAMPLES(WHO_AND_WHEN)),
	LAYOUT("layout_ids", SAMPLES(BASIC | IDS | PERF_SAMPLE_ADDR)),
	LAYOUT("layout_monotonic", SAMPLES(BASIC, .use_clockid = 1, .clockid = CLOCK_MONOTONIC)),

	/* perf record -e ... CMD, and perf record -a -e ... */
	LAYOUT("record_cmd", RECORD_CMD(0), .target = ON_SELF_CPU),
	LAYOUT("record_cmd_3_events", RECORD_CMD(PERF_SAMPLE_ID), .target = ON_SELF_CPU,
	       .events = THREE_EVENTS, .one_ring = true),
	LAYOUT("record_all", RECORD_ALL, .target = ON_CPU),
	LAYOUT("record_all_3_events", RECORD_ALL, .target = ON_CPU,
	       .events = THREE_EVENTS, .one_ring = true),

	/* An expensive assignment */
	SAMPLE("format_sample", format, .ftrace_peer = true),
	SAMPLE("format_sample_and_3_ftrace", format, .instances = 3),
	{}
};
