// SPDX-License-Identifier: GPL-2.0
/* perf region: the command line. The work is done in region/ and util/region/. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <subcmd/pager.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/debug.h"
#include "util/injected/injected.h"
#include "util/symbol_conf.h"
#include "timer/filter.h"
#include "timer/timeline.h"
#include "region/analysis.h"

static struct region_options opts;
static const char *input, *output, *delay = "2";
static unsigned int iterations;
static bool force;

static int parse_min(const struct option *opt __maybe_unused, const char *text, int unset)
{
	opts.min_ns = unset || !strcmp(text, "0") ? 0 : timer__parse_ns(text);
	if (opts.min_ns == TIMER_UNKNOWN)
		return timer__bad_value("--min", text, "a time such as 200us");
	return 0;
}

#define OPT_SORT	OPT_STRING('s', "sort", &opts.name_by, "field,...", \
				   "a row for each value of these fields of the first event")
#define OPT_ORDER	OPT_STRING(0, "order", &opts.order, "column", "sort the rows by this")
#define OPT_MIN		OPT_CALLBACK(0, "min", NULL, "time", "leave out shorter regions", parse_min)
#define OPT_TOP		OPT_UINTEGER(0, "top", &opts.top, "list this many slowest (default 10)")

static int run_report(int argc, const char **argv)
{
	static const char * const usage[] = { "perf region report [<options>]", NULL };
	struct timer_table *table = &opts.table;
	struct timer_timeline_file file;
	const char *trace_json = NULL;
	bool to_stdout;
	const struct option options[] = {
	OPT_STRING('i', "input", &input, "file", "input file name, or - for a pipe"),
	OPT_BOOLEAN('f', "force", &force, "do not check who owns the file"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_SORT,
	OPT_ORDER,
	OPT_MIN,
	OPT_TOP,
	OPT_PAIR(&opts.pairs, region_pairs__parse_pair),
	OPT_KEY(&opts.pairs),
	OPT_NEST(&opts.pairs),
	OPT_BOOLEAN(0, "hist", &opts.hist, "show a histogram for each row"),
	OPT_CALLBACK(0, "phase", &opts.phases, "name", "only regions that began in this phase",
		     phase_filter__parse),
	OPT_STRING('x', "field-separator", &table->sep, "separator", "print CSV"),
	OPT_BOOLEAN(0, "json", &table->json, "print JSON"),
	{ .type = OPTION_STRING, .long_name = "trace-json", .value = &trace_json, .argh = "file",
	  .help = "write a timeline for Perfetto, by default to stdout",
	  .flags = PARSE_OPT_LASTARG_DEFAULT, .defval = (intptr_t)"-" },
	OPT_END()
	};

	argc = parse_options(argc, argv, options, usage, 0);
	to_stdout = trace_json && !strcmp(trace_json, "-");
	/* The parser does not take the "-" of "--trace-json -" for its value. */
	if (argc && !(argc == 1 && to_stdout && !strcmp(*argv, "-")))
		usage_with_options_msg(usage, options, "Unexpected argument '%s'", *argv);

	table->fp = stdout;
	if (timer_table__check_separator(table))
		return -EINVAL;
	if (!!table->sep + table->json + to_stdout > 1) {
		pr_err("Only one of -x, --json and --trace-json can write to stdout.\n");
		return -EINVAL;
	}
	if (timer_table__is_text(table) && !to_stdout)
		setup_pager();

	symbol_conf.force = force;
	if (!trace_json || to_stdout)
		return region_report(&opts, input, force, to_stdout ? stdout : NULL);
	return timer_timeline__create(&file, trace_json, input) ?:
	       timer_timeline__finish(&file, region_report(&opts, input, force, file.fp));
}

static int start_top(void)
{
	char *end;
	double seconds = strtod(delay, &end);

	if (strcmp(output, "-")) {
		pr_err("top writes no file: use 'perf region record'.\n");
		return -EINVAL;
	}
	if (*end || !(seconds >= 0.1 && seconds <= 86400))
		return timer__bad_value("--delay", delay, "0.1 to 86400 seconds");
	return region_top__fork(&opts, seconds * NSEC_PER_SEC, iterations);
}

static int run_top(int argc, const char **argv)
{
	static const char * const usage[] = {
		"perf region top [<options>] [<perf region record options>] [<command>]",
		NULL
	};
	struct option options[] = {
	OPT_STRING('d', "delay", &delay, "seconds", "time between updates (default 2)"),
	OPT_UINTEGER('n', "iterations", &iterations, "exit after this many updates"),
	{ .type = OPTION_STRING, .short_name = 'o', .long_name = "output", .value = &output,
	  .argh = "file", .help = "refused", .flags = PARSE_OPT_HIDDEN },
	OPT_SORT,
	OPT_ORDER,
	OPT_MIN,
	OPT_TOP,
	OPT_END()
	};

	return region_record__live(argc, argv, options, usage, start_top);
}

static bool is_command(const char *name, const char *typed)
{
	return strlen(typed) > 2 && strstarts(name, typed);
}

int cmd_region(int argc, const char **argv)
{
	static const char * const subcommands[] = { "record", "report", "top", NULL };
	const char *usage[] = {
		"perf region [<options>] <command> [<args>]",
		"",
		" ",
		"record  record a program's regions, or those between two events",
		"report  how long they took, and which were the slowest",
		"top     the same, live",
		" ",
		"Start with 'perf region record --pair BEGIN,END COMMAND'. Each command takes -h.",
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

	if (is_command("record", argv[0]))
		return region_record(argc, argv);
	if (is_command("report", argv[0]))
		return run_report(argc, argv) ? EXIT_FAILURE : 0;
	if (is_command("top", argv[0]))
		return run_top(argc, argv);
	usage_with_options_msg(usage, options, "Unknown subcommand '%s'", argv[0]);
}
