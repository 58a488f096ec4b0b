// SPDX-License-Identifier: GPL-2.0
/*
 * A tracepoint with a formatted string, as drivers have for their debug
 * messages. The benchmark's configuration has none of those drivers. Each
 * write to bench_format in debugfs hits it once.
 */
#include <linux/debugfs.h>
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include "bench_format.h"

static struct dentry *trigger;

static __printf(1, 2) void log_message(const char *fmt, ...)
{
	va_list args;
	struct va_format vaf = { .fmt = fmt, .va = &args };

	va_start(args, fmt);
	trace_bench_format(&vaf);
	va_end(args);
}

static ssize_t trigger_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	log_message("%pD: wrote %zu bytes, flags %#x", file, len, file->f_flags);
	return len;
}

static const struct file_operations trigger_fops = {
	.owner	= THIS_MODULE,
	.write	= trigger_write,
};

static int __init bench_format_init(void)
{
	trigger = debugfs_create_file("bench_format", 0200, NULL, NULL, &trigger_fops);
	return PTR_ERR_OR_ZERO(trigger);
}
module_init(bench_format_init);

static void __exit bench_format_exit(void)
{
	debugfs_remove(trigger);
}
module_exit(bench_format_exit);

MODULE_DESCRIPTION("A tracepoint that is expensive to assign");
MODULE_LICENSE("GPL");
