// SPDX-License-Identifier: GPL-2.0
/*
 * Event filters, held against the test's own evaluation: integer operators,
 * random expressions, elements of arrays, and strings behind pointers.
 *
 * Set TP_SEED for other expressions.
 */
#define _GNU_SOURCE

#include <fnmatch.h>

#include <sys/stat.h>

#include "kselftest_harness.h"
#include "lib/kprobe.h"
#include "lib/random.h"

#define RAW_SYSCALL	"raw_syscalls/sys_enter"
#define INSTANCE	TP_TRACEFS "/instances/perf_selftest"

enum op_id { EQ, NE, LT, LE, GT, GE, AND, NR_OPS };

static const char *const op_names[] = { "==", "!=", "<", "<=", ">", ">=", "&" };

struct field {
	const char *name;
	int bits;
	bool is_signed;
	int arg;		/* the value of fire_values() that it is cut from */
};

/* Narrow fields have neighbours on both sides, for a wide load to trip over. */
#define SCALAR_ARGS	"sq=+u0($arg2):s64 ub=+u28($arg2):u8 sb=+u29($arg2):s8 "	\
			"uw=+u24($arg2):u16 sl=+u16($arg2):s32 sw=+u26($arg2):s16 "	\
			"ul=+u20($arg2):u32 uq=+u8($arg2):u64"

/* The values are in memory, because an argument may have only 32 bits. */
static void fire_values(const __u64 *values)
{
	struct {
		__u64 sq, uq;
		__u32 sl, ul;
		__u16 uw, sw;
		__u8 ub, sb;
	} fields = {
		.sq = values[0], .ub = values[1], .sb = values[2], .uw = values[3],
		.sl = values[1], .sw = values[0], .ul = values[2], .uq = values[3],
	};

	tp_prctl((unsigned long)&fields, 0, 0, 0);
}

static const struct field scalars[] = {
	{ "sq", 64, true, 0 }, { "ub", 8, false, 1 }, { "sb", 8, true, 2 },
	{ "uw", 16, false, 3 }, { "sl", 32, true, 1 }, { "sw", 16, true, 0 },
	{ "ul", 32, false, 2 }, { "uq", 64, false, 3 },
};

#define NR_EDGES	9

/* Where a comparison of the wrong width or sign goes wrong. */
static __u64 edge(const struct field *f, int i)
{
	__u64 top = 1ULL << (f->bits - 1);
	const __u64 edges[NR_EDGES] = {
		0, 1, top - 1, top, top + 1, -2, -1,
		1ULL << f->bits / 2,	/* zero in the next smaller type */
		2 * top + 1,		/* does not fit, and is taken as 1 */
	};

	return edges[i];
}

/* @value converted to the field's type, and widened again. */
static __u64 convert(const struct field *f, __u64 value)
{
	int shift = 64 - f->bits;

	if (f->is_signed)
		return (__s64)(value << shift) >> shift;
	return value << shift >> shift;
}

static bool evaluate(const struct field *f, __u64 value, enum op_id op, __u64 constant)
{
	__u64 a = convert(f, value), b = convert(f, constant);
	bool less = f->is_signed ? (__s64)a < (__s64)b : a < b;

	switch (op) {
	case EQ:
		return a == b;
	case NE:
		return a != b;
	case LT:
		return less;
	case LE:
		return less || a == b;
	case GT:
		return !less && a != b;
	case GE:
		return !less;
	default:
		return a & b;
	}
}

static char *print_predicate(char *to, const struct field *f, enum op_id op, __u64 constant)
{
	return to + sprintf(to, f->is_signed ? "%s %s %lld" : "%s %s %#llx",
			    f->name, op_names[op], constant);
}

/* A counter with a filter, and the count that it should have. */
struct check {
	char filter[2048];
	int fd;
	__u64 count;
};

static void check_open(struct check *c, int id)
{
	c->fd = tp_open(tp_counter(id), 0, -1, -1);
	tp_set_filter(c->fd, "%s", c->filter);

	/* The ioctl itself may have been a hit. */
	c->count = tp_count(c->fd);
}

/* Did the filter do the right thing with the latest hit? */
static bool check_hit(struct check *c, bool match)
{
	c->count += match;
	return tp_count(c->fd) == c->count;
}

/*
 * Try every operator with every edge as the constant and as the value. @fire
 * causes one hit of event @id with the field set to a value, or to as much of it
 * as it can pass, and returns that.
 */
static void check_operators(struct __test_metadata *_metadata, int id, const char *prefix,
			    const struct field *f, __u64 (*fire)(const struct field *, __u64))
{
	static struct check checks[NR_OPS * NR_EDGES];
	int i;

	for (i = 0; i < ARRAY_SIZE(checks); i++) {
		print_predicate(stpcpy(checks[i].filter, prefix), f, i % NR_OPS,
				edge(f, i / NR_OPS));
		check_open(&checks[i], id);
	}

	for (int v = 0; v < NR_EDGES; v++) {
		__u64 value = fire(f, edge(f, v));

		for (i = 0; i < ARRAY_SIZE(checks); i++) {
			bool match = evaluate(f, value, i % NR_OPS, edge(f, i / NR_OPS));

			ASSERT_TRUE(check_hit(&checks[i], match))
				TH_LOG("'%s' should be %d for %#llx", checks[i].filter, match,
				       value);
		}
	}

	for (i = 0; i < ARRAY_SIZE(checks); i++)
		close(checks[i].fd);
}

FIXTURE(kprobe) {
	int id;
};

FIXTURE_SETUP(kprobe)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (!tp_has_kprobes())
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");
}

FIXTURE_TEARDOWN_PARENT(kprobe)
{
	tp_kprobe_remove();
}

static int add_probe(const char *args)
{
	tp_kprobe_add(args);
	tp_hold(TP_KPROBE);
	return tp_id(TP_KPROBE);
}

static __u64 fire_scalar(const struct field *f, __u64 value)
{
	__u64 args[4] = { ~value, ~value, ~value, ~value };

	args[f->arg] = value;
	fire_values(args);
	return value;
}

TEST_F_TIMEOUT(kprobe, operators, 120)
{
	self->id = add_probe(SCALAR_ARGS);
	for (int i = 0; i < ARRAY_SIZE(scalars); i++)
		check_operators(_metadata, self->id, "", &scalars[i], fire_scalar);
}

/*
 * The functions that draw an expression print it at *@to, and return its truth
 * table: bit n is its value for inputs[n].
 */
static __u64 inputs[64][4];

static __u64 draw_or(char **to, int predicates);

static __u64 draw_predicate(char **to)
{
	const struct field *f = &scalars[tp_below(ARRAY_SIZE(scalars))];
	enum op_id op = tp_below(NR_OPS);
	__u64 constant, truth = 0;

	/* Now and then one that is evaluated in another way. */
	if (tp_one_in(8)) {
		bool equal = tp_one_in(2);

		if (tp_one_in(2))
			*to += sprintf(*to, "COMM %s \"filtered\"", equal ? "==" : "!=");
		else
			*to += sprintf(*to, "CPU %s 1", equal ? "==" : "!=");
		return equal ? ~0ULL : 0;
	}

	constant = convert(f, inputs[tp_below(ARRAY_SIZE(inputs))][f->arg]);
	*to = print_predicate(*to, f, op, constant);
	for (int n = 0; n < ARRAY_SIZE(inputs); n++)
		truth |= (__u64)evaluate(f, inputs[n][f->arg], op, constant) << n;
	return truth;
}

static __u64 draw_factor(char **to, int predicates)
{
	bool negate = tp_one_in(3);
	__u64 truth;

	if (predicates == 1 && !negate)
		return draw_predicate(to);

	*to = stpcpy(*to, negate ? "!(" : "(");
	truth = predicates == 1 ? draw_predicate(to) : draw_or(to, predicates);
	*to = stpcpy(*to, ")");
	return negate ? ~truth : truth;
}

static __u64 draw_and(char **to, int predicates)
{
	int most = tp_one_in(3) || predicates == 1 ? 1 : predicates - 1;
	__u64 truth = ~0ULL;

	for (;;) {
		int n = 1 + tp_below(most < predicates ? most : predicates);

		truth &= draw_factor(to, n);
		predicates -= n;
		if (!predicates)
			return truth;
		*to = stpcpy(*to, " && ");
	}
}

static __u64 draw_or(char **to, int predicates)
{
	int most = tp_one_in(4) ? 1 : predicates;
	__u64 truth = 0;

	for (;;) {
		int n = 1 + tp_below(most < predicates ? most : predicates);

		truth |= draw_and(to, n);
		predicates -= n;
		if (!predicates)
			return truth;
		*to = stpcpy(*to, " || ");
	}
}

static void draw_inputs(void)
{
	for (int n = 0; n < ARRAY_SIZE(inputs); n++) {
		for (int i = 0; i < 4; i++) {
			const struct field *f = &scalars[tp_below(ARRAY_SIZE(scalars))];

			inputs[n][i] = tp_one_in(4) ? tp_random() : edge(f, tp_below(NR_EDGES));
		}
	}
}

TEST_F_TIMEOUT(kprobe, expressions, 120)
{
	static struct check checks[50];
	__u64 truths[ARRAY_SIZE(checks)];
	int i;

	tp_seed(0);
	tp_pin(0, 1);
	tp_must(prctl(PR_SET_NAME, "filtered"));
	self->id = add_probe(SCALAR_ARGS);

	for (int batch = 0; batch < 10; batch++) {
		draw_inputs();
		for (i = 0; i < ARRAY_SIZE(checks); i++) {
			char *to = checks[i].filter;

			truths[i] = draw_or(&to, 1 + tp_below(tp_one_in(4) ? 32 : 8));
			check_open(&checks[i], self->id);
		}

		for (int n = 0; n < ARRAY_SIZE(inputs); n++) {
			__u64 *in = inputs[n];

			fire_values(in);
			for (i = 0; i < ARRAY_SIZE(checks); i++)
				ASSERT_TRUE(check_hit(&checks[i], truths[i] >> n & 1))
					TH_LOG("'%s' should be %lld for %#llx %#llx %#llx %#llx",
					       checks[i].filter, truths[i] >> n & 1,
					       in[0], in[1], in[2], in[3]);
		}

		for (i = 0; i < ARRAY_SIZE(checks); i++)
			close(checks[i].fd);
	}
}

/* A filter's gate counts only if those of all the listeners before it have rejected the hit. */
TEST_F_TIMEOUT(kprobe, alone, 120)
{
	struct check c;

	tp_seed(1);
	tp_pin(0, 1);
	tp_must(prctl(PR_SET_NAME, "filtered"));
	self->id = add_probe(SCALAR_ARGS);
	draw_inputs();

	for (int i = 0; i < 100; i++) {
		char *to = c.filter;
		__u64 truth = draw_or(&to, 1 + tp_below(4));

		check_open(&c, self->id);
		for (int n = 0; n < ARRAY_SIZE(inputs); n++) {
			fire_values(inputs[n]);
			ASSERT_TRUE(check_hit(&c, truth >> n & 1))
				TH_LOG("'%s' should be %lld for input %d", c.filter,
				       truth >> n & 1, n);
		}
		close(c.fd);
	}
}

/* Change @name here and there: into another name, or with @tokens into a pattern. */
static void draw_variant(char *to, const char *name, const char *const *tokens, int nr)
{
	for (; *name && !tp_one_in(24); name++) {
		if (!tp_one_in(6))
			*to++ = *name;
		else if (!tp_one_in(4))
			to = stpcpy(to, tokens[tp_below(nr)]);
	}
	strcpy(to, tp_one_in(3) ? tokens[tp_below(nr)] : "");
}

/* Names of up to 15 letters, on both sides of the 8 that a gate compares, against fnmatch(). */
TEST(strings)
{
	static const char *const tokens[] = {
		"a", "b", "*", "*", "?", "[ab]", "[!a]", "\\b", "**", "*?", "*[ab]", "*\\b",
	};
	const char *event = "task/task_rename";
	char name[16], pattern[80], other[80];
	struct check c;

	if (tp_missing())
		SKIP(return, "%s", tp_missing());

	tp_seed(2);
	tp_hold(event);
	for (int i = 0; i < 300; i++) {
		bool glob = !tp_one_in(3), negate = tp_one_in(4);
		int len = tp_below(sizeof(name));

		name[len] = '\0';
		while (len--)
			name[len] = "abc"[tp_below(3)];
		draw_variant(pattern, name, tokens, glob ? ARRAY_SIZE(tokens) : 2);
		sprintf(c.filter, glob && negate ? "!(newcomm %s \"%s\")" : "newcomm %s \"%s\"",
			glob ? "~" : negate ? "!=" : "==", pattern);

		check_open(&c, tp_id(event));
		for (int n = 0; n < 12; n++) {
			draw_variant(other, name, tokens, 2);
			if (!n)
				strcpy(other, name);
			other[sizeof(name) - 1] = '\0';
			tp_must(prctl(PR_SET_NAME, other));
			ASSERT_TRUE(check_hit(&c, !fnmatch(pattern, other, 0) != negate))
				TH_LOG("'%s' is wrong for '%s'", c.filter, other);
		}
		close(c.fd);
	}
}

#define ARRAY_ARGS	"ul=+0($arg2):u32[4] sw=+0($arg3):s16[3] names=+0($arg4):ustring[2]"

/* Here f->arg is the index. The other elements get the opposite value. */
static __u64 fire_element(const struct field *f, __u64 value)
{
	static const char *const names[] = { "a", "b" };
	__u32 ul[4];
	__s16 sw[4];

	for (int i = 0; i < 4; i++) {
		ul[i] = i == f->arg && f->bits == 32 ? value : ~value;
		sw[i] = i == f->arg && f->bits == 16 ? value : ~value;
	}
	tp_prctl((unsigned long)ul, (unsigned long)sw, (unsigned long)names, 0);
	return value;
}

TEST_F_TIMEOUT(kprobe, elements, 120)
{
	static const struct field elements[] = {
		{ "ul[0]", 32, false, 0 }, { "ul[1]", 32, false, 1 }, { "ul[3]", 32, false, 3 },
		{ "sw[0]", 16, true, 0 }, { "sw[2]", 16, true, 2 },
	};

	self->id = add_probe(ARRAY_ARGS);
	for (int i = 0; i < ARRAY_SIZE(elements); i++)
		check_operators(_metadata, self->id, "", &elements[i], fire_element);
}

/* Both perf and ftrace refuse each filter, and perf's event is none the worse. */
static void check_refused(struct __test_metadata *_metadata, const char *name,
			  const char *const *filters)
{
	int fd = tp_open(tp_counter(tp_id(name)), 0, -1, -1);
	char path[PATH_MAX];

	if (mkdir(INSTANCE, 0700) && errno != EEXIST)
		tp_die("cannot make " INSTANCE ": %m");
	snprintf(path, sizeof(path), INSTANCE "/events/%s/filter", name);

	for (; *filters; filters++) {
		int err = ioctl(fd, PERF_EVENT_IOC_SET_FILTER, *filters) ? errno : 0;

		ASSERT_EQ(EINVAL, err)
			TH_LOG("perf, %s: '%s'", name, *filters);
		ASSERT_EQ(-EINVAL, tp_write_file(path, *filters))
			TH_LOG("ftrace, %s: '%s'", name, *filters);
	}
	tp_set_filter(fd, "common_pid == 1");
	close(fd);
}

#define REFUSED(name, ...) \
	check_refused(_metadata, name, (const char *const []) { __VA_ARGS__, NULL })

FIXTURE(array) {
	int id;
	char ours[32];
};

FIXTURE_SETUP(array)
{
	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (!tp_exists(RAW_SYSCALL))
		SKIP(return, "needs the event " RAW_SYSCALL);

	tp_hold(RAW_SYSCALL);
	self->id = tp_id(RAW_SYSCALL);
	sprintf(self->ours, "id == %d && ", __NR_getppid);
}

FIXTURE_TEARDOWN_PARENT(array)
{
	rmdir(INSTANCE);
	tp_kprobe_remove();
}

static __u64 fire_syscall(const struct field *f, __u64 value)
{
	unsigned long args[6];

	for (int i = 0; i < ARRAY_SIZE(args); i++)
		args[i] = i == f->arg ? value : ~value;
	syscall(__NR_getppid, args[0], args[1], args[2], args[3], args[4], args[5]);
	return args[f->arg];
}

TEST_F_TIMEOUT(array, perf, 120)
{
	/* An element is the kernel's long, which may be wider than ours. */
	int bits = 8 * tp_field(RAW_SYSCALL, "args").size / 6;
	struct check c;

	for (int i = 0; i < 6; i++) {
		char name[16];
		struct field f = { name, bits, false, i };

		sprintf(name, "args[%d]", i);
		sprintf(c.filter, "%s%s == 3", self->ours, name);
		check_open(&c, self->id);
		for (int arg = 0; arg < 6; arg++) {
			fire_syscall(&(struct field) { .arg = arg }, 3);
			ASSERT_TRUE(check_hit(&c, arg == i))
				TH_LOG("'%s' with 3 in argument %d", c.filter, arg);
		}
		close(c.fd);

		if (i == 0 || i == 5)
			check_operators(_metadata, self->id, self->ours, &f, fire_syscall);
	}
}

TEST_F(array, ftrace)
{
	const char *enable = INSTANCE "/events/" RAW_SYSCALL "/enable";
	const char *file = INSTANCE "/events/" RAW_SYSCALL "/filter";
	char filter[128], text[8192], line[64], *at = text;

	sprintf(filter, "%scommon_pid == %d && (args[0] == 3 || args[5] > 7)", self->ours,
		getpid());
	tp_must(mkdir(INSTANCE, 0700));
	ASSERT_EQ(0, tp_write_file(file, filter));
	EXPECT_EQ(0, strncmp(filter, tp_read_file(file, text, sizeof(text)), strlen(filter)));

	tp_write_long(enable, 1);
	for (long i = 0; i < 10; i++)
		syscall(__NR_getppid, i, 3L, 3L, 9L, 9L, i);
	tp_write_long(enable, 0);

	/* Exactly 3, 8 and 9, in this order */
	tp_read_file(INSTANCE "/trace", text, sizeof(text));
	for (int i = 3; i < 10; i += i == 3 ? 5 : 1) {
		sprintf(line, "NR %d (%d, 3, 3, 9, 9, %d)", __NR_getppid, i, i);
		at = strstr(at, "NR ");
		ASSERT_TRUE(!!at);
		ASSERT_EQ(0, strncmp(at++, line, strlen(line)));
	}
	EXPECT_TRUE(!strstr(at, "NR "));
}

TEST_F(array, bad_index)
{
	REFUSED(RAW_SYSCALL, "args[6] == 0", "args[48] == 0", "args[-1] == 0", "args[] == 0",
		"args[ ] == 0", "args[0 == 0", "args[", "args[0", "args[0]", "args]0[ == 0",
		"args[id] == 0", "args[1x] == 0", "args[0][0] == 0",
		/* An offset or an index that wraps to 0 */
		"args[536870912] == 0", "args[4294967296] == 0",
		"args[2305843009213693952] == 0", "args[18446744073709551616] == 0",
		"args[99999999999999999999999999999999999999999999999999] == 0",
		/* An element is an integer. */
		"args[0] == \"text\"", "args[0] ~ 3");
}

TEST_F(array, not_an_array)
{
	REFUSED(RAW_SYSCALL, "id[0] == 0", "common_pid[0] == 0", "CPU[0] == 0", "COMM[0] == 0");
	REFUSED("sched/sched_process_exec", "filename[0] == 47");
	if (tp_exists("ipi/ipi_send_cpumask"))
		REFUSED("ipi/ipi_send_cpumask", "cpumask[0] == 1");
}

TEST_F(array, bad_kprobe_index)
{
	if (!tp_has_kprobes())
		SKIP(return, "needs CONFIG_KPROBE_EVENTS");

	tp_kprobe_add(ARRAY_ARGS);
	REFUSED(TP_KPROBE, "ul[4] == 0", "sw[3] == 0", "names[0] == 0", "__probe_ip[0] == 0");
}

/*
 * A string behind a pointer is copied before it is matched. The tick hits
 * rcu_utilization, whose filter must not disturb the copy that it interrupts.
 */
TEST(string_under_interrupts)
{
	const char *outer = "syscalls/sys_enter_openat", *inner = "rcu/rcu_utilization";
	__u64 deadline = tp_now() + TP_PATIENCE, calls = 0;
	int matching[8], rejecting[8], ticks, id, i;
	char path[1000];

	if (tp_missing())
		SKIP(return, "%s", tp_missing());
	if (!tp_exists(outer) || !tp_exists(inner))
		SKIP(return, "needs the events %s and %s", outer, inner);
	if (tp_field(outer, "filename").size != sizeof(long))
		SKIP(return, "a compat task does not hit %s", outer);

	memset(path, 'x', sizeof(path));
	strcpy(path + sizeof(path) - sizeof("needle"), "needle");

	tp_pin(0, 0);
	ticks = tp_open(tp_counter(tp_id(inner)), -1, 0, -1);
	tp_set_filter(ticks, "s == \"End scheduler-tick\"");

	/* The more filters, the more of the time is spent in one. */
	id = tp_id(outer);
	for (i = 0; i < ARRAY_SIZE(matching); i++) {
		matching[i] = tp_open(tp_counter(id), 0, -1, -1);
		rejecting[i] = tp_open(tp_counter(id), 0, -1, -1);
		tp_set_filter(matching[i], "filename.ustring ~ \"*needle\"");
		tp_set_filter(rejecting[i], "filename.ustring ~ \"*tick*\"");
	}

	tp_must(ioctl(ticks, PERF_EVENT_IOC_RESET, 0));
	while (tp_count(ticks) < 100) {
		ASSERT_LT(tp_now(), deadline)
			TH_LOG("the filter of %s does not match", inner);

		/* These flags fail before the name is looked up. */
		for (i = 0; i < 20; i++, calls++)
			syscall(__NR_openat, AT_FDCWD, path, O_TMPFILE | O_RDONLY, 0);
	}

	for (i = 0; i < ARRAY_SIZE(matching); i++) {
		EXPECT_EQ(calls, tp_count(matching[i]));
		EXPECT_EQ(0, tp_count(rejecting[i]));
	}
}

TEST_HARNESS_MAIN
