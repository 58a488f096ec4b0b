// SPDX-License-Identifier: GPL-2.0
/* The activities that are made of rounds, and the background hits. */
#include "stress.h"
#include "lib/missed.h"

/* Each source in turn, so that a short run also has them all. */
static enum deed next_source(bool crowded)
{
	const unsigned int nr = ON_BRIEF - ON_MODULE;
	static unsigned int turn;
	enum deed which;

	turn = turn ? turn + 1 : 1 + below(nr);
	which = ON_MODULE + turn % nr;
	return crowded && which == ON_VEILED ? ON_MODULE : which;
}

static void begin(struct round *round, enum deed source)
{
	source_get(&round->source, source);
	round_open(round);
	round_fire(round);
}

static void play(struct round *round, enum deed source)
{
	begin(round, source);
	round_settle(round);
	if (round->forks && one_in(2))
		round_close_under_children(round);
	else
		round_close(round);
}

void do_hits(void)
{
	static struct source sources[3];

	if (!sources[0].deed) {
		source_get(&sources[0], ON_MODULE);
		source_get(&sources[1], ON_VEILED);
		source_get(&sources[2], ON_STATIC);
		/* They fill the time that the others leave. */
		tp_must(nice(10));
	}
	wander(ALL_CPUS);
	for (int i = 0; i < 32; i++)
		source_burst(&sources[below(ARRAY_SIZE(sources))],
			     (struct request) { .hits = MAX_BURST });
	nap(10);
}

void do_task(void)
{
	struct round round = { DO_TASK, .cpus = one_in(4) ? ALL_CPUS : 0 };

	play(&round, next_source(false));
}

/* A CPU's events do not survive its going offline: do_hotplug() has those. */
void do_cpu(void)
{
	struct round round = { DO_CPU, .pid = -1, .cpus = STEADY_CPUS, .crowded = true };

	play(&round, next_source(true));
}

void do_fork(void)
{
	struct round round = { DO_FORK, .cpus = ALL_CPUS, .inherit = true, .forks = true };

	play(&round, next_source(false));
}

/* Only this worker and its children are in the cgroup. */
void do_cgroup(void)
{
	struct round round = { DO_CGROUP, .flags = PERF_FLAG_PID_CGROUP, .cpus = STEADY_CPUS };
	static int dir;
	char procs[PATH_MAX];

	if (!dir) {
		snprintf(procs, sizeof(procs), "%s/cgroup.procs", cgroup_path);
		tp_write_long(procs, getpid());
		dir = tp_must(open(cgroup_path, O_RDONLY));
	}
	round.pid = dir;
	round.forks = one_in(3);
	play(&round, next_source(false));
}

/* The events are those of another task, which runs, sleeps and moves meanwhile. */
void do_target(void)
{
	struct round round = { DO_TARGET, .cpus = ALL_CPUS, .crowded = true, .aimed = true };

	round.pid = hitters[below(NR_HITTERS)];
	play(&round, ON_MODULE);
}

/* On stress:veiled, the program also hides the hits of the other workers. */
void do_bpf(void)
{
	static const enum deed sources[] = { ON_VEILED, ON_VEILED, ON_KPROBE, ON_UPROBE };
	struct round round = { DO_BPF, .hides = one_in(2) ? HIDES_ALL : HIDES_ANY };
	int stranger;

	source_get(&round.source, sources[below(ARRAY_SIZE(sources))]);
	stranger = tp_must(tp_attach_stranger(round.source.event, round.source.probe ?
					      BPF_PROG_TYPE_KPROBE : BPF_PROG_TYPE_TRACEPOINT,
					      round.hides == HIDES_ALL ?
					      TP_RETURN_0 : TP_RETURN_RANDOM));
	round_open(&round);
	round_fire(&round);
	round_settle(&round);
	close(stranger);
	round_close(&round);
}

/* The module's thread hits throughout, and the unload must succeed at once. */
void do_unload(void)
{
	struct round round = { DO_UNLOAD, .pid = -1, .cpus = STEADY_CPUS, .crowded = true };
	int file = tp_must(open(brief_module, O_RDONLY));

	tp_must(syscall(SYS_finit_module, file, "restless=1", 0));
	close(file);
	if (one_in(2))
		tp_write_long(tp_path("stress_brief/hit", "enable"), 1);
	play(&round, ON_BRIEF);
	tp_must(syscall(SYS_delete_module, "stress_brief", O_NONBLOCK));
}

static void set_online(bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", HOTPLUG_CPU);
	tp_write_long(path, online);
}

/* The CPU goes with events on it. They are closed before it is back, or after. */
void do_hotplug(void)
{
	struct round round = { DO_HOTPLUG, .pid = -1, .cpus = 1 << HOTPLUG_CPU, .crowded = true };
	bool close_offline = one_in(2);

	begin(&round, next_source(true));
	set_online(false);
	round_settle(&round);
	if (close_offline)
		round_close(&round);
	nap(500);
	set_online(true);
	if (!close_offline)
		round_close(&round);
	nap(3000);
}
