// SPDX-License-Identifier: GPL-2.0
/*
 * The static key of perf_event_task_tick().
 *
 * The tick adjusts the period of an event that asked for a frequency, and it is
 * what ends throttling. Both concern sampling events only, and every such event
 * holds the key: per task, per CPU, or created inside the kernel.
 *
 * Flipping a key takes cpus_read_lock(), and the hard lockup detector creates
 * and releases its events from CPU hotplug callbacks. So the count only asks
 * for a change, and a worker makes it. Until it has, interrupts add up as if in
 * one tick and may throttle an in-kernel event; the first tick that runs the
 * hook releases it. perf_event_open() need not be late, and turns the key on
 * by itself.
 */
#include <linux/jump_label.h>
#include <linux/mutex.h>
#include <linux/perf_event.h>
#include <linux/workqueue.h>

#include "internal.h"

DEFINE_STATIC_KEY_FALSE(perf_tick_events);

static atomic_t perf_tick_users;
static DEFINE_MUTEX(perf_tick_mutex);

/* Takes cpus_read_lock() if the key is off. */
void perf_tick_enable(void)
{
	guard(mutex)(&perf_tick_mutex);

	if (!static_key_enabled(&perf_tick_events))
		static_branch_enable(&perf_tick_events);
}

static void perf_tick_off(struct work_struct *work)
{
	guard(mutex)(&perf_tick_mutex);

	/* If we are queued again, an event has only just gone: see below. */
	if (!atomic_read(&perf_tick_users) && !work_pending(work))
		static_branch_disable(&perf_tick_events);
}

static DECLARE_DELAYED_WORK(perf_tick_off_work, perf_tick_off);

/*
 * The key outlives the last event by a second. That spares a run of short
 * sessions the text patching, and lets the tick drop the nohz_full dependency
 * of a CPU on which that event was throttled.
 */
static void perf_tick_off_later(void)
{
	mod_delayed_work(system_dfl_wq, &perf_tick_off_work, HZ);
}

static void perf_tick_on(struct work_struct *work)
{
	perf_tick_enable();

	/* The event may have come and gone while we were queued. */
	perf_tick_off_later();
}

static DECLARE_WORK(perf_tick_on_work, perf_tick_on);

void perf_tick_get(void)
{
	if (atomic_inc_return(&perf_tick_users) == 1)
		queue_work(system_dfl_wq, &perf_tick_on_work);
}

void perf_tick_put(void)
{
	if (atomic_dec_and_test(&perf_tick_users))
		perf_tick_off_later();
}
