// SPDX-License-Identifier: GPL-2.0
#include "ebpf.h"
#include "util.h"

/* The offset of a jump to the program's end, until prog_load() knows it. */
#define TO_END	0x7fff

void emit(struct prog *p, int code, int dst, int src, int off, int imm)
{
	if (p->len == ARRAY_SIZE(p->insns))
		errx(1, "the BPF program is too long");

	p->insns[p->len++] = (struct bpf_insn) {
		.code = code, .dst_reg = dst, .src_reg = src, .off = off, .imm = imm,
	};
}

void emit_map(struct prog *p, int dst, int pseudo, int map_fd)
{
	emit(p, BPF_LD | BPF_IMM | BPF_DW, dst, pseudo, 0, map_fd);
	emit(p, 0, 0, 0, 0, 0);
}

/* Add one to a map from counter_create(). */
void emit_increment(struct prog *p, int map_fd)
{
	emit_map(p, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, map_fd);
	emit_set(p, BPF_REG_2, 1);
	emit(p, BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_1, BPF_REG_2, 0, BPF_ADD);
}

void emit_leave_if(struct prog *p, int jump, int reg, int imm)
{
	emit(p, jump | BPF_K, reg, 0, TO_END, imm);
}

/* End the program with "return @retval", and load it. */
int prog_load(struct prog *p, enum bpf_prog_type type, int retval)
{
	for (int i = 0; i < p->len; i++) {
		if (p->insns[i].off == TO_END)
			p->insns[i].off = p->len - (i + 1);
	}
	emit_set(p, BPF_REG_0, retval);
	emit(p, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);

	return tp_must(tp_bpf_load(type, p->insns, p->len));
}

int prog_attach_raw(int prog_fd, const char *tracepoint)
{
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.raw_tracepoint.name	= (unsigned long)tracepoint;
	attr.raw_tracepoint.prog_fd	= prog_fd;
	fd = tp_bpf(BPF_RAW_TRACEPOINT_OPEN, &attr);
	if (fd < 0)
		err(1, "cannot attach a BPF program to %s", tracepoint);
	return fd;
}

void *map_view(int map_fd, size_t size, int prot, size_t offset)
{
	void *view = mmap(NULL, size, prot, MAP_SHARED, map_fd, offset);

	if (view == MAP_FAILED)
		err(1, "cannot map a BPF map");
	return view;
}

int counter_create(__u64 **value)
{
	int fd = tp_must(tp_bpf_map(BPF_MAP_TYPE_ARRAY, sizeof(__u32), sizeof(**value), 1,
				    BPF_F_MMAPABLE));

	*value = map_view(fd, getpagesize(), PROT_READ | PROT_WRITE, 0);
	return fd;
}

/* Give a perf event a program that counts its runs in the map, and returns @retval. */
void counter_attach(int map_fd, int event_fd, enum bpf_prog_type type, int retval)
{
	struct prog p = {};

	emit_increment(&p, map_fd);
	tp_must(tp_bpf_attach(event_fd, prog_load(&p, type, retval)));
}

int ringbuf_create(size_t size)
{
	return tp_must(tp_bpf_map(BPF_MAP_TYPE_RINGBUF, 0, 0, size, 0));
}
