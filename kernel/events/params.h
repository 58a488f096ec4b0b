/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_PARAMS_H
#define _KERNEL_EVENTS_PARAMS_H

#include <linux/time64.h>
#include <linux/types.h>

/**
 * struct perf_param - a kernel parameter that perf can report
 * @name:	its name in sysfs and in tools
 * @unit:	the unit of its value
 * @read:	returns the value; may run in an IPI, on behalf of another task
 * @allow:	optional; returns 0 if current may see the value, or an error
 * @timens_add:	optional; adds the offset of current's time namespace
 */
struct perf_param {
	const char	*name;
	const char	*unit;
	u64		(*read)(void);
	int		(*allow)(void);
	void		(*timens_add)(struct timespec64 *ts);
};

/* A parameter as one task sees it. */
struct perf_param_view {
	const struct perf_param	*param;
	u64			offset;
};

const struct perf_param *perf_param_find(u64 id);
int perf_param_view_init(struct perf_param_view *view, u64 id);

static inline u64 perf_param_read(const struct perf_param_view *view)
{
	return view->param->read() + view->offset;
}

#endif /* _KERNEL_EVENTS_PARAMS_H */
