/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of PERF_EVENT_IOC_INJECT and of the kparam PMU share. */
#ifndef INJECT_HELPERS_H
#define INJECT_HELPERS_H

#include <stdint.h>

#include "kselftest_harness.h"
#include "lib/event.h"
#include "lib/ring.h"

#define NOBODY		65534
#define PARANOID	"/proc/sys/kernel/perf_event_paranoid"

#define TEST_SAMPLE_TYPE \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU)

struct sample_id {
	__u32	pid, tid;
	__u64	time;
	__u64	id;
	__u32	cpu, reserved;
};

struct record {
	struct perf_event_header header;
	__u16	kind, zero;
	__u32	size;
	__u64	id;
	union {
		__u64	value;
		__u8	data[2 * PERF_INJECT_MAX_SIZE];
	};
};

static inline struct perf_event_attr dummy_attr(void)
{
	return (struct perf_event_attr) {
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_type	= TEST_SAMPLE_TYPE,
		.read_format	= PERF_FORMAT_LOST,
		.sample_id_all	= 1,
		.disabled	= 1,
		.exclude_kernel	= 1,
		.use_clockid	= 1,
		.clockid	= CLOCK_MONOTONIC,
	};
}

/* The functions that can fail return -errno. */
static inline int inject_request(int fd, struct perf_event_inject *request)
{
	return ioctl(fd, PERF_EVENT_IOC_INJECT, request) ? -errno : 0;
}

static inline int inject(int fd, __u16 kind, __u64 id, const void *data, __u32 size)
{
	struct perf_event_inject request = {
		.kind = kind, .size = size, .id = id, .data = (uintptr_t)data,
	};

	return inject_request(fd, &request);
}

static inline int probe_inject(void)
{
	struct perf_event_attr attr = dummy_attr();
	int err, fd = tp_try_open(attr, 0, -1, -1, 0);

	if (fd < 0)
		return fd;

	err = inject(fd, PERF_INJECT_USER, 0, NULL, 0);
	close(fd);
	return err;
}

/* For a fixture's setup. If not, the test is skipped. */
static inline bool can_inject(struct __test_metadata *_metadata)
{
	int err = probe_inject();

	if (err == -ENOTTY)
		SKIP(return false, "The kernel does not have PERF_EVENT_IOC_INJECT");
	if (err == -EACCES || err == -EPERM)
		SKIP(return false, "perf_event_open() is not permitted");

	ASSERT_EQ(-EINVAL, err);
	return true;
}

static inline int ring_open(struct tp_ring *ring, struct perf_event_attr *attr, pid_t pid, int cpu,
			    int pages)
{
	int fd = tp_try_open(*attr, pid, cpu, -1, 0);

	if (fd < 0)
		return fd;

	*ring = tp_map(fd, pages, attr->write_backward);
	return 0;
}

/* Takes the next record from a forward ring; -ENODATA if there is none. */
static inline int ring_read(struct tp_ring *ring, struct record *rec)
{
	return tp_next(ring, rec) ? 0 : -ENODATA;
}

static inline struct sample_id *record_id(struct record *rec)
{
	return (struct sample_id *)((char *)rec + rec->header.size) - 1;
}

/* Scans the first line of @path that matches @format, which has one %ll conversion. */
static inline int scan_file(const char *path, const char *format, void *value)
{
	FILE *file = fopen(path, "r");
	int err = -ENODATA;
	char line[256];

	if (!file)
		return -errno;

	while (err && fgets(line, sizeof(line), file))
		err = sscanf(line, format, value) == 1 ? 0 : err;

	fclose(file);
	return err;
}

#endif /* INJECT_HELPERS_H */
