// SPDX-License-Identifier: GPL-2.0
/* Saying why the kernel refused a filter. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include <api/fs/fs.h>
#include <api/fs/tracing_path.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "tp-filter.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evsel.h"

/*
 * An entry of error_log:
 *
 *	[   12.345678] event filter parse error: error: Field not found
 *	  Command: pidd == 1
 *	                ^
 */
#define LOG_REASON	"] event filter parse error: error: "
#define LOG_COMMAND	"\n  Command: "

bool tp_filter__kernel_has(const char *cap)
{
	char path[PATH_MAX];
	int value;

	scnprintf(path, sizeof(path), "bus/event_source/devices/tracepoint/caps/%s", cap);
	return !sysfs__read_int(path, &value) && value;
}

/* Where the fault begins, if the log says @why and points at @pos. */
static size_t start_of_fault(const char *why, const char *filter, size_t pos)
{
	/* Within a comparison it points one too far, and after a name that it lacks. */
	if (pos && !strstarts(why, "Too ") && strcmp(why, "Missing matching quote"))
		pos--;
	pos = min(pos, strlen(filter));

	if (!strcmp(why, "Field not found")) {
		while (pos && (isalnum(filter[pos - 1]) || filter[pos - 1] == '_'))
			pos--;
	}
	return pos;
}

/* Fill in @error if the entry whose reason is at @why is about @filter. */
static void parse_entry(const char *why, const char *filter, struct tp_filter_error *error)
{
	const size_t indent = strlen(LOG_COMMAND) - 1, len = strlen(filter);
	const char *end = strchrnul(why, '\n'), *text;
	size_t column;

	if (strncmp(end, LOG_COMMAND, strlen(LOG_COMMAND)))
		return;

	text = end + strlen(LOG_COMMAND);
	if (strncmp(text, filter, len) || text[len] != '\n')
		return;

	text += len + 1;
	column = strspn(text, " ");
	if (text[column] != '^' || column < indent)
		return;

	scnprintf(error->why, sizeof(error->why), "%.*s", (int)(end - why), why);
	error->pos = start_of_fault(error->why, filter, column - indent);
}

static void read_error_log(const char *filter, struct tp_filter_error *error)
{
	char *path, *log = NULL;
	size_t size = 0;
	FILE *fp;

	/* Otherwise our attempt was not logged, and an entry would be somebody else's. */
	if (!tp_filter__kernel_has("filter_error_log") || !perf_event_paranoid_check(-1))
		return;

	path = get_tracing_file("error_log");
	fp = path ? fopen(path, "re") : NULL;
	put_tracing_file(path);
	if (!fp)
		return;

	/* Not filename__read_str(), which can stop at a byte that is not ASCII. */
	if (getdelim(&log, &size, '\0', fp) > 0) {
		for (const char *at = log; (at = strstr(at, LOG_REASON)); at++)
			parse_entry(at + strlen(LOG_REASON), filter, error);
	}
	free(log);
	fclose(fp);

	/* The parser gave up without a reason. */
	if (!strcmp(error->why, "Error"))
		error->why[0] = '\0';
}

/* Print @filter on one line, and the reason under the place that it is about. */
static void fprintf_error(const char *filter, const struct tp_filter_error *error, FILE *fp)
{
	int column = 0;

	fputs("  ", fp);
	for (size_t i = 0; filter[i]; i++) {
		unsigned char c = filter[i];

		fputc(c < ' ' || c == 0x7f ? ' ' : c, fp);
		/* The further bytes of a UTF-8 character take no column. */
		column += i < error->pos && (c & 0xc0) != 0x80;
	}
	fprintf(fp, "\n  %*s^\n  %s\n", column, "", error->why);
}

/*
 * Call when the kernel has just refused @filter for @evsel. Prints and returns
 * the reason, and lists the event's fields.
 */
struct tp_filter_error evsel__explain_filter(struct evsel *evsel, const char *filter)
{
	struct tp_filter_error error = {};
	char *text = NULL;
	size_t size = 0;
	FILE *fp;

	/* If it also has a filter in BPF, that may be the one that failed. */
	if (!filter || evsel->core.attr.type != PERF_TYPE_TRACEPOINT ||
	    !list_empty(&evsel->bpf_filters))
		return error;

	read_error_log(filter, &error);
	if (!error.why[0])
		evsel__guess_filter_error(evsel, filter, &error);

	/* As one message, because the TUI keeps only the last. */
	fp = open_memstream(&text, &size);
	if (!fp)
		return error;

	if (error.why[0])
		fprintf_error(filter, &error, fp);
	evsel__fprintf_filter_fields(evsel, fp);
	if (!fclose(fp) && size)
		pr_err("%s", text);
	free(text);
	return error;
}
