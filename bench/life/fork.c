// SPDX-License-Identifier: GPL-2.0
/* fork and exit of a task whose children inherit its events. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "life.h"

#define INHERITED	50
#define FORKS		21

static void fork_and_wait(void)
{
	pid_t pid = fork();

	if (!pid) {
		raise(SIGUSR1);
		_exit(0);
	}
	if (pid < 0 || waitpid(pid, NULL, 0) < 0)
		err(1, "fork");
}

static double time_forks(void)
{
	double times[FORKS];

	for (int i = 0; i < FORKS; i++)
		times[i] = TIME(fork_and_wait());
	return median(times, FORKS);
}

/* An unrelated tool, which opens and closes an event without end once it is continued. */
static pid_t start_closer(void)
{
	int id = tp_id("task/task_rename");
	struct events events = {};
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid) {
		waitpid(pid, NULL, WUNTRACED);
		return pid;
	}

	raise(SIGSTOP);
	for (;;) {
		events_add_tracepoint(&events, id);
		events_close(&events);
	}
}

void bench_fork(void)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_TRACEPOINT,
		.config		= tp_id("signal/signal_generate"),
		.inherit	= 1,
	};
	pid_t closer = start_closer();
	struct events events = {};
	int status;

	signal(SIGUSR1, SIG_IGN);
	for (int i = 0; i < INHERITED; i++)
		events_add(&events, attr);

	rest();
	report(time_forks(), "fork_%d_inherited", INHERITED);
	kill(closer, SIGCONT);
	report(time_forks(), "fork_%d_inherited_during_close", INHERITED);

	kill(closer, SIGKILL);
	if (waitpid(closer, &status, 0) < 0 || !WIFSIGNALED(status))
		errx(1, "the task that closes events has failed");
	events_expect_hits(&events, "inherited events", INHERITED * FORKS * 2);
	events_close(&events);
}
