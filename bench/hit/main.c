// SPDX-License-Identifier: GPL-2.0
/*
 * What a tracepoint's consumers add to the cost of an operation that hits it.
 *
 * By default the figures are nanoseconds, which are instructions under
 * "scripts/vm -i". count.c and time.c have the methods.
 * Only the released ABI is used, so one binary measures every kernel.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hit.h"

#define NOISE_HITS	50

/*
 * Time for the kernel to finish with the listeners of the previous row. The
 * scheduler's hooks stay on for a second after a task's last event.
 */
#define SETTLE_SECONDS	3

static const struct consumer *const consumers[] = {
	&ftrace_consumer, &perf_consumer, &bpf_consumer,
};

static const struct method *method = &count_method;
bool shared_machine;

void expect(const struct row *row, const char *what, __u64 got, __u64 wanted)
{
	__u64 slack = wanted && row->op->noisy ? NOISE_HITS : 0;

	if (shared_machine)
		slack = wanted ? UINT_MAX : NOISE_HITS;
	if (got < wanted || got > wanted + slack)
		errx(1, "%s: %llu %s, expected %llu", row->name, got, what, wanted);
}

void reset_listeners(const struct row *row)
{
	for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
		consumers[c]->reset(row);
}

/* Exit unless each listener has received the hits of @ops operations since its reset. */
void check_listeners(const struct row *row, int ops)
{
	for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
		consumers[c]->check(row, row->rejects ? 0 : row->op->hits * ops);
}

/*
 * End the user callchains in this frame, so that each has two return addresses:
 * every method runs the operations in its own frame, one call below. What the C library
 * leaves in the frame pointer might also cost each callchain a page fault.
 */
static __attribute__((noinline)) void run_method(const struct row *row, struct cost *cost)
{
	long *link = __builtin_frame_address(0);
	long saved = __atomic_exchange_n(link, -1, __ATOMIC_RELAXED);

	method->measure(row, cost);
	__atomic_store_n(link, saved, __ATOMIC_RELAXED);
}

static struct cost measure(const struct row *row)
{
	const struct op *op = row->op;
	struct cost cost = {};

	if (op->enter)
		op->enter();
	for (size_t c = 0; c < ARRAY_SIZE(consumers); c++)
		consumers[c]->attach(row);
	sleep(SETTLE_SECONDS);
	run_method(row, &cost);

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
	return cost;
}

static void measure_base(struct op *op, const char *column)
{
	char name[64];
	struct row alone = { .name = name, .op = op };

	if (op->has_base)
		return;
	snprintf(name, sizeof(name), "%s_base", op->name);
	if (op->setup)
		op->setup();
	op->base = measure(&alone);
	op->has_base = true;
	method->report(&alone, column, &op->base);
}

static void subtract(struct figure *figure, const struct figure *base)
{
	figure->value -= base->value;
	figure->spread += base->spread;
}

static void report(const struct row *row, const char *column)
{
	struct cost cost = measure(row);

	subtract(&cost.warm, &row->op->base.warm);
	subtract(&cost.cold, &row->op->base.cold);
	method->report(row, column, &cost);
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

/* Go on in a child. However that ends, its ftrace instances must not stay and record. */
static void supervise(void)
{
	pid_t child = tp_must(fork());
	sigset_t signals;
	int status;

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		return;
	}

	sigfillset(&signals);
	sigdelset(&signals, SIGTSTP);
	sigdelset(&signals, SIGCONT);
	sigdelset(&signals, SIGWINCH);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	while (!tp_must(waitpid(child, &status, WNOHANG))) {
		int received = sigwaitinfo(&signals, NULL);

		if (received > 0 && received != SIGCHLD)
			kill(child, SIGKILL);
	}
	ftrace_remove_instances(child);
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static bool is_possible(const struct op *op)
{
	return !op->needs || !access(op->needs, F_OK);
}

static int print_help(void)
{
	fputs("usage: hit [-l] [-p] [-c COLUMN] [-f | -t [-e] [-s KIB]] [ROW...]\n"
	      "  -l  list the rows\n"
	      "  -p  measure the ftrace and BPF peers too\n"
	      "  -c  what to call the kernel in the results\n"
	      "  -f  run for the plugin of footprint.bench\n"
	      "  -t  measure time on hardware, with warm and with cold caches\n"
	      "  -e  do so on an emulated CPU too, to test this program\n"
	      "  -s  how much memory to sweep for cold caches; twice the largest by default\n"
	      "Without -f or -t, it counts instructions, and needs scripts/vm -i.\n", stderr);
	return 2;
}

int main(int argc, char **argv)
{
	bool peers = false, allow_emulation = false;
	const char *column = "perf";
	const struct row *row;
	long sweep_kib = 0;
	char *end;
	int opt;

	while ((opt = getopt(argc, argv, "c:eflps:t")) != -1) {
		switch (opt) {
		case 'c':
			column = optarg;
			break;
		case 'e':
			allow_emulation = true;
			break;
		case 'f':
			method = &trace_method;
			break;
		case 'l':
			for (row = rows; row->name; row++)
				puts(row->name);
			return 0;
		case 'p':
			peers = true;
			break;
		case 's':
			sweep_kib = strtol(optarg, &end, 10);
			if (*end || sweep_kib <= 0 || sweep_kib > INT_MAX)
				errx(2, "-s takes a number of KiB, not '%s'", optarg);
			break;
		case 't':
			method = &time_method;
			break;
		default:
			return print_help();
		}
	}
	argv += optind;
	check_names(argv);
	setlinebuf(stdout);
	if (access(TP_TRACEFS "/events", R_OK))
		err(1, "this needs root, and tracefs at " TP_TRACEFS);

	/* The listeners that are bound to a CPU are on the first. */
	tp_pin(0, 0);
	shared_machine = method == &time_method;
	if (shared_machine)
		time_init(sweep_kib, allow_emulation);
	else if (method == &trace_method)
		trace_init();
	supervise();
	ops_init();

	for (row = rows; row->name; row++) {
		if (is_selected(row->name, argv) && is_possible(row->op))
			measure_base(row->op, column);
	}

	for (row = rows; row->name; row++) {
		if (!is_selected(row->name, argv))
			continue;
		if (!is_possible(row->op)) {
			if (*argv || !shared_machine)
				errx(1, "%s needs %s", row->name, row->op->needs);
			warnx("%s is left out: it needs %s", row->name, row->op->needs);
			continue;
		}
		report(row, column);
		if (peers)
			report_peers(row);
	}
	exit(0);
}
