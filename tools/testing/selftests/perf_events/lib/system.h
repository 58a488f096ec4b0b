/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Files, sysctls, CPUs and clocks for the tests of perf events.
 *
 * A helper that cannot do its job says why and fails the test by exiting, so
 * a fixture that changes the system undoes it in FIXTURE_TEARDOWN_PARENT().
 */
#ifndef TP_SYSTEM_H
#define TP_SYSTEM_H

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <linux/types.h>

#include "kselftest.h"

#define TP_MSEC		1000000ULL

/* How long to wait for what must happen. Only a failing test waits it out. */
#define TP_PATIENCE	(20000 * TP_MSEC)

#define TP_SAMPLE_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"

#define tp_die(fmt, ...) do {						\
	fprintf(stderr, "# %s:%d: " fmt "\n", __FILE__, __LINE__,	\
		##__VA_ARGS__);						\
	_exit(KSFT_FAIL);						\
} while (0)

static inline long __tp_must(long ret, const char *call, const char *file, int line)
{
	if (ret < 0) {
		fprintf(stderr, "# %s:%d: %s: %m\n", file, line, call);
		_exit(KSFT_FAIL);
	}
	return ret;
}

/* The result of a call that returns a negative number and errno on failure. */
#define tp_must(call)	__tp_must(call, #call, __FILE__, __LINE__)

/* For a path. The result lasts until the next call. */
static inline __printf(1, 2) const char *tp_format(const char *fmt, ...)
{
	static char text[PATH_MAX];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	return text;
}

static inline char *tp_read_file(const char *path, char *buf, size_t size)
{
	int fd = open(path, O_RDONLY);
	size_t len = 0;
	ssize_t n;

	if (fd < 0)
		tp_die("%s: %m", path);
	while ((n = tp_must(read(fd, buf + len, size - 1 - len))))
		len += n;
	buf[len] = '\0';
	close(fd);
	return buf;
}

/* The start of a file, or "" if it cannot be read. Lasts until the next call. */
static inline const char *tp_peek_file(const char *path)
{
	static char text[256];
	int fd = open(path, O_RDONLY);
	ssize_t len = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);

	text[len < 0 ? 0 : len] = '\0';
	if (fd >= 0)
		close(fd);
	return text;
}

/* Returns 0 or a negative errno. Never truncates: that clears kprobe_events. */
static inline int tp_write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), ret;

	if (fd < 0)
		return -errno;
	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

static inline long tp_read_long(const char *path)
{
	char buf[32];

	return atol(tp_read_file(path, buf, sizeof(buf)));
}

static inline void tp_must_write(const char *path, const char *text)
{
	if (tp_write_file(path, text))
		tp_die("cannot write '%s' to %s: %m", text, path);
}

/* Returns 0 or a negative errno. */
static inline int tp_try_write_long(const char *path, long value)
{
	char buf[32];

	snprintf(buf, sizeof(buf), "%ld", value);
	return tp_write_file(path, buf);
}

static inline void tp_write_long(const char *path, long value)
{
	if (tp_try_write_long(path, value))
		tp_die("cannot write %ld to %s: %m", value, path);
}

static inline void tp_restore_sysctl(const char *path, long value)
{
	if (tp_read_long(path) != value)
		tp_write_long(path, value);
}

static inline void tp_pin(pid_t pid, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	tp_must(sched_setaffinity(pid, sizeof(set), &set));
}

static inline __u64 tp_clock(clockid_t clock)
{
	struct timespec ts;

	tp_must(clock_gettime(clock, &ts));
	return ts.tv_sec * (1000 * TP_MSEC) + ts.tv_nsec;
}

static inline __u64 tp_now(void)
{
	return tp_clock(CLOCK_MONOTONIC);
}

static inline void tp_wait_for_sleep(pid_t pid)
{
	while (!strstr(tp_peek_file(tp_format("/proc/%d/stat", pid)), ") S ")) {
		tp_must(kill(pid, 0));
		usleep(1000);
	}
}

/* Use the CPU for @ns. Reading this clock also hits sched_stat_runtime. */
static inline void tp_burn(__u64 ns)
{
	__u64 end = tp_clock(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (tp_clock(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

#endif /* TP_SYSTEM_H */
