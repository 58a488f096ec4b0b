/* SPDX-License-Identifier: GPL-2.0 */
/* Ways to make a tracing event miss a hit, and to read what it missed. */
#ifndef TP_MISSED_H
#define TP_MISSED_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <linux/user_events.h>

#define TRACEFS "/sys/kernel/tracing/"

/* With this much payload, a record exceeds PERF_MAX_TRACE_SIZE. */
#define OVERSIZE 9000

/* @name is SYSTEM/EVENT. Returns -1 if there is no such event. */
static inline int event_id(const char *name)
{
	char path[256];
	int id = -1;
	FILE *f;

	snprintf(path, sizeof(path), TRACEFS "events/%s/id", name);
	f = fopen(path, "r");
	if (!f)
		return -1;
	if (fscanf(f, "%d", &id) != 1)
		id = -1;
	fclose(f);
	return id;
}

/* Is the kernel's long, which a page of its trace has in its header, not ours? */
static inline bool is_compat_task(void)
{
	FILE *f = fopen(TRACEFS "events/header_page", "r");
	size_t size = sizeof(long);
	char line[128];

	if (!f)
		return false;
	while (fgets(line, sizeof(line), f)) {
		if (sscanf(line, " field: local_t commit; offset:%*u; size:%zu", &size) == 1)
			break;
	}
	fclose(f);
	return size != sizeof(long);
}

static inline int open_event(const char *name, struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_TRACEPOINT;
	attr.config = event_id(name);
	return syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* What an event counted and missed. A figure that could not be read is -1. */
struct tally {
	long long count, bpf, recursion, size, self;
};

static inline struct tally read_tally(int fd)
{
	struct tally t = { -1, -1, -1, -1, -1 };
	long long values[2];
	char line[128];
	FILE *f;

	if (read(fd, values, sizeof(values)) > 0)
		t.count = values[0];

	snprintf(line, sizeof(line), "/proc/self/fdinfo/%d", fd);
	f = fopen(line, "r");
	if (!f)
		return t;

	while (fgets(line, sizeof(line), f)) {
		long long *figure = NULL, value;
		char cause[16];

		if (sscanf(line, "missed_%15[a-z]: %lld", cause, &value) != 2)
			continue;
		if (!strcmp(cause, "bpf"))
			figure = &t.bpf;
		else if (!strcmp(cause, "recursion"))
			figure = &t.recursion;
		else if (!strcmp(cause, "size"))
			figure = &t.size;
		else if (!strcmp(cause, "self"))
			figure = &t.self;
		if (figure)
			*figure = value;
	}
	fclose(f);
	return t;
}

enum program {
	RETURN_0,
	RETURN_1,
	RETURN_RANDOM,
	/* Hits PRINTK_EVENT from within the program, and returns 1. */
	CALL_PRINTK,
};

#define PRINTK_EVENT "bpf_trace/bpf_trace_printk"

static inline int load_program(enum bpf_prog_type type, enum program program)
{
	const struct bpf_insn constant[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = program == RETURN_1 },
		{ BPF_JMP | BPF_EXIT },
	}, random[] = {
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_prandom_u32 },
		{ BPF_ALU64 | BPF_AND | BPF_K, BPF_REG_0, .imm = 1 },
		{ BPF_JMP | BPF_EXIT },
	}, printk[] = {
		{ BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, .off = -8 },
		{ BPF_ST | BPF_MEM | BPF_B, BPF_REG_10, .off = -8, .imm = 'x' },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_1, .imm = -8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, .imm = 8 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_trace_printk },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = 1 },
		{ BPF_JMP | BPF_EXIT },
	};
	const struct bpf_insn *insns = constant;
	size_t size = sizeof(constant);
	union bpf_attr attr;

	if (program == RETURN_RANDOM) {
		insns = random;
		size = sizeof(random);
	} else if (program == CALL_PRINTK) {
		insns = printk;
		size = sizeof(printk);
	}

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = type;
	attr.insns = (uintptr_t)insns;
	attr.insn_cnt = size / sizeof(*insns);
	attr.license = (uintptr_t)"GPL";
	return syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

static inline int attach_program(int fd, enum bpf_prog_type type, enum program program)
{
	int prog = load_program(type, program);
	int err;

	if (prog < 0)
		return -1;
	err = ioctl(fd, PERF_EVENT_IOC_SET_BPF, prog);
	close(prog);
	return err;
}

/*
 * Attach a program as a stranger would: through an event of its own, which is
 * never enabled. Returns that event.
 */
static inline int attach_stranger(const char *name, enum bpf_prog_type type, enum program program)
{
	int fd = open_event(name, (struct perf_event_attr) { .disabled = 1 }, 0, -1);

	if (fd >= 0 && attach_program(fd, type, program)) {
		close(fd);
		return -1;
	}
	return fd;
}

#define USER_EVENT "user_events/tp_missed"

struct user_event {
	int fd;
	uint32_t index;
	uint32_t enabled;
};

/* The event lasts until @event->fd is closed. */
static inline int user_event_register(struct user_event *event)
{
	struct user_reg reg = {
		.size		= sizeof(reg),
		.enable_size	= sizeof(event->enabled),
		.enable_addr	= (uintptr_t)&event->enabled,
		.name_args	= (uintptr_t)"tp_missed u32 n",
	};

	event->fd = open(TRACEFS "user_events_data", O_RDWR | O_CLOEXEC);
	if (event->fd < 0 || ioctl(event->fd, DIAG_IOCSREG, &reg))
		return -1;

	event->index = reg.write_index;
	return 0;
}

static inline bool user_event_write(struct user_event *event, size_t size)
{
	static char payload[OVERSIZE];
	struct iovec iov[] = {
		{ &event->index, sizeof(event->index) },
		{ payload, size },
	};

	/* The kernel does not fault the payload in. */
	memset(payload, 1, size);
	return writev(event->fd, iov, 2) > 0;
}

#endif /* TP_MISSED_H */
