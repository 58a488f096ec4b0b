// SPDX-License-Identifier: GPL-2.0
/* perf timer record: perf record, with the events and the clock that the reports need. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/callchain.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/perf_api_probe.h"
#include "util/record-wrapper.h"
#include "util/record.h"
#include "util/session.h"
#include "util/strbuf.h"
#include "util/tracepoint.h"
#include "timer/alloc.h"
#include "timer/event.h"
#include "timer/filter.h"
#include "timer/live.h"
#include "timer/survey.h"

#define INJECTED_PARAMS	"hz,tick_nsec,tick_phase,hrtimer_res,realtime,boottime,tai"

/*
 * C libraries are mostly built without frame pointers. Following those then skips
 * the very function that called the library, or goes astray. This much of the
 * stack is enough to unwind past the library.
 */
#ifdef HAVE_DWARF_UNWIND_SUPPORT
#define DEFAULT_CALL_GRAPH	"dwarf,1024"
#else
#define DEFAULT_CALL_GRAPH	"fp"
#endif

static struct timer_notes notes;
static bool no_symbols;

int timer_live__check_access(const char *command)
{
	char *id = timer__checked(get_events_file("timer/hrtimer_start/id"));
	int err = access(id, R_OK) ? errno : 0;
	bool paranoid = !perf_event_paranoid_check(-1);

	put_events_file(id);
	if (err == ENOENT && !tracefs__mountpoint() && !debugfs__mountpoint()) {
		pr_err("tracefs is not mounted. Mount it with:\n\n"
		       "    sudo mount -t tracefs nodev /sys/kernel/tracing\n");
		return -err;
	}
	if (err == ENOENT) {
		pr_err("This kernel has no timer tracepoints: it needs CONFIG_EVENT_TRACING.\n");
		return -err;
	}
	if (!err && !paranoid)
		return 0;

	pr_err("No permission to trace the whole system. Run:\n\n    sudo perf timer %s\n\n",
	       command);
	pr_err("Or allow it until the next boot with:\n\n");
	if (err)
		pr_err("    sudo mount -o remount,gid=%d,mode=750 %s\n", getgid(),
		       tracefs__mountpoint() ?: "/sys/kernel/tracing");
	if (paranoid)
		pr_err("    sudo sysctl kernel.perf_event_paranoid=-1 kernel.kptr_restrict=0\n");
	return -EACCES;
}

/* The terms that give @tp a call chain, if it needs one */
static const char *stack_terms(const struct timer_tracepoint *tp, unsigned int sets,
			       const char *stacks)
{
	if (tp->kind == TIMER_EV_START)
		return stacks ?: "";

	/* These come at the end of a section with interrupts or preemption off. */
	if (sets & TIMER_SET_CAUSES &&
	    (tp->kind == TIMER_EV_SWITCH || tp->kind == TIMER_EV_SOFTIRQ_ENTRY ||
	     (tp->kind == TIMER_EV_ENTRY && !tp->wheel)))
		return "call-graph=fp,max-stack=32";
	return "";
}

/*
 * Those tracepoints of @sets that this kernel has. They are one group, so that a
 * CPU begins and ceases to trace all of them at the same instant. @stacks are the
 * terms for the stack at each arming, or NULL.
 */
char *timer_live__events(unsigned int sets, const char *stacks)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .bypass_bpf = 1 };
	const char *bypass = timer_survey__can_open(&attr) ? "bypass-bpf" : "";
	struct strbuf list = STRBUF_INIT;

	for (const struct timer_tracepoint *tp = timer_tracepoints; tp->name; tp++) {
		const char *stack = stack_terms(tp, sets, stacks);
		char name[64];

		snprintf(name, sizeof(name), "%s:%s", tp->sys, tp->name);
		if (!(sets & tp->set) || !is_valid_tracepoint(name))
			continue;
		timer__need_memory(strbuf_addf(&list, "%c%s", list.len ? ',' : '{', name) >= 0);
		if (*bypass || *stack)
			timer__need_memory(strbuf_addf(&list, "/%s%s%s/", bypass,
						       *bypass && *stack ? "," : "", stack) >= 0);
	}
	timer__need_memory(strbuf_addch(&list, '}') >= 0);
	return strbuf_detach(&list, NULL);
}

/* Turn the value of --call-graph into terms for one event. */
static int parse_call_graph(const char *mode, char *terms, size_t size)
{
	struct callchain_param param = {};

	if (parse_callchain_record(mode, &param) || param.record_mode == CALLCHAIN_LBR ||
	    param.defer)
		return timer__bad_value("--call-graph", mode, "fp[,FRAMES] or dwarf[,BYTES]");

	if (param.record_mode == CALLCHAIN_DWARF)
		snprintf(terms, size, "call-graph=dwarf,stack-size=%u", param.dump_size);
	else
		snprintf(terms, size, "call-graph=fp,max-stack=%u", param.max_stack);
	return 0;
}

static void started(struct evlist *evlist)
{
	timer_survey__start(&notes, evlist);
	if (!quiet && evlist__workload_pid(evlist) <= 0)
		fputs("Recording timers. Waiting for Ctrl-C.\n", stderr);
}

static void stopping(void)
{
	notes.end = timer_survey__now();
}

static void finish_output(struct perf_session *session, perf_event__handler_t process)
{
	int command = evlist__workload_pid(session->evlist);
	struct timer_names names;

	timer_survey__finish(&notes, session);

	/* Only now, for the sake of modules that were loaded meanwhile. */
	timer_names__init(&names);
	if (!no_symbols)
		timer_symbols__read(&names.symbols, "/proc/kallsyms");
	if (command > 0)
		timer_names__get_task(&names, command)->in_command = true;
	timer_notes__write(&notes, &names, session->tool, process);
	timer_names__exit(&names);
	notes.earlier_files++;
}

static const struct record_wrapper wrapper = {
	.started	= started,
	.stopping	= stopping,
	.finish_output	= finish_output,
};

/* perf record warns if it is to list cgroups and cannot. It needs their file handles. */
static bool can_list_cgroups(void)
{
	struct file_handle none = {};
	char path[PATH_MAX];
	int mount;

	return !cgroupfs_find_mountpoint(path, sizeof(path), "perf_event") &&
	       name_to_handle_at(AT_FDCWD, path, &none, &mount, 0) && errno == EOVERFLOW;
}

static bool takes_value(const struct option *opt)
{
	return opt->type >= OPTION_STRING && !(opt->flags & (PARSE_OPT_NOARG | PARSE_OPT_OPTARG));
}

/* perf record's options can be abbreviated. Ours cannot, lest they hide one of those. */
static const struct option *find_long_option(const struct option *options, const char *arg)
{
	const struct option *abbreviated = NULL;
	size_t len = strcspn(arg, "=");
	int nr = 0;

	for (const struct option *opt = options; opt->type != OPTION_END; opt++) {
		if (!opt->long_name || strncmp(opt->long_name, arg, len))
			continue;
		if (!opt->long_name[len])
			return opt;
		abbreviated = opt;
		nr++;
	}
	return options == record_options && nr == 1 ? abbreviated : NULL;
}

/* The option that @arg ends with, and whether its value is the next argument. */
static const struct option *find_option(const struct option *options, const char *arg, bool *more)
{
	const struct option *opt = NULL;

	*more = false;
	if (arg[1] == '-') {
		opt = find_long_option(options, arg + 2);
		*more = opt && takes_value(opt) && !strchr(arg, '=');
		return opt;
	}

	while (*++arg) {
		for (opt = options; opt->short_name != *arg; opt++) {
			if (opt->type == OPTION_END)
				return NULL;
		}
		if (takes_value(opt) || opt->flags & PARSE_OPT_OPTARG) {
			*more = takes_value(opt) && !arg[1];
			break;
		}
	}
	return opt;
}

/* A timer is re-armed and run by any task. */
static bool is_refused(const struct option *opt)
{
	static const char * const refused[] = {
		"pid", "tid", "uid", "cgroup", "per-thread", "exclude-perf",
	};

	for (size_t i = 0; opt && opt->long_name && i < ARRAY_SIZE(refused); i++) {
		if (!strcmp(opt->long_name, refused[i]))
			return true;
	}
	return false;
}

/* Those of perf record's options that the user gave */
struct passed {
	const char		**argv;
	int			argc;
	bool			overwrite;
	const struct option	*refused;
};

/* Our options and perf record's can be mixed. Returns the index of what follows them. */
static int split_options(int argc, const char **argv, const struct option *options,
			 const char **ours, struct passed *passed)
{
	int i;

	for (i = 1; i < argc && argv[i][0] == '-' && argv[i][1] && strcmp(argv[i], "--"); i++) {
		const struct option *opt;
		const char **to;
		bool more;

		if (find_option(options, argv[i], &more) || !strcmp(argv[i], "-h") ||
		    !strcmp(argv[i], "--help")) {
			to = ours;
			ours += 1 + more;
		} else {
			opt = find_option(record_options, argv[i], &more);
			if (is_refused(opt))
				passed->refused = opt;
			if (opt && opt->long_name && !strcmp(opt->long_name, "overwrite"))
				passed->overwrite = true;
			to = passed->argv + passed->argc;
			passed->argc += 1 + more;
		}
		if (more && i + 1 == argc) {
			pr_err("%s needs a value.\n", argv[i]);
			return -EINVAL;
		}
		memcpy(to, argv + i, (1 + more) * sizeof(*to));
		i += more;
	}
	return i;
}

static int record(unsigned int sets, const char *stacks, bool inject, const struct passed *passed,
		  const char **command, int nr_words)
{
	static const char * const fixed[] = {
		"record", "-a", "-R", "-c", "1", "-m", "1024", "-k", "mono", "--no-bpf-event",
	};
	int nr = ARRAY_SIZE(fixed), err;
	char *events, synth[32];
	const char **args;

	if (passed->refused) {
		pr_err("--%s would miss events. Record the whole system, and report with -p or -C.\n",
		       passed->refused->long_name);
		return -EINVAL;
	}
	err = timer_live__check_access("record");
	if (err)
		return err;

	args = timer__zalloc((nr + passed->argc + nr_words + 8) * sizeof(*args));
	memcpy(args, fixed, sizeof(fixed));
	snprintf(synth, sizeof(synth), "--synth=%s%s", stacks ? "mmap" : "task",
		 can_list_cgroups() ? ",cgroup" : "");
	args[nr++] = synth;
	if (timer_survey__has_cgroups())
		args[nr++] = "--all-cgroups";
	if (sets & TIMER_SET_CAUSES && !stacks)
		args[nr++] = "--kernel-callchains";
	for (int i = 1; i < passed->argc; i++)
		args[nr++] = passed->argv[i];

	events = timer_live__events(sets | (passed->overwrite ? TIMER_SET_OVERWRITE : 0), stacks);
	args[nr++] = "-e";
	args[nr++] = events;
	if (inject && perf_can_inject())
		args[nr++] = "--inject-start=" INJECTED_PARAMS;
	memcpy(args + nr, command, nr_words * sizeof(*args));

	record_wrapper = &wrapper;
	err = cmd_record(nr + nr_words, args);
	free(events);
	free(args);
	return err;
}

int timer_record(int argc, const char **argv)
{
	static const char * const usage[] = {
		"perf timer record [<options>] [<perf record options>] [--] [<command>]",
		NULL
	};
	bool wakeups = false, idle = false, callchains = false, expiry_only = false;
	bool causes = false, no_inject = false;
	struct timer_threshold_args watch = { .spikes = 1, .sets = TIMER_SET_EXPIRY };
	const char *call_graph = NULL;
	const struct option options[] = {
	OPT_BOOLEAN(0, "wakeups", &wakeups, "follow the tasks that timers wake"),
	OPT_BOOLEAN(0, "causes", &causes, "record all that can hold up a timer or its task"),
	OPT_BOOLEAN(0, "idle", &idle, "record when CPUs sleep and wake up"),
	OPT_BOOLEAN('g', NULL, &callchains, "record the stacks that arm timers"),
	OPT_STRING(0, "call-graph", &call_graph, "fp|dwarf[,size]",
		   "the same, and how (default " DEFAULT_CALL_GRAPH ")"),
	OPT_BOOLEAN(0, "expiry-only", &expiry_only, "record no starts and cancels"),
	OPT_BOOLEAN(0, "no-inject", &no_inject,
		    "write a file for a perf that does not know PERF_RECORD_INJECT"),
	OPT_BOOLEAN(0, "no-symbols", &no_symbols, "leave out the names of the kernel's functions"),
	OPT_STRING(0, "threshold", &watch.time, "time",
		   "write only what leads up to a delay of more than this, with its causes"),
	OPT_UINTEGER(0, "spikes", &watch.spikes, "stop after this many (default 1; 0 for never)"),
	OPT_STRING(0, "history", &watch.history, "size", "how much of it to keep (default 16M)"),
	OPT_STRING(0, "comm", &watch.filter.comms, "patterns", "watch the timers of these tasks"),
	OPT_STRING(0, "function", &watch.filter.functions, "patterns", "watch these callbacks"),
	OPT_STRING(0, "type", &watch.filter.types, "types", "watch these types of timer"),
	OPT_END()
	};
	const char **ours = timer__zalloc((argc + 1) * sizeof(*ours));
	struct passed passed = { .argv = timer__zalloc((argc + 1) * sizeof(*ours)), .argc = 1 };
	int rest = split_options(argc, argv, options, ours + 1, &passed), err = -EINVAL;
	char stacks[64];

	if (rest < 0)
		goto out;
	parse_options(rest - passed.argc + 1, ours, options, usage, 0);
	if (callchains && !call_graph)
		call_graph = DEFAULT_CALL_GRAPH;
	if (call_graph && parse_call_graph(call_graph, stacks, sizeof(stacks)))
		goto out;

	causes |= !!watch.time;
	watch.stacks = call_graph ? stacks : NULL;
	watch.sets |= (expiry_only ? 0 : TIMER_SET_ARMING) | (causes ? TIMER_SET_CAUSES : 0) |
		      (wakeups || causes ? TIMER_SET_WAKEUPS : 0) |
		      (idle || causes ? TIMER_SET_IDLE : 0);

	if (watch.time && (expiry_only || no_symbols))
		pr_err("--threshold does not go with --expiry-only or --no-symbols.\n");
	else if (watch.time)
		err = timer_threshold(&watch, passed.argc, passed.argv,
				      argv + rest + (rest < argc && !strcmp(argv[rest], "--")));
	else if (watch.spikes != 1 || watch.history || watch.filter.comms ||
		 watch.filter.functions || watch.filter.types)
		pr_err("--spikes, --history, --comm, --function and --type need --threshold.\n");
	else
		err = record(watch.sets, watch.stacks, !no_inject, &passed, argv + rest,
			     argc - rest);
out:
	free(passed.argv);
	free(ours);
	return err;
}
