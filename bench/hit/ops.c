// SPDX-License-Identifier: GPL-2.0
/* The operations that hit the tracepoints. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hit.h"

#define OWN_COMM	"measure"
#define PR_UNKNOWN	0x7fff0000
#define UNRELATED	64

/* From the module in bench/module */
#define FORMAT_FILE	"/sys/kernel/debug/bench_format"

pid_t sleeper;
static int format_fd;

/* A task that sends back each byte that it gets. */
struct echo {
	pid_t	pid;
	int	ping[2];
	int	pong[2];
};

static struct echo partner, wakee;
static int unrelated[UNRELATED];

static pid_t start_child(void (*step)(struct echo *echo), struct echo *echo)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		step(echo);
}

static void sleep_step(struct echo *echo)
{
	pause();
}

static void echo_step(struct echo *echo)
{
	char byte;

	if (read(echo->ping[0], &byte, 1) != 1 || write(echo->pong[1], &byte, 1) != 1)
		err(1, "pipe");
}

/* The children start before any event is open, so they inherit none. */
void ops_init(void)
{
	prctl(PR_SET_NAME, OWN_COMM);
	signal(SIGUSR1, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	sleeper = start_child(sleep_step, NULL);
}

static void start_echo(struct echo *echo)
{
	/* The fair server's timer would be charged to the switches. */
	if (!shared_machine)
		tp_must_write("/sys/kernel/debug/sched/fair_server/cpu0/runtime", "0");
	if (pipe(echo->ping) || pipe(echo->pong))
		err(1, "pipe");
	echo->pid = start_child(echo_step, echo);
}

static void round_trip(struct echo *echo)
{
	char byte = 0;

	if (write(echo->ping[1], &byte, 1) != 1 || read(echo->pong[0], &byte, 1) != 1)
		err(1, "pipe");
}

static void switch_setup(void)
{
	start_echo(&partner);
}

static void switch_run(void)
{
	round_trip(&partner);
}

static void switch_match(void)
{
	prctl(PR_SET_NAME, MATCH_COMM);
	switch_run();
	prctl(PR_SET_NAME, OWN_COMM);
}

/* A round trip through two pipes to another task and back. */
struct op op_switch = {
	.name	= "switch",
	.event	= "sched/sched_switch",
	.hits	= 2,
	.noisy	= true,
	.setup	= switch_setup,
	.run	= switch_run,
	.match	= switch_match,
};

/*
 * Between equals, a round trip has one wake-up or two, as the scheduler sees
 * fit. A real-time wakee has always answered before the waker could sleep.
 */
static void wakeup_setup(void)
{
	if (wakee.pid)
		return;
	start_echo(&wakee);
	if (sched_setscheduler(wakee.pid, SCHED_FIFO, &(struct sched_param) { 1 }))
		err(1, "cannot make the wakee a real-time task");
}

static void wakeup_run(void)
{
	round_trip(&wakee);
}

static void open_dummies(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };

	for (int i = 0; i < UNRELATED; i++)
		unrelated[i] = tp_open(attr, wakee.pid, 0, -1);
}

/* A round trip hits none of these. */
static void open_tracepoints(void)
{
	static const char *const events[] = {
		"signal/signal_generate", "signal/signal_deliver",
		"task/task_newtask", "task/task_rename",
	};
	struct perf_event_attr attr = {};

	for (int i = 0; i < UNRELATED; i++) {
		set_tracepoint(&attr, events[i % ARRAY_SIZE(events)]);
		unrelated[i] = tp_open(attr, wakee.pid, 0, -1);
	}
}

static void close_unrelated(void)
{
	for (int i = 0; i < UNRELATED; i++)
		close(unrelated[i]);
}

#define WAKEUP(_name, ...) {			\
	.name	= _name,			\
	.event	= "sched/sched_wakeup",		\
	.hits	= 1,				\
	.noisy	= true,				\
	.setup	= wakeup_setup,			\
	.run	= wakeup_run,			\
	__VA_ARGS__				\
}

/* The wakee's unrelated events are part of the operation, and so of its base. */
struct op op_wakeup = WAKEUP("wakeup");
struct op op_wakeup_64_dummies =
	WAKEUP("wakeup_64_dummies", .enter = open_dummies, .leave = close_unrelated);
struct op op_wakeup_64_tps =
	WAKEUP("wakeup_64_tps", .enter = open_tracepoints, .leave = close_unrelated);

static void signal_run(void)
{
	syscall(SYS_kill, getpid(), SIGUSR1);
}

static void signal_match(void)
{
	syscall(SYS_kill, getpid(), SIGQUIT);
}

/* An ignored signal is generated, and nothing more. */
struct op op_signal = {
	.name	= "signal",
	.event	= "signal/signal_generate",
	.hits	= 1,
	.run	= signal_run,
	.match	= signal_match,
};

static void syscall_run(void)
{
	syscall(SYS_getppid);
}

struct op op_syscall = {
	.name	= "syscall",
	.event	= "syscalls/sys_enter_getppid",
	.hits	= 1,
	.run	= syscall_run,
};

struct op op_syscall_exit = {
	.name	= "syscall_exit",
	.event	= "syscalls/sys_exit_getppid",
	.hits	= 1,
	.run	= syscall_run,
};

struct op op_raw_syscall = {
	.name	= "raw_syscall",
	.event	= "raw_syscalls/sys_enter",
	.hits	= 1,
	.noisy	= true,
	.run	= syscall_run,
};

struct op op_kprobe = {
	.name	= "kprobe",
	.event	= "__x64_sys_getppid",
	.kprobe	= true,
	.hits	= 1,
	.run	= syscall_run,
};

static void prctl_run(void)
{
	prctl(PR_UNKNOWN, 0L, 0L, 0L, 0L);
}

static void prctl_match(void)
{
	prctl(PR_UNKNOWN, 3L, 0L, 0L, 0L);
}

/* A record of integers alone. */
struct op op_prctl = {
	.name	= "prctl",
	.event	= "task/task_prctl_unknown",
	.hits	= 1,
	.run	= prctl_run,
	.match	= prctl_match,
};

static void rename_run(void)
{
	prctl(PR_SET_NAME, OWN_COMM);
}

static void rename_match(void)
{
	prctl(PR_SET_NAME, MATCH_COMM);
	rename_run();
}

/* A record with two strings of fixed size. */
struct op op_rename = {
	.name	= "rename",
	.event	= "task/task_rename",
	.hits	= 1,
	.run	= rename_run,
	.match	= rename_match,
};

static void wait_run(void)
{
	waitpid(sleeper, NULL, WNOHANG);
}

static void wait_match(void)
{
	prctl(PR_SET_NAME, MATCH_COMM);
	waitpid(1, NULL, WNOHANG);
	prctl(PR_SET_NAME, OWN_COMM);
}

/* A record with a dynamic string. */
struct op op_wait = {
	.name	= "wait",
	.event	= "sched/sched_process_wait",
	.hits	= 1,
	.run	= wait_run,
	.match	= wait_match,
};

static void format_setup(void)
{
	format_fd = open(FORMAT_FILE, O_WRONLY);
	if (format_fd < 0)
		err(1, FORMAT_FILE);
}

static void format_run(void)
{
	if (write(format_fd, "", 1) != 1)
		err(1, "bench_format");
}

/* A record with a formatted string, which is expensive to assign. */
struct op op_format = {
	.name	= "format",
	.event	= "bench/bench_format",
	.hits	= 1,
	.needs	= FORMAT_FILE,
	.setup	= format_setup,
	.run	= format_run,
};
