/* SPDX-License-Identifier: GPL-2.0 */
/* Files, modules, events and BPF programs for the open_close tests. */
#ifndef OPEN_CLOSE_H
#define OPEN_CLOSE_H

#include <fcntl.h>
#include <limits.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "kselftest_harness.h"

#define TRACEFS		"/sys/kernel/tracing"
#define TIMEOUT		300

#define READ_SHARED(x)		__atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define WRITE_SHARED(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELEASE)

static inline __printf(2, 3) int write_file(const char *text, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list ap;
	int fd, ret;

	va_start(ap, fmt);
	vsnprintf(path, sizeof(path), fmt, ap);
	va_end(ap);

	fd = open(path, O_WRONLY);
	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

/* Empty if the file cannot be read, and valid until the next call. */
static inline __printf(1, 2) const char *read_file(const char *fmt, ...)
{
	static char text[256];
	char path[PATH_MAX];
	va_list ap;
	int fd;

	va_start(ap, fmt);
	vsnprintf(path, sizeof(path), fmt, ap);
	va_end(ap);

	memset(text, 0, sizeof(text));
	fd = open(path, O_RDONLY);
	if (fd >= 0) {
		if (read(fd, text, sizeof(text) - 1) < 0)
			text[0] = '\0';
		close(fd);
	}
	return text;
}

/* Returns -ENOENT if the module has not been built. */
static inline int load_module(const char *name, const char *params)
{
	char path[PATH_MAX];
	int fd, ret;

	snprintf(path, sizeof(path), "%s/%s.ko",
		 getenv("OPEN_CLOSE_MODULES") ?: "open_close_modules", name);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return -errno;
	ret = syscall(SYS_finit_module, fd, params, 0) ? -errno : 0;
	close(fd);
	return ret;
}

static inline int unload_module(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

static inline struct perf_event_attr tracepoint_attr(const char *event)
{
	return (struct perf_event_attr) {
		.type	= PERF_TYPE_TRACEPOINT,
		.config	= atoi(read_file(TRACEFS "/events/%s/id", event)),
	};
}

static inline int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
}

static inline long read_count(int fd)
{
	__u64 count;

	return read(fd, &count, sizeof(count)) == sizeof(count) ? (long)count : -1;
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

#define INSN(_code, dst, src, _off, _imm) \
	{ .code = (_code), .dst_reg = (dst), .src_reg = (src), .off = (_off), .imm = (_imm) }

/*
 * Attach a program to @event_fd, which becomes its only owner. When @pid hits
 * the event, the program adds one to the number that is returned here, and then
 * keeps the hit in flight for @spin_ns.
 */
static inline __u64 *attach_program(int event_fd, enum bpf_prog_type type, pid_t pid, int spin_ns)
{
	union bpf_attr attr = {
		.map_type	= BPF_MAP_TYPE_ARRAY,
		.key_size	= sizeof(__u32),
		.value_size	= sizeof(__u64),
		.max_entries	= 1,
		.map_flags	= BPF_F_MMAPABLE,
	};
	int map_fd = syscall(SYS_bpf, BPF_MAP_CREATE, &attr, offsetof(union bpf_attr, numa_node));
	const struct bpf_insn insns[] = {
		/* if (current->pid != pid) goto out; */
		INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_current_pid_tgid),
		INSN(BPF_JMP32 | BPF_JNE | BPF_K, 0, 0, 10, pid),
		/* (*runs)++; */
		INSN(BPF_LD | BPF_IMM | BPF_DW, 1, BPF_PSEUDO_MAP_VALUE, 0, map_fd),
		INSN(0, 0, 0, 0, 0),
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 2, 0, 0, 1),
		INSN(BPF_STX | BPF_ATOMIC | BPF_DW, 1, 2, 0, BPF_ADD),
		/* end = now() + spin_ns; */
		INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ktime_get_ns),
		INSN(BPF_ALU64 | BPF_MOV | BPF_X, 6, 0, 0, 0),
		INSN(BPF_ALU64 | BPF_ADD | BPF_K, 6, 0, 0, spin_ns),
		/* while (can_loop && now() < end); */
		INSN(BPF_JMP | BPF_JCOND, 0, BPF_MAY_GOTO, 2, 0),
		INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ktime_get_ns),
		INSN(BPF_JMP | BPF_JLT | BPF_X, 0, 6, -3, 0),
		/* out: return 1; */
		INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 1),
		INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	__u64 *runs = mmap(NULL, 1, PROT_READ, MAP_SHARED, map_fd, 0);
	int prog_fd, ret;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type	= type;
	attr.insns	= (unsigned long)insns;
	attr.insn_cnt	= ARRAY_SIZE(insns);
	attr.license	= (unsigned long)"GPL";
	prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	ret = ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, prog_fd);

	close(prog_fd);
	close(map_fd);
	return ret || runs == MAP_FAILED ? NULL : runs;
}

#endif /* OPEN_CLOSE_H */
