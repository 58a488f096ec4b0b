/* SPDX-License-Identifier: GPL-2.0 */
/* What we use of version 4 of QEMU's plugin interface. Debian has no package with its header. */
#ifndef BENCH_QEMU_H
#define BENCH_QEMU_H

#include <stdbool.h>
#include <stddef.h>

#include <linux/types.h>

#define QEMU_PLUGIN_CB_NO_REGS	0
#define QEMU_PLUGIN_MEM_RW	3

struct qemu_plugin_tb;
struct qemu_plugin_insn;

typedef void translation_cb(__u64 id, struct qemu_plugin_tb *tb);
typedef void insn_cb(unsigned int cpu, void *data);
typedef void memory_cb(unsigned int cpu, __u32 info, __u64 address, void *data);

int qemu_plugin_install(__u64 id, const void *info, int argc, char **argv);
void qemu_plugin_reset(__u64 id, void (*done)(__u64 id));

void qemu_plugin_register_vcpu_tb_trans_cb(__u64 id, translation_cb *cb);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, insn_cb *cb, int flags,
					    void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, memory_cb *cb, int flags,
				      int rw, void *data);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
size_t qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *to, size_t size);
__u64 qemu_plugin_insn_vaddr(const struct qemu_plugin_insn *insn);
unsigned int qemu_plugin_mem_size_shift(__u32 info);
bool qemu_plugin_mem_is_store(__u32 info);

#endif
