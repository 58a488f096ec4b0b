// SPDX-License-Identifier: GPL-2.0
/* The interrupts that a busy nohz_full CPU gets while another opens and closes an event. */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../common/util.h"

#define HOUSEKEEPER	0
#define ISOLATED	1

#define EVENT		"signal/signal_generate"
#define OPEN_NS		5e8

/* A close leaves work behind: static keys go off a second or two later. */
#define DRAIN_SECONDS	4

static const struct {
	const char	*label;		/* in /proc/interrupts */
	const char	*name;
} kinds[] = {
	{ "CAL:", "calls" },
	{ "RES:", "resched" },
	{ "IWI:", "irq_work" },
	{ "TLB:", "tlb" },
	{ "LOC:", "ticks" },
};

static void *map_shared(size_t size, int fd)
{
	int flags = MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0);
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (map == MAP_FAILED)
		err(1, "mmap");
	return map;
}

static void pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to CPU %d", cpu);
}

/* Give each of the events below something to count. */
static void work(void)
{
	for (double end = tp_now() + OPEN_NS; tp_now() < end; usleep(10000)) {
		raise(SIGUSR1);
		getppid();
	}
}

static void count(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	int fd = tp_open(*attr, pid, cpu, -1);

	work();
	if (!tp_count(fd))
		errx(1, "the event of type %u has counted nothing", attr->type);
	close(fd);
}

/* As perf record does where there is no PMU. */
static void sample(int cpu)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.freq		= 1,
		.sample_freq	= 4000,
		.sample_type	= PERF_SAMPLE_IP,
	};
	int fd = tp_open(attr, -1, cpu, -1);
	struct tp_ring ring = tp_map(fd, 64, false);

	work();
	if (!tp_ring_head(&ring))
		errx(1, "the ring of CPU %d is empty", cpu);
	tp_unmap(&ring);
	close(fd);
}

static void task_counter(void)
{
	struct perf_event_attr attr = {
		.type	= PERF_TYPE_SOFTWARE,
		.config	= PERF_COUNT_SW_TASK_CLOCK,
	};

	count(&attr, 0, -1);
}

static void sampling(void)
{
	sample(HOUSEKEEPER);
}

static void sample_isolated(void)
{
	sample(ISOLATED);
}

static void tracepoint(void)
{
	struct perf_event_attr attr = {};

	set_tracepoint(&attr, EVENT);
	count(&attr, -1, HOUSEKEEPER);
}

static void kprobe(void)
{
	struct perf_event_attr attr = {};

	set_kprobe(&attr, "__x64_sys_getppid");
	count(&attr, -1, HOUSEKEEPER);
}

static void ftrace_on(void)
{
	tp_must_write(TP_TRACEFS "/events/" EVENT "/enable", "1");
}

static void ftrace_off(void)
{
	tp_must_write(TP_TRACEFS "/events/" EVENT "/enable", "0");
}

/**
 * struct scenario - what the housekeeping CPU does
 * @name:	the prefix of its rows
 * @before:	optional, while the isolated CPU is still idle
 * @during:	while it is busy, and its interrupts are counted
 * @after:	optional, undoes @before
 */
struct scenario {
	const char	*name;
	void		(*before)(void);
	void		(*during)(void);
	void		(*after)(void);
};

/* The task's counter must be the first event, and a tick that is stuck would spoil the rest. */
static const struct scenario scenarios[] = {
	{ "no_event",		.during = work },
	{ "task_counter",	.during = task_counter },
	{ "sampling",		.during = sampling },
	{ "tracepoint",		.during = tracepoint },
	{ "tracepoint_ftrace",	.before = ftrace_on, .during = tracepoint, .after = ftrace_off },
	{ "kprobe",		.during = kprobe },
	{ "after_idle_sampled",	.before = sample_isolated, .during = work },
};

static void read_interrupts(long *counts)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[256], label[16];
	size_t found = 0;
	long nr;

	while (file && fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%15s %*d %ld", label, &nr) != 2)
			continue;
		for (size_t k = 0; k < ARRAY_SIZE(kinds); k++) {
			if (!strcmp(label, kinds[k].label)) {
				counts[k] = nr;
				found++;
			}
		}
	}
	if (found != ARRAY_SIZE(kinds))
		errx(1, "/proc/interrupts lacks a line");
	fclose(file);
}

/* A process, because a thread would get the TLB flushes of our own munmap(). */
static pid_t start_spinner(long *spins)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin(ISOLATED);
	for (long i = 1;; i++)
		__atomic_store_n(spins, i, __ATOMIC_RELAXED);
}

static void unmeasured(void (*step)(void))
{
	if (!step)
		return;
	step();
	sleep(DRAIN_SECONDS);
}

static void measure(const struct scenario *s, const char *column)
{
	long start[ARRAY_SIZE(kinds)], end[ARRAY_SIZE(kinds)], seen;
	long *spins = map_shared(sizeof(*spins), -1);
	pid_t spinner;

	unmeasured(s->before);
	spinner = start_spinner(spins);
	sleep(1);

	seen = __atomic_load_n(spins, __ATOMIC_RELAXED);
	read_interrupts(start);
	s->during();
	sleep(DRAIN_SECONDS);
	read_interrupts(end);
	if (!seen || __atomic_load_n(spins, __ATOMIC_RELAXED) == seen ||
	    waitpid(spinner, NULL, WNOHANG))
		errx(1, "%s: the isolated CPU was not busy throughout", s->name);

	kill(spinner, SIGKILL);
	waitpid(spinner, NULL, 0);
	munmap(spins, sizeof(*spins));
	unmeasured(s->after);

	for (size_t k = 0; k < ARRAY_SIZE(kinds); k++)
		printf("R %s_%s %s %ld interrupts\n", s->name, kinds[k].name, column,
		       end[k] - start[k]);
}

int main(int argc, char **argv)
{
	const char *column = "perf";
	int opt;

	while ((opt = getopt(argc, argv, "c:l")) != -1) {
		switch (opt) {
		case 'c':
			column = optarg;
			break;
		case 'l':
			for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
				puts(scenarios[i].name);
			return 0;
		default:
			errx(2, "usage: isolated [-l] [-c COLUMN] [CASE...]");
		}
	}

	if (tp_read_long("/sys/devices/system/cpu/nohz_full") != ISOLATED ||
	    tp_read_long("/sys/devices/system/cpu/isolated") != ISOLATED)
		errx(1, "boot with nohz_full=%d isolcpus=%d", ISOLATED, ISOLATED);
	setlinebuf(stdout);
	signal(SIGUSR1, SIG_IGN);
	pin(HOUSEKEEPER);

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		if (is_selected(scenarios[i].name, argv + optind))
			measure(&scenarios[i], column);
	}
	return 0;
}
