// SPDX-License-Identifier: GPL-2.0
/* What the tracers are given to trace. */
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "command.h"

/* command.bench counts the hits of tasks with this name. */
#define COMM		"workload"
#define OPS_PER_TURN	100

/* With one CPU, a reader that has been woken must get its turn before its buffer is full. */
static void repeat(void (*op)(void), long ops)
{
	for (long i = 1; i <= ops; i++) {
		op();
		if (i % OPS_PER_TURN == 0)
			sched_yield();
	}
}

static int ping[2], pong[2], timer;

static void send_byte(int fd)
{
	if (write(fd, "", 1) != 1)
		err(1, "write");
}

static void receive_byte(int fd)
{
	char byte;

	if (read(fd, &byte, 1) != 1)
		err(1, "read");
}

static void ask(void)
{
	send_byte(ping[1]);
	receive_byte(pong[0]);
}

static void answer(void)
{
	receive_byte(ping[0]);
	send_byte(pong[1]);
}

static long sleeps(int who)
{
	struct rusage usage;

	tp_must(getrusage(who, &usage));
	return usage.ru_nvcsw;
}

static void pipe_workload(long ops)
{
	long before = sleeps(RUSAGE_SELF) + sleeps(RUSAGE_CHILDREN);
	int status;

	tp_must(pipe(ping));
	tp_must(pipe(pong));
	if (!tp_must(fork())) {
		repeat(answer, ops);
		_exit(0);
	}
	repeat(ask, ops);
	if (wait(&status) < 0 || status)
		errx(1, "the other end of the pipes failed");

	/* The other task has ended each sleep, except the child's exit. */
	printf("sched_switch %ld\nsched_waking %ld\n", 2 * ops,
	       sleeps(RUSAGE_SELF) + sleeps(RUSAGE_CHILDREN) - before - 1);
}

static void get_parent(void)
{
	syscall(SYS_getppid);
}

static void syscalls_workload(long ops)
{
	repeat(get_parent, ops);
	printf("sys_enter %ld\nsys_exit %ld\n", ops, ops);
}

static void set_timer(void)
{
	struct itimerspec far_away = { .it_value.tv_sec = 1000 };

	tp_must(timerfd_settime(timer, 0, &far_away, NULL));
}

static void timers_workload(long ops)
{
	timer = tp_must(timerfd_create(CLOCK_MONOTONIC, 0));
	repeat(set_timer, ops);
	close(timer);
	printf("hrtimer_cancel %ld\nhrtimer_setup %ld\nhrtimer_start %ld\n", ops, ops, ops);
}

void run_workload(const char *name, long ops)
{
	/* A wakee that preempts its waker would save a wake-up, more often under some tracers. */
	tp_must(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param) {}));
	tp_must(prctl(PR_SET_NAME, COMM));

	if (!strcmp(name, "pipe"))
		pipe_workload(ops);
	else if (!strcmp(name, "syscalls"))
		syscalls_workload(ops);
	else if (!strcmp(name, "timers"))
		timers_workload(ops);
	else
		errx(2, "there is no workload '%s': use pipe, syscalls or timers", name);
}
