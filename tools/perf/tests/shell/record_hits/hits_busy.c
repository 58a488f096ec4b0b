// SPDX-License-Identifier: GPL-2.0
/* Writing to the parameter "allocate" hits kmem:kmalloc, with this module in the callchain. */
#include <linux/module.h>
#include <linux/slab.h>

static int allocate(const char *value, const struct kernel_param *param)
{
	kfree(kstrdup(value, GFP_KERNEL));
	return 0;
}

module_param_call(allocate, allocate, NULL, NULL, 0200);
MODULE_DESCRIPTION("A module for perf record to find in a callchain");
MODULE_LICENSE("GPL");
