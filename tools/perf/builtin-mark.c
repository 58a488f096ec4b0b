// SPDX-License-Identifier: GPL-2.0
/* perf mark: add a mark or a made-up trace event to the recording that we run in. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <api/fs/tracing_path.h>
#include <linux/ctype.h>
#include <linux/err.h>
#include <subcmd/parse-options.h>

#include "builtin.h"
#include "util/debug.h"
#include "util/injected/injected.h"
#include "util/injected/recorder.h"
#include "util/injected/replay.h"
#include "util/trace-event.h"

#ifdef HAVE_LIBTRACEEVENT
#include <event-parse.h>
#endif

static int mark_fd(void)
{
	const char *number = getenv(PERF_MARK_FD_ENV);
	unsigned long fd;
	char *end;

	if (!number) {
		pr_err("Not inside a recording: " PERF_MARK_FD_ENV " is not set.\n"
		       "Run the command under 'perf record --marks'.\n");
		return -1;
	}

	fd = strtoul(number, &end, 10);
	if (!isdigit(*number) || *end || fd > INT_MAX) {
		pr_err(PERF_MARK_FD_ENV " is not the number of a file descriptor.\n");
		return -1;
	}

	return fd;
}

static int send_record(int fd, u16 kind, u64 id, const void *data, size_t size)
{
	int err = perf_event__inject(fd, kind, id, data, size);

	switch (err) {
	case 0:
		break;
	case -ENOSPC:
		pr_err("Not recorded: the ring buffer for marks is full or paused.\n");
		break;
	case -ESRCH:
	case -EINVAL:
		pr_err("Not recorded: the recording has ended.\n");
		break;
	case -EBADF:
	case -ENOTTY:
		pr_err("Not recorded: " PERF_MARK_FD_ENV "=%d is not a recording's descriptor.\n"
		       "A program between 'perf record' and here may have closed it.\n", fd);
		break;
	default:
		pr_err("Not recorded: %m\n");
		break;
	}

	return err;
}

static int mark_text(int fd, int argc, const char **argv)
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

	return send_record(fd, PERF_INJECT_USER, 0, text, size);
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

static int mark_event(int fd, const char *event, int argc, const char **argv)
{
	struct tep_event *format = find_format(event);
	struct replay replay;

	if (!format || replay__encode(&replay, format, argc, argv))
		return -EINVAL;

	return send_record(fd, PERF_INJECT_TRACE, format->id, replay.data, replay.size);
}
#else
static int mark_event(int fd __maybe_unused, const char *event __maybe_unused,
		      int argc __maybe_unused, const char **argv __maybe_unused)
{
	pr_err("--event needs a perf that is built with libtraceevent.\n");
	return -EOPNOTSUPP;
}
#endif

int cmd_mark(int argc, const char **argv)
{
	static const char * const mark_usage[] = {
		"perf mark [--] <text>...",
		"perf mark --event <system>:<name> [<field>=<value>...]",
		NULL
	};
	const char *event = NULL;
	const struct option options[] = {
		OPT_STRING('e', "event", &event, "system:name",
			   "replay this trace event, with the given fields"),
		OPT_END()
	};
	int fd, err;

	argc = parse_options(argc, argv, options, mark_usage, PARSE_OPT_STOP_AT_NON_OPTION);
	if (!argc && !event)
		usage_with_options(mark_usage, options);

	fd = mark_fd();
	if (fd < 0)
		return 1;

	err = event ? mark_event(fd, event, argc, argv) : mark_text(fd, argc, argv);

	return err ? 1 : 0;
}
