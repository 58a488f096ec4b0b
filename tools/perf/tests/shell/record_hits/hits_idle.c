// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

/* perf finds a module by its code, so it must have some. */
static int ignore(const char *value, const struct kernel_param *param)
{
	return 0;
}

module_param_call(ignore, ignore, NULL, NULL, 0200);
MODULE_DESCRIPTION("A module for perf record to leave out");
MODULE_LICENSE("GPL");
