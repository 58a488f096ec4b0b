// SPDX-License-Identifier: GPL-2.0
/*
 * The marks that have reached 'perf record' by its socket, and wait for the next round.
 *
 * A thread of its own receives them. A sender then never waits for the disk or for
 * --delay, and a mark does not cost a round.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>

#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "recorder.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/mutex.h"
#include "util/strbuf.h"

/* With this much waiting, start a round. With that much, let the senders wait. */
#define WAKEUP_BYTES	SZ_256K
#define MAX_BYTES	SZ_64M
#define FULL_WAIT_MS	10

/**
 * struct mark_inbox - received marks
 * @socket: where they come from
 * @lock: protects @socket and @entries
 * @entries: a struct inject_entry for each, cut to its size
 * @wakeup: an eventfd that the main thread polls
 * @stop: an eventfd that @thread polls
 * @thread: the receiver
 * @running: @thread exists
 */
struct mark_inbox {
	struct mark_socket	*socket;
	struct mutex		lock;	/* for @socket and @entries */
	struct strbuf		entries;
	int			wakeup;
	int			stop;
	pthread_t		thread;
	bool			running;
};

struct mark_inbox *mark_inbox__new(struct evlist *evlist, struct intlist *users)
{
	struct mark_inbox *inbox = zalloc(sizeof(*inbox));

	if (!inbox)
		return NULL;

	mutex_init(&inbox->lock);
	strbuf_init(&inbox->entries, 0);
	inbox->socket = mark_socket__new(users);
	inbox->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	inbox->stop = eventfd(0, EFD_CLOEXEC);
	if (!inbox->socket || inbox->wakeup < 0 || inbox->stop < 0 ||
	    evlist__add_wakeup_eventfd(evlist, inbox->wakeup) < 0) {
		mark_inbox__delete(inbox);
		return NULL;
	}
	return inbox;
}

static int add_entry(struct inject_entry *entry, void *data)
{
	struct mark_inbox *inbox = data;
	size_t before = inbox->entries.len;
	int err;

	if (entry->event.inject.kind == PERF_MARK_HELLO)
		return 0;

	err = strbuf_add(&inbox->entries, entry, inject_entry__size(entry));
	if (before < WAKEUP_BYTES && inbox->entries.len >= WAKEUP_BYTES)
		eventfd_write(inbox->wakeup, 1);
	return err;
}

/* Adds a mark of perf's own. */
int mark_inbox__add(struct mark_inbox *inbox, struct inject_entry *entry)
{
	int err;

	mutex_lock(&inbox->lock);
	err = add_entry(entry, inbox);
	mutex_unlock(&inbox->lock);
	return err;
}

static void *receive(void *data)
{
	struct mark_inbox *inbox = data;
	struct pollfd fds[] = {
		{ .fd = inbox->stop, .events = POLLIN },
		{ .fd = mark_socket__fd(inbox->socket), .events = POLLIN },
	};
	bool full = false;

	/* Such a thread does not preempt the sender that wakes it. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){});

	while (poll(fds, full ? 1 : 2, full ? FULL_WAIT_MS : -1) < 0 || !fds[0].revents) {
		mutex_lock(&inbox->lock);
		full = inbox->entries.len > MAX_BYTES;
		if (!full)
			mark_socket__receive(inbox->socket, add_entry, inbox);
		mutex_unlock(&inbox->lock);
	}
	return NULL;
}

/* Fails, and says why, if the workload could not mark. */
int mark_inbox__start(struct mark_inbox *inbox, struct evlist *evlist, struct target *target)
{
	int err = mark_socket__listen(inbox->socket, evlist, target);
	sigset_t all, old;

	/* Signals must interrupt the main thread's poll(). */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	errno = pthread_create(&inbox->thread, NULL, receive, inbox);
	inbox->running = !errno;
	if (!inbox->running)
		pr_err("Cannot start a thread for marks: %m\n");
	pthread_sigmask(SIG_SETMASK, &old, NULL);

	return inbox->running ? err : -EAGAIN;
}

static void stop_thread(struct mark_inbox *inbox)
{
	if (!inbox->running)
		return;

	eventfd_write(inbox->stop, 1);
	pthread_join(inbox->thread, NULL);
	inbox->running = false;
}

/* From now on a mark is an error to its sender. Drain once more afterwards. */
void mark_inbox__close(struct mark_inbox *inbox)
{
	stop_thread(inbox);
	mark_socket__close(inbox->socket, add_entry, inbox);
}

/* Calls @cb for each mark that was sent before this call, until it fails. */
int mark_inbox__drain(struct mark_inbox *inbox, inject_entry_cb cb, void *data)
{
	struct strbuf entries;
	eventfd_t count;
	int err = 0;

	mutex_lock(&inbox->lock);
	mark_socket__catch_up(inbox->socket, add_entry, inbox);
	entries = inbox->entries;
	strbuf_init(&inbox->entries, 0);
	if (entries.len >= WAKEUP_BYTES)
		eventfd_read(inbox->wakeup, &count);
	mutex_unlock(&inbox->lock);

	for (size_t at = 0, size; !err && at < entries.len; at += size) {
		struct inject_entry entry;

		size = inject_entry__size((void *)entries.buf + at);
		memcpy(&entry, entries.buf + at, size);
		err = cb(&entry, data);
	}
	strbuf_release(&entries);
	return err;
}

void mark_inbox__delete(struct mark_inbox *inbox)
{
	if (!inbox)
		return;

	stop_thread(inbox);
	mark_socket__delete(inbox->socket);
	strbuf_release(&inbox->entries);
	close(inbox->wakeup);
	close(inbox->stop);
	mutex_destroy(&inbox->lock);
	free(inbox);
}
