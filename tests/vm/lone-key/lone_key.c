// SPDX-License-Identifier: GPL-2.0
/*
 * Flip a static key while another CPU runs it, and nothing else in its page.
 * That is the hardest case for tests/poke-twice: without its help, QEMU's
 * parallel CPUs oops within about a hundred rounds.
 */
#include <linux/jump_label.h>
#include <linux/kthread.h>
#include <linux/module.h>

#define ROUNDS	3000
#define TIMEOUT	(10 * HZ)

static DEFINE_STATIC_KEY_FALSE(key);
static bool taken;

/* The key's two bytes end a page of nops, which are skipped. One has a return's byte in it. */
static noinline void run_key(void)
{
	asm volatile("cmp %eax, %eax; je 1f\n"
		     ".balign 4096; nopl 0xc3(%rax); .skip 4096 - 7 - 2, 0x90\n"
		     "1:");
	if (static_branch_unlikely(&key))
		WRITE_ONCE(taken, true);
}

static int spin(void *unused)
{
	while (!kthread_should_stop()) {
		run_key();
		cond_resched();
	}
	return 0;
}

static int __init lone_key_init(void)
{
	struct task_struct *thread = kthread_run_on_cpu(spin, NULL, 1, "lone_key/%u");
	unsigned long end = jiffies + TIMEOUT;

	if (IS_ERR(thread))
		return PTR_ERR(thread);

	set_cpus_allowed_ptr(current, cpumask_of(0));
	for (int i = 0; i < ROUNDS && time_before(jiffies, end); i++) {
		static_branch_enable(&key);
		static_branch_disable(&key);
	}
	kthread_stop(thread);
	return taken ? 0 : -ENODATA;
}
module_init(lone_key_init);

MODULE_DESCRIPTION("Patch the only instruction that runs in a page");
MODULE_LICENSE("GPL");
