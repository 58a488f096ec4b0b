/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Marks for 'perf record --marks' and 'perf stat --marks', from C and C++.
 * There is no library to link. See perf-mark(1) and perf-region(1).
 *
 *	perf_mark("warm");		starts a phase, for all tasks
 *	perf_region_begin("parse");	starts a region of this thread
 *	perf_region_end();		ends its innermost region
 *	perf_region region("parse");	in C++: a region until the end of the scope
 *
 * A call returns 0 or -errno, and leaves errno alone. Outside a recording it
 * returns -ENOENT, after one read of a coarse clock. Eight times a second it
 * also looks for a recording that has begun meanwhile. Any thread may call.
 * With PERF_MARK_DISABLE defined, the calls do nothing.
 *
 * Names that begin with perf_mark__ are not for programs to use.
 */
#ifndef __PERF_MARK_H
#define __PERF_MARK_H

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#ifndef SO_PEERCRED
#error "Include perf_mark.h first, or compile with -D_DEFAULT_SOURCE"
#endif

/* What perf tells its workload: a descriptor for the ioctl, and its own pid */
#define PERF_MARK_FD_ENV	"PERF_MARK_FD"
#define PERF_MARK_PID_ENV	"PERF_MARK_PID"

/* An abstract socket for the marks of this pid and its descendants. 0 is for all. */
#define PERF_MARK_SOCKET	"perf-mark/%d"

#define PERF_MARK_MAX_SIZE	1024
#define PERF_MARK_TIMEOUT_MS	5000

/* But for the first, these are also the kinds of the records in perf.data. */
enum perf_mark_kind {
	PERF_MARK_HELLO		= 0,	/* Opens a connection for regions */
	PERF_MARK_PHASE		= 2,	/* PERF_INJECT_USER */
	PERF_MARK_EVENT		= 3,	/* PERF_INJECT_TRACE */
	PERF_MARK_BEGIN		= 0x100,
	PERF_MARK_END		= 0x101,
	/* Only perf makes this: samples may be missing from now until the time in the id. */
	PERF_MARK_GAP		= 0x102,
};

/*
 * The id of a begin or an end has three parts. The first changes whenever the process
 * has failed to send. The second says that this message had to wait for room. With the
 * rest, perf notes by how many ns it has moved the record's time forward.
 */
#define PERF_MARK_FAILURES	0x7fffffU
#define PERF_MARK_WAITED	0x800000U
#define PERF_MARK_MOVED_SHIFT	24

/* The text follows. perf answers a connection's first message with an int32_t: 0 or an errno. */
struct perf_mark_message {
	uint32_t	kind;
	uint32_t	pid, tid, cpu;
	uint64_t	time;		/* CLOCK_MONOTONIC; 0 for when it arrives */
	uint64_t	id;
};

struct perf_mark__state {
	/* The connection for regions: the pid that made it, and below that its descriptor */
	uint64_t	link __attribute__((__aligned__(8)));
	uint32_t	connected, stalled, failures;
	/* The last tick in which no recording was found */
	uint32_t	no_phases, no_regions;
};

/* One for all files that are linked together. A new layout needs a new name. */
__attribute__((__weak__, __visibility__("default"))) struct perf_mark__state perf_mark__state_1;

#define perf_mark__get(member)	__atomic_load_n(&perf_mark__state_1.member, __ATOMIC_SEQ_CST)
#define perf_mark__set(member, value) \
	__atomic_store_n(&perf_mark__state_1.member, value, __ATOMIC_SEQ_CST)

static inline uint32_t perf_mark__tick(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &ts);
	return (uint32_t)ts.tv_sec * 8 + ((uint32_t)ts.tv_nsec >> 27) + 1;
}

static inline uint64_t perf_mark__now(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return (uint64_t)ts.tv_sec * 1000000000 + (uint64_t)ts.tv_nsec;
}

static inline socklen_t perf_mark__address(struct sockaddr_un *addr, int pid)
{
	int len = snprintf(addr->sun_path + 1, sizeof(addr->sun_path) - 1, PERF_MARK_SOCKET, pid);

	addr->sun_family = AF_UNIX;
	addr->sun_path[0] = '\0';
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)len);
}

/*
 * Anybody can listen under any name. So talk only to root, to our own user, and
 * if @trust_pid is set to the process @pid itself. @listener gets the peer's pid.
 */
static inline int perf_mark__connect(int pid, int trust_pid, int *listener)
{
	struct {
		pid_t	pid;
		uid_t	uid;
		gid_t	gid;
	} peer;
	struct sockaddr_un addr;
	socklen_t len = perf_mark__address(&addr, pid), size = sizeof(peer);
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -errno;

	if (!connect(fd, (struct sockaddr *)&addr, len) &&
	    !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	    (!peer.uid || peer.uid == geteuid() || (trust_pid && pid && peer.pid == pid))) {
		*listener = peer.pid;
		return fd;
	}
	close(fd);
	return -ENOENT;
}

/* 0 if there is none, or if /proc does not tell */
static inline int perf_mark__parent(int pid)
{
	char text[128];
	const char *end;
	ssize_t got;
	int fd;

	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	got = read(fd, text, sizeof(text) - 1);
	close(fd);

	/* PID (NAME) STATE PARENT */
	text[got > 0 ? got : 0] = '\0';
	end = strrchr(text, ')');
	return end && strlen(end) > 4 ? atoi(end + 4) : 0;
}

/* Connects to the recording that started us, or else to the nearest one that covers us. */
static inline int perf_mark__find(void)
{
	const char *named = getenv(PERF_MARK_PID_ENV);
	int pid = getpid(), fd = -ENOENT, listener;

	if (named && atoi(named) > 0)
		fd = perf_mark__connect(atoi(named), 0, &listener);

	while (fd == -ENOENT) {
		fd = perf_mark__connect(pid, 1, &listener);
		if (fd != -ENOENT || !pid)
			break;
		pid = perf_mark__parent(pid);
	}
	return fd;
}

static inline int perf_mark__wait(int fd, short events, int ms)
{
	uint64_t end = perf_mark__now() / 1000000 + (uint64_t)ms;
	struct pollfd pfd = { fd, events, 0 };

	while (poll(&pfd, 1, ms) <= 0) {
		ms = (int)(end - perf_mark__now() / 1000000);
		if (ms <= 0)
			return -ETIMEDOUT;
	}
	return 0;
}

static inline int perf_mark__send(int fd, struct perf_mark_message *message, const void *text,
				  size_t size)
{
	struct iovec iov[2] = { { message, sizeof(*message) }, { (void *)(uintptr_t)text, size } };
	struct msghdr header;

	memset(&header, 0, sizeof(header));
	header.msg_iov = iov;
	header.msg_iovlen = 2;
	message->tid = (uint32_t)syscall(SYS_gettid);
	return sendmsg(fd, &header, MSG_NOSIGNAL) < 0 ? -errno : 0;
}

/* Sends the first message of a connection, and returns perf's answer. */
static inline int perf_mark__ask(int fd, uint32_t kind, uint64_t id, const void *text, size_t size)
{
	struct perf_mark_message message = { kind, (uint32_t)getpid(), 0, UINT32_MAX, 0, id };
	int32_t answer;
	int err;

	syscall(SYS_getcpu, &message.cpu, NULL, NULL);

	/* perf may have refused us already, and then the answer says why. */
	message.time = perf_mark__now();
	err = perf_mark__send(fd, &message, text, size);
	if (!err || err == -EPIPE)
		err = perf_mark__wait(fd, POLLIN, PERF_MARK_TIMEOUT_MS);
	if (err)
		return err;
	return recv(fd, &answer, sizeof(answer), 0) == (ssize_t)sizeof(answer) ? -answer : -ENOENT;
}

/* PERF_EVENT_IOC_INJECT, which the installed <linux/perf_event.h> may not have */
static inline int perf_mark__inject(const char *text, size_t size)
{
	const char *fd = getenv(PERF_MARK_FD_ENV);
	struct {
		uint16_t	kind, flags;
		uint32_t	size;
		uint64_t	id, data;
	} arg = { PERF_MARK_PHASE, 0, (uint32_t)size, 0, (uintptr_t)text };

	return fd && !ioctl(atoi(fd), _IOW('$', 12, arg), &arg);
}

static inline int perf_mark__phase(const char *text)
{
	size_t size = strlen(text);
	int fd, err;

	if (size > PERF_MARK_MAX_SIZE)
		return -E2BIG;
	/* Whoever starts a setuid program must not get to watch it, or to hold it up. */
	if (getauxval(AT_SECURE))
		return -ENOENT;
	if (perf_mark__inject(text, size))
		return 0;

	fd = perf_mark__find();
	if (fd < 0)
		return fd;
	err = perf_mark__ask(fd, PERF_MARK_PHASE, 0, text, size);
	close(fd);
	return err;
}

/*
 * Another thread may be about to send, so the descriptor is never closed: a new
 * connection takes its number. A child leaves its parent's alone.
 */
static inline int perf_mark__reconnect(uint32_t pid)
{
	int fd = getauxval(AT_SECURE) ? -ENOENT : perf_mark__find();
	int err = fd < 0 ? fd : perf_mark__ask(fd, PERF_MARK_HELLO, 0, "", 0);
	uint64_t link = perf_mark__get(link);

	/* A perf that is stopped can go on later. To try again would wait again. */
	if (err && err != -ETIMEDOUT) {
		if (fd >= 0)
			close(fd);
		if (link >> 32 != pid)
			perf_mark__set(connected, 0);
		perf_mark__set(no_regions, perf_mark__tick());
		return err;
	}

	if (link >> 32 == pid ||
	    !__atomic_compare_exchange_n(&perf_mark__state_1.link, &link,
					 (uint64_t)pid << 32 | (uint32_t)fd, 0, __ATOMIC_SEQ_CST,
					 __ATOMIC_SEQ_CST)) {
		dup2(fd, (int)link);
		fcntl((int)link, F_SETFD, FD_CLOEXEC);
		close(fd);
	}
	perf_mark__set(stalled, !!err);
	perf_mark__set(connected, 1);
	return 0;
}

/* Once perf has let us wait in vain, do not wait again until it has caught up. */
static inline int perf_mark__send_region(struct perf_mark_message *message, const char *name)
{
	size_t size = strlen(name) < PERF_MARK_MAX_SIZE ? strlen(name) : PERF_MARK_MAX_SIZE;
	int fd = (int)perf_mark__get(link), err;

	message->id = perf_mark__get(failures) & PERF_MARK_FAILURES;
	message->time = perf_mark__now();
	while ((err = perf_mark__send(fd, message, name, size)) == -EAGAIN) {
		if (perf_mark__get(stalled) || perf_mark__wait(fd, POLLOUT, PERF_MARK_TIMEOUT_MS)) {
			perf_mark__set(stalled, 1);
			return -ETIMEDOUT;
		}

		/* The wait is not part of this region. */
		message->id |= PERF_MARK_WAITED;
		if (message->kind == PERF_MARK_BEGIN)
			message->time = perf_mark__now();
	}
	if (perf_mark__get(stalled))
		perf_mark__set(stalled, 0);
	return err;
}

static inline int perf_mark__note_failure(int err)
{
	/* The recording has ended. The next one starts afresh. */
	if (err == -EPIPE || err == -ECONNRESET || err == -ENOTCONN) {
		perf_mark__set(failures, 0);
		perf_mark__set(connected, 0);
		return -ENOENT;
	}

	/* The program has closed our descriptor, so that number is no longer ours. */
	if (err == -EBADF || err == -ENOTSOCK)
		perf_mark__set(link, 0);
	__atomic_add_fetch(&perf_mark__state_1.failures, 1, __ATOMIC_SEQ_CST);
	return err;
}

static inline int perf_mark__region(uint32_t kind, const char *name)
{
	struct perf_mark_message message = { kind, (uint32_t)getpid(), 0, UINT32_MAX, 0, 0 };
	int saved = errno, err = 0;

	if (!perf_mark__get(connected) || perf_mark__get(link) >> 32 != message.pid)
		err = perf_mark__reconnect(message.pid);
	if (!err) {
		err = perf_mark__send_region(&message, name);
		if (err)
			err = perf_mark__note_failure(err);
	}
	errno = saved;
	return err;
}

#ifdef PERF_MARK_DISABLE
#define perf_mark__disabled	1
#else
#define perf_mark__disabled	0
#endif

/* Starts the phase @text, of at most PERF_MARK_MAX_SIZE bytes. */
static inline int perf_mark(const char *text)
{
	int saved, err;

	if (perf_mark__disabled || perf_mark__tick() == perf_mark__get(no_phases))
		return -ENOENT;

	saved = errno;
	err = perf_mark__phase(text);
	if (err == -ENOENT)
		perf_mark__set(no_phases, perf_mark__tick());
	errno = saved;
	return err;
}

static inline int perf_mark__wants_regions(void)
{
	return !perf_mark__disabled &&
	       (perf_mark__get(connected) || perf_mark__tick() != perf_mark__get(no_regions));
}

/* Starts the region @name in this thread. Regions nest. A name that is too long is cut. */
static inline int perf_region_begin(const char *name)
{
	return perf_mark__wants_regions() ? perf_mark__region(PERF_MARK_BEGIN, name) : -ENOENT;
}

/* Ends the innermost region of this thread. Call it whatever the begin returned. */
static inline int perf_region_end(void)
{
	return perf_mark__wants_regions() ? perf_mark__region(PERF_MARK_END, "") : -ENOENT;
}

#ifdef __cplusplus
struct perf_region {
	explicit perf_region(const char *name) { perf_region_begin(name); }
	~perf_region() { perf_region_end(); }
	perf_region(const struct perf_region &other) = delete;
};
#endif

#endif /* __PERF_MARK_H */
