/* SPDX-License-Identifier: GPL-2.0 */
/* Loading small BPF programs, with neither clang nor libbpf. */
#ifndef TP_BPF_H
#define TP_BPF_H

#include <linux/bpf.h>

#include "event.h"

#define TP_INSN(_code, dst, src, _off, _imm) \
	{ .code = (_code), .dst_reg = (dst), .src_reg = (src), .off = (_off), .imm = (_imm) }

/* These return a negative number and errno on failure. */

static inline int tp_bpf(enum bpf_cmd cmd, union bpf_attr *attr)
{
	return syscall(__NR_bpf, cmd, attr, sizeof(*attr));
}

static inline int tp_bpf_map(enum bpf_map_type type, int key_size, int value_size, int entries,
			     int flags)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = key_size;
	attr.value_size = value_size;
	attr.max_entries = entries;
	attr.map_flags = flags;
	return tp_bpf(BPF_MAP_CREATE, &attr);
}

static inline int tp_bpf_load(enum bpf_prog_type type, const struct bpf_insn *insns, int nr)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = type;
	attr.insns = (unsigned long)insns;
	attr.insn_cnt = nr;
	attr.license = (unsigned long)"GPL";
	return tp_bpf(BPF_PROG_LOAD, &attr);
}

/* Make the event @fd the only owner of @prog, which may be a failure of tp_bpf_load(). */
static inline int tp_bpf_attach(int fd, int prog)
{
	int ret;

	if (prog < 0)
		return prog;

	ret = ioctl(fd, PERF_EVENT_IOC_SET_BPF, prog);
	close(prog);
	return ret;
}

enum tp_program {
	TP_RETURN_0,
	TP_RETURN_1,
	TP_RETURN_RANDOM,
	/* Hits TP_PRINTK_EVENT from within the program, and returns 1. */
	TP_CALL_PRINTK,
};

#define TP_PRINTK_EVENT "bpf_trace/bpf_trace_printk"

static inline int tp_program(enum bpf_prog_type type, enum tp_program program)
{
	const struct bpf_insn constant[] = {
		TP_INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, program == TP_RETURN_1),
		TP_INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	}, random[] = {
		TP_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_prandom_u32),
		TP_INSN(BPF_ALU64 | BPF_AND | BPF_K, 0, 0, 0, 1),
		TP_INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	}, printk[] = {
		TP_INSN(BPF_ST | BPF_MEM | BPF_DW, 10, 0, -8, 0),
		TP_INSN(BPF_ST | BPF_MEM | BPF_B, 10, 0, -8, 'x'),
		TP_INSN(BPF_ALU64 | BPF_MOV | BPF_X, 1, 10, 0, 0),
		TP_INSN(BPF_ALU64 | BPF_ADD | BPF_K, 1, 0, 0, -8),
		TP_INSN(BPF_ALU64 | BPF_MOV | BPF_K, 2, 0, 0, 8),
		TP_INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_trace_printk),
		TP_INSN(BPF_ALU64 | BPF_MOV | BPF_K, 0, 0, 0, 1),
		TP_INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};

	if (program == TP_RETURN_RANDOM)
		return tp_bpf_load(type, random, ARRAY_SIZE(random));
	if (program == TP_CALL_PRINTK)
		return tp_bpf_load(type, printk, ARRAY_SIZE(printk));
	return tp_bpf_load(type, constant, ARRAY_SIZE(constant));
}

/*
 * Attach a program as another user would: through an event of its own, which is
 * never enabled. Returns that event.
 */
static inline int tp_attach_stranger(const char *name, enum bpf_prog_type type,
				     enum tp_program program)
{
	int fd = tp_try_open_named(name, (struct perf_event_attr) { .disabled = 1 }, 0, -1);

	if (fd >= 0 && tp_bpf_attach(fd, tp_program(type, program))) {
		close(fd);
		return -1;
	}
	return fd;
}

#endif /* TP_BPF_H */
