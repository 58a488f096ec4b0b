// SPDX-License-Identifier: GPL-2.0
/*
 * command cost FILE COMMAND...: write to FILE the CPU time that COMMAND costs the
 * whole machine, in nanoseconds, which are instructions under "scripts/vm -i".
 *
 * command pipe|syscalls|timers OPERATIONS: a workload for such a command.
 */
#include <glob.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "command.h"

/* Time for kernel threads to finish what a command has left to them. */
#define SETTLE_SECONDS	3

struct process {
	clockid_t	clock;
	__u64		used;
};

/* Zero for a process that has gone. */
static __u64 cpu_time(clockid_t clock)
{
	struct timespec time;

	return clock_gettime(clock, &time) ? 0 : time.tv_sec * 1000000000ULL + time.tv_nsec;
}

/* All others, kernel threads too. The list ends with a clock of 0. */
static struct process *list_processes(void)
{
	struct process *list, *next;
	glob_t found;

	if (glob("/proc/[0-9]*", 0, NULL, &found))
		errx(1, "/proc is not mounted");
	list = calloc(found.gl_pathc + 1, sizeof(*list));
	if (!list)
		err(1, "calloc");

	next = list;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		pid_t pid = atoi(found.gl_pathv[i] + strlen("/proc/"));

		if (pid != getpid() && !clock_getcpuclockid(pid, &next->clock)) {
			next->used = cpu_time(next->clock);
			next++;
		}
	}
	globfree(&found);
	return list;
}

/* What the other processes have used since @before was listed. */
static __u64 others_time(const struct process *before)
{
	struct process *now = list_processes();
	__u64 sum = 0;

	for (const struct process *p = now; p->clock; p++) {
		const struct process *old = before;

		while (old->clock && old->clock != p->clock)
			old++;
		if (p->used > old->used)
			sum += p->used - old->used;
	}
	free(now);
	return sum;
}

static __u64 descendants_time(char **command)
{
	struct rusage usage;
	struct timeval sum;
	pid_t child;
	int status;

	/* A process that the command does not wait for must count too. */
	tp_must(prctl(PR_SET_CHILD_SUBREAPER, 1));
	child = tp_must(fork());
	if (!child) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", command[0]);
	while (wait(NULL) > 0)
		;

	tp_must(getrusage(RUSAGE_CHILDREN, &usage));
	timeradd(&usage.ru_utime, &usage.ru_stime, &sum);
	return sum.tv_sec * 1000000000ULL + sum.tv_usec * 1000ULL;
}

static void write_cost(const char *path, char **command)
{
	struct process *before;
	FILE *file;
	__u64 cost;

	sleep(SETTLE_SECONDS);
	before = list_processes();
	cost = descendants_time(command);
	sleep(SETTLE_SECONDS);
	cost += others_time(before);
	free(before);

	file = fopen(path, "w");
	if (!file || fprintf(file, "%llu\n", cost) < 0 || fclose(file))
		err(1, "%s", path);
}

int main(int argc, char **argv)
{
	if (argc > 3 && !strcmp(argv[1], "cost"))
		write_cost(argv[2], argv + 3);
	else if (argc == 3 && atol(argv[2]) > 0)
		run_workload(argv[1], atol(argv[2]));
	else
		errx(2, "usage: command cost FILE COMMAND..., or command WORKLOAD OPERATIONS");
	return 0;
}
