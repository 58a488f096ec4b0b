/* SPDX-License-Identifier: GPL-2.0 */
/* Ways to make a tracing event miss a hit, and to read what it missed. */
#ifndef TP_MISSED_H
#define TP_MISSED_H

#include <stdint.h>
#include <sys/uio.h>

#include <linux/user_events.h>

#include "bpf.h"

/* With this much payload, a record exceeds PERF_MAX_TRACE_SIZE. */
#define OVERSIZE 9000

/* What an event counted and missed. A figure that could not be read is -1. */
struct tally {
	long long count, bpf, recursion, size, self;
};

static inline struct tally read_tally(int fd)
{
	struct tally t = { -1, -1, -1, -1, -1 };
	long long values[2];
	char line[128];
	FILE *f;

	if (read(fd, values, sizeof(values)) > 0)
		t.count = values[0];

	snprintf(line, sizeof(line), "/proc/self/fdinfo/%d", fd);
	f = fopen(line, "r");
	if (!f)
		return t;

	while (fgets(line, sizeof(line), f)) {
		long long *figure = NULL, value;
		char cause[16];

		if (sscanf(line, "missed_%15[a-z]: %lld", cause, &value) != 2)
			continue;
		if (!strcmp(cause, "bpf"))
			figure = &t.bpf;
		else if (!strcmp(cause, "recursion"))
			figure = &t.recursion;
		else if (!strcmp(cause, "size"))
			figure = &t.size;
		else if (!strcmp(cause, "self"))
			figure = &t.self;
		if (figure)
			*figure = value;
	}
	fclose(f);
	return t;
}

#define USER_EVENT "user_events/tp_missed"

struct user_event {
	int fd;
	uint32_t index;
	uint32_t enabled;
};

/* The event lasts until @event->fd is closed. */
static inline int user_event_register(struct user_event *event)
{
	struct user_reg reg = {
		.size		= sizeof(reg),
		.enable_size	= sizeof(event->enabled),
		.enable_addr	= (uintptr_t)&event->enabled,
		.name_args	= (uintptr_t)"tp_missed u32 n",
	};

	event->fd = open(TP_TRACEFS "/user_events_data", O_RDWR | O_CLOEXEC);
	if (event->fd < 0 || ioctl(event->fd, DIAG_IOCSREG, &reg))
		return -1;

	event->index = reg.write_index;
	return 0;
}

static inline bool user_event_write(struct user_event *event, size_t size)
{
	static char payload[OVERSIZE];
	struct iovec iov[] = {
		{ &event->index, sizeof(event->index) },
		{ payload, size },
	};

	/* The kernel does not fault the payload in. */
	memset(payload, 1, size);
	return writev(event->fd, iov, 2) > 0;
}

#endif /* TP_MISSED_H */
