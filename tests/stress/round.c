// SPDX-License-Identifier: GPL-2.0
/* A round: a few listeners on one source, and a known number of hits for them. */
#include "stress.h"

void round_open(struct round *round)
{
	round->owner = getpid();
	round->hits = 1 + below(MAX_HITS >> below(3));
	round->nr_listeners = 1 + below(ARRAY_SIZE(round->listeners));
	if (round->source.deed == ON_VEILED && !round->hides)
		round->hides = HIDES_ANY;

	for (int i = 0; i < round->nr_listeners; i++)
		listener_open(&round->listeners[i], round,
			      i && one_in(4) ? round->listeners : NULL);
}

static void drain(struct round *round)
{
	for (int i = 0; i < round->nr_listeners; i++)
		listener_drain(&round->listeners[i], round);
}

static void fire(struct round *round, unsigned int from, unsigned int to);

/* The child has no rings, and gives up the descriptors. */
static pid_t fire_in_child(struct round *round, unsigned int from, unsigned int to)
{
	unsigned int child_seed = below(UINT_MAX);
	pid_t child = tp_must(fork());

	if (child)
		return child;

	seed(child_seed, 0);
	while (round->nr_listeners) {
		struct listener *l = &round->listeners[--round->nr_listeners];

		for (int i = 0; i < l->nr_events; i++)
			close(l->fds[i]);
	}
	fire(round, from, to);
	_exit(0);
}

static void reap(pid_t child)
{
	int status;

	tp_must(waitpid(child, &status, 0));
	if (status)
		tp_die("a child ended with status %#x", status);
}

/*
 * Each event of the uprobe PMU has a probe of its own, and a task can migrate
 * between two handlers of one hit. Per-CPU events would then count that hit twice
 * or not at all, so the task stays on one CPU while it hits.
 */
static unsigned int cpus_to_hit_on(const struct round *round)
{
	enum deed source = round->source.deed;

	if ((source == ON_UPROBE_PMU || source == ON_URETPROBE_PMU) && round->cpus & STEADY_CPUS)
		return 1 << below(HOTPLUG_CPU);
	return round->cpus ?: ALL_CPUS;
}

static void fire(struct round *round, unsigned int from, unsigned int to)
{
	struct request request = { .owner = round->owner, .target = round->aimed ? round->pid : 0 };

	if (round->forks && to - from > 2 * MAX_BURST) {
		unsigned int middle = (from + to) / 2;
		pid_t child = fire_in_child(round, middle, to);

		fire(round, from, middle);
		reap(child);
		return;
	}

	for (request.seq = from; request.seq < to; request.seq += request.hits) {
		request.hits = 1 + below(MAX_BURST);
		if (request.hits > to - request.seq)
			request.hits = to - request.seq;
		if (request.seq == from || one_in(8))
			wander(cpus_to_hit_on(round));
		source_burst(&round->source, request);
		if (one_in(6))
			drain(round);
	}
}

void round_fire(struct round *round)
{
	fire(round, 0, round->hits);
}

void round_settle(struct round *round)
{
	for (int i = 0; i < round->nr_listeners; i++)
		listener_settle(&round->listeners[i], round);
}

/* A group's leader goes first or last. */
static void close_listeners(struct round *round)
{
	int first = below(round->nr_listeners);

	for (int i = 0; i < round->nr_listeners; i++)
		listener_close(&round->listeners[(first + i) % round->nr_listeners]);
}

void round_close(struct round *round)
{
	close_listeners(round);
	source_put(&round->source);
}

void round_close_under_children(struct round *round)
{
	pid_t child = fire_in_child(round, 0, MAX_HITS / 2);

	nap(50);
	close_listeners(round);
	reap(child);
	source_put(&round->source);
	did(SAW_ORPHANS, 1);
}
