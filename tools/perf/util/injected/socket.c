// SPDX-License-Identifier: GPL-2.0
/*
 * The socket on which any program can send marks, on any kernel.
 *
 * include/perf/perf_mark.h has the messages, and the sender's side. perf listens
 * under its own pid, under that of each process that it is attached to, and under
 * 0 if it watches whole CPUs. An abstract socket has no file to leave behind, and
 * no mode either, so each connection is checked by the credentials of its peer.
 *
 * The sender reads the clock. Any time between its call and that call's return
 * splits the samples correctly, so a message that was slow to arrive may be moved
 * forward to a time at which it was not yet there: see mark_socket__catch_up().
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include <api/fs/fs.h>
#include <internal/evlist.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <subcmd/parse-options.h>

#include "injected.h"
#include "recorder.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/intlist.h"
#include "util/namespaces.h"
#include "util/rlimit.h"
#include "util/strlist.h"
#include "util/target.h"
#include "util/thread_map.h"
#include "util/time-utils.h"

/* Limits for one call, so that no sender can keep perf from its other work */
#define MAX_READY	256
#define MAX_MESSAGES	256
#define MAX_PASSES	16

/**
 * struct peer - a listening socket, or a connection
 * @node: in mark_socket::peers
 * @fd: its descriptor
 * @listens: it is a listening socket, and has nothing more
 * @answered: its first message has been taken
 * @pid: the sender, in our pid namespace
 * @clock_offset: what the sender's time namespace adds to its clock
 */
struct peer {
	struct list_head	node;
	int			fd;
	bool			listens;
	bool			answered;
	pid_t			pid;
	s64			clock_offset;
};

/**
 * struct mark_socket - all that perf listens on
 * @epoll: readable when any of @peers is
 * @peers: the listening sockets and the connections
 * @pids: these processes and their descendants may mark, whoever they run as
 * @users: so may these users, besides ours and root; may be NULL
 * @earliest: no message that is still to come was sent before this time
 * @nofile: how far the limit on descriptors has been raised
 * @closing: a connection ends once it is empty
 */
struct mark_socket {
	int			epoll;
	struct list_head	peers;
	struct intlist		*pids;
	struct intlist		*users;
	u64			earliest;
	enum rlimit_action	nofile;
	bool			closing;
};

static s64 clock_offset(pid_t pid)
{
	s64 sec = 0, nsec = 0;
	char path[PATH_MAX], *text;
	size_t size;

	scnprintf(path, sizeof(path), "%s/%d/timens_offsets", procfs__mountpoint(), pid);
	if (filename__read_str(path, &text, &size) < 0)
		return 0;
	if (sscanf(text, "monotonic %" SCNd64 " %" SCNd64, &sec, &nsec) != 2)
		sec = 0;
	free(text);
	return sec * NSEC_PER_SEC + nsec;
}

/* The time of a sample that is taken now: CLOCK_MONOTONIC, outside any time namespace. */
u64 mark_clock(void)
{
	static s64 offset = INT64_MIN;

	if (offset == INT64_MIN)
		offset = clock_offset(getpid());
	return rdclock() - offset;
}

/* For --allow-marks. @opt->value points to a struct intlist *. */
int mark_users__parse(const struct option *opt, const char *str, int unset)
{
	struct intlist **users = opt->value;
	struct str_node *name;
	struct strlist *names;
	int err = 0;

	if (unset) {
		intlist__delete(*users);
		*users = NULL;
		return 0;
	}

	names = strlist__new(str, NULL);
	*users = *users ?: intlist__new(NULL);
	if (!names || !*users)
		return -1;

	strlist__for_each_entry(name, names) {
		bool is_number = *name->s && !name->s[strspn(name->s, "0123456789")];
		u64 uid = is_number ? strtoull(name->s, NULL, 10) : parse_uid(name->s);

		if (!*name->s || uid >= UINT_MAX) {
			pr_err("--allow-marks: there is no user '%s'.\n", name->s);
			err = -1;
		} else if (intlist__add(*users, uid) == -ENOMEM) {
			err = -1;
		}
	}
	strlist__delete(names);
	return err;
}

/* Closes @fd if it fails. */
static struct peer *peer__new(struct mark_socket *sock, int fd)
{
	struct peer *peer = zalloc(sizeof(*peer));
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = peer };

	if (!peer || epoll_ctl(sock->epoll, EPOLL_CTL_ADD, fd, &event)) {
		close(fd);
		free(peer);
		return NULL;
	}
	peer->fd = fd;
	list_add_tail(&peer->node, &sock->peers);
	return peer;
}

static void peer__delete(struct mark_socket *sock, struct peer *peer)
{
	/* A child of ours may hold a copy of the descriptor. */
	epoll_ctl(sock->epoll, EPOLL_CTL_DEL, peer->fd, NULL);
	close(peer->fd);
	list_del(&peer->node);
	free(peer);
}

static int listen_for(struct mark_socket *sock, pid_t pid)
{
	struct sockaddr_un addr;
	socklen_t len = perf_mark__address(&addr, pid);
	struct peer *peer;
	int fd;

	if (intlist__add(sock->pids, pid) == -EEXIST)
		return 0;

	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&addr, len) || listen(fd, SOMAXCONN)) {
		if (errno == EADDRINUSE && pid != getpid())
			pr_warning("Another recording has the socket @%s. Marks from outside the workload will go there.\n",
				   addr.sun_path + 1);
		else
			pr_warning("Cannot listen for marks on the socket @%s: %m\n",
				   addr.sun_path + 1);
		close(fd);
		return -EINVAL;
	}

	peer = peer__new(sock, fd);
	if (!peer)
		return -ENOMEM;
	peer->listens = true;
	return 0;
}

/* @users is from mark_users__parse(), and is freed with the result. */
struct mark_socket *mark_socket__new(struct intlist *users)
{
	struct mark_socket *sock = zalloc(sizeof(*sock));

	if (!sock)
		return NULL;

	INIT_LIST_HEAD(&sock->peers);
	sock->users = users;
	sock->earliest = mark_clock();
	sock->pids = intlist__new(NULL);
	sock->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (!sock->pids || sock->epoll < 0) {
		pr_err("Cannot wait for marks: %m\n");
		mark_socket__delete(sock);
		return NULL;
	}
	return sock;
}

/* Call when @evlist has its threads. Fails, and says why, if the workload could not mark. */
int mark_socket__listen(struct mark_socket *sock, struct evlist *evlist, struct target *target)
{
	struct perf_thread_map *threads = evlist__core(evlist)->threads;
	int err = listen_for(sock, getpid());

	if (target__has_cpu(target))
		listen_for(sock, 0);

	for (int i = 0; target__has_task(target) && i < perf_thread_map__nr(threads); i++) {
		struct nsinfo *nsi = nsinfo__new(perf_thread_map__pid(threads, i));

		if (nsi)
			listen_for(sock, nsinfo__tgid(nsi));
		nsinfo__put(nsi);
	}
	return err;
}

/* Tells the workload, which is forked later, where its marks belong. */
int mark_socket__export(void)
{
	char number[16];

	/* That is of a recording that we run in ourselves. */
	unsetenv(PERF_MARK_FD_ENV);
	scnprintf(number, sizeof(number), "%d", getpid());
	return setenv(PERF_MARK_PID_ENV, number, /*overwrite=*/1) ? -errno : 0;
}

/* Readable when mark_socket__receive() has something to do. */
int mark_socket__fd(const struct mark_socket *sock)
{
	return sock->epoll;
}

static bool is_allowed(struct mark_socket *sock, const struct ucred *cred)
{
	if (!cred->uid || cred->uid == geteuid() ||
	    (sock->users && intlist__has_entry(sock->users, cred->uid)))
		return true;

	for (pid_t pid = cred->pid; pid; pid = perf_mark__parent(pid)) {
		if (intlist__has_entry(sock->pids, pid))
			return true;
	}
	return false;
}

/* Returns false if that ends the connection. */
static bool answer(int fd, int err)
{
	s32 number = -err;

	/* To close with a message unread would reset the connection, and hide the answer. */
	if (err) {
		shutdown(fd, SHUT_RD);
		recv(fd, NULL, 0, 0);
	}
	send(fd, &number, sizeof(number), MSG_NOSIGNAL);
	return !err;
}

/* Returns false if @listener cannot go on. */
static bool accept_peer(struct mark_socket *sock, struct peer *listener)
{
	int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct ucred cred = { .uid = -1 };
	socklen_t size = sizeof(cred);
	struct peer *peer;

	if (fd < 0) {
		if (errno == EAGAIN || (errno == EMFILE && rlimit__increase_nofile(&sock->nofile)))
			return true;
		pr_warning("Cannot take any more programs that mark: %m\n");
		return false;
	}

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &cred, &size);
	if (!is_allowed(sock, &cred)) {
		pr_warning_once("Refusing marks from user %u (pid %d). To take them, add --allow-marks %u.\n",
				cred.uid, cred.pid, cred.uid);
		answer(fd, -EACCES);
		close(fd);
		return true;
	}

	peer = peer__new(sock, fd);
	if (peer) {
		peer->pid = cred.pid;
		peer->clock_offset = clock_offset(cred.pid);
	}
	return true;
}

static u64 message_time(struct peer *peer, u64 time)
{
	u64 now = mark_clock();

	time = time ? min_t(u64, time - peer->clock_offset, now) : now;
	if (now - time > PERF_MARK_TIMEOUT_MS * (u64)NSEC_PER_MSEC)
		pr_warning_once("perf was held up for longer than programs wait: marks may be missing or late.\n");
	return time;
}

/* @size is that of the text, and may be anything. Returns 0 or -errno. */
static int take_message(struct mark_socket *sock, struct peer *peer,
			const struct perf_mark_message *message, const void *text, size_t size,
			inject_entry_cb cb, void *data)
{
	/* From another pid namespace, only the process is known. */
	bool has_tid = message->pid == (u32)peer->pid;
	struct inject_entry entry;
	u64 time;

	if (size > PERF_MARK_MAX_SIZE)
		return -E2BIG;

	switch (message->kind) {
	case PERF_MARK_PHASE:
	case PERF_MARK_EVENT:
		break;
	case PERF_MARK_HELLO:
	case PERF_MARK_BEGIN:
	case PERF_MARK_END:
		if (has_tid)
			break;
		pr_warning_once("Refusing the regions of process %d: it is in another pid namespace.\n",
				peer->pid);
		return -EXDEV;
	default:
		return -EINVAL;
	}

	inject_entry__init(&entry, message->kind, message->id, text, size);
	entry.pid = peer->pid;
	entry.tid = has_tid ? message->tid : (u32)peer->pid;
	entry.cpu = message->cpu;
	time = message_time(peer, message->time);
	entry.time = max(time, sock->earliest);

	/* An end may have waited long for room. Its region's duration needs the true time. */
	if (message->kind == PERF_MARK_BEGIN || message->kind == PERF_MARK_END) {
		entry.event.inject.id &= PERF_MARK_FAILURES | PERF_MARK_WAITED;
		entry.event.inject.id |= (entry.time - time) << PERF_MARK_MOVED_SHIFT;
	}
	return cb(&entry, data);
}

/* Returns false once the connection is over. */
static bool read_peer(struct mark_socket *sock, struct peer *peer, inject_entry_cb cb, void *data)
{
	for (int i = 0; i < MAX_MESSAGES; i++) {
		struct {
			struct perf_mark_message	head;
			char				text[PERF_MARK_MAX_SIZE];
		} buf;
		ssize_t got = recv(peer->fd, &buf, sizeof(buf), MSG_TRUNC);
		int err = -EINVAL;

		/* A reset only says that our answer was not read. Messages may still be there. */
		if (got < 0 && errno == ECONNRESET)
			continue;
		if (got <= 0)
			return got && errno == EAGAIN && !sock->closing;

		if ((size_t)got >= sizeof(buf.head))
			err = take_message(sock, peer, &buf.head, buf.text, got - sizeof(buf.head),
					   cb, data);

		if (!peer->answered && !answer(peer->fd, err))
			return false;
		if (err)
			pr_warning_once("Dropped a message of process %d that is no mark: %s\n",
					peer->pid, strerror(-err));
		peer->answered = true;
	}
	return true;
}

/*
 * Calls @cb for marks that have arrived. A sender that waits goes on when @cb has
 * returned, and gets its result. Does not block. Returns false if nothing was there.
 */
bool mark_socket__receive(struct mark_socket *sock, inject_entry_cb cb, void *data)
{
	struct epoll_event ready[MAX_READY];
	int nr = epoll_wait(sock->epoll, ready, MAX_READY, /*timeout=*/0);

	for (int i = 0; i < nr; i++) {
		struct peer *peer = ready[i].data.ptr;

		if (!(peer->listens ? accept_peer(sock, peer) : read_peer(sock, peer, cb, data)))
			peer__delete(sock, peer);
	}
	return nr;
}

/*
 * The same for all marks that were sent before this call. No later mark will have
 * an earlier time, so a reader has no need to look far ahead for it.
 */
void mark_socket__catch_up(struct mark_socket *sock, inject_entry_cb cb, void *data)
{
	u64 start = mark_clock();

	for (int i = 0; i < MAX_PASSES; i++) {
		if (!mark_socket__receive(sock, cb, data)) {
			sock->earliest = start;
			break;
		}
	}
}

/* Takes the last marks. Any later one is an error to its sender. */
void mark_socket__close(struct mark_socket *sock, inject_entry_cb cb, void *data)
{
	struct peer *peer, *next;

	mark_socket__catch_up(sock, cb, data);
	sock->closing = true;
	list_for_each_entry_safe(peer, next, &sock->peers, node) {
		shutdown(peer->fd, SHUT_RD);
		while (!peer->listens && read_peer(sock, peer, cb, data))
			;
		peer__delete(sock, peer);
	}
}

void mark_socket__delete(struct mark_socket *sock)
{
	if (!sock)
		return;

	while (!list_empty(&sock->peers))
		peer__delete(sock, list_first_entry(&sock->peers, struct peer, node));
	close(sock->epoll);
	intlist__delete(sock->pids);
	intlist__delete(sock->users);
	free(sock);
}
