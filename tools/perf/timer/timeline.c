// SPDX-License-Identifier: GPL-2.0
/*
 * The Trace Event Format, which Perfetto and chrome://tracing read.
 *
 * An event is written by timer_timeline__begin(), its duration or ID if it has
 * one, timer_timeline__args(), any further arguments and timer_timeline__end().
 */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/escape.h"
#include "timer/table.h"
#include "timer/timeline.h"

/*
 * Under another name until it is complete, so that a failure destroys nothing.
 * That is only for a plain file: a link, such as /dev/stdout, must stay one.
 */
int timer_timeline__create(struct timer_timeline_file *file, const char *path, const char *input)
{
	struct stat out, in;

	file->path = path;
	file->direct = !lstat(path, &out) && !S_ISREG(out.st_mode);
	if (!stat(path, &out) && !stat(input ?: "perf.data", &in) && in.st_dev == out.st_dev &&
	    in.st_ino == out.st_ino) {
		pr_err("%s is the input: choose another file for --trace-json.\n", path);
		return -EINVAL;
	}

	snprintf(file->temp, sizeof(file->temp), "%s.%d.tmp", path, getpid());
	file->fp = file->direct ? fopen(path, "w") : fopen(file->temp, "wx");
	if (!file->fp) {
		pr_err("Cannot write %s: %m\n", path);
		return -EIO;
	}
	return 0;
}

/* Keeps the file unless @err is set. Returns that, or an error of its own. */
int timer_timeline__finish(struct timer_timeline_file *file, int err)
{
	bool failed = ferror(file->fp);

	failed |= fclose(file->fp) != 0;
	if (!err && (failed || (!file->direct && rename(file->temp, file->path)))) {
		pr_err("Cannot write %s: %m\n", file->path);
		err = -EIO;
	}
	if (err && !file->direct)
		unlink(file->temp);
	return err;
}

static void print_us(FILE *fp, const char *key, s64 ns)
{
	u64 size = ns < 0 ? -(u64)ns : (u64)ns;

	fprintf(fp, ", \"%s\": %s%" PRIu64 ".%03d", key, ns < 0 ? "-" : "",
		(u64)(size / NSEC_PER_USEC), (int)(size % NSEC_PER_USEC));
}

static void print_name(FILE *fp, struct timer_track track, const char *name)
{
	fprintf(fp, "{\"ph\": \"M\", \"name\": \"%s_name\", \"pid\": %d",
		track.row ? "thread" : "process", track.group);
	if (track.row)
		fprintf(fp, ", \"tid\": %d", track.row);
	timer_timeline__args(fp, "name", name);
	timer_timeline__end(fp);
}

/* Opens the array of events, with the name of the first group. */
void timer_timeline__open(FILE *fp, int group, const char *name)
{
	fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n", fp);
	print_name(fp, (struct timer_track) { group, 0 }, name);
}

/* Row 0 stands for the group. As a row it would be taken for the idle task. */
void timer_timeline__name(FILE *fp, struct timer_track track, const char *name)
{
	fputs(",\n", fp);
	print_name(fp, track, name);
}

void timer_timeline__begin(FILE *fp, char phase, const char *category, const char *name,
			   struct timer_track track, s64 time)
{
	fprintf(fp, ",\n{\"ph\": \"%c\", \"cat\": \"%s\", \"pid\": %d, \"tid\": %d, \"name\": ",
		phase, category, track.group, track.row);
	timer__print_json(fp, name);
	print_us(fp, "ts", time);
	/* An arrow ends at the slice that it is in, and not at the next. */
	if (phase == 's' || phase == 'f')
		fputs(", \"bp\": \"e\"", fp);
}

void timer_timeline__duration(FILE *fp, s64 ns)
{
	print_us(fp, "dur", ns);
}

void timer_timeline__id(FILE *fp, u64 id)
{
	fprintf(fp, ", \"id\": %" PRIu64, id);
}

/* Opens the arguments, with the first unless @key is NULL. */
void timer_timeline__args(FILE *fp, const char *key, const char *text)
{
	fputs(", \"args\": {", fp);
	if (key) {
		fprintf(fp, "\"%s\": ", key);
		timer__print_json(fp, text);
	}
}

/* These two leave out what is unknown. */
void timer_timeline__text(FILE *fp, const char *key, const char *text)
{
	if (text) {
		fprintf(fp, ", \"%s\": ", key);
		timer__print_json(fp, text);
	}
}

void timer_timeline__number(FILE *fp, const char *key, s64 value)
{
	if (value != TIMER_UNKNOWN)
		fprintf(fp, ", \"%s\": %" PRId64, key, value);
}

void timer_timeline__end(FILE *fp)
{
	fputs("}}", fp);
}

/* An instant that belongs to no track */
void timer_timeline__mark(FILE *fp, const char *text, size_t len, s64 time)
{
	fputs(",\n{\"ph\": \"i\", \"s\": \"g\", \"cat\": \"mark\", \"name\": ", fp);
	fputs_json_text(text, len, fp);
	print_us(fp, "ts", time);
	fputc('}', fp);
}
