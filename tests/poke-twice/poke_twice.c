// SPDX-License-Identifier: GPL-2.0
/*
 * Make patching the kernel's text safe on QEMU's parallel emulated CPUs.
 *
 * QEMU drops its translation of an instruction before a store changes it, not
 * after. Another CPU that gets there in between translates the old bytes, and
 * goes on running them: a kprobe never fires, or an int3 that has been removed
 * oopses the kernel, at an address where the dump shows no "cc" byte. With QEMU
 * 10 and 11 that happens about once in a thousand times, on a stock kernel too.
 * On arm64 a static key then stays off.
 *
 * So store each patch twice. The second store drops what was translated during
 * the first, and changes nothing itself. No trap or warning is hidden.
 *
 * QEMU watches the stores to a page only while it has a translation from that
 * page. In a small module the patched instruction can be the only code that has
 * run, and then the second store goes unseen. So on x86, run one other
 * instruction in each page of a new module. A page of other text with nothing
 * else translated can still oops in this way.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/jump_label.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/text-patching.h>

#ifdef CONFIG_X86
#include <asm/cpuid/api.h>
#include <asm/smap.h>

/* The first store. The address is text_poke()'s alias, which KASAN cannot check. */
static int store_early(struct kprobe *probe, struct pt_regs *regs)
{
	lass_stac();
	__inline_memcpy((void *)regs_get_kernel_argument(regs, 0),
			(void *)regs_get_kernel_argument(regs, 1),
			regs_get_kernel_argument(regs, 2));
	lass_clac();
	return 0;
}

/* Any byte with the value of a return instruction can be called, and does nothing. */
static void keep_watched(const struct module_memory *text)
{
	void (*ret)(void);

	for (size_t offset = 0; offset < text->size; offset += PAGE_SIZE) {
		ret = memchr(text->base + offset, RET_INSN_OPCODE, PAGE_SIZE);
		if (ret)
			ret();
	}
}

#define POKE	"text_poke_memcpy"
#define ON_QEMU	cpuid_base_hypervisor("TCGTCGTCGTCG", 0)
#else
/* The first store. The function itself makes it, since a probe does not fire within a probe. */
static int store_early(struct kprobe *probe, struct pt_regs *regs)
{
	typeof(arch_jump_label_transform_queue) *patch = (void *)probe->addr;

	patch((void *)regs_get_kernel_argument(regs, 0), regs_get_kernel_argument(regs, 1));
	return 0;
}

static void keep_watched(const struct module_memory *text)
{
}

#define POKE	"arch_jump_label_transform_queue"
#define ON_QEMU	true
#endif

static struct kprobe poke_probe = {
	.symbol_name	= POKE,
	.pre_handler	= store_early,
};

static int module_event(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *mod = data;

	if (state == MODULE_STATE_COMING)
		keep_watched(&mod->mem[MOD_TEXT]);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = {
	.notifier_call	= module_event,
};

static int __init poke_twice_init(void)
{
	int ret;

	if (!ON_QEMU)
		return 0;

	ret = register_kprobe(&poke_probe);
	if (ret) {
		pr_err("cannot probe %s(): error %d\n", poke_probe.symbol_name, ret);
		return ret;
	}
	return register_module_notifier(&module_notifier);
}
module_init(poke_twice_init);

MODULE_DESCRIPTION("Work around QEMU's stale translations of patched text");
MODULE_LICENSE("GPL");
