// SPDX-License-Identifier: GPL-2.0
/*
 * The kparam PMU: read() returns the kernel parameter that attr.config names.
 *
 * Its events never count. What a reader sees depends on its credentials and its
 * time namespace, but pmu::read() may run in an IPI, and the core would add up
 * the children of an inherited event. So read() asks perf_kparam_read() for the
 * value, and every other way of reading the event is refused or gives zero.
 */

#include <linux/device.h>
#include <linux/init.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "internal.h"
#include "params.h"

enum kparam_file {
	KPARAM_FILE_EVENT,
	KPARAM_FILE_UNIT,
	KPARAM_FILE_SNAPSHOT,
	KPARAM_NR_FILES,
};

#define KPARAM_MAX_FILES	(PERF_INJECT_PARAM_MAX * KPARAM_NR_FILES)

static struct perf_pmu_events_attr kparam_files[KPARAM_MAX_FILES];
static struct attribute *kparam_events_attrs[KPARAM_MAX_FILES + 1];

static const struct attribute_group kparam_events_group = {
	.name	= "events",
	.attrs	= kparam_events_attrs,
};

PMU_FORMAT_ATTR(event, "config:0-63");

static struct attribute *kparam_format_attrs[] = {
	&format_attr_event.attr,
	NULL,
};

static const struct attribute_group kparam_format_group = {
	.name	= "format",
	.attrs	= kparam_format_attrs,
};

static const struct attribute_group *kparam_attr_groups[] = {
	&kparam_events_group,
	&kparam_format_group,
	NULL,
};

int perf_kparam_read(struct perf_event *event, u64 *value)
{
	struct perf_param_view view;
	int ret;

	ret = perf_param_view_init(&view, event->attr.config);
	if (!ret)
		*value = perf_param_read(&view);

	return ret;
}

static int kparam_event_init(struct perf_event *event)
{
	struct perf_param_view view;

	if (event->attr.type != event->pmu->type)
		return -ENOENT;

	/* A fork must not fail because the parent has since dropped a privilege. */
	if (event->parent)
		return 0;

	if (event->group_leader != event || (event->attr.read_format & PERF_FORMAT_GROUP))
		return -EINVAL;

	if (has_branch_stack(event))
		return -EOPNOTSUPP;

	/*
	 * Check the task that opens the event as well as each reader. Otherwise
	 * it could get a set-user-ID program to read the descriptor for it.
	 */
	return perf_param_view_init(&view, event->attr.config);
}

static int kparam_event_add(struct perf_event *event, int flags)
{
	return 0;
}

static void kparam_event_nop(struct perf_event *event, int flags)
{
}

static void kparam_event_read(struct perf_event *event)
{
}

struct pmu perf_kparam_pmu = {
	.task_ctx_nr	= perf_sw_context,
	.capabilities	= PERF_PMU_CAP_NO_INTERRUPT | PERF_PMU_CAP_NO_NMI,
	.attr_groups	= kparam_attr_groups,

	.event_init	= kparam_event_init,
	.add		= kparam_event_add,
	.del		= kparam_event_nop,
	.start		= kparam_event_nop,
	.stop		= kparam_event_nop,
	.read		= kparam_event_read,
};

static ssize_t kparam_file_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct perf_pmu_events_attr *file = container_of(attr, struct perf_pmu_events_attr, attr);

	switch ((file - kparam_files) % KPARAM_NR_FILES) {
	case KPARAM_FILE_EVENT:
		return sysfs_emit(page, "event=%llu\n", file->id);
	case KPARAM_FILE_UNIT:
		return sysfs_emit(page, "%s\n", perf_param_find(file->id)->unit);
	default:
		return sysfs_emit(page, "1\n");
	}
}

static int __init kparam_init(void)
{
	static const char * const suffixes[KPARAM_NR_FILES] = {
		[KPARAM_FILE_EVENT]	= "",
		[KPARAM_FILE_UNIT]	= ".unit",
		[KPARAM_FILE_SNAPSHOT]	= ".snapshot",
	};
	unsigned int nr = 0;
	int ret = -ENOMEM;

	for (unsigned int id = 0; id < PERF_INJECT_PARAM_MAX; id++) {
		const struct perf_param *param = perf_param_find(id);

		for (int i = 0; param && i < KPARAM_NR_FILES; i++) {
			struct perf_pmu_events_attr *file = &kparam_files[nr];
			struct attribute *attr = &file->attr.attr;

			attr->name = kasprintf(GFP_KERNEL, "%s%s", param->name, suffixes[i]);
			if (!attr->name)
				goto err;

			sysfs_attr_init(attr);
			attr->mode = 0444;
			file->attr.show = kparam_file_show;
			file->id = id;
			kparam_events_attrs[nr++] = attr;
		}
	}

	ret = perf_pmu_register(&perf_kparam_pmu, "kparam", -1);
	if (!ret)
		return 0;
err:
	while (nr--)
		kfree(kparam_events_attrs[nr]->name);

	return ret;
}
device_initcall(kparam_init);
