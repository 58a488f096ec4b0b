/* SPDX-License-Identifier: GPL-2.0 */
/* What the tests of PERF_EVENT_IOC_INJECT and of the kparam PMU share. */
#ifndef INJECT_HELPERS_H
#define INJECT_HELPERS_H

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "kselftest_harness.h"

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

struct ring {
	int	fd;
	size_t	size;
	struct perf_event_mmap_page *page;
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
static inline int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int group)
{
	int fd = syscall(__NR_perf_event_open, attr, pid, cpu, group, 0);

	return fd < 0 ? -errno : fd;
}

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
	int err, fd = open_event(&attr, 0, -1, -1);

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

static inline int ring_open(struct ring *ring, struct perf_event_attr *attr, pid_t pid, int cpu,
			    int pages)
{
	ring->fd = open_event(attr, pid, cpu, -1);
	if (ring->fd < 0)
		return ring->fd;

	ring->size = pages * getpagesize();
	ring->page = mmap(NULL, getpagesize() + ring->size,
			  PROT_READ | (attr->write_backward ? 0 : PROT_WRITE), MAP_SHARED,
			  ring->fd, 0);
	return ring->page == MAP_FAILED ? -errno : 0;
}

static inline __u64 ring_head(struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static inline void ring_copy(struct ring *ring, __u64 pos, void *buf, size_t len)
{
	const char *data = (char *)ring->page + getpagesize();
	size_t offset = pos % ring->size;
	size_t first = len < ring->size - offset ? len : ring->size - offset;

	memcpy(buf, data + offset, first);
	memcpy((char *)buf + first, data, len - first);
}

/* Copies the record at @pos, unless its size is absurd. */
static inline int ring_peek(struct ring *ring, __u64 pos, struct record *rec)
{
	ring_copy(ring, pos, rec, sizeof(rec->header));
	if (rec->header.size < sizeof(rec->header) || rec->header.size > sizeof(*rec))
		return -EBADMSG;

	ring_copy(ring, pos, rec, rec->header.size);
	return 0;
}

/* Takes the next record from a forward ring; -ENODATA if there is none. */
static inline int ring_read(struct ring *ring, struct record *rec)
{
	__u64 tail = ring->page->data_tail, head = ring_head(ring);

	if (tail == head)
		return -ENODATA;
	if (ring_peek(ring, tail, rec) || rec->header.size > head - tail)
		return -EBADMSG;

	__atomic_store_n(&ring->page->data_tail, tail + rec->header.size, __ATOMIC_RELEASE);
	return 0;
}

static inline struct sample_id *record_id(struct record *rec)
{
	return (struct sample_id *)((char *)rec + rec->header.size) - 1;
}

static inline __u64 clock_ns(clockid_t clock)
{
	struct timespec ts;

	clock_gettime(clock, &ts);
	return ts.tv_sec * 1000000000ULL + ts.tv_nsec;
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

static inline int write_number(const char *path, long long value)
{
	int err, fd = open(path, O_WRONLY);

	if (fd < 0)
		return -errno;

	err = dprintf(fd, "%lld\n", value) < 0 ? -errno : 0;
	close(fd);
	return err;
}

#endif /* INJECT_HELPERS_H */
