// SPDX-License-Identifier: GPL-2.0
#include "util.h"

void set_tracepoint(struct perf_event_attr *attr, const char *event)
{
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = tp_id(event);
}

void set_kprobe(struct perf_event_attr *attr, const char *function)
{
	attr->type = tp_read_long("/sys/bus/event_source/devices/kprobe/type");
	attr->kprobe_func = (unsigned long)function;
}

bool is_selected(const char *name, char **names)
{
	if (!*names)
		return true;

	for (; *names; names++) {
		if (!strcmp(name, *names))
			return true;
	}
	return false;
}
