// SPDX-License-Identifier: GPL-2.0
/* Kernel parameters, by PERF_EVENT_IOC_INJECT and by the kparam PMU. */
#define _GNU_SOURCE

#include <sys/timex.h>
#include <sys/wait.h>

#include "inject_helpers.h"
#include "lib/bpf.h"

#define KPARAM		"/sys/bus/event_source/devices/kparam/"
#define KPTR_RESTRICT	"/proc/sys/kernel/kptr_restrict"
#define MAX_SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define NSEC_PER_SEC	1000000000ULL

static const struct {
	int		id;
	clockid_t	clock;
} clocks[] = {
	{ PERF_INJECT_PARAM_MONOTONIC,	CLOCK_MONOTONIC },
	{ PERF_INJECT_PARAM_REALTIME,	CLOCK_REALTIME },
	{ PERF_INJECT_PARAM_BOOTTIME,	CLOCK_BOOTTIME },
	{ PERF_INJECT_PARAM_TAI,	CLOCK_TAI },
};

static __u64 resolution(clockid_t clock)
{
	struct timespec res;

	clock_getres(clock, &res);
	return res.tv_nsec;
}

static __u64 hz(void)
{
	__u64 tick = resolution(CLOCK_MONOTONIC_COARSE);

	return (NSEC_PER_SEC + tick / 2) / tick;
}

static struct perf_event_attr kparam_attr(__u64 id)
{
	__u64 type = -1;

	scan_file(KPARAM "type", "%llu", &type);

	return (struct perf_event_attr) {
		.size		= sizeof(struct perf_event_attr),
		.type		= type,
		.config		= id,
		.exclude_kernel	= 1,
	};
}

static int kparam_open(__u64 id)
{
	struct perf_event_attr attr = kparam_attr(id);

	return tp_try_open(attr, 0, -1, -1, 0);
}

static int kparam_read(int fd, __u64 *value)
{
	errno = EBADMSG;
	return read(fd, value, sizeof(*value)) == sizeof(*value) ? 0 : -errno;
}

static int set_tai_offset(int seconds)
{
	struct timex timex = { .modes = ADJ_TAI, .constant = seconds };

	return adjtimex(&timex) < 0 ? -errno : 0;
}

/* The descriptors are opened as root, in the first time namespace. */
FIXTURE(param)
{
	struct tp_ring	ring;
	int		fds[PERF_INJECT_PARAM_MAX];
	bool		pmu, ready;
	long long	paranoid, kptr_restrict;
	int		tai;
};

FIXTURE_VARIANT(param)
{
	bool	pmu;
};

FIXTURE_VARIANT_ADD(param, ioctl) { .pmu = false };
FIXTURE_VARIANT_ADD(param, pmu) { .pmu = true };

FIXTURE_SETUP(param)
{
	struct perf_event_attr attr = dummy_attr();
	struct timex timex = { };

	if (!can_inject(_metadata))
		return;
	if (geteuid())
		SKIP(return, "Needs root");

	ASSERT_EQ(0, scan_file(PARANOID, "%lld", &self->paranoid));
	ASSERT_EQ(0, scan_file(KPTR_RESTRICT, "%lld", &self->kptr_restrict));
	ASSERT_GE(adjtimex(&timex), 0);
	self->tai = timex.tai;
	self->ready = true;
	ASSERT_EQ(0, tp_try_write_long(KPTR_RESTRICT, 0));

	self->pmu = variant->pmu;
	ASSERT_EQ(0, ring_open(&self->ring, &attr, 0, -1, 1));
	for (int id = 1; self->pmu && id < PERF_INJECT_PARAM_MAX; id++) {
		self->fds[id] = kparam_open(id);
		ASSERT_GE(self->fds[id], 0);
	}
}

FIXTURE_TEARDOWN_PARENT(param)
{
	if (!self->ready)
		return;

	EXPECT_EQ(0, tp_try_write_long(PARANOID, self->paranoid));
	EXPECT_EQ(0, tp_try_write_long(KPTR_RESTRICT, self->kptr_restrict));
	EXPECT_EQ(0, set_tai_offset(self->tai));
}

static int get(FIXTURE_DATA(param) * self, int id, __u64 *value)
{
	struct record rec;
	int err;

	if (self->pmu)
		return kparam_read(self->fds[id], value);

	err = inject(self->ring.fd, PERF_INJECT_PARAM, id, NULL, 0) ?: ring_read(&self->ring, &rec);
	if (err)
		return err;

	if (rec.kind != PERF_INJECT_PARAM || rec.id != id || rec.size != sizeof(*value))
		return -EBADMSG;

	*value = rec.value;
	return 0;
}

static void expect_between(struct __test_metadata *_metadata, __u64 low, __u64 value, __u64 high)
{
	EXPECT_LE(low, value);
	EXPECT_LE(value, high);
}

TEST_F(param, constants)
{
	__u64 value;

	ASSERT_EQ(0, get(self, PERF_INJECT_PARAM_HZ, &value));
	EXPECT_EQ(hz(), value);

	ASSERT_EQ(0, get(self, PERF_INJECT_PARAM_TICK_NSEC, &value));
	EXPECT_EQ(resolution(CLOCK_MONOTONIC_COARSE), value);

	ASSERT_EQ(0, get(self, PERF_INJECT_PARAM_HRTIMER_RES, &value));
	EXPECT_EQ(resolution(CLOCK_MONOTONIC), value);

	ASSERT_EQ(0, get(self, PERF_INJECT_PARAM_ONLINE_CPUS, &value));
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), value);
}

TEST_F(param, jiffies)
{
	__u64 before, value, after;

	if (scan_file("/proc/timer_list", "jiffies: %llu", &before))
		SKIP(return, "/proc/timer_list does not show jiffies");
	ASSERT_EQ(0, get(self, PERF_INJECT_PARAM_JIFFIES, &value));
	ASSERT_EQ(0, scan_file("/proc/timer_list", "jiffies: %llu", &after));

	/* On a 32-bit kernel the file has the low half. */
	EXPECT_LE((__u32)(value - before), (__u32)(after - before));
	EXPECT_LE(before, value);
}

TEST_F(param, max_sample_rate)
{
	__u64 before, value, after;

	ASSERT_EQ(0, scan_file(MAX_SAMPLE_RATE, "%llu", &before));
	ASSERT_EQ(0, get(self, PERF_INJECT_PARAM_MAX_SAMPLE_RATE, &value));
	ASSERT_EQ(0, scan_file(MAX_SAMPLE_RATE, "%llu", &after));
	expect_between(_metadata, after, value, before);
}

TEST_F(param, clocks)
{
	/* Otherwise TAI and UTC could be mixed up unnoticed. */
	if (!self->tai)
		ASSERT_EQ(0, set_tai_offset(37));

	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		__u64 value, before = tp_clock(clocks[i].clock);

		ASSERT_EQ(0, get(self, clocks[i].id, &value));
		expect_between(_metadata, before, value, tp_clock(clocks[i].clock));
	}
}

/* The child is in the namespace, while the events are on its parent, which keeps running. */
TEST_F(param, time_namespace)
{
	__u64 before[ARRAY_SIZE(clocks)], after[ARRAY_SIZE(clocks)], value, outside;
	int fd, status;
	pid_t pid;

	if (unshare(CLONE_NEWTIME))
		SKIP(return, "No time namespaces");

	fd = open("/proc/self/timens_offsets", O_WRONLY);
	ASSERT_GT(dprintf(fd, "%d -1 5\n%d 200000 0\n", CLOCK_MONOTONIC, CLOCK_BOOTTIME), 0);
	outside = tp_clock(CLOCK_BOOTTIME);

	pid = fork();
	ASSERT_GE(pid, 0);
	if (pid) {
		while (!waitpid(pid, &status, WNOHANG))
			;
		EXPECT_EQ(0, status);
		return;
	}

	/* The mapping is not inherited. */
	self->ring.page = mmap(NULL, getpagesize() + self->ring.size, PROT_READ | PROT_WRITE,
			       MAP_SHARED, self->ring.fd, 0);
	if (self->ring.page == MAP_FAILED)
		_exit(1);

	EXPECT_LE(outside + 200000 * NSEC_PER_SEC, tp_clock(CLOCK_BOOTTIME));
	for (int i = 0; i < ARRAY_SIZE(clocks); i++) {
		before[i] = tp_clock(clocks[i].clock);
		EXPECT_EQ(0, get(self, clocks[i].id, &value));
		after[i] = tp_clock(clocks[i].clock);
		expect_between(_metadata, before[i], value, after[i]);
	}
	_exit(!__test_passed(_metadata));
}

TEST_F(param, stext)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "r");
	unsigned long long address = 0;
	char name[512] = "";
	__u64 value;

	if (!kallsyms)
		SKIP(return, "No /proc/kallsyms");

	while (strcmp(name, "_stext"))
		ASSERT_EQ(2, fscanf(kallsyms, "%llx %*c %511s%*[^\n]", &address, name));

	ASSERT_EQ(0, get(self, PERF_INJECT_PARAM_STEXT, &value));
	EXPECT_EQ(address, value);
}

TEST_F(param, stext_is_checked_at_every_call)
{
	static const struct {
		int uid, paranoid, kptr_restrict, result;
	} cases[] = {
		{ 0,		2, 0, 0 },
		{ 0,		2, 1, 0 },
		{ 0,		-1, 2, -EACCES },
		{ NOBODY,	1, 0, 0 },
		{ NOBODY,	2, 0, -EACCES },
		{ NOBODY,	-1, 1, -EACCES },
	};
	__u64 value;

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(0, tp_try_write_long(PARANOID, cases[i].paranoid));
		ASSERT_EQ(0, tp_try_write_long(KPTR_RESTRICT, cases[i].kptr_restrict));
		ASSERT_EQ(0, seteuid(cases[i].uid));

		EXPECT_EQ(cases[i].result, get(self, PERF_INJECT_PARAM_STEXT, &value))
			TH_LOG("case %d", i);
		EXPECT_EQ(0, get(self, PERF_INJECT_PARAM_HZ, &value));
		if (self->pmu && cases[i].result)
			EXPECT_EQ(cases[i].result, kparam_open(PERF_INJECT_PARAM_STEXT));

		ASSERT_EQ(0, seteuid(0));
	}
}

FIXTURE(pmu)
{
	struct perf_event_attr attr;
};

FIXTURE_SETUP(pmu)
{
	if (!can_inject(_metadata))
		return;
	self->attr = kparam_attr(PERF_INJECT_PARAM_HZ);
}

FIXTURE_TEARDOWN(pmu)
{
}

TEST_F(pmu, sysfs)
{
	static const char * const names[] = {
		"hz", "tick_nsec", "jiffies", "hrtimer_res", "monotonic", "realtime", "boottime",
		"tai", "online_cpus", "max_sample_rate", "stext",
	};
	char path[128], unit[32];
	__u64 value;

	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		sprintf(path, KPARAM "events/%s", names[i]);
		ASSERT_EQ(0, scan_file(path, "event=%llu", &value));
		EXPECT_EQ(i + 1, value);

		sprintf(path, KPARAM "events/%s.snapshot", names[i]);
		ASSERT_EQ(0, scan_file(path, "%llu", &value));
		EXPECT_EQ(1, value);

		sprintf(path, KPARAM "events/%s.unit", names[i]);
		ASSERT_EQ(0, scan_file(path, "%31s", unit));
		if (!i)
			EXPECT_STREQ("Hz", unit);
	}

	/* With one, perf would open a CPU-wide event, which takes privilege. */
	EXPECT_NE(0, access(KPARAM "cpumask", F_OK));
}

TEST_F(pmu, children_add_nothing)
{
	int fd, alive[2];
	__u64 value;
	char c;

	self->attr.inherit = 1;
	fd = tp_try_open(self->attr, 0, -1, -1, 0);
	ASSERT_GE(fd, 0);
	ASSERT_EQ(0, pipe(alive));

	if (!fork()) {
		close(alive[1]);
		_exit(read(alive[0], &c, 1));
	}

	ASSERT_EQ(0, kparam_read(fd, &value));
	EXPECT_EQ(hz(), value);

	close(alive[1]);
	ASSERT_GT(wait(NULL), 0);
	ASSERT_EQ(0, kparam_read(fd, &value));
	EXPECT_EQ(hz(), value);
}

TEST_F(pmu, disabled_and_reset)
{
	__u64 value;
	int fd;

	self->attr.disabled = 1;
	fd = tp_try_open(self->attr, 0, -1, -1, 0);
	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_RESET, 0));
	ASSERT_EQ(0, kparam_read(fd, &value));
	EXPECT_EQ(hz(), value);
}

TEST_F(pmu, refusals)
{
	struct perf_event_attr other = dummy_attr();

	EXPECT_EQ(-ENOENT, kparam_open(0));
	EXPECT_EQ(-ENOENT, kparam_open((1ULL << 32) + 1));

	other.use_clockid = 0;
	EXPECT_EQ(-EINVAL, tp_try_open(other, 0, -1, kparam_open(PERF_INJECT_PARAM_HZ), 0));
	EXPECT_EQ(-EINVAL, tp_try_open(self->attr, 0, -1, tp_try_open(other, 0, -1, -1, 0), 0));

	self->attr.read_format = PERF_FORMAT_GROUP;
	EXPECT_EQ(-EINVAL, tp_try_open(self->attr, 0, -1, -1, 0));

	self->attr.read_format = 0;
	self->attr.sample_period = 1;
	EXPECT_EQ(-EOPNOTSUPP, tp_try_open(self->attr, 0, -1, -1, 0));
}

static int put_in_map(int map, int fd)
{
	int key = 0;
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&fd;

	return tp_bpf(BPF_MAP_UPDATE_ELEM, &attr) ? -errno : 0;
}

TEST_F(pmu, not_for_bpf)
{
	struct perf_event_attr other = dummy_attr();
	int map = tp_bpf_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), sizeof(int), 1, 0);

	if (map < 0)
		SKIP(return, "Cannot create a BPF map: %s", strerror(errno));

	EXPECT_EQ(0, put_in_map(map, tp_try_open(other, 0, -1, -1, 0)));
	EXPECT_EQ(-EOPNOTSUPP, put_in_map(map, kparam_open(PERF_INJECT_PARAM_HZ)));
}

TEST_HARNESS_MAIN
