/* SPDX-License-Identifier: GPL-2.0 */
/* What we use of version 4 of QEMU's plugin interface. Debian has no package with its header. */
#ifndef BENCH_QEMU_H
#define BENCH_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_PLUGIN_CB_NO_REGS	0
#define QEMU_PLUGIN_MEM_RW	3

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void translation_cb(uint64_t id, struct qemu_plugin_tb *tb);
typedef void insn_cb(unsigned int cpu, void *data);
typedef void memory_cb(unsigned int cpu, uint32_t info, uint64_t address, void *data);

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t id));

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, translation_cb *cb);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, insn_cb *cb, int flags,
					    void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, memory_cb *cb, int flags,
				      int rw, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
size_t qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *to, size_t size);
uint64_t qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
unsigned int qemu_plugin_mem_size_shift(uint32_t info);
bool qemu_plugin_mem_is_store(uint32_t info);

#endif
