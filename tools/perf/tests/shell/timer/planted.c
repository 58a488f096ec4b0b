// SPDX-License-Identifier: GPL-2.0
/*
 * planted ROUNDS CAUSE...: for each CAUSE, a real-time task of that name sleeps
 * over and over on CPU 1, and is held up there ROUNDS times. A cause is
 *
 *   task	the task "hog" runs
 *   relay	the task "bystander" runs briefly, and hands the CPU to "hog"
 *   slack	nothing, but the sleeper allows much slack
 *   A+B	one after the other
 *
 * or one that module/timer_hog.c knows. With "bh_off" the sleeper uses the wheel.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define HOG_MS		60
#define PERIOD_US	4000
#define SLEEPER_PRIO	80

static void set_priority(int priority)
{
	struct sched_param param = { priority };

	if (sched_setscheduler(0, priority ? SCHED_FIFO : SCHED_OTHER, &param))
		err(1, "sched_setscheduler");
}

static long now_ms(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return ts.tv_sec * 1000 + ts.tv_nsec / 1000000;
}

/* Time in which something else ran does not count. */
static void spin(long ms)
{
	for (long last = now_ms(), now; ms > 0; last = now) {
		now = now_ms();
		ms -= now != last;
	}
}

/* A socket's timeout is a timer of the wheel. */
static void sleep_for_ever(const char *cause, int ready)
{
	struct timeval timeout = { .tv_usec = PERIOD_US };
	int pair[2];
	char byte;

	prctl(PR_SET_NAME, cause);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!strcmp(cause, "slack"))
		prctl(PR_SET_TIMERSLACK, HOG_MS * 1000000L);
	else
		set_priority(SLEEPER_PRIO);
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) ||
	    setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)))
		err(1, "socket");
	close(ready);

	for (;;) {
		if (strcmp(cause, "bh_off"))
			usleep(PERIOD_US);
		else
			recv(pair[0], &byte, 1, 0);
	}
}

static void run_hog(void)
{
	int pid = fork();

	if (!pid) {
		prctl(PR_SET_NAME, "hog");
		set_priority(SLEEPER_PRIO + 10);
		spin(HOG_MS);
		_exit(0);
	}
	waitpid(pid, NULL, 0);
}

static void plant_one(const char *cause)
{
	int fd;

	if (!strcmp(cause, "slack")) {
		usleep(2 * HOG_MS * 1000);
	} else if (!strcmp(cause, "task")) {
		run_hog();
	} else if (!strcmp(cause, "relay")) {
		set_priority(SLEEPER_PRIO + 5);
		spin(2 * PERIOD_US / 1000);
		run_hog();
	} else {
		fd = open("/sys/kernel/debug/timer_hog", O_WRONLY);
		if (write(fd, cause, strlen(cause)) < 0)
			err(1, "%s", cause);
		close(fd);
	}
}

static void plant(const char *cause)
{
	char *first = strdup(cause), *second = strchr(first, '+');

	/* The sleeper must not get to run between the two. */
	if (second) {
		*second++ = '\0';
		set_priority(SLEEPER_PRIO + 5);
	}
	plant_one(first);
	if (second)
		plant_one(second);
	set_priority(0);
	free(first);
}

int main(int argc, char **argv)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	if (argc < 3 || sched_setaffinity(0, sizeof(cpus), &cpus))
		errx(2, "needs CPU 1, a number of rounds and causes");
	prctl(PR_SET_NAME, "bystander");

	for (char **cause = argv + 2; *cause; cause++) {
		int ready[2], sleeper;
		char byte;

		if (pipe(ready))
			err(1, "pipe");
		sleeper = fork();
		if (!sleeper)
			sleep_for_ever(*cause, ready[1]);
		close(ready[1]);
		if (read(ready[0], &byte, 1))
			err(1, "read");

		for (int i = atoi(argv[1]); i > 0; i--) {
			usleep(5 * PERIOD_US);
			plant(*cause);
		}
		usleep(5 * PERIOD_US);
		kill(sleeper, SIGKILL);
		waitpid(sleeper, NULL, 0);
	}
	return 0;
}
