// SPDX-License-Identifier: GPL-2.0
/*
 * stress SECONDS SEED BRIEF_MODULE: run all the activities at once, each in
 * processes of its own, and report the ledger. The module "stress" must be
 * loaded. A run that has not yet done everything once goes on past SECONDS.
 */
#include "stress.h"
#include "lib/cgroup.h"

static struct worker {
	enum deed activity;
	void (*round)(void);
	pid_t pid;
} workers[] = {
	/* The first NR_HITTERS start first and stop last: others open events on them. */
	{ DO_HITS, do_hits },
	{ DO_HITS, do_hits },
	{ DO_TASK, do_task },
	{ DO_TASK, do_task },
	{ DO_CPU, do_cpu },
	{ DO_FORK, do_fork },
	{ DO_CGROUP, do_cgroup },
	{ DO_TARGET, do_target },
	{ DO_BPF, do_bpf },
	{ DO_FTRACE, do_ftrace },
	{ DO_FTRACE, do_ftrace },
	{ DO_INJECT, do_inject },
	{ DO_UNLOAD, do_unload },
	{ DO_HOTPLUG, do_hotplug },
};

pid_t hitters[NR_HITTERS];
const char *brief_module, *cgroup_path;

/* Workers below this index go on. */
static int *wanted;
static bool failed;
static __u64 start;

static unsigned int elapsed(void)
{
	return (tp_now() - start) / (1000 * TP_MSEC);
}

static void start_worker(int index, __u64 run_seed)
{
	struct worker *w = &workers[index];

	w->pid = tp_must(fork());
	if (w->pid) {
		if (index < NR_HITTERS)
			hitters[index] = w->pid;
		return;
	}

	seed(run_seed, index);
	while (index < __atomic_load_n(wanted, __ATOMIC_RELAXED)) {
		w->round();
		did(w->activity, 1);
	}
	_exit(0);
}

/* Lets a moment pass, and returns how many workers from @first on are left. */
static int supervise(int first)
{
	static unsigned int minutes;
	int left = 0, status;

	usleep(250000);
	if (elapsed() / 60 > minutes) {
		minutes = elapsed() / 60;
		ledger_progress(elapsed());
	}

	for (int i = 0; i < ARRAY_SIZE(workers); i++) {
		struct worker *w = &workers[i];

		if (w->pid && tp_must(waitpid(w->pid, &status, WNOHANG))) {
			w->pid = 0;
			if (status)
				printf("# the %s worker ended with status %#x after %u s\n",
				       deed_name(w->activity), status, elapsed());
			failed |= !!status;
		}
		left += w->pid && i >= first;
	}
	return left;
}

static void stop_workers(int first)
{
	unsigned int deadline = elapsed() + PATIENCE;
	char path[32], wchan[128];

	__atomic_store_n(wanted, first, __ATOMIC_RELAXED);
	while (supervise(first) && elapsed() < deadline)
		;

	for (struct worker *w = &workers[first]; w < workers + ARRAY_SIZE(workers); w++) {
		if (!w->pid)
			continue;
		snprintf(path, sizeof(path), "/proc/%d/wchan", w->pid);
		printf("# the %s worker is stuck in %s\n", deed_name(w->activity),
		       tp_read_file(path, wchan, sizeof(wchan)));
		kill(w->pid, SIGKILL);
		w->pid = 0;
		failed = true;
	}
}

static __u64 parse_u64(const char *text)
{
	char *end;
	__u64 value;

	errno = 0;
	value = strtoull(text, &end, 10);
	if (errno || !isdigit(*text) || *end)
		tp_die("'%s' is not a 64-bit number", text);
	return value;
}

int main(int argc, char **argv)
{
	struct tp_cgroup cgroup = {};
	__u64 seconds, run_seed;

	if (argc != 4)
		tp_die("usage: stress SECONDS SEED BRIEF_MODULE");
	seconds = parse_u64(argv[1]);
	run_seed = parse_u64(argv[2]);
	brief_module = argv[3];
	if (sysconf(_SC_NPROCESSORS_ONLN) != NR_GUEST_CPUS)
		tp_die("needs %d CPUs online", NR_GUEST_CPUS);
	if (!tp_cgroup_create(&cgroup))
		tp_die("cannot make a cgroup: %m");
	cgroup_path = cgroup.path;

	setlinebuf(stdout);
	printf("# STRESS_SEED=%llu STRESS_SECONDS=%llu\n", run_seed, seconds);
	ledger_init();
	watch_start();
	wanted = shared_memory(sizeof(*wanted));
	*wanted = ARRAY_SIZE(workers);
	start = tp_now();
	for (int i = 0; i < ARRAY_SIZE(workers); i++)
		start_worker(i, run_seed);

	while (!failed && elapsed() < seconds + (ledger_complete() ? 0 : PATIENCE))
		supervise(0);
	stop_workers(NR_HITTERS);
	stop_workers(0);
	watch_settle();
	tp_cgroup_remove(&cgroup);

	printf("%sok - %zu workers ran for %u s from seed %llu, and no call failed or hung\n",
	       failed ? "not " : "", ARRAY_SIZE(workers), elapsed(), run_seed);
	return !ledger_report() || failed;
}
