// SPDX-License-Identifier: GPL-2.0
/* PERF_EVENT_IOC_INJECT: the record, the errors, and every kind of event. */
#define _GNU_SOURCE

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>

#include <sys/prctl.h>
#include <sys/wait.h>

#include "inject_helpers.h"

#define USER_STACK_BYTES	1024

struct counts {
	__u64	value, lost;
};

/* Between the test and its worker. */
struct shared {
	__u64	rounds;
	int	fault;
};

static int pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return sched_setaffinity(0, sizeof(set), &set);
}

/* Finds the first and the last CPU that we may use. */
static bool two_cpus(int *first, int *last)
{
	cpu_set_t set;

	*first = -1;
	*last = -1;
	sched_getaffinity(0, sizeof(set), &set);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &set))
			continue;
		if (*first < 0)
			*first = cpu;
		*last = cpu;
	}

	return *first != *last;
}

static void fill(__u8 *data, size_t size, unsigned int seed)
{
	for (size_t i = 0; i < size; i++)
		data[i] = (seed + i) % 255 + 1;
}

/* Checks all of a record that this thread injected with fill()ed data. */
static void check_record(struct __test_metadata *_metadata, struct record *rec, int kind,
			 __u64 id, __u32 size)
{
	__u8 data[PERF_INJECT_MAX_SIZE] = { };
	size_t padded = (size + 7) & ~7;

	fill(data, size, id);
	ASSERT_EQ(PERF_RECORD_INJECT, rec->header.type);
	ASSERT_EQ(offsetof(struct record, data) + padded + sizeof(struct sample_id),
		  rec->header.size);
	ASSERT_EQ(kind, rec->kind);
	ASSERT_EQ(0, rec->zero);
	ASSERT_EQ(size, rec->size);
	ASSERT_EQ(id, rec->id);
	ASSERT_EQ(0, memcmp(data, rec->data, padded));
	ASSERT_EQ(getpid(), record_id(rec)->pid);
	ASSERT_EQ(syscall(__NR_gettid), record_id(rec)->tid);
}

static int mark(int fd, __u64 id, __u32 size)
{
	__u8 data[PERF_INJECT_MAX_SIZE + 1];

	/* What follows the data must not get into the padding. */
	fill(data, sizeof(data), id);
	return inject(fd, PERF_INJECT_USER, id, data, size);
}

static struct counts read_counts(int fd)
{
	struct counts counts;

	if (read(fd, &counts, sizeof(counts)) != sizeof(counts))
		memset(&counts, 0xff, sizeof(counts));
	return counts;
}

/* One page of ring buffer, on a disabled event of our own thread. */
FIXTURE(own)
{
	struct tp_ring	ring;
	struct record	rec;
};

FIXTURE_SETUP(own)
{
	struct perf_event_attr attr = dummy_attr();

	if (!can_inject(_metadata))
		return;
	ASSERT_EQ(0, ring_open(&self->ring, &attr, 0, -1, 1));
}

FIXTURE_TEARDOWN(own)
{
}

TEST_F(own, abi)
{
	EXPECT_EQ(24, sizeof(struct perf_event_inject));
	EXPECT_EQ(_IOC(_IOC_WRITE, '$', 12, 24), PERF_EVENT_IOC_INJECT);

	ASSERT_EQ(0, inject(self->ring.fd, 2, -1ULL, "x", 1));
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	EXPECT_EQ(23, self->rec.header.type);
	EXPECT_EQ(-1ULL, self->rec.id);
}

/* The ring wraps, so that the padding goes where other data was. */
TEST_F(own, sizes)
{
	static const __u32 sizes[] = { 1024, 0, 1, 7, 8, 9, 311, 312, 313, 1023 };

	for (int i = 0; i < 10 * ARRAY_SIZE(sizes); i++) {
		__u32 size = sizes[i % ARRAY_SIZE(sizes)];

		ASSERT_EQ(0, mark(self->ring.fd, i, size));
		ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
		check_record(_metadata, &self->rec, PERF_INJECT_USER, i, size);
		ASSERT_EQ(-ENODATA, ring_read(&self->ring, &self->rec));
	}
}

TEST_F(own, trace_data_is_opaque)
{
	__u8 data[13];

	fill(data, sizeof(data), 123456);
	ASSERT_EQ(0, inject(self->ring.fd, PERF_INJECT_TRACE, 123456, data, sizeof(data)));
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	check_record(_metadata, &self->rec, PERF_INJECT_TRACE, 123456, sizeof(data));
}

TEST_F(own, empty_data_is_not_read)
{
	ASSERT_EQ(0, inject(self->ring.fd, PERF_INJECT_USER, 1, (void *)1, 0));
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	check_record(_metadata, &self->rec, PERF_INJECT_USER, 1, 0);
}

TEST_F(own, no_sample_id)
{
	struct perf_event_attr attr = dummy_attr();
	struct tp_ring ring;

	attr.sample_id_all = 0;
	ASSERT_EQ(0, ring_open(&ring, &attr, 0, -1, 1));
	ASSERT_EQ(0, mark(ring.fd, 1, 8));
	ASSERT_EQ(0, ring_read(&ring, &self->rec));
	EXPECT_EQ(offsetof(struct record, data) + 8, self->rec.header.size);
}

TEST_F(own, whole_sample_id)
{
	struct perf_event_attr attr = dummy_attr();
	int cpu = sched_getcpu();
	struct {
		__u32 pid, tid;
		__u64 time, id, stream_id;
		__u32 cpu, reserved;
		__u64 identifier;
	} got;
	__u64 id, before = tp_clock(CLOCK_MONOTONIC);
	struct tp_ring ring;

	attr.sample_type |= PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
	ASSERT_EQ(0, ring_open(&ring, &attr, 0, cpu, 1));
	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_ID, &id));
	ASSERT_EQ(0, mark(ring.fd, 1, 0));
	ASSERT_EQ(0, ring_read(&ring, &self->rec));
	ASSERT_EQ(offsetof(struct record, data) + sizeof(got), self->rec.header.size);

	memcpy(&got, self->rec.data, sizeof(got));
	EXPECT_EQ(getpid(), got.pid);
	EXPECT_LE(before, got.time);
	EXPECT_GE(tp_clock(CLOCK_MONOTONIC), got.time);
	EXPECT_EQ(id, got.id);
	EXPECT_EQ(id, got.stream_id);
	EXPECT_EQ(cpu, got.cpu);
	EXPECT_EQ(0, got.reserved);
	EXPECT_EQ(id, got.identifier);
}

static void *mark_from_thread(void *fd)
{
	return (void *)(mark(*(int *)fd, 1, 0) ?: syscall(__NR_gettid));
}

TEST_F(own, another_thread)
{
	pthread_t thread;
	void *tid;

	ASSERT_EQ(0, pthread_create(&thread, NULL, mark_from_thread, &self->ring.fd));
	ASSERT_EQ(0, pthread_join(thread, &tid));
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	EXPECT_EQ(getpid(), record_id(&self->rec)->pid);
	EXPECT_EQ((long)tid, record_id(&self->rec)->tid);
}

/* The ids are those of the namespace in which the event was opened. */
TEST_F(own, pid_namespace)
{
	struct perf_event_attr attr = dummy_attr();
	struct tp_ring inner;
	int status;
	pid_t pid;

	if (unshare(CLONE_NEWPID))
		SKIP(return, "Cannot create a pid namespace");

	pid = fork();
	ASSERT_GE(pid, 0);
	if (!pid) {
		_exit(mark(self->ring.fd, 1, 0) || ring_open(&inner, &attr, 0, -1, 1) ||
		      mark(inner.fd, 1, 0) || ring_read(&inner, &self->rec) ||
		      record_id(&self->rec)->pid != 1 || record_id(&self->rec)->tid != 1);
	}

	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(0, status);
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	EXPECT_EQ(pid, record_id(&self->rec)->pid);
}

TEST_F(own, bad_requests)
{
	struct perf_event_inject flagged = { .kind = PERF_INJECT_USER, .flags = 1 };
	int fd = self->ring.fd, page = getpagesize();
	char *hole;

	hole = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(hole != MAP_FAILED);
	hole += page;
	ASSERT_EQ(0, mprotect(hole, page, PROT_NONE));

	EXPECT_EQ(-EINVAL, inject(fd, 0, 1, NULL, 0));
	EXPECT_EQ(-EINVAL, inject(fd, PERF_INJECT_TRACE + 1, 1, NULL, 0));
	EXPECT_EQ(-EINVAL, inject_request(fd, &flagged));
	EXPECT_EQ(-EINVAL, inject(fd, PERF_INJECT_PARAM, PERF_INJECT_PARAM_HZ, NULL, 8));
	EXPECT_EQ(-EINVAL, inject(fd, PERF_INJECT_PARAM, PERF_INJECT_PARAM_HZ, "", 0));

	EXPECT_EQ(-ENOENT, inject(fd, PERF_INJECT_PARAM, 0, NULL, 0));
	EXPECT_EQ(-ENOENT, inject(fd, PERF_INJECT_PARAM, 10000, NULL, 0));
	EXPECT_EQ(-ENOENT, inject(fd, PERF_INJECT_PARAM, (1ULL << 32) + 1, NULL, 0));

	EXPECT_EQ(-E2BIG, mark(fd, 1, PERF_INJECT_MAX_SIZE + 1));
	EXPECT_EQ(-E2BIG, inject(fd, PERF_INJECT_TRACE, 1, "", -1));

	EXPECT_EQ(-EFAULT, inject_request(fd, (void *)hole));
	EXPECT_EQ(-EFAULT, inject(fd, PERF_INJECT_USER, 1, NULL, 1));
	EXPECT_EQ(-EFAULT, inject(fd, PERF_INJECT_USER, 1, hole - 4, 5));
	EXPECT_EQ(-EFAULT, inject(fd, PERF_INJECT_USER, 1, hole - 1000, 1001));

	EXPECT_EQ(0, tp_ring_head(&self->ring));
	EXPECT_EQ(0, read_counts(fd).lost);
}

TEST_F(own, no_ring)
{
	struct perf_event_attr attr = dummy_attr();
	struct tp_ring ring;

	ASSERT_EQ(0, munmap(self->ring.page, getpagesize() + self->ring.size));
	EXPECT_EQ(-EINVAL, mark(self->ring.fd, 1, 0));

	/* The request is checked first, which makes this a probe. */
	EXPECT_EQ(-ENOENT, inject(self->ring.fd, PERF_INJECT_PARAM, 10000, NULL, 0));

	ASSERT_EQ(0, ring_open(&ring, &attr, 0, -1, 0));
	EXPECT_EQ(-EINVAL, mark(ring.fd, 1, 0));
}

TEST_F(own, inherit_needs_a_cpu)
{
	struct perf_event_attr attr = dummy_attr();
	int fd, cpu = sched_getcpu();
	struct tp_ring ring;

	attr.inherit = 1;
	fd = tp_try_open(attr, 0, -1, -1, 0);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, self->ring.fd));
	EXPECT_EQ(-EINVAL, mark(fd, 1, 0));

	ASSERT_EQ(0, ring_open(&ring, &attr, 0, cpu, 1));
	EXPECT_EQ(0, mark(ring.fd, 1, 0));
}

TEST_F(own, full_or_paused_is_not_lost)
{
	int err, fd = self->ring.fd, nr = 0;

	while (!(err = mark(fd, nr, 100)))
		ASSERT_LT(++nr, self->ring.size / 100);
	EXPECT_EQ(-ENOSPC, err);

	for (int i = 0; i < nr; i++) {
		ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
		check_record(_metadata, &self->rec, PERF_INJECT_USER, i, 100);
	}

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	EXPECT_EQ(-ENOSPC, mark(fd, 1, 0));
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));

	/* No PERF_RECORD_LOST comes first. */
	ASSERT_EQ(0, mark(fd, 2, 0));
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	check_record(_metadata, &self->rec, PERF_INJECT_USER, 2, 0);
	EXPECT_EQ(0, read_counts(fd).lost);
}

TEST_F(own, watermark_wakes)
{
	struct pollfd pollfd = { .fd = self->ring.fd, .events = POLLIN };

	ASSERT_EQ(0, mark(pollfd.fd, 1, 0));
	EXPECT_EQ(0, poll(&pollfd, 1, 0));

	while (!mark(pollfd.fd, 1, 100))
		;
	EXPECT_EQ(1, poll(&pollfd, 1, -1));
}

TEST_F(own, removed_on_exec)
{
	struct perf_event_attr attr = dummy_attr();
	int go[2], gone[2];
	struct tp_ring ring;
	pid_t pid;
	char c;

	ASSERT_EQ(0, pipe(go));
	ASSERT_EQ(0, pipe(gone));
	pid = fork();
	ASSERT_GE(pid, 0);
	if (!pid) {
		close(go[1]);
		dup2(go[0], 0);
		dup2(gone[1], 1);
		if (read(0, &c, 1) == 1)
			execl("/bin/sh", "sh", "-c", "echo; read line", NULL);
		_exit(1);
	}
	close(gone[1]);

	attr.remove_on_exec = 1;
	ASSERT_EQ(0, ring_open(&ring, &attr, pid, -1, 1));
	EXPECT_EQ(0, mark(ring.fd, 1, 0));

	ASSERT_EQ(1, write(go[1], "", 1));
	ASSERT_EQ(1, read(gone[0], &c, 1));
	EXPECT_EQ(-ESRCH, mark(ring.fd, 2, 0));

	close(go[1]);
	waitpid(pid, NULL, 0);
}

/* Page faults of a worker, which runs on one CPU while we inject from another. */
FIXTURE(remote)
{
	struct perf_event_attr	attr;
	struct tp_ring		ring;
	struct record		rec;
	struct shared		*shared;
	pid_t			worker, pid;
	int			here, there, cpu;
};

FIXTURE_VARIANT(remote)
{
	bool	task;
	bool	cpu;
};

FIXTURE_VARIANT_ADD(remote, cpu) { .cpu = true };
FIXTURE_VARIANT_ADD(remote, task) { .task = true };
FIXTURE_VARIANT_ADD(remote, task_on_cpu) { .task = true, .cpu = true };

static void work(struct shared *shared, int cpu)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin(cpu);
	for (;;) {
		__u64 round = __atomic_add_fetch(&shared->rounds, 1, __ATOMIC_SEQ_CST);

		if (!__atomic_load_n(&shared->fault, __ATOMIC_SEQ_CST))
			continue;

		*page = 1;
		madvise(page, 1, MADV_DONTNEED);

		/* The ring of a task that sleeps is written from another CPU. */
		if (round % 64 == 0)
			usleep(1);
	}
}

static void await_rounds(struct shared *shared, int rounds)
{
	__u64 until = __atomic_load_n(&shared->rounds, __ATOMIC_SEQ_CST) + rounds;

	while (__atomic_load_n(&shared->rounds, __ATOMIC_SEQ_CST) <= until)
		usleep(100);
}

static void set_faulting(struct shared *shared, bool fault)
{
	__atomic_store_n(&shared->fault, fault, __ATOMIC_SEQ_CST);
	await_rounds(shared, 1);
}

static void stop_worker(FIXTURE_DATA(remote) * self)
{
	if (self->worker > 0) {
		kill(self->worker, SIGKILL);
		waitpid(self->worker, NULL, 0);
	}
	self->worker = 0;
}

FIXTURE_SETUP(remote)
{
	if (!can_inject(_metadata))
		return;
	if (geteuid())
		SKIP(return, "Injecting into another CPU needs root");
	if (!two_cpus(&self->here, &self->there))
		SKIP(return, "Needs two CPUs");

	self->shared = mmap(NULL, sizeof(*self->shared), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_TRUE(self->shared != MAP_FAILED);

	self->worker = fork();
	ASSERT_GE(self->worker, 0);
	if (!self->worker)
		work(self->shared, self->there);

	ASSERT_EQ(0, pin(self->here));
	await_rounds(self->shared, 1);

	self->pid = variant->task ? self->worker : -1;
	self->cpu = variant->cpu ? self->there : -1;
	self->attr = dummy_attr();
	self->attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	self->attr.sample_period = 1;
}

FIXTURE_TEARDOWN(remote)
{
	stop_worker(self);
}

TEST_F(remote, disabled)
{
	__u64 id, before, after;
	int written_there = 0;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, self->pid, self->cpu, 1));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ID, &id));

	/* Only while a task happens to be preempted may its ring be written from here. */
	for (int i = 0; written_there < 20; i++) {
		await_rounds(self->shared, 1);
		before = tp_clock(CLOCK_MONOTONIC);
		ASSERT_EQ(0, mark(self->ring.fd, i, 5));
		after = tp_clock(CLOCK_MONOTONIC);

		ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
		check_record(_metadata, &self->rec, PERF_INJECT_USER, i, 5);
		ASSERT_EQ(id, record_id(&self->rec)->id);
		ASSERT_LE(before, record_id(&self->rec)->time);
		ASSERT_GE(after, record_id(&self->rec)->time);

		if (record_id(&self->rec)->cpu == self->there)
			written_there++;
		else
			ASSERT_FALSE(variant->cpu);
	}

	EXPECT_EQ(0, read_counts(self->ring.fd).value);
}

TEST_F(remote, task_stopped_then_gone)
{
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, self->pid, self->cpu, 1));

	ASSERT_EQ(0, kill(self->worker, SIGSTOP));
	ASSERT_EQ(self->worker, waitpid(self->worker, NULL, WUNTRACED));
	ASSERT_EQ(0, mark(self->ring.fd, 1, 3));
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	check_record(_metadata, &self->rec, PERF_INJECT_USER, 1, 3);

	stop_worker(self);
	ASSERT_EQ(variant->cpu ? 0 : -ESRCH, mark(self->ring.fd, 2, 3));
	ASSERT_EQ(variant->cpu ? 0 : -ENODATA, ring_read(&self->ring, &self->rec));
}

TEST_F(remote, redirected)
{
	__u64 id;
	int fd;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, self->pid, self->cpu, 1));
	fd = tp_try_open(self->attr, self->pid, self->cpu, -1, 0);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_ID, &id));
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, self->ring.fd));

	ASSERT_EQ(0, mark(fd, 1, 20));
	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	check_record(_metadata, &self->rec, PERF_INJECT_USER, 1, 20);
	EXPECT_EQ(id, record_id(&self->rec)->id);
}

TEST_F(remote, backward)
{
	int nr = getpagesize() / 50;
	__u64 pos;

	self->attr.write_backward = 1;
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, self->pid, self->cpu, 1));

	/* More than fit; the newest comes first. */
	for (int i = 1; i <= nr; i++)
		ASSERT_EQ(0, mark(self->ring.fd, i, 100));

	pos = tp_ring_head(&self->ring);
	for (int i = nr; i > nr - 10; i--) {
		tp_ring_record(&self->ring, &self->rec, pos, pos + self->ring.size);
		check_record(_metadata, &self->rec, PERF_INJECT_USER, i, 100);
		pos += self->rec.header.size;
	}
}

TEST_F(remote, pending_lost_names_the_caller)
{
	__u64 lost;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, self->pid, self->cpu, 1));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	set_faulting(self->shared, true);
	await_rounds(self->shared, 10);
	set_faulting(self->shared, false);
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0));

	ASSERT_EQ(0, mark(self->ring.fd, 1, 0));

	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	ASSERT_EQ(PERF_RECORD_LOST, self->rec.header.type);
	ASSERT_EQ(3 * sizeof(__u64) + sizeof(struct sample_id), self->rec.header.size);
	memcpy(&lost, (__u64 *)&self->rec + 2, sizeof(lost));
	EXPECT_EQ(read_counts(self->ring.fd).lost, lost);
	EXPECT_EQ(getpid(), record_id(&self->rec)->pid);

	ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
	check_record(_metadata, &self->rec, PERF_INJECT_USER, 1, 0);
}

#define RIVAL_MARKS	1000

static int mark_many(int fd, int cpu)
{
	int err = pin(cpu);

	for (int i = 0; !err && i < RIVAL_MARKS; i++)
		err = mark(fd, i, i % 31);

	return err;
}

/* With the task stopped, each caller writes a task's ring from its own CPU. */
TEST_F_TIMEOUT(remote, two_callers, 100)
{
	__u64 next[2] = { };
	int status;
	pid_t pid;

	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, self->pid, self->cpu, 64));
	ASSERT_EQ(0, kill(self->worker, SIGSTOP));

	pid = fork();
	ASSERT_GE(pid, 0);
	if (!pid)
		_exit(!!mark_many(self->ring.fd, self->there));

	EXPECT_EQ(0, mark_many(self->ring.fd, self->here));
	ASSERT_EQ(pid, waitpid(pid, &status, 0));
	EXPECT_EQ(0, status);

	for (int i = 0; i < 2 * RIVAL_MARKS; i++) {
		ASSERT_EQ(0, ring_read(&self->ring, &self->rec));
		ASSERT_EQ(next[record_id(&self->rec)->pid == pid]++, self->rec.id);
		ASSERT_EQ(self->rec.id % 31, self->rec.size);
	}
	EXPECT_EQ(-ENODATA, ring_read(&self->ring, &self->rec));
}

/* Writers on two CPUs would tear records, or publish them before they are whole. */
TEST_F_TIMEOUT(remote, while_sampling, 100)
{
	__u64 id, sent = 0, received = 0, samples = 0;
	struct sample_id *sample = (void *)(&self->rec.header + 1);
	bool sending = true;
	struct counts counts;
	int err;

	/* This makes a sample take long to write. */
	self->attr.sample_type |= PERF_SAMPLE_STACK_USER;
	self->attr.sample_stack_user = USER_STACK_BYTES;
	ASSERT_EQ(0, ring_open(&self->ring, &self->attr, self->pid, self->cpu, 64));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ID, &id));
	ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_ENABLE, 0));
	set_faulting(self->shared, true);

	while (sending) {
		err = mark(self->ring.fd, sent, sent % 257);
		if (!err)
			sent++;
		else
			ASSERT_EQ(-ENOSPC, err);

		if (sent >= 500 && samples >= 2000) {
			set_faulting(self->shared, false);
			ASSERT_EQ(0, ioctl(self->ring.fd, PERF_EVENT_IOC_DISABLE, 0));
			sending = false;
		}

		while (!(err = ring_read(&self->ring, &self->rec))) {
			if (self->rec.header.type == PERF_RECORD_SAMPLE) {
				ASSERT_EQ(id, sample->id);
				ASSERT_EQ(self->there, sample->cpu);
				ASSERT_EQ(sizeof(self->rec.header) + sizeof(*sample) +
					  USER_STACK_BYTES + 2 * sizeof(__u64),
					  self->rec.header.size);
				samples++;
			} else if (self->rec.header.type != PERF_RECORD_LOST) {
				check_record(_metadata, &self->rec, PERF_INJECT_USER, received,
					     received % 257);
				received++;
			}
		}
		ASSERT_EQ(-ENODATA, err);
	}

	EXPECT_EQ(sent, received);
	counts = read_counts(self->ring.fd);
	EXPECT_EQ(counts.value, samples + counts.lost);
}

/* These change the system, which the parent puts back. */
FIXTURE(system)
{
	long long	paranoid;
	char		online[64];
	int		here, there;
	bool		offline, ready;
};

FIXTURE_SETUP(system)
{
	if (!can_inject(_metadata))
		return;
	if (geteuid())
		SKIP(return, "Needs root");
	if (!two_cpus(&self->here, &self->there))
		SKIP(return, "Needs two CPUs");

	ASSERT_EQ(0, scan_file(PARANOID, "%lld", &self->paranoid));
	self->ready = true;
	ASSERT_EQ(0, tp_try_write_long(PARANOID, 2));
	sprintf(self->online, "/sys/devices/system/cpu/cpu%d/online", self->there);
}

FIXTURE_TEARDOWN_PARENT(system)
{
	if (self->ready)
		EXPECT_EQ(0, tp_try_write_long(PARANOID, self->paranoid));
	if (self->offline)
		EXPECT_EQ(0, tp_try_write_long(self->online, 1));
}

TEST_F(system, the_descriptor_is_enough)
{
	struct perf_event_attr attr = dummy_attr();
	struct tp_ring ring;

	ASSERT_EQ(0, ring_open(&ring, &attr, -1, self->there, 1));
	ASSERT_EQ(0, pin(self->here));
	ASSERT_EQ(0, setuid(NOBODY));

	EXPECT_EQ(0, mark(ring.fd, 1, 0));
	EXPECT_EQ(0, inject(ring.fd, PERF_INJECT_PARAM, PERF_INJECT_PARAM_HZ, NULL, 0));
}

TEST_F(system, cpu_outside_affinity)
{
	struct perf_event_attr attr = dummy_attr();
	struct tp_ring ring;
	__u64 head;

	ASSERT_EQ(0, seteuid(NOBODY));
	ASSERT_EQ(0, ring_open(&ring, &attr, 0, self->there, 1));
	EXPECT_EQ(0, mark(ring.fd, 1, 0));

	ASSERT_EQ(0, pin(self->here));
	head = tp_ring_head(&ring);
	EXPECT_EQ(-EACCES, mark(ring.fd, 2, 0));
	EXPECT_EQ(head, tp_ring_head(&ring));

	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(0, mark(ring.fd, 3, 0));
}

TEST_F(system, cpu_offline)
{
	struct perf_event_attr attr = dummy_attr();
	struct tp_ring on_cpu, on_task;
	struct record rec;

	ASSERT_EQ(0, ring_open(&on_cpu, &attr, -1, self->there, 1));
	ASSERT_EQ(0, ring_open(&on_task, &attr, 0, -1, 1));
	ASSERT_EQ(0, inject(on_task.fd, PERF_INJECT_PARAM, PERF_INJECT_PARAM_ONLINE_CPUS, NULL, 0));

	if (tp_try_write_long(self->online, 0))
		SKIP(return, "Cannot take CPU %d offline", self->there);
	self->offline = true;

	EXPECT_EQ(-ENXIO, mark(on_cpu.fd, 1, 0));
	EXPECT_EQ(0, tp_ring_head(&on_cpu));

	ASSERT_EQ(0, inject(on_task.fd, PERF_INJECT_PARAM, PERF_INJECT_PARAM_ONLINE_CPUS, NULL, 0));
	for (int gone = 1; gone >= 0; gone--) {
		ASSERT_EQ(0, ring_read(&on_task, &rec));
		EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN) + gone, rec.value);
	}
}

TEST_HARNESS_MAIN
