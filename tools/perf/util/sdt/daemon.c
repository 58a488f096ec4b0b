// SPDX-License-Identifier: GPL-2.0
/*
 * A process that works for perf and can outlive it.
 *
 * It is not perf's child, because the commands take any SIGCHLD for the end of
 * their workload. It has its own session and name, so that what kills perf, its
 * process group or all that are called perf does not kill it too.
 */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <internal/lib.h>

#include "internal.h"

/* A reader of perf's output waits for the last writer, and a probe for the last event. */
static void close_other_fds(int sock, int keep_fd)
{
	DIR *dir = opendir("/proc/self/fd");
	struct dirent *entry;

	if (!dir)
		_exit(1);

	while ((entry = readdir(dir))) {
		int fd = atoi(entry->d_name);

		if (entry->d_name[0] != '.' && fd != sock && fd != keep_fd && fd != dirfd(dir))
			close(fd);
	}
	closedir(dir);
}

static void detach(const char *name, void (*run)(int sock), int sock, int keep_fd)
{
	setsid();
	prctl(PR_SET_NAME, name);
	signal(SIGHUP, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	close_other_fds(sock, keep_fd);

	if (!chdir("/") && !fork()) {
		/* Even if perf is dead by now, there may be work to do. */
		send(sock, "", 1, MSG_NOSIGNAL);
		run(sock);
	}
	_exit(0);
}

/*
 * Call @run in a new process that has only a socket to perf, and @keep_fd. It reads
 * the end of the file from the socket when perf is gone. Returns perf's end.
 */
int sdt_daemon__start(const char *name, void (*run)(int sock), int keep_fd)
{
	int sock[2], err = 0;
	char ready;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sock))
		return -errno;

	pid = fork();
	if (!pid)
		detach(name, run, sock[1], keep_fd);
	if (pid < 0)
		err = -errno;
	close(sock[1]);

	while (!err && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		;
	if (!err && readn(sock[0], &ready, 1) != 1)
		err = -EAGAIN;

	if (err)
		close(sock[0]);
	return err ?: sock[0];
}
