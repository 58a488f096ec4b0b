// SPDX-License-Identifier: GPL-2.0
/* The "filter" command of --control. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <internal/evsel.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "tp-filter.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"

/* What the kernel takes for no filter. */
#define NO_FILTER "0"

/* The user's @text, with what --exclude-perf added to the old filter. */
static char *whole_filter(struct evsel *evsel, const char *text)
{
	char *filter;
	int len;

	if (!evsel->exclude_perf)
		return strdup(text);

	if (!strcmp(text, NO_FILTER))
		len = asprintf(&filter, "common_pid != %d", getpid());
	else
		len = asprintf(&filter, "(%s) && (common_pid != %d)", text, getpid());
	return len < 0 ? NULL : filter;
}

static int refuse(struct tp_filter_error *error, const char *why)
{
	strlcpy(error->why, why, sizeof(error->why));
	return -1;
}

static int apply(struct evsel *evsel, const char *filter, struct tp_filter_error *error)
{
	char buf[STRERR_BUFSIZE];
	int err;

	/* libperf leaves errno as it is for an event that is not open. */
	errno = EBADF;
	if (!perf_evsel__apply_filter(&evsel->core, filter))
		return 0;

	err = errno;
	if (err == EEXIST && !tp_filter__kernel_has("filter_replace"))
		return refuse(error, "this kernel cannot replace a filter");
	if (err == EEXIST)
		return refuse(error, "perf no longer has the right to open this event");

	if (err == ENOMEM) {
		/* Some of its descriptors may have taken it. */
		perf_evsel__apply_filter(&evsel->core, evsel->filter ?: NO_FILTER);
	} else if (err != EBADF) {
		*error = evsel__explain_filter(evsel, filter);
		if (error->why[0])
			return -1;
	}
	return refuse(error, str_error_r(err, buf, sizeof(buf)));
}

static int replace(struct evsel *evsel, const char *text, struct tp_filter_error *error)
{
	char *filter;

	if (evsel->core.attr.type != PERF_TYPE_TRACEPOINT)
		return refuse(error, "the event is not a tracepoint");
	if (!list_empty(&evsel->bpf_filters))
		return refuse(error, "the event has a filter in BPF, which cannot be replaced");
	if (!evsel->filter && !strcmp(text, NO_FILTER))
		return 0;

	filter = whole_filter(evsel, text);
	if (!filter)
		return refuse(error, "out of memory");

	if (apply(evsel, filter, error)) {
		free(filter);
		return -1;
	}

	evsel__warn_filter_pointers(evsel, filter);
	/* The event has had a filter for part of the time, even if it has none now. */
	evsel->missed.filtered = true;

	if (!strcmp(filter, NO_FILTER))
		zfree(&filter);
	free(evsel->filter);
	evsel->filter = filter;
	return 0;
}

/*
 * @arg is an event's name and a filter, and is modified. Gives that filter to
 * each event of that name. Returns 0, or -1 with the reason in @error.
 */
int evlist__replace_filter(struct evlist *evlist, char *arg, struct tp_filter_error *error)
{
	char *text = strim(arg), *name = strsep(&text, " \t");
	struct evsel *evsel;
	bool found = false;

	if (!text)
		return refuse(error, "usage: filter EVENT FILTER");

	text = skip_spaces(text);
	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->name || !evsel__name_is(evsel, name))
			continue;

		if (replace(evsel, text, error))
			return -1;
		found = true;
	}
	return found ? 0 : refuse(error, "no event has that name");
}
