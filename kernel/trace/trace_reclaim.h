/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __TRACE_RECLAIM_H
#define __TRACE_RECLAIM_H

#include <linux/llist.h>

struct trace_reclaim;
typedef void (*trace_reclaim_func_t)(struct trace_reclaim *reclaim);

struct trace_reclaim {
	struct llist_node	node;
	trace_reclaim_func_t	func;
};

void trace_reclaim(struct trace_reclaim *reclaim, trace_reclaim_func_t func);
void trace_reclaim_throttle(void);

#endif /* __TRACE_RECLAIM_H */
