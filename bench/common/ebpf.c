// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ebpf.h"
#include "util.h"

/* The offset of a jump to the program's end, until prog_load() knows it. */
#define TO_END	0x7fff

static int sys_bpf(enum bpf_cmd cmd, union bpf_attr *attr)
{
	return syscall(SYS_bpf, cmd, attr, sizeof(*attr));
}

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
	static char log[1 << 16];
	union bpf_attr attr;
	int fd;

	for (int i = 0; i < p->len; i++) {
		if (p->insns[i].off == TO_END)
			p->insns[i].off = p->len - (i + 1);
	}
	emit_set(p, BPF_REG_0, retval);
	emit(p, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);

	memset(&attr, 0, sizeof(attr));
	attr.prog_type	= type;
	attr.insns	= (unsigned long)p->insns;
	attr.insn_cnt	= p->len;
	attr.license	= (unsigned long)"GPL";
	attr.log_buf	= (unsigned long)log;
	attr.log_size	= sizeof(log);
	attr.log_level	= 1;
	fd = sys_bpf(BPF_PROG_LOAD, &attr);
	if (fd < 0)
		err(1, "%scannot load a BPF program", log);
	return fd;
}

int prog_attach_raw(int prog_fd, const char *tracepoint)
{
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.raw_tracepoint.name	= (unsigned long)tracepoint;
	attr.raw_tracepoint.prog_fd	= prog_fd;
	fd = sys_bpf(BPF_RAW_TRACEPOINT_OPEN, &attr);
	if (fd < 0)
		err(1, "cannot attach a BPF program to %s", tracepoint);
	return fd;
}

static int map_create(enum bpf_map_type type, int key_size, int value_size, int entries, int flags)
{
	union bpf_attr attr;
	int fd;

	memset(&attr, 0, sizeof(attr));
	attr.map_type		= type;
	attr.key_size		= key_size;
	attr.value_size		= value_size;
	attr.max_entries	= entries;
	attr.map_flags		= flags;
	fd = sys_bpf(BPF_MAP_CREATE, &attr);
	if (fd < 0)
		err(1, "cannot create a BPF map");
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
	int fd = map_create(BPF_MAP_TYPE_ARRAY, sizeof(__u32), sizeof(**value), 1, BPF_F_MMAPABLE);

	*value = map_view(fd, getpagesize(), PROT_READ | PROT_WRITE, 0);
	return fd;
}

/* Give a perf event a program that counts its runs in the map, and returns @retval. */
void counter_attach(int map_fd, int event_fd, enum bpf_prog_type type, int retval)
{
	struct prog p = {};
	int fd;

	emit_increment(&p, map_fd);
	fd = prog_load(&p, type, retval);
	if (ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, fd))
		err(1, "cannot attach a BPF program");
	close(fd);
}

int ringbuf_create(size_t size)
{
	return map_create(BPF_MAP_TYPE_RINGBUF, 0, 0, size, 0);
}
