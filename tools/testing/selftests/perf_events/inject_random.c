// SPDX-License-Identifier: GPL-2.0
/*
 * Random requests to PERF_EVENT_IOC_INJECT, most of them valid or nearly so, on
 * random events and ring buffers. The outcome of each is predicted from
 * Documentation/userspace-api/perf_inject.rst. A copy of the ring buffer gets
 * the predicted records, and must equal the real one after every call.
 *
 * INJECT_SEED and INJECT_ROUNDS in the environment choose the requests and
 * their number.
 */
#define _GNU_SOURCE

#include <glob.h>
#include <signal.h>
#include <stddef.h>

#include <sys/prctl.h>
#include <sys/wait.h>

#include "inject_helpers.h"

#define DEFAULT_SEED		1
#define DEFAULT_ROUNDS		10000
#define ROUNDS_PER_EVENT	50

#define KPARAM		"/sys/bus/event_source/devices/kparam/"
#define MAX_PARAMS	256
#define MAX_RING_PAGES	2

/* A set of outcomes has a bit for each errno, and bit 0 for success. */
#define NR_OUTCOMES	64
#define OUTCOME(err)	(1ULL << (err))

static __u64 random_state;

/* SplitMix64, so that a seed means the same with every C library. */
static __u64 random_u64(void)
{
	__u64 z = random_state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

static int below(int n)
{
	return random_u64() % n;
}

static bool one_in(int n)
{
	return !below(n);
}

/* From -@n to @n. */
static int around(int n)
{
	return below(2 * n + 1) - n;
}

#define PICK(...) ({						\
	const __u64 choices[] = { __VA_ARGS__ };		\
								\
	choices[below(ARRAY_SIZE(choices))];			\
})

/* The event that is injected into, and what we know of its state. */
struct target {
	struct perf_event_attr	attr;
	struct tp_ring		ring;		/* its fd differs from @fd if redirected */
	int			fd, cpu;
	pid_t			pid;
	__u64			id, head;
	bool			mapped, overwrite, paused, gone, counted;
};

struct call {
	struct perf_event_inject	request;
	char				*address;	/* of the request */
	bool				nobody;
	__u64				time[2];	/* before and after */
	__u64				value[2];
};

FIXTURE(random)
{
	__u64		seed, rounds, round;
	__u64		seen[NR_OUTCOMES];
	long long	paranoid, kptr_restrict;
	bool		locked_down;
	int		here, there;
	int		nr_params, param_fds[MAX_PARAMS + 1];
	char		*data, *requests;	/* arenas */
	char		*shadow;
	struct target	target;
	struct call	call;
};

/* An arena is two pages, between two that cannot be accessed. */
static char *arena_map(void)
{
	int page = getpagesize();
	char *map = mmap(NULL, 4 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (map == MAP_FAILED || mprotect(map + page, 2 * page, PROT_READ | PROT_WRITE))
		return NULL;

	/* No zeroes, so that a byte too many shows in the padding. */
	for (int i = 0; i < 2 * page; i++)
		map[page + i] = 1 + below(255);

	return map + page;
}

static bool arena_holds(const char *arena, __u64 address, __u32 size)
{
	__u64 offset = address - (uintptr_t)arena;

	return offset < 2 * getpagesize() && offset + size <= 2 * getpagesize();
}

/* A place for @size bytes, which may stick out at either end. */
static char *arena_draw(char *arena, int size)
{
	int page = getpagesize();

	switch (below(16)) {
	case 0:
		return arena + around(2);
	case 1:
		return arena + 2 * page - size + around(2);
	case 2 ... 5:
		return arena + page - below(size + 1);
	default:
		return arena + below(2 * page - size);
	}
}

static bool env_number(const char *name, __u64 *value)
{
	const char *text = getenv(name);
	char *end;

	if (!text)
		return true;

	errno = 0;
	*value = strtoull(text, &end, 0);
	return *text >= '0' && *text <= '9' && !errno && !*end;
}

/* The PMU tells which parameters there are, and their values. kparam.c tests those. */
static void open_params(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .disabled = 1 };
	glob_t units;
	__u64 type;

	ASSERT_EQ(0, scan_file(KPARAM "type", "%llu", &type));
	ASSERT_EQ(0, glob(KPARAM "events/*.unit", 0, NULL, &units));
	self->nr_params = units.gl_pathc;
	globfree(&units);
	ASSERT_LE(PERF_INJECT_PARAM_STEXT, self->nr_params);
	ASSERT_GE(MAX_PARAMS, self->nr_params);

	attr.type = type;
	attr.exclude_kernel = 1;
	for (int id = 1; id <= self->nr_params; id++) {
		attr.config = id;
		self->param_fds[id] = tp_try_open(attr, 0, -1, -1, 0);
		ASSERT_TRUE(self->param_fds[id] >= 0 || id == PERF_INJECT_PARAM_STEXT);
	}
}

/* Our children stay here as well, so none of them runs while we do. */
static void pin_here(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self)
{
	cpu_set_t set;

	ASSERT_EQ(0, sched_getaffinity(0, sizeof(set), &set));
	self->here = -1;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &set))
			continue;
		if (self->here < 0)
			self->here = cpu;
		self->there = cpu;
	}

	CPU_ZERO(&set);
	CPU_SET(self->here, &set);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(set), &set));
}

FIXTURE_SETUP(random)
{
	char c;

	if (!can_inject(_metadata))
		return;
	if (geteuid())
		SKIP(return, "Needs root");

	self->seed = DEFAULT_SEED;
	self->rounds = DEFAULT_ROUNDS;
	ASSERT_TRUE(env_number("INJECT_SEED", &self->seed))
		TH_LOG("INJECT_SEED is not a 64-bit number");
	ASSERT_TRUE(env_number("INJECT_ROUNDS", &self->rounds) && self->rounds)
		TH_LOG("INJECT_ROUNDS is not a positive number");
	TH_LOG("INJECT_SEED=%llu INJECT_ROUNDS=%llu", self->seed, self->rounds);
	random_state = self->seed;

	ASSERT_EQ(0, scan_file(PARANOID, "%lld", &self->paranoid));
	ASSERT_EQ(0, scan_file("/proc/sys/kernel/kptr_restrict", "%lld", &self->kptr_restrict));
	self->locked_down = !scan_file("/sys/kernel/security/lockdown",
				       "none integrity [confidentiality%c", &c);

	pin_here(_metadata, self);
	open_params(_metadata, self);

	self->data = arena_map();
	self->requests = arena_map();
	self->shadow = malloc(MAX_RING_PAGES * getpagesize());
	ASSERT_TRUE(self->data && self->requests && self->shadow);
}

static void end_child(struct target *t)
{
	if (t->pid <= 0 || t->gone)
		return;

	kill(t->pid, SIGKILL);
	waitpid(t->pid, NULL, 0);
	t->gone = true;
}

FIXTURE_TEARDOWN(random)
{
	struct perf_event_inject *request = &self->call.request;
	struct target *t = &self->target;

	if (_metadata->exit_code == KSFT_FAIL) {
		TH_LOG("Failed in round %llu of INJECT_SEED=%llu", self->round, self->seed);
		TH_LOG("request at %p (arena %p): kind %u flags %#x size %u id %#llx nobody %d",
		       self->call.address, self->requests, request->kind, request->flags,
		       request->size, request->id, self->call.nobody);
		TH_LOG("data at %#llx (arena %p)", request->data, self->data);
		TH_LOG("event: pid %d cpu %d inherit %d gone %d sample_type %#llx sample_id_all %d",
		       t->pid, t->cpu, (int)t->attr.inherit, t->gone, t->attr.sample_type,
		       (int)t->attr.sample_id_all);
		TH_LOG("ring: mapped %d size %zu redirected %d backward %d overwrite %d paused %d",
		       t->mapped, t->ring.size, t->fd != t->ring.fd, (int)t->attr.write_backward,
		       t->overwrite, t->paused);
	}

	end_child(t);
	free(self->shadow);
}

/* The event counts at most, so that nothing else writes to its ring. */
static struct perf_event_attr draw_attr(void)
{
	struct perf_event_attr attr = dummy_attr();

	attr.config = PICK(PERF_COUNT_SW_DUMMY, PERF_COUNT_SW_PAGE_FAULTS,
			   PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_COUNT_SW_CPU_CLOCK);
	attr.sample_type = random_u64() &
			   (TEST_SAMPLE_TYPE | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_IDENTIFIER |
			    PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_ADDR);
	attr.sample_id_all = !one_in(5);
	attr.disabled = one_in(2);
	attr.inherit = one_in(10);
	attr.write_backward = one_in(3);
	attr.clockid = PICK(CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_BOOTTIME, CLOCK_REALTIME);

	return attr;
}

static void open_target(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self)
{
	struct target *t = &self->target;
	struct perf_event_attr owner;
	bool redirect;

	*t = (struct target) { .attr = draw_attr() };
	t->counted = !t->attr.disabled;
	t->cpu = PICK(-1, -1, self->here, self->there);

	if (one_in(6)) {
		t->pid = fork();
		ASSERT_GE(t->pid, 0);
		if (!t->pid) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			for (;;)
				pause();
		}
	} else if (t->cpu != -1 && one_in(2)) {
		t->pid = -1;
	}

	t->fd = tp_try_open(t->attr, t->pid, t->cpu, -1, 0);
	ASSERT_GE(t->fd, 0);
	ASSERT_EQ(0, ioctl(t->fd, PERF_EVENT_IOC_ID, &t->id));

	t->ring.fd = t->fd;
	if (one_in(25))
		return;

	/* An inherited event on no CPU cannot have a ring of its own. */
	redirect = one_in(4) || (t->attr.inherit && t->cpu == -1);
	if (redirect) {
		owner = draw_attr();
		owner.inherit = 0;
		owner.write_backward = t->attr.write_backward;
		owner.clockid = t->attr.clockid;
		t->ring.fd = tp_try_open(owner, t->pid, t->cpu, -1, 0);
		ASSERT_GE(t->ring.fd, 0);
	}

	t->overwrite = one_in(3);
	t->ring.size = one_in(25) ? 0 : PICK(1, 1, MAX_RING_PAGES) * getpagesize();
	t->ring.page = mmap(NULL, getpagesize() + t->ring.size,
			    PROT_READ | (t->overwrite ? 0 : PROT_WRITE), MAP_SHARED, t->ring.fd, 0);
	ASSERT_TRUE(t->ring.page != MAP_FAILED);
	t->mapped = true;
	memset(self->shadow, 0, t->ring.size);

	if (redirect)
		ASSERT_EQ(0, ioctl(t->fd, PERF_EVENT_IOC_SET_OUTPUT, t->ring.fd));
}

static void unmap_ring(struct target *t)
{
	if (t->mapped)
		munmap(t->ring.page, getpagesize() + t->ring.size);
	t->mapped = false;
}

static void close_target(struct __test_metadata *_metadata, struct target *t)
{
	struct { __u64 value, lost; } counts;

	ASSERT_EQ(sizeof(counts), read(t->fd, &counts, sizeof(counts)));
	ASSERT_EQ(0, counts.lost);
	ASSERT_TRUE(!counts.value || (t->counted && t->attr.config != PERF_COUNT_SW_DUMMY));

	unmap_ring(t);
	if (t->ring.fd != t->fd)
		close(t->ring.fd);
	close(t->fd);
	end_child(t);
}

static bool has_ring(const struct target *t)
{
	return t->mapped && t->ring.size;
}

static void change_target(struct __test_metadata *_metadata, struct target *t)
{
	if (one_in(20)) {
		bool enable = one_in(2);

		ASSERT_EQ(0, ioctl(t->fd, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
				   0));
		t->counted |= enable;
	}

	if (has_ring(t) && one_in(t->paused ? 3 : 40)) {
		t->paused = !t->paused;
		ASSERT_EQ(0, ioctl(t->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, t->paused));
	}

	if (one_in(40))
		end_child(t);
	if (one_in(600))
		unmap_ring(t);
}

static __u32 draw_size(void)
{
	switch (below(16)) {
	case 0:
		return PICK(0, 1 << 16, (1 << 16) + 8, INT32_MAX, 1U << 31, -8U, -1U);
	case 1 ... 3:
		return PERF_INJECT_MAX_SIZE - 3 + around(6);
	case 4 ... 8:
		return below(18);
	default:
		return below(PERF_INJECT_MAX_SIZE + 1);
	}
}

static void draw_call(FIXTURE_DATA(random) * self)
{
	/* Set in a good pointer, this makes one that cannot be mapped. */
	const __u64 high_bit = 1ULL << (sizeof(void *) == 4 ? 32 : 55);
	struct perf_event_inject *request = &self->call.request;
	struct call *call = &self->call;

	*call = (struct call) { .nobody = one_in(8) };
	request->kind = PICK(PERF_INJECT_PARAM, PERF_INJECT_USER, PERF_INJECT_TRACE);

	if (request->kind == PERF_INJECT_PARAM) {
		request->id = below(self->nr_params + 2);
		if (one_in(16))
			request->id |= 1ULL << below(64);
		if (one_in(25))
			request->size = PICK(1, 8, PERF_INJECT_MAX_SIZE + 1, 1U << 31);
		if (one_in(25))
			request->data = PICK(1, (uintptr_t)self->data, high_bit);
	} else {
		request->id = one_in(4) ? PICK(0, PERF_INJECT_PARAM_STEXT, -1ULL) : random_u64();
		request->size = draw_size();
		request->data = (uintptr_t)arena_draw(self->data,
						      request->size % (2 * PERF_INJECT_MAX_SIZE));
		if (one_in(25))
			request->data = PICK(0, 1, -1ULL, -8ULL, request->data | high_bit);
	}

	if (one_in(30))
		request->kind = PICK(0, PERF_INJECT_TRACE + 1, request->kind | 0x100, 0xffff);
	if (one_in(30))
		request->flags = 1 << below(16);

	call->address = one_in(200) ? NULL : arena_draw(self->requests, sizeof(*request));
	for (int i = 0; call->address && i < sizeof(*request); i++) {
		if (arena_holds(self->requests, (uintptr_t)call->address + i, 1))
			call->address[i] = ((char *)request)[i];
	}
}

static __u32 data_size(const struct perf_event_inject *request)
{
	return request->kind == PERF_INJECT_PARAM ? sizeof(__u64) : request->size;
}

static size_t padded(size_t size)
{
	return (size + 7) & ~7;
}

static size_t record_size(const struct target *t, const struct perf_event_inject *request)
{
	__u64 ids = t->attr.sample_type &
		    (TEST_SAMPLE_TYPE | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_IDENTIFIER);

	return offsetof(struct record, data) + padded(data_size(request)) +
	       (t->attr.sample_id_all ? __builtin_popcountll(ids) * sizeof(__u64) : 0);
}

/* As the reader: leave what is there, take it all, or leave about @size bytes free. */
static void move_tail(struct target *t, size_t size)
{
	__u64 unread = 0;

	if (!has_ring(t) || t->overwrite || one_in(2))
		return;

	if (one_in(3))
		unread = t->ring.size - size + 8 * around(1);

	__atomic_store_n(&t->ring.page->data_tail,
			 t->attr.write_backward ? t->head + unread : t->head - unread,
			 __ATOMIC_RELEASE);
}

/* A ring never fills to the last byte, as it would then look empty. */
static bool has_room(const struct target *t, size_t size)
{
	__u64 tail = t->ring.page->data_tail;
	__u64 unread = t->attr.write_backward ? tail - t->head : t->head - tail;

	return t->overwrite || unread + size < t->ring.size;
}

static __u64 stext_errors(FIXTURE_DATA(random) * self)
{
	bool hidden = self->call.nobody ? self->paranoid > 1 || self->kptr_restrict :
					  self->kptr_restrict > 1;

	return (hidden ? OUTCOME(EACCES) : 0) | (self->locked_down ? OUTCOME(EPERM) : 0);
}

/* Where a request has several faults, the ABI does not say which one is reported. */
static __u64 request_errors(FIXTURE_DATA(random) * self)
{
	const struct perf_event_inject *request = &self->call.request;
	__u64 errors = request->flags ? OUTCOME(EINVAL) : 0;

	if (!arena_holds(self->requests, (uintptr_t)self->call.address, sizeof(*request)))
		return OUTCOME(EFAULT);

	switch (request->kind) {
	case PERF_INJECT_PARAM:
		if (request->size || request->data)
			errors |= OUTCOME(EINVAL);
		if (!request->id || request->id > self->nr_params)
			errors |= OUTCOME(ENOENT);
		if (request->id == PERF_INJECT_PARAM_STEXT)
			errors |= stext_errors(self);
		return errors;
	case PERF_INJECT_USER:
	case PERF_INJECT_TRACE:
		if (request->size > PERF_INJECT_MAX_SIZE)
			errors |= OUTCOME(E2BIG);
		if (request->size && !arena_holds(self->data, request->data, request->size))
			errors |= OUTCOME(EFAULT);
		return errors;
	default:
		return OUTCOME(EINVAL);
	}
}

static __u64 event_errors(FIXTURE_DATA(random) * self)
{
	const struct target *t = &self->target;
	__u64 errors = 0;

	if (!has_ring(t))
		errors |= OUTCOME(EINVAL);
	else if (t->paused || !has_room(t, record_size(t, &self->call.request)))
		errors |= OUTCOME(ENOSPC);

	if (t->cpu == -1 && t->attr.inherit)
		errors |= OUTCOME(EINVAL);
	if (t->cpu == -1 && t->gone)
		errors |= OUTCOME(ESRCH);
	if (t->cpu != -1 && t->cpu != self->here && t->pid != -1 &&
	    self->call.nobody && self->paranoid > 0)
		errors |= OUTCOME(EACCES);

	return errors;
}

/* Takes the time, and the value that the record should have, before or after the call. */
static void bracket(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self, int after)
{
	struct call *call = &self->call;

	call->time[after] = tp_clock(self->target.attr.clockid);
	if (call->request.kind != PERF_INJECT_PARAM)
		return;

	ASSERT_EQ(sizeof(__u64),
		  read(self->param_fds[call->request.id], &call->value[after], sizeof(__u64)));
}

/* Returns 0 or errno. */
static int make_call(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self)
{
	int ret, err;

	if (self->call.nobody)
		ASSERT_EQ(0, seteuid(NOBODY));

	ret = ioctl(self->target.fd, PERF_EVENT_IOC_INJECT, self->call.address);
	err = ret ? errno : 0;

	if (self->call.nobody)
		ASSERT_EQ(0, seteuid(0));

	ASSERT_TRUE(ret == 0 || ret == -1);
	ASSERT_GT(NR_OUTCOMES, err);
	return err;
}

/* A time or a value can only be bracketed. If the one at @pos passes, it is the expected one. */
static __u64 word_between(struct __test_metadata *_metadata, struct tp_ring *ring, __u64 pos,
			  const __u64 *ends)
{
	bool falling = ends[0] > ends[1];
	__u64 word;

	tp_ring_copy(ring, &word, pos, sizeof(word));
	ASSERT_LE(ends[falling], word);
	ASSERT_GE(ends[!falling], word);
	return word;
}

static __u64 pair(__u32 first, __u32 second)
{
	union { __u32 halves[2]; __u64 word; } both = { { first, second } };

	return both.word;
}

static void shadow_record(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self)
{
	const struct perf_event_inject *request = &self->call.request;
	struct target *t = &self->target;
	size_t size = record_size(t, request);
	__u64 pos = t->attr.write_backward ? t->head - size : t->head;
	__u64 type = t->attr.sample_id_all ? t->attr.sample_type : 0;
	size_t n = (offsetof(struct record, data) + padded(data_size(request))) / sizeof(__u64);
	union {
		struct record	rec;
		__u64		words[sizeof(struct record) / sizeof(__u64)];
		char		bytes[sizeof(struct record)];
	} want = { .words = { } };

	want.rec.header.type = PERF_RECORD_INJECT;
	want.rec.header.size = size;
	want.rec.kind = request->kind;
	want.rec.size = data_size(request);
	want.rec.id = request->id;

	if (request->kind == PERF_INJECT_PARAM)
		want.rec.value = word_between(_metadata, &t->ring,
					      pos + offsetof(struct record, value),
					      self->call.value);
	else if (request->size)
		memcpy(want.rec.data, (void *)(uintptr_t)request->data, request->size);

	if (type & PERF_SAMPLE_TID)
		want.words[n++] = pair(getpid(), syscall(__NR_gettid));
	if (type & PERF_SAMPLE_TIME) {
		want.words[n] = word_between(_metadata, &t->ring, pos + n * sizeof(__u64),
					     self->call.time);
		n++;
	}
	if (type & PERF_SAMPLE_ID)
		want.words[n++] = t->id;
	if (type & PERF_SAMPLE_STREAM_ID)
		want.words[n++] = t->id;
	if (type & PERF_SAMPLE_CPU)
		want.words[n++] = pair(t->cpu == -1 ? self->here : t->cpu, 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		want.words[n++] = t->id;

	for (size_t i = 0; i < size; i++)
		self->shadow[(pos + i) & (t->ring.size - 1)] = want.bytes[i];
	t->head = t->attr.write_backward ? pos : pos + size;
}

static void compare_ring(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self)
{
	struct target *t = &self->target;
	const char *data;

	if (!t->mapped)
		return;

	/* A 32-bit kernel keeps a 32-bit head. */
	ASSERT_EQ((__u32)t->head, (__u32)tp_ring_head(&t->ring));

	data = (char *)t->ring.page + getpagesize();
	ASSERT_EQ(0, memcmp(self->shadow, data, t->ring.size)) {
		size_t i = 0;

		while (self->shadow[i] == data[i])
			i++;
		TH_LOG("Byte %zu of the ring is %#hhx, not %#hhx; the head is at %zu", i, data[i],
		       self->shadow[i], (size_t)(t->head % t->ring.size));
	}
}

static void one_round(struct __test_metadata *_metadata, FIXTURE_DATA(random) * self)
{
	__u64 expected;
	int err;

	change_target(_metadata, &self->target);
	draw_call(self);

	/* The request is checked before the event is. */
	expected = request_errors(self);
	if (!expected) {
		move_tail(&self->target, record_size(&self->target, &self->call.request));
		expected = event_errors(self) ?: OUTCOME(0);
	}

	if (expected == OUTCOME(0))
		bracket(_metadata, self, 0);

	err = make_call(_metadata, self);
	ASSERT_NE(0, expected & OUTCOME(err))
		TH_LOG("Got errno %d (%s); the set of those expected is %#llx", err, strerror(err),
		       expected);
	self->seen[err]++;

	if (!err) {
		bracket(_metadata, self, 1);
		shadow_record(_metadata, self);
	}
	compare_ring(_metadata, self);
}

/* The time limit leaves room for a large INJECT_ROUNDS. */
TEST_F_TIMEOUT(random, requests, 3600)
{
	static const int common[] = { 0, EINVAL, ENOENT, E2BIG, EFAULT, ENOSPC, ESRCH };

	while (self->round < self->rounds) {
		open_target(_metadata, self);
		do {
			one_round(_metadata, self);
		} while (++self->round < self->rounds && self->round % ROUNDS_PER_EVENT);
		close_target(_metadata, &self->target);
	}

	for (int err = 0; err < NR_OUTCOMES; err++) {
		if (self->seen[err])
			TH_LOG("%8llu %s", self->seen[err], strerror(err));
	}

	/* Requests that nearly all failed the first check would prove little. */
	for (int i = 0; self->rounds >= DEFAULT_ROUNDS && i < ARRAY_SIZE(common); i++) {
		EXPECT_NE(0, self->seen[common[i]])
			TH_LOG("No call ended in \"%s\"", strerror(common[i]));
	}
}

TEST_HARNESS_MAIN
