// SPDX-License-Identifier: GPL-2.0
/*
 * The events whose close still waits come and go under a stream of hits:
 * fprobes, tracepoint probes, event probes and the function event.
 */
#include "open_close_stream.h"

#define ROUNDS		3
#define DYNAMIC_EVENTS	TP_TRACEFS "/dynamic_events"

/* For FIXTURE_SETUP(). Returns NULL if the test is skipped. */
static struct stream *define_and_stream(struct __test_metadata *_metadata,
					const struct source *s, const char *definition)
{
	struct stream *stream;
	int ret;

	if (geteuid())
		SKIP(return NULL, "needs root");
	ret = definition ? tp_write_file(DYNAMIC_EVENTS, definition) : 0;
	if (ret == -EINVAL || ret == -ENOENT)
		SKIP(return NULL, "the kernel does not take '%s': see the config file", definition);
	ASSERT_EQ(ret, 0);
	if (!source_setup(_metadata, s))
		return NULL;

	stream = start_stream(_metadata, s);
	if (!stream)
		tp_write_file(DYNAMIC_EVENTS, "-:" PROBE_EVENT);
	return stream;
}

FIXTURE(probe) { struct stream *stream; };

FIXTURE_VARIANT(probe) {
	struct source source;
	const char *definition;
};

FIXTURE_VARIANT_ADD(probe, fprobe) {
	{ .event = PROBE_EVENT, .hit = hit_kprobe },
	"f:" PROBE_EVENT " " PROBED_FUNCTION,
};

FIXTURE_VARIANT_ADD(probe, fprobe_exit) {
	{ .event = PROBE_EVENT, .hit = hit_kprobe },
	"f:" PROBE_EVENT " " PROBED_FUNCTION "%return",
};

FIXTURE_VARIANT_ADD(probe, tprobe) {
	{ .event = PROBE_EVENT, .hit = hit_tracepoint },
	"t:" PROBE_EVENT " signal_generate sig=$arg1:s32",
};

FIXTURE_SETUP(probe)
{
	self->stream = define_and_stream(_metadata, &variant->source, variant->definition);
}

FIXTURE_TEARDOWN_PARENT(probe)
{
	tp_write_file(DYNAMIC_EVENTS, "-:" PROBE_EVENT);
}

TEST_F_TIMEOUT(probe, close_and_delete, TIMEOUT)
{
	const struct source *s = &variant->source;

	for (int round = 0; round < ROUNDS; round++) {
		struct perf_event_attr attr = source_attr(s);
		int streamed = tp_try_open(attr, self->stream->pid, -1, -1, 0), own;

		attr.inherit = 1;
		own = tp_try_open(attr, 0, -1, -1, 0);
		ASSERT_EQ(filter_own_hits(own, s), 0);
		s->hit();
		ASSERT_TRUE(run_in_child(s->hit));
		ASSERT_EQ(tp_count(own), 2);
		close(own);

		wait_for_hits(self->stream);
		ASSERT_GT(tp_count(streamed), 0);
		close(streamed);

		ASSERT_EQ(tp_write_file(DYNAMIC_EVENTS, "-:" PROBE_EVENT), 0);
		ASSERT_EQ(tp_write_file(DYNAMIC_EVENTS, variant->definition), 0);
	}
}

TEST_F_TIMEOUT(probe, fork_and_exit, TIMEOUT)
{
	race_with_forks(_metadata, &variant->source, self->stream->cpu, ROUNDS);
}

static const struct source attached_to = TRACEPOINT_SOURCE;
static const struct source eprobe_source = { .event = PROBE_EVENT };

FIXTURE(eprobe) { struct stream *stream; };

FIXTURE_SETUP(eprobe)
{
	self->stream = define_and_stream(_metadata, &attached_to,
					 "e:" PROBE_EVENT " signal.signal_generate sig=$sig:s32");
}

FIXTURE_TEARDOWN_PARENT(eprobe)
{
	ftrace_enable(&eprobe_source, false);
	tp_write_file(DYNAMIC_EVENTS, "-:" PROBE_EVENT);
}

static int traced_lines(const char *text)
{
	FILE *trace = fopen(TP_TRACEFS "/trace", "r");
	char line[256];
	int lines = 0;

	while (fgets(line, sizeof(line), trace))
		lines += !!strstr(line, text);
	fclose(trace);
	return lines;
}

/*
 * perf can open an event probe, but only ftrace gets its hits. Neither loses one
 * while perf opens and closes both the probe and the event that it is attached to.
 */
TEST_F_TIMEOUT(eprobe, beside_perf, TIMEOUT)
{
	char filter[32];

	snprintf(filter, sizeof(filter), "common_pid == %d", getpid());
	ASSERT_EQ(tp_write_file(TP_TRACEFS "/events/" PROBE_EVENT "/filter", filter), 0);
	close(open(TP_TRACEFS "/trace", O_WRONLY | O_TRUNC));
	ASSERT_EQ(ftrace_enable(&eprobe_source, true), 0);

	for (int round = 0; round < ROUNDS; round++) {
		int fd = tp_try_open(source_attr(&eprobe_source), 0, -1, -1, 0);

		ASSERT_GE(fd, 0);
		open_hit_close(_metadata, &attached_to);
		close(fd);
		attached_to.hit();
	}
	ASSERT_EQ(ftrace_enable(&eprobe_source, false), 0);
	EXPECT_EQ(traced_lines("(signal.signal_generate) sig="), 2 * ROUNDS);
}

static const struct source function_source = { .event = "ftrace/function", .hit = hit_kprobe };

FIXTURE(function) { struct stream *stream; };

FIXTURE_SETUP(function)
{
	if (access(TP_TRACEFS "/set_ftrace_filter", F_OK))
		SKIP(return, "needs CONFIG_DYNAMIC_FTRACE");
	self->stream = define_and_stream(_metadata, &function_source, NULL);
}

FIXTURE_TEARDOWN(function)
{
}

static int open_function(struct __test_metadata *_metadata, pid_t pid)
{
	struct perf_event_attr attr = source_attr(&function_source);
	int fd;

	attr.disabled = 1;
	fd = tp_try_open(attr, pid, -1, -1, 0);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "ip == " PROBED_FUNCTION), 0);
	ASSERT_EQ(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), 0);
	return fd;
}

TEST_F_TIMEOUT(function, close, TIMEOUT)
{
	int streamed = open_function(_metadata, self->stream->pid);
	int own = open_function(_metadata, 0);

	function_source.hit();
	wait_for_hits(self->stream);
	ASSERT_GT(tp_count(streamed), 0);
	close(streamed);

	function_source.hit();
	ASSERT_EQ(tp_count(own), 2);
}

TEST_F_TIMEOUT(function, fork_and_exit, TIMEOUT)
{
	race_with_forks(_metadata, &function_source, self->stream->cpu, 1);
}

TEST_HARNESS_MAIN
