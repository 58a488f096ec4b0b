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
 * the first, and changes nothing itself. No trap or warning is hidden. On a host
 * with far more busy threads than cores, that oops can still happen, rarely.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/jump_label.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/string.h>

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

#define POKE	"arch_jump_label_transform_queue"
#define ON_QEMU	true
#endif

static struct kprobe poke_probe = {
	.symbol_name	= POKE,
	.pre_handler	= store_early,
};

static int __init poke_twice_init(void)
{
	int ret;

	if (!ON_QEMU)
		return 0;

	ret = register_kprobe(&poke_probe);
	if (ret)
		pr_err("cannot probe %s(): error %d\n", poke_probe.symbol_name, ret);
	return ret;
}
module_init(poke_twice_init);

MODULE_DESCRIPTION("Work around QEMU's stale translations of patched text");
MODULE_LICENSE("GPL");
