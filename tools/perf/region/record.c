// SPDX-License-Identifier: GPL-2.0
/*
 * perf region record: perf record --marks, with the events of the pairs.
 *
 * Such an event's evsel->handler points to its role. That goes with it when an SDT
 * marker turns into several events.
 */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <event-parse.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

#include "builtin.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/evsel_config.h"
#include "util/parse-events.h"
#include "util/record-wrapper.h"
#include "util/record.h"
#include "util/sdt/sdt.h"
#include "util/session.h"
#include "util/tp-filter/tp-filter.h"
#include "timer/alloc.h"
#include "timer/survey.h"
#include "region/options.h"

#define RING_PAGES	1024
#define LIVE_ROUND_MS	50

static struct region_pairs pairs;
static struct region_role roles[REGION_MAX_PAIRS][2];
static struct evlist *events;
static struct target *target;
static struct timer_notes notes;

/* For a live reader: its own options, and what starts it once they are parsed */
static struct option *reader_options;
static int (*start_reader)(void);

/* Any term of the user's own comes later, and wins. */
static struct evsel_config_term *add_term(struct evsel *evsel, enum evsel_term_type type)
{
	struct evsel_config_term *term = timer__zalloc(sizeof(*term));

	term->type = type;
	list_add(&term->list, &evsel->config_terms);
	return term;
}

static int add_events(const char *text, struct region_role *role)
{
	struct parse_events_option_args args = { .evlistp = &events };
	int old = evlist__nr_entries(events), i = 0;
	struct option option = { .value = &args };
	struct evsel *evsel;

	if (parse_events_option(&option, text, /*unset=*/0))
		return -EINVAL;

	evlist__for_each_entry(events, evsel) {
		if (i++ >= old)
			evsel->handler = role;
	}
	return 0;
}

static int parse_pair(const struct option *opt, const char *text, int unset)
{
	int nr = pairs.nr;

	if (region_pairs__parse_pair(opt, text, unset) ||
	    add_events(pairs.all[nr].begin, &roles[nr][0]))
		return -1;

	/* A --filter that follows is for both. */
	evlist__last(events)->cmdline_group_boundary = false;
	return add_events(pairs.all[nr].end, &roles[nr][1]) ? -1 : 0;
}

static const struct option *get_options(struct evlist *evlist)
{
	static struct option options[] = {
		OPT_PAIR(&pairs, parse_pair),
		OPT_KEY(&pairs),
		OPT_NEST(&pairs),
		OPT_END()
	};
	struct option *last = reader_options;

	events = evlist;
	options[ARRAY_SIZE(options) - 1].parent = record_options;
	if (!last)
		return options;

	/* These take the place of record's of the same name. */
	for (; last->type != OPTION_END; last++) {
		for (struct option *opt = record_options; opt->type != OPTION_END; opt++) {
			if ((last->short_name && opt->short_name == last->short_name) ||
			    (opt->long_name && !strcmp(opt->long_name, last->long_name)))
				opt->flags |= PARSE_OPT_HIDDEN;
		}
	}
	last->parent = options;
	return reader_options;
}

/* With these, an end and the next begin could both go unseen. */
static const char *refused_option(struct evlist *evlist, const struct record_opts *opts)
{
	if (opts->target.cpu_list)
		return "-C";
	if (opts->overwrite || opts->tail_synthesize)
		return "--overwrite or --tail-synthesize";
	if (opts->sample_time_set && !opts->sample_time)
		return "--no-timestamp";
	return evlist__event_enable_timer(evlist) ? "-D with ranges" : NULL;
}

/*
 * A filter usually names fields of the first event. The other then needs none: an
 * end whose begin was filtered out finds nothing open.
 */
static int settle_filter(struct evsel *evsel, const struct region_role *role)
{
	struct tp_filter_error error = {};

	if (!role->is_end || !evsel->filter)
		return 0;
	if (!evsel__is_unresolved_sdt(evsel)) {
		evsel__guess_filter_error(evsel, evsel->filter, &error);
		if (!*error.why)
			return 0;
	}

	if (role->nest) {
		pr_err("With --nest, a --filter must suit both events, and not be for a marker.\n");
		return -EINVAL;
	}
	pr_warning_once("Note: the filter is only for the first event. A region that never ends can take the end of one that was filtered out.\n");
	zfree(&evsel->filter);
	return 0;
}

static int add_profile(struct evlist *evlist, struct record_opts *opts)
{
	struct evlist *defaults = evlist__new_default(&opts->target, callchain_param.enabled);

	if (!defaults)
		return -ENOMEM;
	evlist__splice_list_tail(evlist, &evlist__core(defaults)->entries);
	evlist__put(defaults);
	return 0;
}

static int parsed(struct evlist *evlist, struct record_opts *opts)
{
	const char *refused = pairs.nr ? refused_option(evlist, opts) : NULL;
	bool has_others = false;
	struct evsel *evsel;

	if (refused) {
		pr_err("--pair does not go with %s: it needs every hit of both events.\n", refused);
		return -EINVAL;
	}
	if (!pairs.nr && (pairs.common.key || pairs.common.nest)) {
		pr_err("--key and --nest need a --pair.\n");
		return -EINVAL;
	}

	if (start_reader && start_reader())
		return -EINVAL;

	for (int i = 0; i < pairs.nr; i++) {
		roles[i][0] = region_pairs__role(&pairs, i, /*is_end=*/false);
		roles[i][1] = region_pairs__role(&pairs, i, /*is_end=*/true);
	}
	target = &opts->target;
	opts->sample_cpu |= !!pairs.nr;
	if (pairs.nr && opts->mmap_pages == UINT_MAX && !geteuid())
		opts->mmap_pages = RING_PAGES;

	evlist__for_each_entry(evlist, evsel) {
		has_others |= !evsel->handler;
		if (evsel->handler && settle_filter(evsel, evsel->handler))
			return -EINVAL;
	}
	if (has_others)
		return 0;
	if (callchain_param.enabled || opts->user_freq != UINT_MAX ||
	    opts->user_interval != ULLONG_MAX)
		return add_profile(evlist, opts);

	opts->no_bpf_event = true;
	return pairs.nr ? 0 : parse_event(evlist, "dummy:u");
}

static int check_key(struct evsel *evsel, const struct region_role *role)
{
	const struct sdt_uprobe *uprobe = evsel->tp_sys ?
					  sdt_uprobes__find(evsel->tp_sys, evsel->tp_name) : NULL;
	struct tep_handle *tep = timer__checked(tep_alloc());
	struct tep_event *format = NULL;
	struct region_fields fields;
	int err;

	/* A marker's fields in the file are not those that the kernel has. */
	if (uprobe)
		tep_parse_format(tep, &format, uprobe->format, strlen(uprobe->format),
				 uprobe->system);
	else if (evsel->core.attr.type == PERF_TYPE_TRACEPOINT)
		format = evsel__tp_format(evsel);

	err = region_fields__parse(&fields, format, role->key, role->is_end);
	if (err)
		region_fields__explain(format, evsel__name(evsel), role->key);
	else if (!uprobe && role->is_end && !target__has_cpu(target))
		pr_warning_once("Note: %s is only recorded in the target's own tasks. If it also fires elsewhere, add -a.\n",
				evsel__name(evsel));
	tep_free(tep);
	return err;
}

static int resolved(struct evlist *evlist)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .bypass_bpf = 1 };
	bool bypass = pairs.nr && timer_survey__can_open(&attr);
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const struct region_role *role = evsel->handler;

		if (!role)
			continue;
		if (role->key && check_key(evsel, role))
			return -EINVAL;

		/* -F, -c and -g are for the profile. */
		add_term(evsel, EVSEL__CONFIG_TERM_PERIOD)->val.period = 1;
		if (!__evsel__get_config_term(evsel, EVSEL__CONFIG_TERM_CALLGRAPH))
			add_term(evsel, EVSEL__CONFIG_TERM_CALLGRAPH)->val.str = (char *)"no";
		if (bypass && evsel->core.attr.type == PERF_TYPE_TRACEPOINT)
			evsel->core.attr.bypass_bpf = 1;
	}
	return 0;
}

static int start_output(struct perf_session *session, perf_event__handler_t process)
{
	size_t offset = offsetof(struct perf_record_event_update, notes);
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(session->evlist, evsel) {
		union perf_event event = {};
		int len;

		if (err || !evsel->handler || !evsel->core.ids)
			continue;

		event.header.type = PERF_RECORD_EVENT_UPDATE;
		len = region_role__format_note(evsel->handler, (char *)&event + offset, SZ_1K);
		event.header.size = PERF_ALIGN(offset + len + 1, sizeof(u64));
		event.event_update.type = PERF_EVENT_UPDATE__NOTES;
		event.event_update.id = evsel->core.id[0];
		err = process(session->tool, &event, NULL, NULL);
	}
	return err;
}

static void started(struct evlist *evlist)
{
	timer_survey__start(&notes, evlist);

	/* A command is running already. */
	if (evlist__workload_pid(evlist) > 0)
		notes.start = 0;
	else if (!quiet && !start_reader)
		fputs("Recording regions. Waiting for Ctrl-C.\n", stderr);
}

static void stopping(void)
{
	notes.end = timer_survey__now();
}

static void finish_output(struct perf_session *session, perf_event__handler_t process)
{
	struct timer_names no_names;

	timer_names__init(&no_names);
	timer_survey__finish(&notes, session);
	timer_notes__write(&notes, &no_names, session->tool, process);
	timer_names__exit(&no_names);
	notes.earlier_files++;
}

static const char * const record_synopsis[] = {
	"perf region record [--pair <begin>,<end>]... [<perf record options>] [<command>]",
	NULL
};

static struct record_wrapper wrapper = {
	.started	= started,
	.stopping	= stopping,
	.finish_output	= finish_output,
	.options	= get_options,
	.usage		= record_synopsis,
	.parsed		= parsed,
	.resolved	= resolved,
	.start_output	= start_output,
	.needs_gaps	= true,
};

/* Runs perf record with the arguments @fixed, and then those of @argv after the first. */
static int run_record(const char * const *fixed, int nr_fixed, int argc, const char **argv)
{
	const char **args = timer__zalloc((nr_fixed + argc) * sizeof(*args));
	int err;

	memcpy(args, fixed, nr_fixed * sizeof(*args));
	memcpy(args + nr_fixed, argv + 1, (argc - 1) * sizeof(*args));
	record_wrapper = &wrapper;
	err = cmd_record(nr_fixed + argc - 1, args);
	free(args);
	return err;
}

int region_record(int argc, const char **argv)
{
	static const char * const fixed[] = { "record", "--marks" };

	return run_record(fixed, ARRAY_SIZE(fixed), argc, argv);
}

/*
 * The same, into a pipe. @options come before ours. When all are parsed, @fork_reader
 * must put that pipe on the standard output.
 */
int region_record__live(int argc, const char **argv, struct option *options,
			const char * const *usage, int (*fork_reader)(void))
{
	static const char * const fixed[] = { "record", "--marks", "--synth=task", "-o", "-" };

	reader_options = options;
	start_reader = fork_reader;
	wrapper.usage = usage;
	wrapper.live_ms = LIVE_ROUND_MS;
	return run_record(fixed, ARRAY_SIZE(fixed), argc, argv);
}
