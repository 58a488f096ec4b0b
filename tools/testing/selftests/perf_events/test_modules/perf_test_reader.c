// SPDX-License-Identifier: GPL-2.0
/*
 * A tracepoint hit that does not end. From loading until unloading, or for
 * "seconds" at most, no grace period of either kind of tracepoint can pass.
 * What completes while "holding" is set has not waited for one.
 */
#include <linux/completion.h>
#include <linux/module.h>
#include <linux/tracepoint.h>
#include <linux/workqueue.h>

static unsigned int seconds = 240;
module_param(seconds, uint, 0444);

static bool holding;
module_param(holding, bool, 0444);

static DECLARE_COMPLETION(started);
static DECLARE_COMPLETION(released);

static void hold(struct work_struct *work)
{
	guard(srcu_fast_notrace)(&tracepoint_srcu);
	guard(rcu_tasks_trace)();

	holding = true;
	complete(&started);
	wait_for_completion_timeout(&released, secs_to_jiffies(seconds));
	holding = false;
}

static DECLARE_WORK(hold_work, hold);

static int __init reader_init(void)
{
	queue_work(system_dfl_long_wq, &hold_work);
	wait_for_completion(&started);
	return 0;
}
module_init(reader_init);

static void __exit reader_exit(void)
{
	complete(&released);
	flush_work(&hold_work);
}
module_exit(reader_exit);

MODULE_DESCRIPTION("Holds up tracepoint grace periods for the perf_events selftests");
MODULE_LICENSE("GPL");
