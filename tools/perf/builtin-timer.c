// SPDX-License-Identifier: GPL-2.0
/* perf timer: the command line. The work is done in timer/. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include <subcmd/pager.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/debug.h"
#include "util/injected/injected.h"
#include "util/symbol.h"
#include "timer/alloc.h"
#include "timer/live.h"
#include "timer/timeline.h"
#include "timer/view.h"

#define MIN_DELAY	0.1
#define MAX_DELAY	86400

/* In the order of enum timer_key */
static const char * const key_names[] = {
	"function", "type", "owner", "tid", "cpu", "caller", "timer", "comm", "cgroup", "site",
	"phase",
};

static struct timer_options opts;
static struct timer_filter_args filter;
static const char *input, *keys, *trace_json;
static const char *hz, *delay = "2", *trace_delay = "100us";
static s64 min_delay;
static unsigned int iterations;
static bool force;

static const struct option filter_options[] = {
	OPT_STRING('C', "cpu", &filter.cpus, "cpus", "only timers that ended on these CPUs"),
	OPT_STRING('p', "pid", &filter.pids, "pids",
		   "only timers armed by these processes or threads"),
	OPT_STRING(0, "comm", &filter.comms, "patterns",
		   "only timers armed by processes or threads of these names"),
	OPT_STRING(0, "type", &filter.types, "types",
		   "only these: hrtimer, timer, itimer_real, itimer_virtual, itimer_prof, itimer"),
	OPT_STRING(0, "function", &filter.functions, "patterns",
		   "only these callback or work functions"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_END()
};

static const struct option file_options[] = {
	OPT_STRING('i', "input", &input, "file", "input file name, or - for a pipe"),
	OPT_BOOLEAN('f', "force", &force, "do not check who owns the file"),
	OPT_STRING('k', "vmlinux", &symbol_conf.vmlinux_name, "file", "vmlinux pathname"),
	OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
	OPT_STRING(0, "hz", &hz, "n", "HZ of the recording kernel, if the file does not say"),
	OPT_STRING(0, "time", &filter.time, "start,stop",
		   "only timers that ended in these seconds"),
	OPT_CALLBACK(0, "phase", &filter.phases, "name", "only timers that ended in this phase",
		     phase_filter__parse),
	OPT_STRING('x', "field-separator", &opts.table.sep, "separator", "print CSV"),
	OPT_BOOLEAN(0, "json", &opts.table.json, "print JSON"),
	{ .type = OPTION_STRING, .long_name = "trace-json", .value = &trace_json, .argh = "file",
	  .help = "write a timeline for Perfetto, by default to stdout",
	  .flags = PARSE_OPT_LASTARG_DEFAULT, .defval = (intptr_t)"-" },
	OPT_STRING(0, "min-delay", &trace_delay, "time",
		   "in the timeline, mark delays of this much or more (default 100us)"),
	OPT_PARENT(filter_options)
};

#define KEYS	"function, type, owner, comm, cgroup, tid, cpu, site, caller, timer or phase"
#define OPT_SORT	OPT_STRING('s', "sort", &keys, "keys", "a row for each " KEYS)
#define OPT_ORDER	OPT_STRING(0, "order", &opts.order, "column", "sort the rows by this")
#define OPT_TOP(help)	OPT_UINTEGER(0, "top", &opts.top, help)

static const struct option report_options[] = {
	OPT_BOOLEAN(0, "print-lat", &opts.print_lat, "list the latency of each timer"),
	OPT_BOOLEAN(0, "print-runtime", &opts.print_runtime, "list the runtime of each callback"),
	OPT_BOOLEAN(0, "cancelled", &opts.cancelled, "list timers cancelled while pending"),
	OPT_BOOLEAN(0, "churn", &opts.churn, "list timers that are armed in vain"),
	OPT_BOOLEAN('g', "call-graph", &opts.stacks, "show the stacks that armed the timers"),
	OPT_BOOLEAN(0, "folded", &opts.folded, "print only the stacks, for a flame graph"),
	OPT_SORT,
	OPT_ORDER,
	OPT_TOP("show at most this many rows"),
	OPT_PARENT(file_options)
};

static const struct option latency_options[] = {
	OPT_BOOLEAN(0, "hist", &opts.hist, "show histograms"),
	OPT_SORT,
	OPT_ORDER,
	OPT_TOP("show this many worst cases (default 10)"),
	OPT_PARENT(file_options)
};

static const struct option wakeups_options[] = {
	OPT_SORT,
	OPT_ORDER,
	OPT_TOP("show at most this many rows"),
	OPT_PARENT(file_options)
};

static const struct option top_options[] = {
	OPT_STRING('d', "delay", &delay, "seconds", "time between updates (default 2)"),
	OPT_UINTEGER('n', "iterations", &iterations, "exit after this many updates"),
	OPT_STRING(0, "view", &opts.top_view, "view", "timers (default), latency or wakeups"),
	OPT_SORT,
	OPT_ORDER,
	OPT_TOP("show at most this many rows"),
	OPT_PARENT(filter_options)
};

static const struct command {
	const char		*name;
	const struct option	*options;
	/* NULL for top */
	struct timer_view	*(*new_view)(struct timer_options *opts);
} commands[] = {
	{ "report",	report_options,		timer_report__new },
	{ "latency",	latency_options,	timer_latency__new },
	{ "wakeups",	wakeups_options,	timer_wakeups__new },
	{ "timehist",	file_options,		timer_timehist__new },
	{ "top",	top_options,		NULL },
};

static int parse_output(void)
{
	struct timer_table *table = &opts.table;

	table->fp = stdout;
	table->keys = opts.folded ? TIMER_KEY_COMM | TIMER_KEY_FUNCTION : TIMER_DEFAULT_KEYS;
	if (keys)
		table->keys = timer__parse_words(keys, key_names, ARRAY_SIZE(key_names));
	if (!table->keys)
		return timer__bad_value("--sort", keys, KEYS);
	if (opts.stacks || opts.folded)
		table->keys |= TIMER_KEY_STACKS;

	min_delay = timer__parse_ns(trace_delay);
	if (min_delay == TIMER_UNKNOWN)
		return timer__bad_value("--min-delay", trace_delay, "a time such as 200us");

	if (timer_table__check_separator(table))
		return -EINVAL;
	if (!!table->sep + table->json + opts.folded +
	    (trace_json && !strcmp(trace_json, "-")) > 1) {
		pr_err("Only one of -x, --json, --folded and --trace-json can write to stdout.\n");
		return -EINVAL;
	}
	if (table->sep && opts.stacks) {
		pr_err("CSV has no room for stacks: use --json or --folded.\n");
		return -EINVAL;
	}
	return 0;
}

static int parse_hz(struct timer_clock *clock)
{
	char *end;
	long value;

	if (!hz)
		return 0;
	value = strtol(hz, &end, 10);
	if (*end || value < 1 || value > TIMER_MAX_HZ)
		return timer__bad_value("--hz", hz, "1 to " __stringify(TIMER_MAX_HZ));
	timer_clock__set_hz(clock, value, TIMER_HZ_OPTION);
	return 0;
}

static int run_top(struct timer_analysis *an)
{
	char *end;
	double seconds = strtod(delay, &end);

	if (*end || !(seconds >= MIN_DELAY && seconds <= MAX_DELAY))
		return timer__bad_value("--delay", delay,
					__stringify(MIN_DELAY) " to " __stringify(MAX_DELAY)
					" seconds");
	if (opts.table.keys & TIMER_KEY_SITE)
		return timer__bad_value("--sort", keys, "no site, as top takes no stacks");
	if (opts.table.keys & TIMER_KEY_PHASE)
		return timer__bad_value("--sort", keys, "no phase, as top takes no marks");
	return timer_top(an, &opts, seconds, iterations);
}

static int read_with_timeline(struct timer_analysis *an)
{
	struct timer_timeline_file file;

	if (timer_timeline__create(&file, trace_json, input))
		return -EIO;

	timer_analysis__add_view(an, timer_perfetto__new(file.fp, min_delay));
	return timer_timeline__finish(&file, timer_analysis__read(an, input, force));
}

static int run_view(struct timer_analysis *an, const struct command *command)
{
	struct timer_view *view;

	if (trace_json && !strcmp(trace_json, "-")) {
		timer_analysis__add_view(an, timer_perfetto__new(stdout, min_delay));
		return timer_analysis__read(an, input, force);
	}

	view = command->new_view(&opts);
	if (!view)
		return -EINVAL;
	timer_analysis__add_view(an, view);
	an->pairing.names.find_sites = opts.table.keys & (TIMER_KEY_SITE | TIMER_KEY_STACKS);
	if (timer_table__is_text(&opts.table) && !opts.folded)
		setup_pager();
	return trace_json ? read_with_timeline(an) : timer_analysis__read(an, input, force);
}

static int run_command(const struct command *command, int argc, const char **argv)
{
	static char synopsis[64];
	static const char * const usage[] = { synopsis, NULL };
	struct timer_analysis an;
	int err;

	snprintf(synopsis, sizeof(synopsis), "perf timer %s [<options>]", command->name);
	argc = parse_options(argc, argv, command->options, usage, 0);
	/* The parser does not take the "-" of "--trace-json -" for its value. */
	if (argc && !(argc == 1 && trace_json && !strcmp(trace_json, "-") && !strcmp(*argv, "-")))
		usage_with_options_msg(usage, command->options, "Unexpected argument '%s'", *argv);
	if (symbol__validate_sym_arguments())
		return -EINVAL;

	symbol_conf.force = force;
	timer_analysis__init(&an);
	err = timer_filter__parse(&an.filter, &filter) ?: parse_output() ?:
	      parse_hz(&an.pairing.clock);
	if (!err)
		err = command->new_view ? run_view(&an, command) : run_top(&an);
	timer_analysis__exit(&an);
	return err;
}

int cmd_timer(int argc, const char **argv)
{
	static const char * const subcommands[] = {
		"record", "report", "latency", "wakeups", "timehist", "top", NULL
	};
	const char *usage[] = {
		"perf timer [<options>] <command> [<args>]",
		"",
		" ",
		"record    record the timers of the whole system",
		"report    which timers there are, and what becomes of them",
		"latency   how late timers are, and why",
		"wakeups   which timers wake idle CPUs",
		"timehist  each arming of a timer, in time order",
		"top       the busiest timers, live",
		" ",
		"Start with 'perf timer record sleep 5'. Each command takes -h.",
		NULL
	};
	const struct option options[] = {
	OPT_STRING('i', "input", &input, "file", "input file name, or - for a pipe"),
	OPT_BOOLEAN('f', "force", &force, "do not check who owns the file"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_END()
	};

	argc = parse_options_subcommand(argc, argv, options, subcommands, usage,
					PARSE_OPT_STOP_AT_NON_OPTION);
	if (!argc)
		usage_with_options(usage, options);

	if (strlen(argv[0]) > 2 && strstarts("record", argv[0]))
		return timer_record(argc, argv);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (strlen(argv[0]) > 2 && strstarts(commands[i].name, argv[0]))
			return run_command(&commands[i], argc, argv) ? EXIT_FAILURE : 0;
	}
	usage_with_options_msg(usage, options, "Unknown subcommand '%s'", argv[0]);
}
