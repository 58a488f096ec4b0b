// SPDX-License-Identifier: GPL-2.0
/* perf timer record: perf record, with the events and the clock that the reports need. */
#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/perf_api_probe.h"
#include "util/record.h"
#include "util/strbuf.h"
#include "util/tracepoint.h"
#include "timer/alloc.h"
#include "timer/event.h"
#include "timer/live.h"

#define INJECTED_PARAMS	"hz,tick_nsec,tick_phase,hrtimer_res,realtime,boottime,tai"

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

/*
 * Those tracepoints of @sets that this kernel has. They are one group, so that a
 * CPU begins and ceases to trace all of them at the same instant.
 */
char *timer_live__events(unsigned int sets, bool callchains)
{
	struct strbuf list = STRBUF_INIT;

	for (const struct timer_tracepoint *tp = timer_tracepoints; tp->name; tp++) {
		bool stack = callchains && tp->kind == TIMER_EV_START;
		char name[64];

		snprintf(name, sizeof(name), "%s:%s", tp->sys, tp->name);
		if (sets & tp->set && is_valid_tracepoint(name))
			timer__need_memory(strbuf_addf(&list, "%c%s%s", list.len ? ',' : '{', name,
						       stack ? "/call-graph=fp/" : "") >= 0);
	}
	timer__need_memory(strbuf_addch(&list, '}') >= 0);
	return strbuf_detach(&list, NULL);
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

/* A timer is armed, re-armed and run by any task on any CPU. */
static bool is_refused(const struct option *opt)
{
	static const char * const refused[] = {
		"pid", "tid", "uid", "cpu", "cgroup", "per-thread", "exclude-perf",
	};

	for (size_t i = 0; opt && opt->long_name && i < ARRAY_SIZE(refused); i++) {
		if (!strcmp(opt->long_name, refused[i])) {
			pr_err("--%s would miss events. Record the whole system, and report with -p or -C.\n",
			       opt->long_name);
			return true;
		}
	}
	return false;
}

int timer_record(int argc, const char **argv)
{
	static const char * const fixed[] = {
		"record", "-a", "-R", "-c", "1", "-m", "1024", "-k", "mono", "--no-bpf-event",
		"--synth=task",
	};
	static const char * const usage[] = {
		"perf timer record [<options>] [<perf record options>] [--] [<command>]",
		NULL
	};
	bool wakeups = false, idle = false, callchains = false, expiry_only = false;
	bool no_inject = false, more;
	const struct option options[] = {
	OPT_BOOLEAN(0, "wakeups", &wakeups, "follow the tasks that timers wake"),
	OPT_BOOLEAN(0, "idle", &idle, "record when CPUs sleep and wake up"),
	OPT_BOOLEAN('g', NULL, &callchains, "record the call chains that arm timers"),
	OPT_BOOLEAN(0, "expiry-only", &expiry_only, "record no starts and cancels"),
	OPT_BOOLEAN(0, "no-inject", &no_inject,
		    "write a file for a perf that does not know PERF_RECORD_INJECT"),
	OPT_END()
	};
	const char **ours = timer__zalloc((argc + 1) * sizeof(*ours));
	const char **args = timer__zalloc((argc + ARRAY_SIZE(fixed) + 4) * sizeof(*args));
	int nr_ours = 1, nr = ARRAY_SIZE(fixed), i, err = -EINVAL;
	char *events = NULL;

	memcpy(args, fixed, sizeof(fixed));

	/* Our options and perf record's can be mixed, up to the command. */
	for (i = 1; i < argc && argv[i][0] == '-' && argv[i][1] && strcmp(argv[i], "--"); i++) {
		if (find_option(options, argv[i], &more) || !strcmp(argv[i], "-h") ||
		    !strcmp(argv[i], "--help")) {
			ours[nr_ours++] = argv[i];
			continue;
		}
		if (is_refused(find_option(record_options, argv[i], &more)))
			goto out;
		if (more && i + 1 == argc) {
			pr_err("%s needs a value.\n", argv[i]);
			goto out;
		}
		args[nr++] = argv[i];
		if (more)
			args[nr++] = argv[++i];
	}
	parse_options(nr_ours, ours, options, usage, 0);

	err = timer_live__check_access("record");
	if (err)
		goto out;

	events = timer_live__events(TIMER_SET_EXPIRY | (expiry_only ? 0 : TIMER_SET_ARMING) |
				    (wakeups ? TIMER_SET_WAKEUPS : 0) | (idle ? TIMER_SET_IDLE : 0),
				    callchains);
	args[nr++] = "-e";
	args[nr++] = events;
	if (!no_inject && perf_can_inject())
		args[nr++] = "--inject-start=" INJECTED_PARAMS;
	while (i < argc)
		args[nr++] = argv[i++];

	err = cmd_record(nr, args);
out:
	free(events);
	free(args);
	free(ours);
	return err;
}
