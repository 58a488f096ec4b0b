// SPDX-License-Identifier: GPL-2.0
/*
 * What the timer operations cost while their tracepoints are off. For a guest in
 * which a nanosecond is an instruction. The results are the module's parameters.
 */
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/timer.h>

#define NR	256
#define MODE	HRTIMER_MODE_ABS_PINNED_HARD

static unsigned long wheel_rearm, wheel_add_delete, wheel_expire;
static unsigned long hrtimer_rearm, hrtimer_start_cancel, hrtimer_expire;
module_param(wheel_rearm, ulong, 0444);
module_param(wheel_add_delete, ulong, 0444);
module_param(wheel_expire, ulong, 0444);
module_param(hrtimer_rearm, ulong, 0444);
module_param(hrtimer_start_cancel, ulong, 0444);
module_param(hrtimer_expire, ulong, 0444);

static struct timer_list wheel[NR + 1];
static struct hrtimer hr[NR + 1];
static u64 first, last;
static int nr_expired;

static void count_expiry(void)
{
	if (!nr_expired)
		first = ktime_get_ns();
	if (nr_expired == NR)
		last = ktime_get_ns();
	WRITE_ONCE(nr_expired, nr_expired + 1);
}

static void wheel_fn(struct timer_list *timer)
{
	count_expiry();
}

static enum hrtimer_restart hr_fn(struct hrtimer *timer)
{
	count_expiry();
	return HRTIMER_NORESTART;
}

/* From the first callback of a batch to the last */
static unsigned long per_expiry(void)
{
	while (READ_ONCE(nr_expired) <= NR)
		msleep(20);
	nr_expired = 0;
	return (last - first) / NR;
}

static void rearm_wheel(int i)
{
	mod_timer(wheel, jiffies + (i % 2 + 1) * 100 * HZ);
}

static void add_delete_wheel(int i)
{
	rearm_wheel(i);
	timer_delete(wheel);
}

static void rearm_hrtimer(int i)
{
	hrtimer_start(hr, KTIME_MAX / 2 + i, MODE);
}

static void start_cancel_hrtimer(int i)
{
	rearm_hrtimer(i);
	hrtimer_cancel(hr);
}

static unsigned long per_call(void (*operation)(int i))
{
	u64 start;

	guard(irqsave)();
	start = ktime_get_ns();
	for (int i = 0; i < NR; i++)
		operation(i);
	return (ktime_get_ns() - start) / NR;
}

static int __init timer_cost_init(void)
{
	unsigned long jiffy;
	ktime_t deadline;

	for (int i = 0; i <= NR; i++) {
		timer_setup(&wheel[i], wheel_fn, TIMER_PINNED);
		hrtimer_setup(&hr[i], hr_fn, CLOCK_MONOTONIC, MODE);
	}
	wheel_rearm = per_call(rearm_wheel);
	wheel_add_delete = per_call(add_delete_wheel);
	hrtimer_rearm = per_call(rearm_hrtimer);
	hrtimer_start_cancel = per_call(start_cancel_hrtimer);

	jiffy = jiffies + 5;
	for (int i = 0; i <= NR; i++)
		mod_timer(&wheel[i], jiffy);
	wheel_expire = per_expiry();

	deadline = ktime_get() + 10 * NSEC_PER_MSEC;
	for (int i = 0; i <= NR; i++)
		hrtimer_start(&hr[i], deadline, MODE);
	hrtimer_expire = per_expiry();
	return 0;
}
module_init(timer_cost_init);

MODULE_DESCRIPTION("The cost of timer operations");
MODULE_LICENSE("GPL");
