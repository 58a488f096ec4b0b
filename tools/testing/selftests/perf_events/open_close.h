/* SPDX-License-Identifier: GPL-2.0 */
/* Helper processes and a BPF program for the open_close tests. */
#ifndef OPEN_CLOSE_H
#define OPEN_CLOSE_H

#include <stddef.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "lib/bpf.h"
#include "lib/module.h"
#include "lib/uprobe.h"

#define TIMEOUT		300

#define READ_SHARED(x)		__atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define WRITE_SHARED(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELEASE)

static inline struct perf_event_attr tracepoint_attr(const char *event)
{
	return tp_counter(tp_exists(event) ? tp_id(event) : 0);
}

static inline void *shared_memory(void)
{
	return mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* As fork(), but the child does not outlive a test that fails. */
static inline pid_t fork_helper(void)
{
	pid_t pid = fork();

	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

static inline bool exits_cleanly(pid_t pid)
{
	int status;

	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

static inline bool run_in_child(void (*func)(void))
{
	pid_t pid = fork();

	if (!pid) {
		func();
		_exit(0);
	}
	return exits_cleanly(pid);
}

/*
 * Attach a program to @event_fd, which becomes its only owner. When @pid hits
 * the event, the program adds one to the number that is returned here, and then
 * keeps the hit in flight for @spin_ns.
 */
static inline __u64 *attach_program(int event_fd, enum bpf_prog_type type, pid_t pid, int spin_ns)
{
	int map_fd = tp_bpf_map(BPF_MAP_TYPE_ARRAY, sizeof(__u32), sizeof(__u64), 1,
				BPF_F_MMAPABLE);
	const struct bpf_insn insns[] = {
		/* if (current->pid != pid) goto out; */
		TP_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_current_pid_tgid),
		TP_INSN(BPF_JMP32 | BPF_JNE | BPF_K, 0, 0, 10, pid),
		/* (*runs)++; */
		TP_INSN(BPF_LD | BPF_IMM | BPF_DW, 1, BPF_PSEUDO_MAP_VALUE, 0, map_fd),
		TP_INSN(0, 0, 0, 0, 0),
		TP_INSN(BPF_ALU64 | BPF_MOV | BPF_K, 2, 0, 0, 1),
		TP_INSN(BPF_STX | BPF_ATOMIC | BPF_DW, 1, 2, 0, BPF_ADD),
		/* end = now() + spin_ns; */
		TP_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ktime_get_ns),
		TP_INSN(BPF_ALU64 | BPF_MOV | BPF_X, 6, 0, 0, 0),
		TP_INSN(BPF_ALU64 | BPF_ADD | BPF_K, 6, 0, 0, spin_ns),
		/* while (can_loop && now() < end); */
		TP_INSN(BPF_JMP | BPF_JCOND, 0, BPF_MAY_GOTO, 2, 0),
		TP_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ktime_get_ns),
		TP_INSN(BPF_JMP | BPF_JLT | BPF_X, 0, 6, -3, 0),
		/* out: return 1; */
		TP_INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 1),
		TP_INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	__u64 *runs = mmap(NULL, 1, PROT_READ, MAP_SHARED, map_fd, 0);
	int ret = tp_bpf_attach(event_fd, tp_bpf_load(type, insns, ARRAY_SIZE(insns)));

	close(map_fd);
	return ret || runs == MAP_FAILED ? NULL : runs;
}

#endif /* OPEN_CLOSE_H */
