// SPDX-License-Identifier: GPL-2.0
/* A tracepoint in a module. Each write to the "hit" parameter hits it. */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "perf_test_event.h"

static int hit_set(const char *text, const struct kernel_param *kp)
{
	trace_perf_test_hit(text[0]);
	return 0;
}

static const struct kernel_param_ops hit_ops = { .set = hit_set };
module_param_cb(hit, &hit_ops, NULL, 0200);

MODULE_DESCRIPTION("A tracepoint for the perf_events selftests");
MODULE_LICENSE("GPL");
