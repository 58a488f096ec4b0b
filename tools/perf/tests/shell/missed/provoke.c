// SPDX-License-Identifier: GPL-2.0
/*
 * provoke hit N           call prctl() N times, with options -1 and -2 in turn
 * provoke write N         write N oversize user events and a small one
 * provoke veto COMMAND... run COMMAND while a BPF program hides sys_enter_prctl
 * provoke nest COMMAND... ... while each "hit" fires bpf_trace_printk within perf
 * provoke user COMMAND... ... while user_events:tp_missed exists
 * provoke hide SYSTEM/EVENT COMMAND... ... while a BPF program hides that event
 */
#include <err.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "lib/missed.h"

static struct user_event event;

static int run(char **command)
{
	int status;

	if (!fork()) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	wait(&status);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static int hit(int times)
{
	for (int i = 0; i < times; i++)
		prctl(-1 - i % 2, 0, 0, 0, 0);
	return 0;
}

static int write_events(int times)
{
	if (user_event_register(&event))
		err(1, "user_events");
	for (int i = 0; i <= times; i++) {
		if (!user_event_write(&event, i < times ? OVERSIZE : 4))
			err(1, "write");
	}
	return 0;
}

static void attach(const char *name, enum tp_program program)
{
	if (tp_attach_stranger(name, BPF_PROG_TYPE_TRACEPOINT, program) < 0)
		err(1, "%s", name);
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: provoke hit|write N, or veto|nest|user|hide EVENT COMMAND...");

	if (!strcmp(argv[1], "hit"))
		return hit(atoi(argv[2]));
	if (!strcmp(argv[1], "write"))
		return write_events(atoi(argv[2]));

	if (!strcmp(argv[1], "hide") && argc > 3) {
		attach(argv[2], TP_RETURN_0);
		return run(argv + 3);
	}

	if (!strcmp(argv[1], "veto"))
		attach("syscalls/sys_enter_prctl", TP_RETURN_0);
	else if (!strcmp(argv[1], "nest"))
		attach("task/task_prctl_unknown", TP_CALL_PRINTK);
	else if (strcmp(argv[1], "user"))
		errx(2, "unknown action %s", argv[1]);
	else if (user_event_register(&event))
		err(1, "user_events");
	return run(argv + 2);
}
