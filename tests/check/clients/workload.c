// SPDX-License-Identifier: GPL-2.0
/*
 * workload N: N of each thing that the clients trace. No count depends on timing.
 *
 * Each part runs under a name of its own, so that a client can filter on comm.
 */
#define _GNU_SOURCE
#define _SDT_HAS_SEMAPHORES 1
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define IN_PROBES section(".probes")

__attribute__((IN_PROBES)) unsigned short workload_step_semaphore, workload_guarded_semaphore;

static long __attribute__((noipa)) square(long i)
{
	return i * i;
}

/* square(i), and the markers workload:step and workload:guarded with i and its square. */
static void calls(long n)
{
	for (long i = 1; i <= n; i++) {
		long result = square(i);

		STAP_PROBE2(workload, step, i, result);
		if (__atomic_load_n(&workload_guarded_semaphore, __ATOMIC_RELAXED))
			STAP_PROBE2(workload, guarded, i, result);
	}
}

/* lseek() to i, through shmem_file_llseek(); getsid(); and open() of /absent/i. */
static void syscalls(long n)
{
	int fd = memfd_create("workload", 0);
	char path[32];

	for (long i = 1; i <= n; i++) {
		snprintf(path, sizeof(path), "/absent/%ld", i);
		if (lseek(fd, i, SEEK_SET) != i || getsid(0) < 0 || open(path, O_RDONLY) >= 0)
			err(1, "system calls");
	}
}

/* A wheel timer, process_timeout(), expires and wakes the task. */
static void timeouts(long n)
{
	struct timeval timeout = { .tv_usec = 1000 };
	int fds[2];
	char byte;

	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, fds) ||
	    setsockopt(fds[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)))
		err(1, "socket");
	while (n--)
		if (recv(fds[0], &byte, 1, 0) >= 0 || errno != EAGAIN)
			err(1, "recv");
}

/* An hrtimer, it_real_fn(), expires. A sleep's does not, if it is late already. */
static void alarms(long n)
{
	struct itimerval once = { .it_value.tv_usec = 1000 };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	while (n--)
		if (setitimer(ITIMER_REAL, &once, NULL) || sigwaitinfo(&set, NULL) != SIGALRM)
			err(1, "alarm");
}

/* A child exits with the status i. */
static void children(long n)
{
	for (long i = 1; i <= n; i++) {
		pid_t pid = fork();

		if (!pid)
			_exit(i);
		if (pid < 0 || waitpid(pid, NULL, 0) != pid)
			err(1, "child");
	}
}

static void part(const char *name, void (*run)(long n), long n)
{
	prctl(PR_SET_NAME, name);
	run(n);
	prctl(PR_SET_NAME, "workload");
}

int main(int argc, char **argv)
{
	long n = argc == 2 ? atol(argv[1]) : 0;

	if (n < 1 || n > 255)
		errx(2, "usage: workload N, from 1 to 255");
	part("calls", calls, n);
	part("syscalls", syscalls, n);
	part("timeouts", timeouts, n);
	part("alarms", alarms, n);
	part("children", children, n);
	return 0;
}
