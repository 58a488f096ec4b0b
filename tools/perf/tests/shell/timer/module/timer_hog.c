// SPDX-License-Identifier: GPL-2.0
/*
 * Ways to hold up a CPU. Write the name of one to timer_hog in debugfs, and it
 * holds the writer's CPU for HOG_NS. The writer must not be on CPU 0.
 */
#include <linux/completion.h>
#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/smp.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <trace/events/power.h>

#define HOG_NS	(60 * NSEC_PER_MSEC)

static DECLARE_COMPLETION(done);
static int irq, slow_cpu;

/* Time in which something else ran does not count. */
static void spin(void)
{
	for (u64 spent = 0, last = ktime_get_ns(); spent < HOG_NS;) {
		u64 now = ktime_get_ns();

		spent += min_t(u64, now - last, NSEC_PER_MSEC);
		last = now;
	}
}

static void spin_and_complete(void)
{
	spin();
	complete(&done);
}

/* Each of these does more after the section, so that it is still on the stack. */
static noinline void hog_irqs_off(void)
{
	static DEFINE_RAW_SPINLOCK(lock);

	raw_spin_lock_irq(&lock);
	spin();
	raw_spin_unlock_irq(&lock);
	complete(&done);
}

static noinline void hog_preempt_off(void)
{
	preempt_disable();
	spin();
	preempt_enable();
	complete(&done);
}

static noinline void hog_bh_off(void)
{
	local_bh_disable();
	spin();
	local_bh_enable();
	complete(&done);
}

static enum hrtimer_restart hog_hrtimer(struct hrtimer *timer)
{
	spin_and_complete();
	return HRTIMER_NORESTART;
}

static void start_hrtimer(void)
{
	static struct hrtimer timer;

	hrtimer_setup(&timer, hog_hrtimer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_PINNED_HARD);
}

static void hog_wheel(struct timer_list *timer)
{
	spin_and_complete();
}

static void start_wheel(void)
{
	static struct timer_list timer;

	timer_setup(&timer, hog_wheel, TIMER_PINNED);
	mod_timer(&timer, jiffies + 1);
}

static void hog_tasklet(struct tasklet_struct *tasklet)
{
	spin_and_complete();
}

static DECLARE_TASKLET(tasklet, hog_tasklet);

static irqreturn_t hog_irq(int number, void *data)
{
	spin_and_complete();
	return IRQ_HANDLED;
}

static void raise_irq(void *unused)
{
	generic_handle_irq(irq);
}

static void raise_tasklet(void *unused)
{
	tasklet_schedule(&tasklet);
}

static void hog_ipi(void *unused)
{
	spin_and_complete();
}

static void hog_irq_work(struct irq_work *work)
{
	spin_and_complete();
}

static void start_irq_work(void)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(hog_irq_work);

	irq_work_queue(&work);
}

struct call {
	int		cpu;
	smp_call_func_t	func;
};

static int call_back(void *data)
{
	struct call *call = data;

	return smp_call_function_single(call->cpu, call->func, NULL, 0);
}

/* Have CPU 0 send the writer's CPU an interrupt that runs @func. */
static void interrupt_with(smp_call_func_t func)
{
	struct call call = { raw_smp_processor_id(), func };

	smp_call_on_cpu(0, call_back, &call, false);
}

/* Like a deep sleep, this keeps the idle CPU from taking interrupts. */
static void hog_idle(void *unused, unsigned int state, unsigned int cpu)
{
	if (state != PWR_EVENT_EXIT && cpu == READ_ONCE(slow_cpu)) {
		WRITE_ONCE(slow_cpu, -1);
		spin();
	}
}

static int start_idle(void)
{
	int err;

	slow_cpu = raw_smp_processor_id();
	err = register_trace_cpu_idle(hog_idle, NULL);
	while (!err && READ_ONCE(slow_cpu) >= 0)
		schedule_timeout_uninterruptible(2);
	unregister_trace_cpu_idle(hog_idle, NULL);
	return err;
}

static ssize_t hog_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char name[16] = {};

	if (len >= sizeof(name) || copy_from_user(name, from, len))
		return -EINVAL;

	if (sysfs_streq(name, "idle"))
		return start_idle() ?: len;

	if (sysfs_streq(name, "irqs_off"))
		hog_irqs_off();
	else if (sysfs_streq(name, "preempt_off"))
		hog_preempt_off();
	else if (sysfs_streq(name, "bh_off"))
		hog_bh_off();
	else if (sysfs_streq(name, "hrtimer"))
		start_hrtimer();
	else if (sysfs_streq(name, "wheel"))
		start_wheel();
	else if (sysfs_streq(name, "irq_work"))
		start_irq_work();
	else if (sysfs_streq(name, "tasklet"))
		interrupt_with(raise_tasklet);
	else if (sysfs_streq(name, "irq"))
		interrupt_with(raise_irq);
	else if (sysfs_streq(name, "ipi"))
		interrupt_with(hog_ipi);
	else
		return -EINVAL;
	wait_for_completion(&done);
	return len;
}

static const struct file_operations hog_fops = { .write = hog_write };

/* There is no exit: the guest ends with the test. */
static int __init hog_init(void)
{
	irq = irq_alloc_desc(NUMA_NO_NODE);
	if (irq < 0)
		return irq;
	irq_set_chip_and_handler(irq, &dummy_irq_chip, handle_simple_irq);
	irq_clear_status_flags(irq, IRQ_NOREQUEST);
	debugfs_create_file("timer_hog", 0200, NULL, NULL, &hog_fops);
	return request_irq(irq, hog_irq, IRQF_NO_THREAD, "hog_irq", NULL);
}
module_init(hog_init);

MODULE_DESCRIPTION("Ways to hold up a CPU, to test perf timer");
MODULE_LICENSE("GPL");
