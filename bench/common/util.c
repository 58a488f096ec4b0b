// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

double now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1e9 + ts.tv_nsec;
}

void write_file(const char *text, const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list ap;
	int fd;

	va_start(ap, fmt);
	vsnprintf(path, sizeof(path), fmt, ap);
	va_end(ap);

	fd = open(path, O_WRONLY);
	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "cannot write '%s' to %s", text, path);
	close(fd);
}

long read_number(const char *fmt, ...)
{
	char path[PATH_MAX];
	va_list ap;
	FILE *file;
	long value;

	va_start(ap, fmt);
	vsnprintf(path, sizeof(path), fmt, ap);
	va_end(ap);

	file = fopen(path, "r");
	if (!file)
		err(1, "cannot open %s", path);
	if (fscanf(file, "%ld", &value) != 1)
		errx(1, "%s does not hold a number", path);
	fclose(file);
	return value;
}

/* @event is "system/name". */
int tracepoint_id(const char *event)
{
	return read_number(TRACEFS "/events/%s/id", event);
}

void set_tracepoint(struct perf_event_attr *attr, const char *event)
{
	attr->type = PERF_TYPE_TRACEPOINT;
	attr->config = tracepoint_id(event);
}

void set_kprobe(struct perf_event_attr *attr, const char *function)
{
	attr->type = read_number("/sys/bus/event_source/devices/kprobe/type");
	attr->kprobe_func = (unsigned long)function;
}

int open_event(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd;

	attr->size = sizeof(*attr);
	fd = syscall(SYS_perf_event_open, attr, pid, cpu, -1, 0);
	if (fd < 0)
		err(1, "cannot open the event of type %u, config %llu", attr->type, attr->config);
	return fd;
}

__u64 read_count(int fd)
{
	__u64 values[8];	/* the count comes first in every format but a group's */

	if (read(fd, values, sizeof(values)) < (ssize_t)sizeof(values[0]))
		err(1, "cannot read an event");
	return values[0];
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
