// SPDX-License-Identifier: GPL-2.0
/*
 * Timers that keep their own books, to check perf timer against. Nothing here
 * uses a tracepoint. Each scenario has a callback of its own, which is how a
 * report tells them apart.
 *
 * Write the name of a step to timer_oracle in debugfs, from CPU 0. Reading it
 * gives the books:
 *
 *   phase NS				jiffy J begins at NS + J * TICK_NSEC
 *   count NAME ARMED REARMED CANCELLED EXPIRED
 *   run NAME DEADLINE ENTRY EXIT	the deadline in ns, or for the wheel in jiffies
 */
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/timer.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#define MAX_RUNS	16
#define MS		NSEC_PER_MSEC
#define LONG_NS		(1000LL * NSEC_PER_SEC)
#define LONG_JIFFIES	(1000 * HZ)
#define PINNED_HARD	HRTIMER_MODE_ABS_PINNED_HARD

struct books {
	const char		*name;
	enum hrtimer_restart	(*hr_fn)(struct hrtimer *timer);
	void			(*wheel_fn)(struct timer_list *timer);
	unsigned int		flags;
	struct hrtimer		hr;
	struct timer_list	wheel;
	atomic_t		armed, expired;
	int			rearmed, cancelled;
	u64			deadline, spin;
	struct {
		u64 deadline, entry, exit;
	} runs[MAX_RUNS];
};

static void spin_until(u64 ns)
{
	while (ktime_get_ns() < ns)
		cpu_relax();
}

static void log_run(struct books *b)
{
	u64 entry = ktime_get_ns();
	int i = atomic_read(&b->expired);

	spin_until(entry + b->spin);
	if (i < MAX_RUNS) {
		b->runs[i].deadline = b->deadline;
		b->runs[i].entry = entry;
		b->runs[i].exit = ktime_get_ns();
	}
	atomic_inc(&b->expired);
}

/* Ten expiries 1 ms apart, with three periods skipped in the middle */
static enum hrtimer_restart forward(struct books *b)
{
	int nr = atomic_read(&b->expired);

	if (nr == 10)
		return HRTIMER_NORESTART;
	b->deadline += (nr == 5 ? 4 : 1) * MS;
	hrtimer_set_expires(&b->hr, b->deadline);
	atomic_inc(&b->armed);
	return HRTIMER_RESTART;
}

#define HRTIMER(id, mode, restart)						\
	static struct books id;							\
	static enum hrtimer_restart oracle_##id(struct hrtimer *timer)		\
	{									\
		log_run(&(id));							\
		return (restart) ? forward(&(id)) : HRTIMER_NORESTART;		\
	}									\
	static struct books id = { #id, .hr_fn = oracle_##id, .flags = (mode) }

#define WHEEL(id, timer_flags)							\
	static struct books id;							\
	static void oracle_##id(struct timer_list *timer)			\
	{									\
		log_run(&(id));							\
	}									\
	static struct books id = { #id, .wheel_fn = oracle_##id, .flags = (timer_flags) }

HRTIMER(hr_ops, PINNED_HARD, false);
HRTIMER(hr_restart, HRTIMER_MODE_ABS_PINNED_SOFT, true);
HRTIMER(hr_first, PINNED_HARD, false);
HRTIMER(hr_second, PINNED_HARD, false);
HRTIMER(hr_irqs_off, PINNED_HARD, false);
HRTIMER(hr_bh_hard, PINNED_HARD, false);
HRTIMER(hr_bh_soft, HRTIMER_MODE_ABS_PINNED_SOFT, false);
HRTIMER(hr_from_irq, PINNED_HARD, false);
HRTIMER(hr_storm, PINNED_HARD, false);
HRTIMER(hr_early, PINNED_HARD, false);
WHEEL(wheel_ops, TIMER_PINNED);
WHEEL(wheel_bucket, TIMER_PINNED);
WHEEL(wheel_bh, TIMER_PINNED);
WHEEL(wheel_deferrable, TIMER_PINNED | TIMER_DEFERRABLE);
WHEEL(wheel_offline, 0);

static struct books work = { "work" };

static struct books *const all[] = {
	&hr_ops, &hr_restart, &hr_first, &hr_second, &hr_irqs_off, &hr_bh_hard, &hr_bh_soft,
	&hr_from_irq, &hr_storm, &hr_early, &wheel_ops, &wheel_bucket, &wheel_bh,
	&wheel_deferrable, &wheel_offline, &work,
};

static s64 phase = S64_MAX;

static void wait_for(struct books *b, int expired)
{
	while (atomic_read(&b->expired) < expired)
		usleep_range(1000, 2000);
}

static void hr_arm(struct books *b, u64 deadline)
{
	b->rearmed += hrtimer_is_queued(&b->hr);
	b->deadline = deadline;
	atomic_inc(&b->armed);
	hrtimer_start(&b->hr, deadline, b->flags);
}

/* The wheel keeps the timer's slot in its flags. */
static void wheel_arm(struct books *b, unsigned long expires)
{
	unsigned int before, slot;

	guard(irqsave)();
	before = b->wheel.flags >> TIMER_ARRAYSHIFT;
	if (mod_timer(&b->wheel, expires)) {
		if (before == b->wheel.flags >> TIMER_ARRAYSHIFT)
			return;
		b->rearmed++;
	}
	atomic_inc(&b->armed);

	/* Each level has 64 slots, and is 8 times as coarse as the one before. */
	slot = b->wheel.flags >> TIMER_ARRAYSHIFT;
	b->deadline = (expires >> 3 * (slot / 64)) + 1;
	b->deadline += (slot - b->deadline) % 64;
	b->deadline <<= 3 * (slot / 64);
}

/* Jiffies never lead, and are fresh just after they change. */
static void measure_phase(void)
{
	u64 end = get_jiffies_64() + 10, now;

	do {
		now = get_jiffies_64();
		phase = min_t(s64, phase, ktime_get_ns() - now * TICK_NSEC);
	} while (now < end);
}

static void operations(void)
{
	for (int i = 0; i < 12; i++) {
		hr_arm(&hr_ops, ktime_get_ns() + LONG_NS);
		wheel_arm(&wheel_ops, jiffies + LONG_JIFFIES);
		for (int j = 0; j < i % 3; j++) {
			hr_arm(&hr_ops, ktime_get_ns() + 2 * LONG_NS);
			wheel_arm(&wheel_ops, jiffies + (j + 2) * LONG_JIFFIES);
		}
		hr_ops.cancelled += hrtimer_cancel(&hr_ops.hr);
		wheel_ops.cancelled += timer_delete_sync(&wheel_ops.wheel);

		/* Cancelling what is not pending counts for nothing. */
		hr_ops.cancelled += hrtimer_cancel(&hr_ops.hr);
		wheel_ops.cancelled += timer_delete_sync(&wheel_ops.wheel);
	}
	for (int i = 1; i <= 5; i++) {
		hr_arm(&hr_ops, ktime_get_ns() + MS);
		wheel_arm(&wheel_ops, jiffies + 1);
		wait_for(&hr_ops, i);
		wait_for(&wheel_ops, i);
	}
}

static void held_up(void)
{
	scoped_guard(irqsave) {
		hr_first.spin = 2 * MS;
		hr_arm(&hr_first, ktime_get_ns() + MS);
		hr_arm(&hr_second, hr_first.deadline);
	}
	wait_for(&hr_second, 1);

	scoped_guard(irqsave) {
		hr_arm(&hr_irqs_off, ktime_get_ns() + MS);
		spin_until(ktime_get_ns() + 6 * MS);
	}
	wait_for(&hr_irqs_off, 1);

	local_bh_disable();
	hr_arm(&hr_bh_soft, ktime_get_ns() + MS);
	hr_arm(&hr_bh_hard, ktime_get_ns() + MS);
	wheel_arm(&wheel_bh, jiffies + 1);
	while (!atomic_read(&hr_bh_hard.expired) ||
	       time_before64(get_jiffies_64(), wheel_bh.deadline))
		cpu_relax();
	spin_until(ktime_get_ns() + 5 * MS);
	local_bh_enable();
	wait_for(&hr_bh_soft, 1);
	wait_for(&wheel_bh, 1);
}

static void arm_from_irq(struct irq_work *irq_work)
{
	hr_arm(&hr_from_irq, ktime_get_ns() + MS);
}

static struct irq_work irq_work = IRQ_WORK_INIT_HARD(arm_from_irq);

/* Both CPUs start one timer, over and over, just as it expires. */
static void storm(struct work_struct *unused)
{
	for (int i = 0; i < 300; i++) {
		atomic_inc(&hr_storm.armed);
		hrtimer_start(&hr_storm.hr, ktime_get_ns() + i % 50 * 2000, PINNED_HARD);
		udelay(i % 7 * 10);
	}
}

static DECLARE_WORK(storm_work, storm);

static void oracle_work(struct work_struct *unused)
{
	atomic_inc(&work.expired);
}

static DECLARE_DELAYED_WORK(delayed_work, oracle_work);

/* The first two never run, so only the third tells what they were for. */
static void delay_work(void)
{
	for (int i = 0; i < 2; i++) {
		atomic_add(schedule_delayed_work(&delayed_work, LONG_JIFFIES), &work.armed);
		work.cancelled += cancel_delayed_work_sync(&delayed_work);
		usleep_range(100, 200);
	}
	atomic_add(schedule_delayed_work(&delayed_work, 1), &work.armed);
	wait_for(&work, 1);
}

static void run_scenarios(void)
{
	unsigned long aligned = round_up(jiffies + 80, 8);

	wheel_arm(&wheel_bucket, aligned);
	wheel_arm(&wheel_bucket, aligned + 3);
	wheel_arm(&wheel_deferrable, jiffies + 1);
	hr_arm(&hr_early, ktime_get_ns() + MS);

	measure_phase();
	operations();
	held_up();
	delay_work();

	hr_arm(&hr_restart, ktime_get_ns() + MS);
	wait_for(&hr_restart, 10);

	irq_work_queue(&irq_work);
	wait_for(&hr_from_irq, 1);

	schedule_work_on(1, &storm_work);
	storm(NULL);
	flush_work(&storm_work);
	hr_storm.cancelled += hrtimer_cancel(&hr_storm.hr);
	hr_storm.rearmed = atomic_read(&hr_storm.armed) - atomic_read(&hr_storm.expired) -
			   hr_storm.cancelled;

	wait_for(&hr_early, 1);
	wait_for(&wheel_deferrable, 1);
	wait_for(&wheel_bucket, 1);
}

static ssize_t oracle_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	char step[16] = "";

	if (copy_from_user(step, from, min(len, sizeof(step) - 1)))
		return -EFAULT;

	if (sysfs_streq(step, "early")) {
		hr_arm(&hr_early, ktime_get_ns() + LONG_NS);
	} else if (sysfs_streq(step, "run")) {
		run_scenarios();
	} else if (sysfs_streq(step, "strand")) {
		wheel_offline.wheel.expires = jiffies + LONG_JIFFIES;
		add_timer_on(&wheel_offline.wheel, 1);
		atomic_inc(&wheel_offline.armed);
	} else if (sysfs_streq(step, "rescue")) {
		wheel_offline.cancelled += timer_delete_sync(&wheel_offline.wheel);
	} else {
		return -EINVAL;
	}
	return len;
}

static int oracle_show(struct seq_file *m, void *unused)
{
	seq_printf(m, "phase %lld\n", phase);
	for (int i = 0; i < ARRAY_SIZE(all); i++) {
		const struct books *b = all[i];
		int expired = atomic_read(&b->expired);

		seq_printf(m, "count %s %d %d %d %d\n", b->name, atomic_read(&b->armed),
			   b->rearmed, b->cancelled, expired);
		for (int j = 0; j < min(expired, MAX_RUNS) && b->runs[j].deadline; j++)
			seq_printf(m, "run %s %llu %llu %llu\n", b->name, b->runs[j].deadline,
				   b->runs[j].entry, b->runs[j].exit);
	}
	return 0;
}

DEFINE_SHOW_STORE_ATTRIBUTE(oracle);

/* There is no exit: the guest ends with the test. */
static int __init oracle_init(void)
{
	for (int i = 0; i < ARRAY_SIZE(all); i++) {
		struct books *b = all[i];

		if (b->hr_fn)
			hrtimer_setup(&b->hr, b->hr_fn, CLOCK_MONOTONIC, b->flags);
		if (b->wheel_fn)
			timer_setup(&b->wheel, b->wheel_fn, b->flags);
	}
	debugfs_create_file("timer_oracle", 0600, NULL, NULL, &oracle_fops);
	return 0;
}
module_init(oracle_init);

MODULE_DESCRIPTION("Timers that log themselves, to test perf timer");
MODULE_LICENSE("GPL");
