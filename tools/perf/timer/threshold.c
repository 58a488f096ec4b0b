// SPDX-License-Identifier: GPL-2.0
/*
 * perf timer record --threshold: wait for a spike, and keep what led up to it.
 *
 * The events are analyzed as they come, and the latest stay in memory. A child
 * process writes them out, so that the rings are emptied meanwhile.
 */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/perf_api_probe.h"
#include "util/session.h"
#include "util/time-utils.h"
#include "util/units.h"
#include "timer/alloc.h"
#include "timer/causes.h"
#include "timer/history.h"
#include "timer/live.h"
#include "timer/survey.h"
#include "timer/view.h"

#define MIN_HISTORY	SZ_128K
/* How long a spike can go unnoticed. The file ends at the spike all the same. */
#define CHECK_NS	(500 * (s64)NSEC_PER_MSEC)

struct threshold {
	struct timer_view	view;
	struct timer_live	live;
	struct timer_history	history;
	s64			limit;
	const char		*output;
	unsigned int		max_spikes, nr_spikes;
	bool			with_maps;
	/* No filter names an owner, so the command's timers count, or else those of all tasks. */
	bool			by_default;
	u64			nr_watched;

	/* Our own process, and the command or 0 */
	int			self, command, status;
	/* The child that writes a file, or 0 */
	int			writer;
	bool			failed;

	/* A spike that the current event has completed */
	struct timer_instance	spike;
	struct timer_causes	causes;
	/* When the last file ended */
	s64			saved;
};

static bool is_watched(const struct threshold *th, const struct timer_instance *inst)
{
	if (!timer_instance__is_urgent(inst))
		return false;
	if (!th->by_default)
		return true;
	if (th->command)
		return inst->of_command;
	return inst->owner.tid != -1 && inst->owner.pid != th->self;
}

static void threshold__instance(struct timer_view *view, const struct timer_instance *inst)
{
	struct threshold *th = container_of(view, struct threshold, view);

	if (inst->delay == TIMER_UNKNOWN || !is_watched(th, inst))
		return;
	th->nr_watched++;

	/* A timer that was overdue when the last file ended is part of that spike. */
	if (inst->delay <= th->limit || th->causes.nr || inst->ended - inst->late <= th->saved)
		return;
	th->spike = *inst;
	timer_causes__find(&th->causes, &view->an->pairing, inst);
}

static void announce(const struct threshold *th, const char *path)
{
	const struct timer_instance *spike = &th->spike;
	char ns[TIMER_NS_SIZE], time[32];

	timestamp__scnprintf_usec(spike->ended, time, sizeof(time));
	fprintf(stderr, "At %s, a timer of ", time);
	timer__print_text(stderr, spike->owner.name ?: "-", 16);
	fprintf(stderr, " had a delay of %s. Writing %s.\n", timer__format_ns(ns, spike->delay),
		path);
	timer_causes__print_sentence(&th->causes, stderr);
	if (th->history.dropped &&
	    th->history.dropped >= (spike->armed != TIMER_UNKNOWN ? spike->armed : spike->deadline))
		fputs("The file lacks that timer's arming: give a larger --history.\n", stderr);
}

static void reap_writer(struct threshold *th, int options)
{
	int status;

	if (!th->writer || waitpid(th->writer, &status, options) != th->writer)
		return;
	th->writer = 0;
	if (status) {
		pr_err("The spike could not be saved.\n");
		th->failed = true;
		session_done = 1;
	}
}

static int save(struct threshold *th, s64 now)
{
	struct timer_notes *notes = &th->live.an->pairing.notes;
	char path[PATH_MAX];

	reap_writer(th, 0);
	th->nr_spikes++;
	if (th->max_spikes == 1)
		snprintf(path, sizeof(path), "%s", th->output);
	else
		snprintf(path, sizeof(path), "%s.%u", th->output, th->nr_spikes);
	if (!quiet)
		announce(th, path);

	fflush(NULL);
	th->writer = fork();
	if (th->writer < 0) {
		pr_err("Cannot start a process to write %s: %m\n", path);
		th->writer = 0;
		return -ENOMEM;
	}
	if (!th->writer) {
		timer_survey__bpf(notes, th->live.evlist);
		notes->report_from = th->saved;
		_exit(!!timer_history__save(&th->history, &th->live, path, th->with_maps));
	}

	th->saved = now;
	if (th->nr_spikes == th->max_spikes)
		session_done = 1;
	return 0;
}

static int analyzed(struct timer_live *live, union perf_event *event, u64 time)
{
	struct threshold *th = container_of(live, struct threshold, live);
	int err;

	timer_history__add(&th->history, event, time);
	if (!th->causes.nr)
		return 0;
	err = save(th, time);
	timer_causes__exit(&th->causes);
	return err;
}

static void wake(int sig __maybe_unused)
{
}

static bool has_ended(struct threshold *th)
{
	return th->command && waitpid(th->command, &th->status, WNOHANG) == th->command;
}

/* Read up to the present, also when the command has ended or Ctrl-C was pressed. */
static int watch(struct threshold *th)
{
	s64 until = timer_survey__now() + CHECK_NS;
	bool ended = false, last = false;
	int ret;

	for (;;) {
		ret = timer_live__read(&th->live, until);
		reap_writer(th, WNOHANG);
		if (ret < 0 || th->failed || (last && (ret || session_done())) ||
		    (th->nr_spikes && th->nr_spikes == th->max_spikes))
			break;

		ended = ended || has_ended(th);
		if (!last && (ended || session_done())) {
			last = true;
			session_done = 0;
			until = timer_survey__now();
		} else if (ret) {
			until = timer_survey__now() + CHECK_NS;
		}
	}

	reap_writer(th, 0);
	if (th->command && !ended) {
		kill(th->command, SIGTERM);
		waitpid(th->command, NULL, 0);
	}
	return min(ret, 0);
}

/* After days without a spike, "none" is only worth as much as the events that were seen. */
static void sum_up(struct threshold *th)
{
	struct timer_table table = { .fp = stderr };
	char ns[TIMER_NS_SIZE];

	if (quiet || (th->nr_spikes && th->nr_spikes == th->max_spikes))
		return;
	if (!th->nr_spikes)
		fprintf(stderr, "No delay was over %s, so nothing was written.\n",
			timer__format_ns(ns, th->limit));
	if (!th->nr_watched)
		fputs("None of the timers that were to be watched has expired.\n", stderr);
	timer_live__check_hits(&th->live);
	timer_pairing__finish(&th->live.an->pairing);
	timer_quality__print(th->live.an, &table);
}

static int run(struct threshold *th, const char **command)
{
	struct timer_names *names = &th->live.an->pairing.names;
	struct evlist *evlist = th->live.evlist;
	char ns[TIMER_NS_SIZE];
	int err;

	if (*command) {
		if (evlist__prepare_workload(evlist, &th->live.opts.target, command, false, NULL))
			return -EINVAL;
		th->command = evlist__workload_pid(evlist);
		timer_names__get_task(names, th->command)->in_command = true;
	}
	signal(SIGCHLD, wake);
	err = timer_live__start(&th->live, ~0U);
	if (err) {
		evlist__cancel_workload(evlist);
		return err;
	}

	if (!quiet)
		fprintf(stderr, "Waiting for Ctrl-C, or a delay of over %s in a timer of %s.\n",
			timer__format_ns(ns, th->limit),
			!th->by_default ? "those selected" : *command ? "the command" : "any task");
	evlist__start_workload(evlist);
	err = watch(th);
	if (err || th->failed)
		return err ?: -EIO;
	sum_up(th);
	return WIFEXITED(th->status) ? WEXITSTATUS(th->status) : 128 + WTERMSIG(th->status);
}

/* Find out now, and not when the spike comes. */
static int check_output(const char *path, bool numbered)
{
	char *copy = timer__checked(strdup(path));
	int err = access(dirname(copy), W_OK | X_OK) ? errno : 0;
	struct stat st;

	free(copy);
	if (!*path || !strcmp(path, "-") || strlen(path) > PATH_MAX - 16 ||
	    (!numbered && !stat(path, &st) && !S_ISREG(st.st_mode)))
		return timer__bad_value("--output", path, "the name of a plain file");
	if (!err)
		return 0;
	errno = err;
	pr_err("Cannot write %s: %m\n", path);
	return -err;
}

static int parse_args(struct threshold *th, struct timer_threshold_args *args, int argc,
		      const char **argv)
{
	static const char * const usage[] = {
		"perf timer record --threshold <time> [<options>] [--] [<command>]",
		"",
		"Of the options of perf record, only these go with --threshold:",
		NULL
	};
	struct parse_tag sizes[] = { { 'K', SZ_1K }, { 'M', SZ_1M }, { 'G', SZ_1G }, {} };
	struct record_opts *opts = &th->live.opts;
	struct timer_filter cpus = {};
	const struct option options[] = {
	OPT_STRING('o', "output", &th->output, "file", "output file name"),
	OPT_STRING('C', "cpu", &opts->target.cpu_list, "cpus", "record only these CPUs"),
	OPT_STRING('p', "pid", &args->filter.pids, "pids", "watch these processes' timers"),
	OPT_CALLBACK('m', "mmap-pages", &opts->mmap_pages, "pages", "the size of each ring",
		     evlist__parse_mmap_pages),
	OPT_BOOLEAN('q', "quiet", &quiet, "print only errors"),
	OPT_INCR('v', "verbose", &verbose, "be more verbose"),
	OPT_END()
	};
	unsigned long history = args->history ? parse_tag_value(args->history, sizes) : SZ_16M;

	parse_options(argc, argv, options, usage, 0);
	th->limit = timer__parse_ns(args->time);
	if (th->limit == TIMER_UNKNOWN)
		return timer__bad_value("--threshold", args->time, "a time such as 200us or 1.5ms");
	if (history < MIN_HISTORY || history > SZ_2G)
		return timer__bad_value("--history", args->history, "a size from 128K to 2G");
	if (opts->target.cpu_list && timer_filter__parse_cpus(&cpus, opts->target.cpu_list))
		return -EINVAL;

	timer_history__init(&th->history, round_down(history, sizeof(u64)));
	th->max_spikes = args->spikes;
	th->with_maps = args->stacks;
	th->by_default = !args->filter.pids && !args->filter.comms && !args->filter.functions;
	return check_output(th->output, th->max_spikes != 1) ?:
	       timer_filter__parse(&th->live.an->filter, &args->filter);
}

/* @argv has the options that are also perf record's, and @command ends with NULL. */
int timer_threshold(struct timer_threshold_args *args, int argc, const char **argv,
		    const char **command)
{
	struct timer_analysis an;
	struct threshold th = {
		.view	= {
			.instance = threshold__instance, .in_order = true, .finds_causes = true,
		},
		.live	= { .an = &an, .analyzed = analyzed },
		.output	= "perf.data",
		.self	= getpid(),
	};
	int err;

	timer_analysis__init(&an);
	timer_analysis__add_view(&an, &th.view);
	err = parse_args(&th, args, argc, argv) ?: timer_live__check_access("record");
	if (!err) {
		char *events = timer_live__events(args->sets, args->stacks);

		th.live.opts.build_id = args->stacks && perf_can_record_build_id();
		th.live.opts.kernel_callchains = !args->stacks;
		err = timer_live__open(&th.live, events) ?: run(&th, command);
		timer_live__close(&th.live);
		free(events);
	}
	timer_causes__exit(&th.causes);
	timer_history__exit(&th.history);
	timer_analysis__exit(&an);
	return err;
}
