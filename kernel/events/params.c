// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel parameters that a tool needs to make sense of a recording.
 *
 * Reading one takes two steps, because the value may have to be taken on
 * another CPU, in an interrupt. perf_param_view_init() runs in the task that
 * asks, where it checks the permission and saves the time namespace's offset.
 * perf_param_read() then needs nothing from current.
 */

#include <linux/cpumask.h>
#include <linux/cred.h>
#include <linux/hrtimer.h>
#include <linux/jiffies.h>
#include <linux/kallsyms.h>
#include <linux/nospec.h>
#include <linux/perf_event.h>
#include <linux/security.h>
#include <linux/tick.h>
#include <linux/time_namespace.h>
#include <linux/timekeeping.h>

#include <asm/sections.h>

#include "params.h"

static u64 param_hz(void)
{
	return HZ;
}

static u64 param_tick_nsec(void)
{
	return TICK_NSEC;
}

static u64 param_hrtimer_res(void)
{
	return hrtimer_resolution;
}

static u64 param_online_cpus(void)
{
	return num_online_cpus();
}

static u64 param_max_sample_rate(void)
{
	return READ_ONCE(sysctl_perf_event_sample_rate);
}

static u64 param_stext(void)
{
	return (unsigned long)_stext;
}

static int param_allow_kernel_address(void)
{
	int ret = perf_allow_kernel();

	if (ret)
		return ret;

	if (!kallsyms_show_value(current_cred()))
		return -EACCES;

	return security_locked_down(LOCKDOWN_PERF);
}

static const struct perf_param params[PERF_INJECT_PARAM_MAX] = {
	[PERF_INJECT_PARAM_HZ]		= { "hz", "Hz", param_hz },
	[PERF_INJECT_PARAM_TICK_NSEC]	= { "tick_nsec", "ns", param_tick_nsec },
	[PERF_INJECT_PARAM_JIFFIES]	= { "jiffies", "ticks", get_jiffies_64 },
	[PERF_INJECT_PARAM_HRTIMER_RES]	= { "hrtimer_res", "ns", param_hrtimer_res },
	[PERF_INJECT_PARAM_MONOTONIC]	= { "monotonic", "ns", ktime_get_ns,
					    .timens_add = timens_add_monotonic },
	[PERF_INJECT_PARAM_REALTIME]	= { "realtime", "ns", ktime_get_real_ns },
	[PERF_INJECT_PARAM_BOOTTIME]	= { "boottime", "ns", ktime_get_boottime_ns,
					    .timens_add = timens_add_boottime },
	[PERF_INJECT_PARAM_TAI]		= { "tai", "ns", ktime_get_clocktai_ns },
	[PERF_INJECT_PARAM_ONLINE_CPUS]	= { "online_cpus", "CPUs", param_online_cpus },
	[PERF_INJECT_PARAM_MAX_SAMPLE_RATE] = { "max_sample_rate", "Hz", param_max_sample_rate },
	[PERF_INJECT_PARAM_STEXT]	= { "stext", "address", param_stext,
					    .allow = param_allow_kernel_address },
	[PERF_INJECT_PARAM_TICK_PHASE]	= { "tick_phase", "ns", tick_get_offset },
};

/* Returns NULL if there is no parameter @id. */
const struct perf_param *perf_param_find(u64 id)
{
	const struct perf_param *param;

	if (id >= ARRAY_SIZE(params))
		return NULL;

	param = &params[array_index_nospec((unsigned long)id, ARRAY_SIZE(params))];

	return param->read ? param : NULL;
}

/* Prepares to read parameter @id on behalf of current. */
int perf_param_view_init(struct perf_param_view *view, u64 id)
{
	const struct perf_param *param = perf_param_find(id);
	struct timespec64 offset = { };

	if (!param)
		return -ENOENT;

	if (param->timens_add)
		param->timens_add(&offset);

	view->param = param;
	view->offset = timespec64_to_ns(&offset);

	return param->allow ? param->allow() : 0;
}
