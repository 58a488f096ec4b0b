// SPDX-License-Identifier: GPL-2.0
/* perf mark: add a mark or a made-up trace event to a recording. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <api/fs/tracing_path.h>
#include <linux/ctype.h>
#include <linux/err.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/debug.h"
#include "util/injected/injected.h"
#include "util/injected/recorder.h"
#include "util/injected/replay.h"
#include "util/intlist.h"
#include "util/trace-event.h"

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>
#endif

static int recording_pid = -1;
static bool only_if_recorded;

/* Returns 0 or -errno, which is -ENOENT if there is no descriptor. */
static int inject(u16 kind, u64 id, const void *data, size_t size)
{
	const char *number = getenv(PERF_MARK_FD_ENV);
	unsigned long fd;
	char *end;

	if (!number || recording_pid >= 0)
		return -ENOENT;

	fd = strtoul(number, &end, 10);
	if (!isdigit(*number) || *end || fd > INT_MAX)
		return -EDOM;
	return perf_event__inject(fd, kind, id, data, size);
}

/* From outside any recording: connect to the only one that there is. */
static int connect_to_only(void)
{
	struct intlist *found = intlist__new(NULL);
	FILE *fp = fopen("/proc/net/unix", "r");
	int only = -ENOENT, name, pid = 0;
	struct int_node *node;
	char line[BUFSIZ];

	while (found && fp && fgets(line, sizeof(line), fp)) {
		const char *path = strchr(line, '@');
		int fd;

		if (!path || sscanf(path, "@" PERF_MARK_SOCKET, &name) != 1)
			continue;
		fd = perf_mark__connect(name, /*trust_pid=*/false, &pid);
		if (fd < 0)
			continue;

		intlist__add(found, pid);
		if (only < 0)
			only = fd;
		else
			close(fd);
	}

	if (found && intlist__nr_entries(found) > 1) {
		pr_err("Several recordings take marks. Choose one with:\n");
		intlist__for_each_entry(node, found)
			pr_err("  perf mark -p %lu\n", node->i);
		close(only);
		only = -ENOTUNIQ;
	}
	if (fp)
		fclose(fp);
	intlist__delete(found);
	return only;
}

static int connect_to_recording(void)
{
	int fd, pid;

	if (recording_pid >= 0)
		return perf_mark__connect(recording_pid, /*trust_pid=*/true, &pid);

	/* A mark that is late for its own recording must not go looking for another. */
	fd = perf_mark__find();
	if (fd != -ENOENT || only_if_recorded || getenv(PERF_MARK_FD_ENV) ||
	    getenv(PERF_MARK_PID_ENV))
		return fd;
	return connect_to_only();
}

/* Is the recording that started us still there, but in another network namespace? */
static bool is_out_of_reach(void)
{
	struct stat ours, theirs;
	char path[64];

	scnprintf(path, sizeof(path), "/proc/%d/ns/net", atoi(getenv(PERF_MARK_PID_ENV) ?: "0"));
	return !stat(path, &theirs) && !stat("/proc/self/ns/net", &ours) &&
	       ours.st_ino != theirs.st_ino;
}

/* @inject_err is why the ioctl was no use either. */
static void explain_no_recording(int inject_err)
{
	if (recording_pid >= 0)
		pr_err("Not recorded: process %d is not a perf with --marks, nor its target.\n",
		       recording_pid);
	else if (inject_err == -EDOM)
		pr_err(PERF_MARK_FD_ENV " is not the number of a file descriptor.\n");
	else if (inject_err == -EBADF || inject_err == -ENOTTY)
		pr_err("Not recorded: " PERF_MARK_FD_ENV " is not a recording's descriptor.\n"
		       "A program between 'perf record' and here may have closed it.\n");
	else if (is_out_of_reach())
		pr_err("Not recorded: the recording is in another network namespace.\n");
	else if (inject_err != -ENOENT || getenv(PERF_MARK_PID_ENV))
		pr_err("Not recorded: the recording has ended.\n");
	else
		pr_err("Not inside a recording.\n"
		       "Start one with 'perf record --marks' or 'perf stat --marks'.\n");
}

static int send_record(u16 kind, u64 id, const void *data, size_t size)
{
	int inject_err = inject(kind, id, data, size), fd, err;

	if (inject_err == -ENOSPC)
		pr_err("Not recorded: the ring buffer for marks is full or paused.\n");
	if (!inject_err || inject_err == -ENOSPC)
		return inject_err;

	fd = connect_to_recording();
	err = fd < 0 ? fd : perf_mark__ask(fd, kind, id, data, size);
	if (fd >= 0)
		close(fd);

	switch (err) {
	case 0:
	case -ENOTUNIQ:
		break;
	case -ENOENT:
		if (only_if_recorded && !is_out_of_reach())
			return 0;
		explain_no_recording(inject_err);
		break;
	case -EACCES:
		pr_err("Not recorded: the recording was not started with --allow-marks %u.\n",
		       geteuid());
		break;
	case -ETIMEDOUT:
		pr_err("Perhaps not recorded: perf did not answer within %d seconds.\n",
		       PERF_MARK_TIMEOUT_MS / 1000);
		break;
	default:
		pr_err("Not recorded: %s\n", strerror(-err));
		break;
	}

	return err;
}

static int mark_text(int argc, const char **argv)
{
	char text[PERF_INJECT_MAX_SIZE];
	size_t size = 0;

	for (int i = 0; i < argc; i++) {
		size_t len = strlen(argv[i]);

		if (size + !!i + len > sizeof(text)) {
			pr_err("The mark is too long: the limit is %zu bytes.\n", sizeof(text));
			return -E2BIG;
		}

		if (i)
			text[size++] = ' ';
		memcpy(text + size, argv[i], len);
		size += len;
	}

	return send_record(PERF_INJECT_USER, 0, text, size);
}

#ifdef HAVE_LIBTRACEEVENT
static struct tep_event *find_format(const char *event)
{
	const char *colon = strchr(event, ':');
	struct tep_event *format;
	char *system;

	if (!colon || strchr(event, '/')) {
		pr_err("'%s' is not a trace event: use SYSTEM:NAME.\n", event);
		return NULL;
	}

	system = strndup(event, colon - event);
	if (!system)
		return NULL;

	format = trace_event__tp_format(system, colon + 1);
	if (IS_ERR_OR_NULL(format)) {
		char why[BUFSIZ];

		tracing_path__strerror_open_tp(format ? -PTR_ERR(format) : EINVAL,
					       why, sizeof(why), system, colon + 1);
		pr_err("Cannot read the format of '%s'.\n%s\n", event, why);
		format = NULL;
	}

	free(system);
	return format;
}

static int mark_event(const char *event, int argc, const char **argv)
{
	struct tep_event *format = find_format(event);
	struct replay replay;

	if (!format || replay__encode(&replay, format, argc, argv))
		return -EINVAL;

	return send_record(PERF_INJECT_TRACE, format->id, replay.data, replay.size);
}
#else
static int mark_event(const char *event __maybe_unused, int argc __maybe_unused,
		      const char **argv __maybe_unused)
{
	pr_err("--event needs a perf that is built with libtraceevent.\n");
	return -EOPNOTSUPP;
}
#endif

int cmd_mark(int argc, const char **argv)
{
	static const char * const mark_usage[] = {
		"perf mark [<options>] [--] <text>...",
		"perf mark [<options>] --event <system>:<name> [<field>=<value>...]",
		NULL
	};
	const char *event = NULL;
	const struct option options[] = {
		OPT_STRING('e', "event", &event, "system:name",
			   "replay this trace event, with the given fields"),
		OPT_INTEGER('p', "pid", &recording_pid, "mark the recording of this perf"),
		OPT_BOOLEAN('q', "quiet", &only_if_recorded,
			    "do nothing, and succeed, unless this process is being recorded"),
		OPT_END()
	};
	int err;

	argc = parse_options(argc, argv, options, mark_usage, PARSE_OPT_STOP_AT_NON_OPTION);
	if (!argc && !event)
		usage_with_options(mark_usage, options);

	err = event ? mark_event(event, argc, argv) : mark_text(argc, argv);

	return err ? 1 : 0;
}
