// SPDX-License-Identifier: GPL-2.0
/* Tracepoints with numbered hits, from a task and from interrupts of that task. */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>

#include "request.h"

#ifndef STRESS_SYSTEM
#define STRESS_SYSTEM stress
#endif

#define CREATE_TRACE_POINTS
#include "events.h"

static bool restless;
module_param(restless, bool, 0);
MODULE_PARM_DESC(restless, "Keep hitting from a thread until the module is unloaded");

static DEFINE_PER_CPU(u64 [NR_MODULE_EVENTS], hits);
static struct task_struct *thread;
static struct dentry *control;

struct burst {
	struct request req;
	struct task_struct *target;
	struct hrtimer timer;
	atomic_t taken;
	int interrupts;
};

/* Returns false if the burst has no hit left. */
static bool fire_next(struct burst *burst)
{
	const struct request *req = &burst->req;
	u32 index = atomic_fetch_inc(&burst->taken);

	if (index >= req->hits)
		return false;

	guard(preempt)();
	this_cpu_inc(hits[req->event]);
	if (req->event == EVENT_VEILED)
		trace_veiled(burst->target, req->owner, req->seq + index);
	else
		trace_hit(burst->target, req->owner, req->seq + index);
	return true;
}

static void fire_rest(struct burst *burst)
{
	while (fire_next(burst))
		;
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct burst *burst = container_of(timer, struct burst, timer);

	burst->interrupts += fire_next(burst);
	return HRTIMER_NORESTART;
}

/* Not preemptible, so that the timer's hit also belongs to the caller. */
static void fire_interrupted(struct burst *burst)
{
	const enum hrtimer_mode mode = HRTIMER_MODE_REL_PINNED_HARD;

	guard(preempt)();
	hrtimer_setup_on_stack(&burst->timer, on_timer, CLOCK_MONOTONIC, mode);
	hrtimer_start(&burst->timer, burst->req.interrupt_ns, mode);
	fire_rest(burst);
	hrtimer_cancel(&burst->timer);
	destroy_hrtimer_on_stack(&burst->timer);
}

static long control_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct burst burst = {};

	if (cmd != STRESS_FIRE)
		return -ENOTTY;
	if (copy_from_user(&burst.req, (void __user *)arg, sizeof(burst.req)))
		return -EFAULT;
	if (burst.req.event >= NR_MODULE_EVENTS || burst.req.hits > MAX_BURST)
		return -EINVAL;

	if (burst.req.target) {
		scoped_guard(rcu)
			burst.target = get_pid_task(find_vpid(burst.req.target), PIDTYPE_PID);
		if (!burst.target)
			return -ESRCH;
	}

	if (burst.req.interrupt_ns)
		fire_interrupted(&burst);
	else
		fire_rest(&burst);

	if (burst.target)
		put_task_struct(burst.target);
	return burst.interrupts;
}

static ssize_t control_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct totals totals = {};

	for (int cpu = 0; cpu < NR_GUEST_CPUS && cpu_possible(cpu); cpu++)
		memcpy(totals.hits[cpu], per_cpu(hits, cpu), sizeof(totals.hits[cpu]));
	return simple_read_from_buffer(buf, size, pos, &totals, sizeof(totals));
}

static const struct file_operations control_fops = {
	.owner		= THIS_MODULE,
	.read		= control_read,
	.unlocked_ioctl	= control_ioctl,
};

static int keep_hitting(void *unused)
{
	while (!kthread_should_stop()) {
		struct burst burst = { .req.hits = MAX_BURST };

		fire_rest(&burst);
		usleep_range(500, 1000);
	}
	return 0;
}

static int __init stress_init(void)
{
	if (restless) {
		thread = kthread_run(keep_hitting, NULL, KBUILD_MODNAME);
		if (IS_ERR(thread))
			return PTR_ERR(thread);
	}
	control = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &control_fops);
	return 0;
}
module_init(stress_init);

static void __exit stress_exit(void)
{
	debugfs_remove(control);
	if (thread)
		kthread_stop(thread);
}
module_exit(stress_exit);

MODULE_DESCRIPTION("Numbered tracepoint hits for the stress check");
MODULE_LICENSE("GPL");
