// SPDX-License-Identifier: GPL-2.0
/*
 * Whichever way the kernel takes from a hit to the ring, the records are the
 * same.
 *
 * Each round draws a few listeners for one trace event and has three tasks hit
 * it. Every count and every field of every sample is held against what the
 * test works out itself. In half of the rounds each listener also has a twin,
 * which differs only in having an event limit or O_ASYNC and so needs the
 * general overflow handling. The other half have none, because a twin makes
 * the kernel prepare things that a lone listener might go without.
 *
 * Set TP_SEED for other draws.
 */
#define _GNU_SOURCE

#include <poll.h>

#include <sys/eventfd.h>

#include "kselftest_harness.h"
#include "lib/cgroup.h"
#include "lib/random.h"
#include "lib/ring.h"
#include "tp_sources.h"

#define noinline	__attribute__((__noinline__))

#define ROUNDS		32
#define BURSTS		8
#define MAX_BURST	32
#define STACK_SIZE	(256 << 10)
#define MAX_DRAWN	4
#define MAX_LISTENERS	(2 * MAX_DRAWN + 2)
#define MAX_FRAMES	(PERF_MAX_STACK_DEPTH + PERF_MAX_CONTEXTS_PER_STACK)

#define COMMON_TYPES	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
			 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |		\
			 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |	\
			 PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_CGROUP)
#define RARE_TYPES	(PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER |			\
			 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT |			\
			 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |		\
			 PERF_SAMPLE_REGS_INTR)

/* The bits of common_flags that tell the context, and not a need to schedule. */
#define CONTEXT_FLAGS	0xd9

/* The C library's system call stubs are known to leave the frame pointer alone. */
#ifdef __x86_64__
#define STUBS_KEEP_FRAME true
#else
#define STUBS_KEEP_FRAME false
#endif

/* A tracepoint may be hit in an NMI, where no other clock is allowed. */
static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW };

/*
 * The leader is the task of the per-task events. It starts the thread once
 * they are open, so the thread inherits them. The outsider is the test itself.
 * All share memory and files, and only one of them runs at a time.
 */
enum { LEADER, THREAD, OUTSIDER, NR_ACTORS };

struct actor {
	struct {
		pid_t pid, tid;
	} outer, inner;		/* in the test's pid namespace, and in the leader's */
	int go;
	void *stack;		/* its top */
};

struct hit {
	int actor, cpu, depth;
	struct tp_payload payload;
	__u64 before[ARRAY_SIZE(clocks)], after[ARRAY_SIZE(clocks)];
	void *frame, *caller;

	/* What the first listener to report it said; the others must agree. */
	enum { UNSEEN, BY_ORIGINAL, BY_COPY } inherited;
	__u64 ip;
	__u64 nr_ips, ips[MAX_FRAMES];
};

enum shape { CPU_WIDE, TASK, TASK_ON_CPU, INHERITED, NR_SHAPES };
enum filter { NO_FILTER, KEY_BELOW, PID_IS, CPU_IS, NR_FILTERS };

struct listener {
	struct perf_event_attr attr;
	enum shape shape;
	int cpu, clock;
	enum filter filter;
	unsigned int operand;
	bool inside;		/* opened by the leader, in its pid namespace */
	bool reference;		/* supplies the whole callchain of each hit */
	struct listener *twin_of;
	struct listener *output;	/* owns the ring */

	int fd;
	struct tp_ring ring;
	__u64 id, count, time[2];

	/* The samples of the current burst */
	int nr_records;
	union tp_record records[MAX_BURST];
};

static struct {
	const struct tp_source *source;
	int id;
	struct tp_field type, flags, preempt_count, pid;
	struct tp_field fields[TP_MAX_FIELDS], strings[TP_MAX_STRINGS], last;
} event;

static struct actor actors[NR_ACTORS];
static struct listener listeners[MAX_LISTENERS];
static struct hit hits[MAX_BURST];
static int nr_listeners, nr_hits, round_nr, nr_compared;
static bool own_namespace;

static void (*job)(struct actor *a);
static int job_done;

static void run(struct actor *a, void (*fn)(struct actor *))
{
	eventfd_t value;

	if (a == &actors[OUTSIDER])
		return fn(a);
	job = fn;
	tp_must(eventfd_write(a->go, 1));
	if (poll(&(struct pollfd) { job_done, POLLIN }, 1, TP_PATIENCE / TP_MSEC) != 1)
		tp_die("round %d: task %td does not answer", round_nr, a - actors);
	tp_must(eventfd_read(job_done, &value));
}

static int actor_main(void *arg)
{
	struct actor *a = arg;
	eventfd_t value;

	tp_must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	for (;;) {
		tp_must(eventfd_read(a->go, &value));
		job(a);
		tp_must(eventfd_write(job_done, 1));
	}
	return 0;
}

static void start_actor(struct actor *a, int flags)
{
	tp_must(clone(actor_main, a->stack, CLONE_VM | CLONE_FILES | flags, a));
}

static void start_thread(struct actor *leader)
{
	start_actor(&actors[THREAD], CLONE_THREAD | CLONE_SIGHAND);
}

static void identify(struct actor *a)
{
	char link[64] = "";

	tp_must(readlink("/proc/thread-self", link, sizeof(link) - 1));
	if (sscanf(link, "%d/task/%d", &a->outer.pid, &a->outer.tid) != 2)
		tp_die("/proc/thread-self is '%s'", link);

	a->inner.pid = syscall(__NR_getpid);
	a->inner.tid = syscall(__NR_gettid);
	if (own_namespace && a == &actors[OUTSIDER])
		memset(&a->inner, 0, sizeof(a->inner));
}

/* Hand each record in a ring to the listener that wrote it. */
static void collect(struct listener *owner)
{
	union tp_record rec;

	while (tp_next(&owner->ring, &rec)) {
		struct listener *to = owner;

		for (struct listener *l = listeners; l < listeners + nr_listeners; l++) {
			if (l != owner && l->output == owner && rec.words[1] == l->id)
				to = l;
		}
		if (to->nr_records == MAX_BURST)
			tp_die("round %d: more samples than hits", round_nr);
		memcpy(&to->records[to->nr_records++], &rec, rec.header.size);
	}
}

/* Fire from under h->depth frames that return to h->caller. */
static noinline void descend(struct hit *h, int depth)
{
	/* Asking for the frame's address makes sure that there is a frame. */
	h->frame = __builtin_frame_address(0);
	h->caller = __builtin_return_address(0);
	if (depth)
		descend(h, depth - 1);
	else
		event.source->fire(&h->payload);
	asm volatile("" ::: "memory");	/* not a tail call */
}

static void fire_burst(struct actor *a)
{
	tp_pin(0, hits[0].cpu);
	for (struct hit *h = hits; h < hits + nr_hits; h++) {
		for (int i = 0; i < ARRAY_SIZE(clocks); i++)
			h->before[i] = tp_clock(clocks[i]);
		descend(h, h->depth);
		for (int i = 0; i < ARRAY_SIZE(clocks); i++)
			h->after[i] = tp_clock(clocks[i]);

		for (struct listener *l = listeners; l < listeners + nr_listeners; l++) {
			if (l->output == l)
				collect(l);
		}
	}
}

static void draw_burst(void)
{
	int actor = tp_one_in(2) ? LEADER : tp_below(NR_ACTORS);
	int cpu = hits[0].cpu ^ tp_one_in(4);

	nr_hits = 1 + tp_below(event.source->slow ? MAX_BURST / 8 : MAX_BURST);
	for (struct hit *h = hits; h < hits + nr_hits; h++) {
		struct tp_payload *p = &h->payload;
		int len = tp_below(tp_one_in(2) ? 15 : sizeof(p->text) - 1);

		*h = (struct hit) { .actor = actor, .cpu = cpu, .depth = 1 + tp_below(4) };
		p->key = TP_KEY_BASE + tp_below(TP_KEYS);
		p->noise = tp_random();
		strcpy(p->text, TP_TEXT_MARK);
		for (int i = 1; i <= len; i++)
			p->text[i] = 'a' + tp_below(26);
	}
}

static void draw_sampling(struct listener *l)
{
	struct perf_event_attr *attr = &l->attr;

	attr->sample_type = tp_random() & COMMON_TYPES;
	if (tp_one_in(2))
		attr->sample_type |= PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (tp_one_in(5))
		attr->sample_type |= tp_random() & RARE_TYPES;
	/* What perf record asks for has its own path. */
	if (tp_one_in(3)) {
		attr->sample_type &= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID;
		attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	}
	attr->sample_period = tp_one_in(3) ? 2 + tp_below(4) : 1;

	/* Tasks swap inherited events, with their counts and what is left of a period. */
	if (l->shape == INHERITED) {
		attr->sample_type &= ~PERF_SAMPLE_READ;
		if (!(attr->sample_type & PERF_SAMPLE_PERIOD))
			attr->sample_period = 1;
	}

	if (attr->sample_type & PERF_SAMPLE_REGS_USER)
		attr->sample_regs_user = 1;
	if (attr->sample_type & PERF_SAMPLE_REGS_INTR)
		attr->sample_regs_intr = 1;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		attr->sample_stack_user = 64;

	attr->exclude_callchain_kernel = tp_one_in(4);
	attr->exclude_callchain_user = tp_one_in(4);
	attr->sample_max_stack = tp_one_in(2) ? 0 : 1 + tp_below(12);
	attr->sample_id_all = tp_one_in(2);
	attr->write_backward = tp_one_in(6);

	attr->use_clockid = !tp_one_in(4);
	l->clock = tp_below(ARRAY_SIZE(clocks));
	if (attr->use_clockid)
		attr->clockid = clocks[l->clock];
}

static struct listener *add_listener(enum shape shape, int cpu)
{
	struct listener *l = &listeners[nr_listeners++];

	*l = (struct listener) { .attr = tp_counter(event.id), .shape = shape, .cpu = cpu };
	l->attr.disabled = 1;
	l->attr.inherit = shape == INHERITED;
	l->output = l;
	return l;
}

static void add_twin(struct listener *l)
{
	struct listener *twin = &listeners[nr_listeners++];
	bool share_ring = tp_one_in(3);

	if (share_ring)
		l->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
	*twin = *l;
	twin->twin_of = l;
	twin->output = twin;
	if (share_ring && tp_one_in(2))
		twin->output = l;
	else if (share_ring)
		l->output = twin;
}

static void draw_listeners(void)
{
	bool twins = tp_one_in(2), counters = tp_one_in(6), callchains = tp_one_in(5);
	int nr = tp_one_in(4) ? 1 : 1 + tp_below(MAX_DRAWN);
	__u64 types = 0;

	for (nr_listeners = 0; nr--;) {
		enum shape shape = tp_below(NR_SHAPES);
		struct listener *l = add_listener(shape, shape == TASK ? -1 : tp_below(2));

		l->inside = tp_one_in(2);
		l->attr.exclude_kernel = tp_one_in(10);
		l->attr.exclude_user = tp_one_in(10);	/* means nothing to a tracepoint */
		l->filter = tp_one_in(2) ? NO_FILTER : tp_below(NR_FILTERS);
		if (l->filter == KEY_BELOW && !event.source->key)
			l->filter = NO_FILTER;
		l->operand = l->filter == KEY_BELOW ? TP_KEY_BASE + tp_below(TP_KEYS) : tp_below(2);
		if (counters || tp_one_in(6))
			continue;

		draw_sampling(l);
		if (callchains)
			l->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		types |= l->attr.sample_type;
		if (twins)
			add_twin(l);
	}

	for (int cpu = 0; cpu < 2 && (types & PERF_SAMPLE_CALLCHAIN); cpu++) {
		struct listener *l = add_listener(CPU_WIDE, cpu);

		l->reference = true;
		l->attr.sample_period = 1;
		l->attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	}
}

static void open_listeners(struct actor *a)
{
	bool inside = a == &actors[LEADER];
	pid_t task = inside ? 0 : actors[LEADER].outer.pid;

	for (struct listener *l = listeners; l < listeners + nr_listeners; l++) {
		if (l->inside == inside)
			l->fd = tp_open(l->attr, l->shape == CPU_WIDE ? -1 : task, l->cpu, -1);
	}
}

static void set_filter(struct listener *l)
{
	const struct tp_source *source = event.source;
	const char *ours = l->shape == CPU_WIDE || source->always_filter ? source->ours : NULL;
	char drawn[64] = "";

	if (l->filter == KEY_BELOW)
		sprintf(drawn, "%s < %u", source->key, l->operand);
	else if (l->filter == PID_IS)
		sprintf(drawn, "common_pid == %d", actors[l->operand].outer.tid);
	else if (l->filter == CPU_IS)
		sprintf(drawn, "CPU == %u", l->operand);

	if (ours || *drawn)
		tp_set_filter(l->fd, "%s%s%s", ours ?: "", ours && *drawn ? " && " : "", drawn);
}

static void start_listeners(void)
{
	struct listener *l, *end = listeners + nr_listeners;

	/* In a small ring records often straddle pages, and land on older ones. */
	for (l = listeners; l < end; l++) {
		if (l->output == l)
			l->ring = tp_map(l->fd, 1 + tp_one_in(4), l->attr.write_backward);
	}

	for (l = listeners; l < end; l++) {
		if (l->output != l)
			tp_must(ioctl(l->fd, PERF_EVENT_IOC_SET_OUTPUT, l->output->fd));
		l->id = tp_event_id(l->fd);
		set_filter(l);

		/* With no owner, O_ASYNC sends no signal. */
		if (l->twin_of && (l->attr.inherit || tp_one_in(4)))
			tp_must(fcntl(l->fd, F_SETFL, O_ASYNC));
		else if (l->twin_of)
			tp_must(ioctl(l->fd, PERF_EVENT_IOC_REFRESH, 1 << 30));
		tp_enable(l->fd);
	}
}

static bool receives(const struct listener *l, const struct hit *h)
{
	if (l->cpu >= 0 && l->cpu != h->cpu)
		return false;
	if (l->shape != CPU_WIDE && h->actor != LEADER &&
	    !(l->shape == INHERITED && h->actor == THREAD))
		return false;
	if (l->attr.exclude_kernel && !event.source->user_regs)
		return false;

	switch (l->filter) {
	case KEY_BELOW:
		return h->payload.key < l->operand;
	case PID_IS:
		return h->actor == l->operand;
	case CPU_IS:
		return h->cpu == l->operand;
	default:
		return true;
	}
}

static void describe(const struct listener *l)
{
	const struct perf_event_attr *attr = &l->attr;

	fprintf(stderr, "# round %d, listener %td of %d%s: shape %d, cpu %d, filter %d\n",
		round_nr, l - listeners, nr_listeners, l->twin_of ? " (a twin)" : "",
		l->shape, l->cpu, l->filter);
	fprintf(stderr, "# sample_type %#llx, period %llu, clock %d, inside %d, namespace %d\n",
		attr->sample_type, attr->sample_period, attr->use_clockid ? attr->clockid : -1,
		l->inside, own_namespace);
}

/* An assertion about listener l. */
#define CHECK(op, expected, seen)	({ ASSERT_##op(expected, seen) describe(l); })

/* The same about a field of its sample, which is zero if it is absent. */
#define CHECK_FIELD(flag, expected, seen) \
	CHECK(EQ, l->attr.sample_type & PERF_SAMPLE_##flag ? (expected) : 0, seen)

static void check_raw(struct __test_metadata *_metadata, const struct listener *l,
		      const struct hit *h, const struct tp_sample *s)
{
	const struct tp_source *source = event.source;
	unsigned int end = event.last.offset + event.last.size;
	const char *raw = s->raw;

	CHECK(LE, end, s->raw_size);
	CHECK(EQ, event.id, tp_value(raw, event.type));
	CHECK(EQ, actors[h->actor].outer.tid, tp_value(raw, event.pid));
	if (!source->trap) {
		CHECK(EQ, 0, tp_value(raw, event.flags) & CONTEXT_FLAGS);
		CHECK(GE, 1, tp_value(raw, event.preempt_count) & 0xf);
	}

	for (int i = 0; i < TP_MAX_FIELDS && source->fields[i]; i++) {
		if (source->global_pids && own_namespace)
			break;
		CHECK(EQ, h->payload.values[i], tp_value(raw, event.fields[i]));
	}

	for (int i = 0; i < TP_MAX_STRINGS && source->strings[i]; i++) {
		__u32 loc = tp_value(raw, event.strings[i]), offset = loc & 0xffff, len = loc >> 16;

		CHECK(LE, end, offset);
		CHECK(LT, strlen(h->payload.text), len);
		end = offset + len;
		CHECK(LE, end, s->raw_size);
		CHECK(EQ, 0, strcmp(h->payload.text, raw + offset));
	}

	/* No more than padding follows, and it holds no stale bytes. */
	CHECK(GT, end + 2 * sizeof(__u64), s->raw_size);
	while (end < s->raw_size)
		CHECK(EQ, 0, raw[end++]);
}

static void check_reference(struct __test_metadata *_metadata, const struct listener *l,
			    struct hit *h, const struct tp_sample *s)
{
	int user = 0, callers = 0;

	CHECK(LT, 1, s->nr_ips);
	CHECK(GE, MAX_FRAMES, s->nr_ips);
	CHECK(EQ, event.source->user_regs ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL, s->ips[0]);
	for (int i = 0; i < s->nr_ips; i++) {
		user += s->ips[i] == PERF_CONTEXT_USER;
		callers += s->ips[i] == (unsigned long)h->caller;
	}
	CHECK(EQ, 1, user);
	if (STUBS_KEEP_FRAME)
		CHECK(EQ, h->depth, callers);

	h->nr_ips = s->nr_ips;
	memcpy(h->ips, s->ips, s->nr_ips * sizeof(*s->ips));
}

/* The callchain is the reference's, less what the listener excludes or cuts off. */
static void check_callchain(struct __test_metadata *_metadata, const struct listener *l,
			    const struct hit *h, const struct tp_sample *s)
{
	unsigned int frames = 0, max = l->attr.sample_max_stack ?: UINT_MAX, n = 0;
	bool excluded = false;

	for (const __u64 *ip = h->ips; ip < h->ips + h->nr_ips; ip++) {
		if (*ip == PERF_CONTEXT_KERNEL)
			excluded = l->attr.exclude_callchain_kernel;
		else if (*ip == PERF_CONTEXT_USER)
			excluded = l->attr.exclude_callchain_user;
		if (excluded || (*ip < PERF_CONTEXT_MAX && frames++ >= max))
			continue;
		CHECK(LT, n, s->nr_ips);
		CHECK(EQ, *ip, s->ips[n++]);
	}
	CHECK(EQ, n, s->nr_ips);
}

static void check_time(struct __test_metadata *_metadata, struct listener *l,
		       const struct hit *h, __u64 time)
{
	if (l->attr.use_clockid) {
		CHECK(LE, h->before[l->clock], time);
		CHECK(GE, h->after[l->clock], time);
	} else {
		/* User space cannot read this clock, which is per CPU. */
		CHECK(LT, 0, time);
		CHECK(LE, l->time[h->cpu], time);
		l->time[h->cpu] = time;
	}
}

static void check_sample(struct __test_metadata *_metadata, struct listener *l,
			 struct hit *h, const struct tp_sample *s)
{
	const struct actor *a = &actors[h->actor];
	bool user = event.source->user_regs;
	__u64 type = l->attr.sample_type;

	CHECK(EQ, user ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL, s->misc);
	CHECK_FIELD(IDENTIFIER, l->id, s->identifier);
	CHECK_FIELD(TID, l->inside ? a->inner.pid : a->outer.pid, s->pid);
	CHECK_FIELD(TID, l->inside ? a->inner.tid : a->outer.tid, s->tid);
	CHECK_FIELD(ADDR, 0, s->addr);
	CHECK_FIELD(ID, l->id, s->id);
	CHECK_FIELD(CPU, h->cpu, s->cpu);
	CHECK_FIELD(CPU, 0, s->cpu_reserved);
	CHECK_FIELD(PERIOD, 1, s->period);
	CHECK_FIELD(READ, l->count, s->count);
	CHECK_FIELD(STACK_USER, l->attr.sample_stack_user, s->stack_size);
	CHECK_FIELD(WEIGHT, 0, s->weight);
	CHECK_FIELD(TRANSACTION, 0, s->transaction);
	CHECK(EQ, !!(type & PERF_SAMPLE_REGS_USER), !!s->user_abi);

	/* Either task may hold the inherited copy, whose id is later than all. */
	if (l->shape != INHERITED || s->stream_id <= l->id) {
		CHECK_FIELD(STREAM_ID, l->id, s->stream_id);
	} else {
		for (int i = 0; i < nr_listeners; i++)
			CHECK(LT, listeners[i].id, s->stream_id);
	}

	/* But it holds the copies of all the events, or of none. */
	if (l->shape == INHERITED && (type & PERF_SAMPLE_STREAM_ID)) {
		int by = s->stream_id == l->id ? BY_ORIGINAL : BY_COPY;

		h->inherited = h->inherited ?: by;
		CHECK(EQ, h->inherited, by);
	}

	if (type & PERF_SAMPLE_IP) {
		h->ip = h->ip ?: s->ip;
		CHECK(NE, 0, s->ip);
		CHECK(EQ, h->ip, s->ip);
		if (h->nr_ips)
			CHECK(EQ, h->ips[1], s->ip);
	}
	if (type & PERF_SAMPLE_TIME)
		check_time(_metadata, l, h, s->time);
	if (type & PERF_SAMPLE_RAW)
		check_raw(_metadata, l, h, s);
	if (l->reference)
		check_reference(_metadata, l, h, s);
	else if (type & PERF_SAMPLE_CALLCHAIN)
		check_callchain(_metadata, l, h, s);
}

/* Whatever is not per event, down to the padding inside the raw data. */
static void check_twins(struct __test_metadata *_metadata, const struct listener *l,
			const union tp_record *rec, const union tp_record *twin_rec)
{
	struct tp_sample s = tp_parse(rec, l->attr.sample_type);
	struct tp_sample twin = tp_parse(twin_rec, l->attr.sample_type);

	CHECK(EQ, twin_rec->header.size, rec->header.size);
	CHECK(EQ, twin.raw_size, s.raw_size);
	CHECK(EQ, 0, memcmp(twin.raw, s.raw, s.raw_size));
	CHECK(EQ, twin.user_abi, s.user_abi);
	CHECK(EQ, twin.user_reg, s.user_reg);
	CHECK(EQ, twin.stack_used, s.stack_used);
	CHECK(EQ, 0, memcmp(twin.stack, s.stack, s.stack_used));
	CHECK(EQ, twin.data_src, s.data_src);
	CHECK(EQ, twin.intr_abi, s.intr_abi);
	CHECK(EQ, twin.intr_reg, s.intr_reg);
	CHECK(EQ, twin.cgroup, s.cgroup);
}

static void check_listener(struct __test_metadata *_metadata, struct listener *l)
{
	__u64 period = l->attr.sample_period;
	int checked = 0;

	/* With this field a hit is a sample, whatever the period. */
	if (l->attr.sample_type & PERF_SAMPLE_PERIOD)
		period = 1;

	for (struct hit *h = hits; h < hits + nr_hits; h++) {
		struct tp_sample s;

		if (!receives(l, h))
			continue;
		l->count++;
		if (!period || l->count % period)
			continue;

		CHECK(LT, checked, l->nr_records);
		s = tp_parse(&l->records[checked++], l->attr.sample_type);
		check_sample(_metadata, l, h, &s);
		nr_compared++;
	}
	CHECK(EQ, checked, l->nr_records);
}

static void check_burst(struct __test_metadata *_metadata)
{
	struct listener *l, *end = listeners + nr_listeners;

	/* The references were added last, and are needed first. */
	for (l = end; l-- > listeners;)
		check_listener(_metadata, l);

	for (l = listeners; l < end; l++) {
		for (int i = 0; l->twin_of && i < l->nr_records; i++)
			check_twins(_metadata, l->twin_of, &l->twin_of->records[i], &l->records[i]);
	}

	for (l = listeners; l < end; l++)
		l->nr_records = 0;
}

static void run_round(struct __test_metadata *_metadata)
{
	struct actor *leader = &actors[LEADER];

	own_namespace = tp_one_in(2);
	draw_listeners();

	start_actor(leader, SIGCHLD | (own_namespace ? CLONE_NEWPID : 0));
	run(leader, identify);
	run(leader, open_listeners);
	run(&actors[OUTSIDER], open_listeners);
	run(leader, start_thread);
	run(&actors[THREAD], identify);
	run(&actors[OUTSIDER], identify);
	start_listeners();

	for (int i = 0; i < BURSTS; i++) {
		draw_burst();
		tp_pin(0, hits[0].cpu);
		run(&actors[hits[0].actor], fire_burst);
		check_burst(_metadata);
	}

	for (struct listener *l = listeners; l < listeners + nr_listeners; l++) {
		CHECK(EQ, l->count, tp_count(l->fd));
		if (l->output == l)
			tp_unmap(&l->ring);
		close(l->fd);
	}
	tp_must(kill(leader->outer.pid, SIGKILL));
	tp_must(waitpid(leader->outer.pid, NULL, 0));
}

static void find_event(const struct tp_source *source)
{
	const char *name = source->name;

	event.source = source;
	event.id = tp_id(name);
	event.type = tp_field(name, "common_type");
	event.flags = tp_field(name, "common_flags");
	event.preempt_count = tp_field(name, "common_preempt_count");
	event.pid = tp_field(name, "common_pid");
	event.last = tp_field(name, source->last);

	for (int i = 0; i < TP_MAX_FIELDS && source->fields[i]; i++) {
		event.fields[i] = tp_field(name, source->fields[i]);

		/* Of an array of longs, the first */
		if (event.fields[i].size > sizeof(__u64))
			event.fields[i].size = tp_kernel_long();
	}
	for (int i = 0; i < TP_MAX_STRINGS && source->strings[i]; i++)
		event.strings[i] = tp_field(name, source->strings[i]);
}

FIXTURE(records) {
	bool kprobe;
};

FIXTURE_VARIANT(records) {
	const struct tp_source *source;
	unsigned int stream;
};

FIXTURE_VARIANT_ADD(records, fixed)		{ &tp_source_fixed, 0 };
FIXTURE_VARIANT_ADD(records, strings)		{ &tp_source_strings, 1 };
FIXTURE_VARIANT_ADD(records, raw_syscall)	{ &tp_source_raw_syscall, 2 };
FIXTURE_VARIANT_ADD(records, syscall_enter)	{ &tp_source_syscall_enter, 3 };
FIXTURE_VARIANT_ADD(records, syscall_exit)	{ &tp_source_syscall_exit, 4 };
FIXTURE_VARIANT_ADD(records, syscall_string)	{ &tp_source_syscall_string, 5 };
FIXTURE_VARIANT_ADD(records, kprobe)		{ &tp_source_kprobe, 6 };

FIXTURE_SETUP(records)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (access("/proc/self/ns/pid", F_OK))
		SKIP(return, "needs CONFIG_PID_NS");
	if (variant->source->native_only && tp_kernel_long() != sizeof(long))
		SKIP(return, "the kernel hits no %s for a compat task", variant->source->name);

	self->kprobe = variant->source == &tp_source_kprobe && tp_has_kprobes();
	if (self->kprobe)
		tp_kprobe_add(TP_SOURCE_KPROBE_ARGS);
	if (!tp_exists(variant->source->name))
		SKIP(return, "needs the event %s", variant->source->name);
}

FIXTURE_TEARDOWN_PARENT(records)
{
	if (self->kprobe)
		tp_kprobe_remove();
}

TEST_F_TIMEOUT(records, random, 120)
{
	tp_seed(variant->stream);
	find_event(variant->source);
	tp_hold(variant->source->name);

	job_done = tp_must(eventfd(0, 0));
	for (struct actor *a = actors; a < &actors[OUTSIDER]; a++) {
		void *stack = malloc(STACK_SIZE);

		ASSERT_TRUE(!!stack);
		a->stack = stack + STACK_SIZE;
		a->go = tp_must(eventfd(0, 0));
	}

	for (round_nr = 0; round_nr < ROUNDS; round_nr++)
		run_round(_metadata);

	TH_LOG("%d samples compared", nr_compared);
	EXPECT_LT(ROUNDS, nr_compared);
}

FIXTURE(cgroup) {
	struct tp_cgroup group;
};

FIXTURE_SETUP(cgroup)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (!tp_cgroup_create(&self->group))
		SKIP(return, "needs the perf_event cgroup controller");
}

FIXTURE_TEARDOWN_PARENT(cgroup)
{
	tp_cgroup_remove(&self->group);
}

/* The rounds above stay in one cgroup. A cgroup's id is the number of its inode. */
TEST_F(cgroup, follows_the_task)
{
	struct perf_event_attr attr = tp_sampler(tp_id(TP_PRCTL), 1, PERF_SAMPLE_CGROUP);
	struct tp_ring ring = tp_map(tp_open(attr, 0, -1, -1), 1, false);
	union tp_record outside, inside;
	struct stat dir;

	tp_must(stat(self->group.path, &dir));
	tp_hit(1);
	close(tp_cgroup_open(&self->group, tp_counter(attr.config), getpid()));
	tp_hit(1);

	ASSERT_TRUE(tp_next(&ring, &outside));
	ASSERT_TRUE(tp_next(&ring, &inside));
	EXPECT_NE(dir.st_ino, tp_parse(&outside, attr.sample_type).cgroup);
	EXPECT_EQ(dir.st_ino, tp_parse(&inside, attr.sample_type).cgroup);
}

TEST_HARNESS_MAIN
