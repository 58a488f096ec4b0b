// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU 10 plugin that traces the kernel of an x86-64 guest with one CPU.
 *
 * The guest marks series of like operations with the cues in trace.h. Each
 * operation becomes a file of struct step, in the directory given as the argument
 * "dir". Its name is SERIES-INSTRUCTIONS-OPERATION, all numbers. steps.py reads it.
 *
 * Outside a series only the cues have callbacks, so the guest runs at full speed.
 */
#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "qemu.h"
#include "trace.h"

#define MAX_INSN_SIZE	15

int qemu_plugin_version = 4;

/* The same as Kind in steps.py. A LOAD or STORE belongs to the instruction before it. */
enum kind { LOAD, STORE, PLAIN, CALL, INDIRECT, LOCKED };

struct step {
	__u64	address;
	__u32	size;
	__u32	kind;
};

static __u64 plugin_id;
static char *directory;

static bool in_series;
static int series, operation;

/* The operation */
static bool running;
static struct step *steps;
static size_t nr_steps, nr_insns;
static __u64 last_insn;

static void add_step(struct step step)
{
	static size_t room;

	if (nr_steps == room) {
		room = 2 * room + 4096;
		steps = reallocarray(steps, room, sizeof(*steps));
		if (!steps)
			err(1, "no memory for the trace");
	}
	steps[nr_steps++] = step;
}

static void insn_executed(unsigned int cpu, void *data)
{
	const struct step *insn = data;

	/* QEMU starts a string instruction again for each repetition. */
	if (!running || insn->address == last_insn)
		return;
	last_insn = insn->address;
	nr_insns++;
	add_step(*insn);
}

static void memory_accessed(unsigned int cpu, __u32 info, __u64 address, void *data)
{
	enum kind kind = qemu_plugin_mem_is_store(info) ? STORE : LOAD;

	if (running)
		add_step((struct step) { address, 1 << qemu_plugin_mem_size_shift(info), kind });
}

static void write_operation(void)
{
	FILE *file;
	char *path;

	if (asprintf(&path, "%s/%d-%zu-%d", directory, series, nr_insns, operation++) < 0)
		err(1, "asprintf");
	file = fopen(path, "w");
	if (!file || fwrite(steps, sizeof(*steps), nr_steps, file) != nr_steps || fclose(file))
		err(1, "cannot write %s", path);
	free(path);
}

static void watch_translations(__u64 id);

/* A reset makes QEMU translate all code again, now with or without our callbacks. */
static void cue_executed(unsigned int cpu, void *data)
{
	switch ((uintptr_t)data) {
	case CUE_OPEN:
		in_series = true;
		qemu_plugin_reset(plugin_id, watch_translations);
		break;
	case CUE_BEGIN:
		running = true;
		nr_steps = 0;
		nr_insns = 0;
		last_insn = 0;
		break;
	case CUE_END:
		running = false;
		write_operation();
		break;
	case CUE_CLOSE:
		in_series = false;
		series++;
		qemu_plugin_reset(plugin_id, watch_translations);
		break;
	}
}

static bool is_prefix(__u8 byte)
{
	static const __u8 legacy[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3,
	};

	return byte >> 4 == 4 || memchr(legacy, byte, sizeof(legacy));
}

static enum kind classify(const __u8 *code)
{
	int mod, reg;

	while (is_prefix(*code))
		code++;
	mod = code[1] >> 6;
	reg = code[1] >> 3 & 7;

	switch (*code) {
	case 0xf0:		/* lock */
		return LOCKED;
	case 0x86 ... 0x87:	/* xchg locks a memory operand without being told to */
		return mod == 3 ? PLAIN : LOCKED;
	case 0xe8:
		return CALL;
	case 0xff:		/* call and jmp, near and far, among others */
		return reg >= 2 && reg <= 5 ? INDIRECT : PLAIN;
	default:
		return PLAIN;
	}
}

static void instrument(struct qemu_plugin_insn *insn)
{
	__u8 code[MAX_INSN_SIZE + 2] = {};
	size_t size = qemu_plugin_insn_data(insn, code, MAX_INSN_SIZE);
	struct step *step;
	__u32 which;

	memcpy(&which, code + strlen(CUE_OPCODE), sizeof(which));
	if (!memcmp(code, CUE_OPCODE, strlen(CUE_OPCODE)) &&
	    which >= CUE_OPEN && which <= CUE_CLOSE) {
		qemu_plugin_register_vcpu_insn_exec_cb(insn, cue_executed, QEMU_PLUGIN_CB_NO_REGS,
						       (void *)(uintptr_t)which);
		return;
	}
	/* The program's own work is the same with and without listeners. */
	if (!in_series || (__s64)qemu_plugin_insn_vaddr(insn) >= 0)
		return;

	/* Never freed: a series translates only a few thousand instructions. */
	step = malloc(sizeof(*step));
	if (!step)
		err(1, "malloc");
	*step = (struct step) { qemu_plugin_insn_vaddr(insn), size, classify(code) };
	qemu_plugin_register_vcpu_insn_exec_cb(insn, insn_executed, QEMU_PLUGIN_CB_NO_REGS, step);
	qemu_plugin_register_vcpu_mem_cb(insn, memory_accessed, QEMU_PLUGIN_CB_NO_REGS,
					 QEMU_PLUGIN_MEM_RW, NULL);
}

static void block_translated(__u64 id, struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
		instrument(qemu_plugin_tb_get_insn(block, i));
}

static void watch_translations(__u64 id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, block_translated);
}

int qemu_plugin_install(__u64 id, const void *info, int argc, char **argv)
{
	if (argc != 1 || sscanf(argv[0], "dir=%m[^\n]", &directory) != 1) {
		warnx("the plugin takes one argument, dir=DIRECTORY");
		return -1;
	}
	plugin_id = id;
	watch_translations(id);
	return 0;
}
