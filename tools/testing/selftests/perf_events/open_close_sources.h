/* SPDX-License-Identifier: GPL-2.0 */
/* One event of each kind, with a way to create it, hit it and destroy it. */
#ifndef OPEN_CLOSE_SOURCES_H
#define OPEN_CLOSE_SOURCES_H

#include <linux/compiler.h>
#include <sys/sysinfo.h>

#include "open_close.h"

/* Its caller is in another file, so the compiler does not inline it. */
#define PROBED_FUNCTION	"si_meminfo"
#define PROBED_FILE	"/proc/self/exe"
#define PROBE_EVENT	"perf_test/probe"

/**
 * struct source - something that perf can open
 * @event:	its name in tracefs; without one, it belongs to the @probe PMU
 * @probe:	"kprobe" or "uprobe", if it is a probe
 * @retprobe:	it is on the function's return
 * @module:	the module that has it
 * @hit:	hits it once
 */
struct source {
	const char	*event;
	const char	*probe;
	bool		retprobe;
	const char	*module;
	void		(*hit)(void);
};

static inline void hit_tracepoint(void)
{
	syscall(SYS_kill, getpid(), SIGURG);
}

/* The event reads the name from user memory, and has to fault it in. */
static inline void hit_syscall(void)
{
	char *name = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	syscall(SYS_chdir, name);
	munmap(name, 1);
}

static inline void hit_module(void)
{
	tp_write_file("/sys/module/perf_test_event/parameters/hit", "1");
}

static inline void hit_kprobe(void)
{
	struct sysinfo info;

	sysinfo(&info);
}

static noinline void hit_uprobe(void)
{
	asm volatile("nop");
}

#define TRACEPOINT_SOURCE	{ .event = "signal/signal_generate", .hit = hit_tracepoint }
#define SYSCALL_SOURCE		{ .event = "syscalls/sys_enter_chdir", .hit = hit_syscall }

static inline bool is_uprobe(const struct source *s)
{
	return s->probe && !strcmp(s->probe, "uprobe");
}

static inline enum bpf_prog_type source_prog_type(const struct source *s)
{
	return s->probe ? BPF_PROG_TYPE_KPROBE : BPF_PROG_TYPE_TRACEPOINT;
}

/* Create PROBE_EVENT, or add one more place to it: one that is never hit. */
static inline int source_add_probe(const struct source *s, bool sibling)
{
	char line[128];

	if (is_uprobe(s))
		snprintf(line, sizeof(line), "p:" PROBE_EVENT " " PROBED_FILE ":%#lx",
			 tp_file_offset(sibling ? hit_module : hit_uprobe));
	else
		snprintf(line, sizeof(line), "p:" PROBE_EVENT " %s",
			 sibling ? "ksys_sync" : PROBED_FUNCTION);
	return tp_write_file(tp_format(TP_TRACEFS "/%s_events", s->probe), line);
}

static inline int source_create(const struct source *s)
{
	if (s->module)
		return tp_load_module(s->module, "");
	if (s->probe && s->event)
		return source_add_probe(s, false) ?: source_add_probe(s, true);
	return 0;
}

static inline int source_destroy(const struct source *s)
{
	if (s->module)
		return tp_unload_module(s->module);
	if (s->probe && s->event)
		return tp_write_file(tp_format(TP_TRACEFS "/%s_events", s->probe),
				     "-:" PROBE_EVENT);
	return 0;
}

/* For FIXTURE_TEARDOWN(): a helper that is still exiting can keep the source busy. */
static inline void source_teardown(const struct source *s)
{
	for (int i = 0; i < 1000; i++) {
		int ret = source_destroy(s);

		if (ret != -EBUSY && ret != -EWOULDBLOCK)
			break;
		usleep(10000);
	}
}

static inline int pmu_type(const char *name)
{
	return atoi(tp_peek_file(tp_format("/sys/bus/event_source/devices/%s/type", name)));
}

static inline struct perf_event_attr source_attr(const struct source *s)
{
	if (s->event)
		return tracepoint_attr(s->event);

	return (struct perf_event_attr) {
		.type		= pmu_type(s->probe),
		.config		= s->retprobe,
		.config1	= (unsigned long)(is_uprobe(s) ? PROBED_FILE : PROBED_FUNCTION),
		.probe_offset	= is_uprobe(s) ? tp_file_offset(hit_uprobe) : 0,
	};
}

/* For FIXTURE_SETUP(): create the source, or skip the test and say why. */
static inline bool source_setup(struct __test_metadata *_metadata, const struct source *s)
{
	int ret;

	if (geteuid())
		SKIP(return false, "needs root");
	if (access(TP_TRACEFS "/events", F_OK))
		SKIP(return false, "tracefs is not mounted at " TP_TRACEFS);
	if (s->probe && !pmu_type(s->probe))
		SKIP(return false, "the kernel has no %s events", s->probe);
	if (s->hit == hit_syscall && tp_is_compat_task())
		SKIP(return false, "system call events can ignore 32-bit tasks on a 64-bit kernel");

	ret = source_create(s);
	if (ret == -ENOENT && s->module)
		SKIP(return false, "%s.ko has not been built", s->module);
	ASSERT_EQ(ret, 0);

	if (s->event && !source_attr(s).config)
		SKIP(return false, "the kernel has no event %s", s->event);
	return true;
}

/* For tests that fork: SIGCHLD hits the signal tracepoint too. */
static inline int filter_own_hits(int fd, const struct source *s)
{
	char filter[32];

	if (s->hit != hit_tracepoint)
		return 0;
	snprintf(filter, sizeof(filter), "sig == %d", SIGURG);
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter);
}

static inline int ftrace_enable(const struct source *s, bool on)
{
	return tp_write_file(tp_format(TP_TRACEFS "/events/%s/enable", s->event), on ? "1" : "0");
}

/* Open the source, hit it, and close it: the event must see just that hit. */
static inline void open_hit_close(struct __test_metadata *_metadata, const struct source *s)
{
	int fd = tp_try_open(source_attr(s), 0, -1, -1, 0);

	ASSERT_GE(fd, 0);
	s->hit();
	ASSERT_EQ(tp_count(fd), 1);
	close(fd);
}

#endif /* OPEN_CLOSE_SOURCES_H */
