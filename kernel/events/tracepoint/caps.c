// SPDX-License-Identifier: GPL-2.0
/*
 * The caps/ directory of the tracepoint PMU. A feature that is there has a file.
 * See Documentation/ABI/testing/sysfs-bus-event_source-devices-tracepoint.
 */
#include <linux/device.h>
#include <linux/sysfs.h>

#include "hit.h"

static DEVICE_STRING_ATTR_RO(bypass_bpf, 0444, "1");
static DEVICE_STRING_ATTR_RO(format_missed, 0444, "1");
static DEVICE_STRING_ATTR_RO(inject, 0444, "1");
static DEVICE_STRING_ATTR_RO(target_samples, 0444, "1");
static DEVICE_STRING_ATTR_RO(filter_array, 0444, "1");
static DEVICE_STRING_ATTR_RO(filter_error_log, 0444, "1");
static DEVICE_STRING_ATTR_RO(filter_fields, 0444, "1");
static DEVICE_STRING_ATTR_RO(filter_replace, 0444, "1");
static DEVICE_STRING_ATTR_RO(filter_syscall_args, 0444, "1");
static DEVICE_STRING_ATTR_RO(filter_tgid_uid, 0444, "1");

static struct attribute *caps[] = {
	&dev_attr_bypass_bpf.attr.attr,
	&dev_attr_format_missed.attr.attr,
	&dev_attr_inject.attr.attr,
	&dev_attr_target_samples.attr.attr,
	&dev_attr_filter_array.attr.attr,
	&dev_attr_filter_error_log.attr.attr,
	&dev_attr_filter_fields.attr.attr,
	&dev_attr_filter_replace.attr.attr,
	&dev_attr_filter_syscall_args.attr.attr,
	&dev_attr_filter_tgid_uid.attr.attr,
	NULL
};

static const struct attribute_group caps_group = {
	.name	= "caps",
	.attrs	= caps,
};

const struct attribute_group *perf_tp_attr_groups[] = { &caps_group, NULL };
