/* SPDX-License-Identifier: GPL-2.0 */
/* Just enough of an assembler and loader to need neither clang nor libbpf. */
#ifndef BENCH_EBPF_H
#define BENCH_EBPF_H

#include <linux/bpf.h>
#include <stddef.h>

struct prog {
	struct bpf_insn	insns[96];
	int		len;
};

void emit(struct prog *p, int code, int dst, int src, int off, int imm);

#define emit_mov(p, dst, src)	  emit(p, BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0)
#define emit_set(p, dst, imm)	  emit(p, BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, imm)
#define emit_add(p, dst, imm)	  emit(p, BPF_ALU64 | BPF_ADD | BPF_K, dst, 0, 0, imm)
#define emit_load(p, dst, src, off) \
	emit(p, BPF_LDX | BPF_MEM | BPF_DW, dst, src, off, 0)
#define emit_store(p, size, dst, off, src) \
	emit(p, BPF_STX | BPF_MEM | (size), dst, src, off, 0)
#define emit_call(p, helper)	  emit(p, BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)

void emit_map(struct prog *p, int dst, int pseudo, int map_fd);
void emit_increment(struct prog *p, int map_fd);
void emit_leave_if(struct prog *p, int jump, int reg, int imm);

int prog_load(struct prog *p, enum bpf_prog_type type, int retval);
int prog_attach_raw(int prog_fd, const char *tracepoint);

int counter_create(__u64 **value);
void counter_attach(int map_fd, int event_fd, enum bpf_prog_type type, int retval);
int ringbuf_create(size_t size);
void *map_view(int map_fd, size_t size, int prot, size_t offset);

#endif
