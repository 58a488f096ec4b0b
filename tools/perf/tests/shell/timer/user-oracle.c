// SPDX-License-Identifier: GPL-2.0
/*
 * User-space timers that keep their own books. For the guest only: it sets the
 * clock. Each scenario is a process with a name of its own, and prints lines of
 * that name and some numbers.
 *
 * With the argument "tai" it only sets the TAI offset, and with "alarm" an alarm.
 */
#define _GNU_SOURCE
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/timex.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MS	1000000LL
#define SECOND	(1000 * MS)

static const char *name;
static sig_atomic_t signals;

static void must(int result)
{
	if (result < 0)
		err(1, "%s", name);
}

static struct timespec to_timespec(long long ns)
{
	return (struct timespec) { ns / SECOND, ns % SECOND };
}

static long long now(clockid_t clock)
{
	struct timespec ts;

	must(clock_gettime(clock, &ts));
	return ts.tv_sec * SECOND + ts.tv_nsec;
}

/* Prints how long after the deadline it woke, and when. */
static void sleep_until(clockid_t clock, long long deadline)
{
	struct timespec ts = to_timespec(deadline);
	long long after;

	must(-clock_nanosleep(clock, TIMER_ABSTIME, &ts, NULL));
	after = now(clock) - deadline;
	printf("%s %lld %lld %lld\n", name, deadline, after, now(CLOCK_MONOTONIC));
}

static pid_t spawn(const char *as, void (*scenario)(long long arg), long long arg)
{
	pid_t pid;

	fflush(stdout);
	pid = fork();
	must(pid);
	if (pid)
		return pid;

	name = as;
	must(prctl(PR_SET_NAME, as));
	scenario(arg);
	exit(0);
}

static void join(pid_t pid)
{
	int status;

	must(waitpid(pid, &status, 0));
	if (status)
		errx(1, "a scenario ended with status %#x", status);
}

/* Until it is blocked in clock_nanosleep(), or has ended. */
static void wait_asleep(pid_t pid)
{
	siginfo_t info = {};
	char path[32], text[16] = "";
	FILE *fp;

	snprintf(path, sizeof(path), "/proc/%d/syscall", pid);
	while (atoi(text) != SYS_clock_nanosleep && !info.si_pid) {
		usleep(1000);
		fp = fopen(path, "r");
		if (!fp)
			err(1, "%s", path);
		if (!fgets(text, sizeof(text), fp))
			text[0] = '\0';
		fclose(fp);
		must(waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT));
	}
}

static void sleeps(long long clock)
{
	for (int i = 0; i < 5; i++)
		sleep_until(clock, now(clock) + 3 * MS);
}

static void slack(long long ns)
{
	must(prctl(PR_SET_TIMERSLACK, ns));
	sleeps(CLOCK_MONOTONIC);
}

static void sleep_once(long long deadline)
{
	sleep_until(CLOCK_MONOTONIC, deadline);
}

static void sleep_long(long long clock)
{
	sleep_until(clock, now(clock) + 1000 * SECOND);
}

/* Prints what each read returned. */
static void slow_reader(long long clock)
{
	struct itimerspec spec = { to_timespec(20 * MS), to_timespec(20 * MS) };
	int fd = timerfd_create(clock, 0);
	unsigned long long ticks;

	must(fd);
	must(timerfd_settime(fd, 0, &spec, NULL));
	for (int i = 0; i < 5; i++) {
		if (i == 2)
			usleep(90000);
		must(read(fd, &ticks, sizeof(ticks)));
		printf("%s %llu\n", name, ticks);
	}
}

static void count_signal(int sig)
{
	__atomic_add_fetch(&signals, 1, __ATOMIC_RELAXED);
}

static void spin_for_signals(int nr)
{
	while (__atomic_load_n(&signals, __ATOMIC_RELAXED) < nr)
		;
}

static void set_itimer(int which, long long ns)
{
	struct itimerval value = { .it_value = { ns / SECOND, ns % SECOND / 1000 } };

	must(setitimer(which, &value, NULL));
}

/* Six times armed: replaced once, cancelled once, three expiries, and left to the exit. */
static void itimer(long long which)
{
	signal(SIGALRM, count_signal);
	signal(SIGVTALRM, count_signal);
	signal(SIGPROF, count_signal);

	set_itimer(which, 1000 * SECOND);
	set_itimer(which, 2000 * SECOND);
	set_itimer(which, 0);
	usleep(100);
	for (int i = 1; i <= 3; i++) {
		set_itimer(which, 2 * MS);
		spin_for_signals(i);
	}
	set_itimer(which, 1000 * SECOND);
	printf("%s %d\n", name, signals);
}

/* Prints each signal's overrun. */
static void posix_timer(long long clock)
{
	struct itimerspec spec = { to_timespec(20 * MS), to_timespec(20 * MS) };
	timer_t timer;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGALRM);
	must(sigprocmask(SIG_BLOCK, &set, NULL));
	must(timer_create(clock, NULL, &timer));
	must(timer_settime(timer, 0, &spec, NULL));
	for (int i = 0; i < 5; i++) {
		if (i == 2)
			usleep(90000);
		must(sigwaitinfo(&set, NULL));
		printf("%s %d\n", name, timer_getoverrun(timer) + 1);
	}
}

/* Keeps a sleeper from its CPU, and prints from when to when. */
static void hog(long long ns)
{
	struct sched_param fifo = { .sched_priority = 1 };
	long long deadline = now(CLOCK_MONOTONIC) + 100 * MS, start;
	cpu_set_t cpus;
	pid_t victim;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	must(sched_setaffinity(0, sizeof(cpus), &cpus));
	victim = spawn("victim", sleep_once, deadline);
	wait_asleep(victim);

	must(sched_setscheduler(0, SCHED_FIFO, &fifo));
	start = now(CLOCK_MONOTONIC);
	while (now(CLOCK_MONOTONIC) < deadline + ns)
		;
	join(victim);
	printf("%s %lld %lld\n", name, start, deadline + ns);
}

static void step_clock(long long ns)
{
	pid_t sleeper = spawn("stepped", sleep_long, CLOCK_REALTIME);
	struct timespec ts;

	wait_asleep(sleeper);
	ts = to_timespec(now(CLOCK_REALTIME) + ns);
	must(clock_settime(CLOCK_REALTIME, &ts));
	join(sleeper);
}

static void odd_name(long long clock)
{
	must(prctl(PR_SET_NAME, "=\"a,\\\n\033[2J\xff\xc3\xa9\xe2\x82"));
	sleeps(clock);
}

/* Prints the expiry time. */
static void set_alarm(void)
{
	long long deadline = now(CLOCK_BOOTTIME) + 1000 * SECOND;
	struct itimerspec spec = { .it_value = to_timespec(deadline) };
	int fd = timerfd_create(CLOCK_BOOTTIME_ALARM, 0);

	must(fd);
	must(timerfd_settime(fd, TFD_TIMER_ABSTIME, &spec, NULL));
	usleep(50000);
	printf("%lld\n", deadline);
}

int main(int argc, char **argv)
{
	struct timex tai = { .modes = ADJ_TAI, .constant = 37 };

	name = argv[0];
	if (access("/run/guest", F_OK))
		errx(1, "this sets the clock: run it in the guest");
	if (argc > 1) {
		if (!strcmp(argv[1], "tai"))
			must(adjtimex(&tai));
		else
			set_alarm();
		return 0;
	}

	join(spawn("monotonic", sleeps, CLOCK_MONOTONIC));
	join(spawn("realtime", sleeps, CLOCK_REALTIME));
	join(spawn("boottime", sleeps, CLOCK_BOOTTIME));
	join(spawn("tai", sleeps, CLOCK_TAI));
	join(spawn("slack", slack, 20 * MS));
	join(spawn("past", sleep_once, 1));
	join(spawn("timerfd", slow_reader, CLOCK_MONOTONIC));
	join(spawn("posix", posix_timer, CLOCK_MONOTONIC));
	join(spawn("real", itimer, ITIMER_REAL));
	join(spawn("virtual", itimer, ITIMER_VIRTUAL));
	join(spawn("prof", itimer, ITIMER_PROF));
	join(spawn("hog", hog, 20 * MS));
	join(spawn("odd", odd_name, CLOCK_MONOTONIC));
	join(spawn("stepper", step_clock, 2000 * SECOND));
	return 0;
}
