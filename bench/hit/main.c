// SPDX-License-Identifier: GPL-2.0
/*
 * What a tracepoint's consumers add to the cost of an operation that hits it.
 *
 * The figures are nanoseconds, which are instructions under "scripts/vm -i".
 * Only the released ABI is used, so one binary measures every kernel.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hit.h"

#define OPS_PER_RUN	2000
#define RUNS		5
#define NOISE_HITS	50

/*
 * Time for the kernel to finish with the listeners of the previous row. The
 * scheduler's hooks stay on for a second after a task's last event.
 */
#define SETTLE_SECONDS	3

static const struct consumer *const consumers[] = {
	&ftrace_consumer, &perf_consumer, &bpf_consumer,
};

void expect(const struct row *row, const char *what, __u64 got, __u64 wanted)
{
	__u64 slack = wanted && row->op->noisy ? NOISE_HITS : 0;

	if (got < wanted || got > wanted + slack)
		errx(1, "%s: %llu %s, expected %llu", row->name, got, what, wanted);
}

/* The least of several runs, which leaves out whatever else the guest did. */
static double measure(const struct row *row)
{
	const struct op *op = row->op;
	int ops = row->ops ?: OPS_PER_RUN;
	double best = 0;

	if (op->enter)
		op->enter();
	for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
		consumers[c]->attach(row);
	sleep(SETTLE_SECONDS);
	for (int run = 0; run < RUNS; run++) {
		double start, cost;

		for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
			consumers[c]->reset(row);
		start = tp_now();
		for (int i = 0; i < ops; i++)
			op->run();
		cost = (tp_now() - start) / ops;
		for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
			consumers[c]->check(row, row->rejects ? 0 : op->hits * ops);

		if (!run || cost < best)
			best = cost;
	}

	/* A listener that is deaf would reject everything too. */
	if (row->rejects) {
		op->match();
		for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
			consumers[c]->check(row, 1);
	}
	for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
		consumers[c]->detach(row);
	if (op->leave)
		op->leave();
	return best;
}

static void measure_base(struct op *op, const char *column)
{
	struct row alone = { .name = op->name, .op = op };

	if (op->base)
		return;
	if (op->setup)
		op->setup();
	op->base = measure(&alone);
	printf("R %s_base %s %.0f insns\n", op->name, column, op->base);
}

static void report(const struct row *row, const char *column)
{
	printf("R %s %s %.0f insns\n", row->name, column, measure(row) - row->op->base);
}

/* The same row, with another kind of listener in the place of each perf event. */
static void report_peers(const struct row *row)
{
	struct row peer = *row;

	peer.perf = 0;
	if (row->ftrace_peer) {
		peer.instances = row->perf;
		report(&peer, "ftrace");
		peer.instances = 0;
	}
	if (row->bpf) {
		peer.programs = row->perf;
		report(&peer, "bpf");
	}
}

static void check_names(char **names)
{
	for (; *names; names++) {
		const struct row *row = rows;

		while (row->name && strcmp(row->name, *names))
			row++;
		if (!row->name)
			errx(2, "there is no row '%s': -l lists them", *names);
	}
}

int main(int argc, char **argv)
{
	const char *column = "perf";
	const struct row *row;
	bool peers = false;
	int opt;

	while ((opt = getopt(argc, argv, "c:lp")) != -1) {
		switch (opt) {
		case 'c':
			column = optarg;
			break;
		case 'l':
			for (row = rows; row->name; row++)
				puts(row->name);
			return 0;
		case 'p':
			peers = true;
			break;
		default:
			fputs("usage: hit [-l] [-p] [-c COLUMN] [ROW...]\n"
			      "  -l  list the rows\n"
			      "  -p  measure the ftrace and BPF peers too\n"
			      "  -c  what to call the kernel in the results\n", stderr);
			return 2;
		}
	}
	argv += optind;
	check_names(argv);
	setlinebuf(stdout);
	ops_init();

	/*
	 * End the user callchains here. What the C library leaves in the frame
	 * pointer may or may not cost each of them a page fault.
	 */
	__atomic_store_n((long *)__builtin_frame_address(0), -1, __ATOMIC_RELAXED);

	for (row = rows; row->name; row++) {
		if (is_selected(row->name, argv))
			measure_base(row->op, column);
	}

	for (row = rows; row->name; row++) {
		if (!is_selected(row->name, argv))
			continue;
		report(row, column);
		if (peers)
			report_peers(row);
	}
	exit(0);
}
