// SPDX-License-Identifier: GPL-2.0
/*
 * perf region top: the regions of the last few seconds.
 *
 * A child runs 'perf region record' into a pipe, so every target and event works as
 * it does there. It ends a round several times a second even if nothing happens,
 * which is when we look at the clock and at the keyboard.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/header.h"
#include "util/session.h"
#include "util/time-utils.h"
#include "timer/screen.h"
#include "region/analysis.h"

/* Lines on the screen that are not rows */
#define FRAME_LINES	12

static struct top {
	struct region_analysis	an;
	/* That of the last whole interval, and how long that was */
	struct region_summary	shown;
	u64			shown_ns;
	u64			since, interval;
	unsigned int		nr_intervals, iterations;
	struct timer_screen	screen;
	bool			on_screen;
} top;

static pid_t recorder;
static sig_atomic_t stopped;

/* The recorder then ends the pipe. */
static void stop(int sig __maybe_unused)
{
	stopped = 1;
	kill(recorder, SIGTERM);
}

static void draw(void)
{
	struct timer_table *table = &top.an.opts->table;
	char when[96], ns[TIMER_NS_SIZE];

	snprintf(when, sizeof(when),
		 " in the last %s (%" PRIu64 " lost, %" PRId64 " discarded so far)",
		 timer__format_ns(ns, top.shown_ns), timer_loss__total(&top.an.loss),
		 top.an.outcomes[REGION_DISCARDED]);
	if (!top.on_screen) {
		region_summary__print(&top.shown, when, 0);
		fflush(stdout);
		return;
	}

	table->fp = timer_screen__begin(&top.screen);
	table->screen_width = top.screen.columns;
	if (top.nr_intervals)
		region_summary__print(&top.shown, when,
				      max((top.screen.rows - FRAME_LINES) / 2, 1));
	else
		fputs("Waiting for the first update\n", table->fp);
	timer_screen__show(&top.screen, top.screen.has_keys ? "q quit   < > order" : "");
	table->fp = stdout;
}

static void end_interval(u64 now)
{
	const struct timer_column *order = top.shown.order;

	region_summary__exit(&top.shown);
	top.shown = top.an.summary;
	top.shown.order = order;
	region_summary__init(&top.an.summary, top.an.opts);
	top.shown_ns = now - top.since;
	top.since = now;
	top.nr_intervals++;
	draw();
}

static void read_keys(void)
{
	int key;

	while (top.on_screen && (key = timer_screen__key(&top.screen)) != TIMER_SCREEN_NONE) {
		if (key == 'q' || key == 'Q')
			stop(0);
		if (key == '<' || key == TIMER_SCREEN_LEFT)
			region_summary__step_order(&top.shown, -1);
		if (key == '>' || key == TIMER_SCREEN_RIGHT)
			region_summary__step_order(&top.shown, 1);
		draw();
	}
}

static int process_round(const struct perf_tool *tool, union perf_event *event,
			 struct ordered_events *oe)
{
	int err = perf_event__process_finished_round(tool, event, oe);
	u64 now = rdclock();

	/* Only now has the recorder said all that it has to say about starting. */
	if (!top.since) {
		top.since = now;
		top.on_screen = timer_screen__open(&top.screen);
		if (top.on_screen)
			draw();
	}

	if (!stopped && now - top.since >= top.interval) {
		end_interval(now);
		if (top.nr_intervals == top.iterations)
			stop(0);
	}
	read_keys();
	return err;
}

static int process_lost(const struct perf_tool *tool __maybe_unused, union perf_event *event,
			struct perf_sample *sample __maybe_unused,
			struct machine *machine __maybe_unused)
{
	if (event->header.type == PERF_RECORD_LOST)
		top.an.loss.reported += event->lost.lost;
	else
		top.an.loss.counted += event->lost_samples.lost;
	return 0;
}

static int process_update(const struct perf_tool *tool, union perf_event *event,
			  struct evlist **evlist)
{
	size_t offset = offsetof(struct perf_record_event_update, notes);

	if (event->event_update.type == PERF_EVENT_UPDATE__NOTES)
		timer_notes__parse(&top.an.notes, /*names=*/NULL, (char *)event + offset,
				   event->header.size - offset);
	return perf_event__process_event_update(tool, event, evlist);
}

static int watch(int fd)
{
	struct pollfd pfd = { .fd = fd, .events = POLLIN };
	int err;

	/* A recorder that fails before it writes has said why. */
	while (poll(&pfd, 1, -1) < 0 && errno == EINTR)
		;
	if (!(pfd.revents & POLLIN))
		return -EINVAL;

	top.an.tool.finished_round	= process_round;
	top.an.tool.lost		= process_lost;
	top.an.tool.lost_samples	= process_lost;
	top.an.tool.event_update	= process_update;
	top.an.source.name = "the recorder's output";
	top.an.source.data = (struct perf_data) { .path = "-", .mode = PERF_DATA_MODE_READ };
	top.an.source.data.file.fd = fd;

	err = region_analysis__process(&top.an);
	if (!err && top.since && (!top.nr_intervals || (!stopped && top.an.summary.nr_rows)))
		end_interval(rdclock());
	if (top.on_screen)
		timer_screen__close(&top.screen);
	if (!err && top.since)
		region_quality__print(&top.an, &top.an.opts->table);
	return err;
}

static int be_recorder(int fds[2])
{
	/* The keys are ours, not the command's. */
	if (isatty(STDIN_FILENO) && !freopen("/dev/null", "r", stdin))
		return -errno;

	dup2(fds[1], STDOUT_FILENO);
	close(fds[0]);
	close(fds[1]);
	return 0;
}

/*
 * Returns only in the child, which must go on to record to its standard output. The
 * parent shows @iterations screens, or all if that is 0, @interval ns apart.
 */
int region_top__fork(struct region_options *opts, u64 interval, unsigned int iterations)
{
	int fds[2], status, err;

	opts->table.fp = stdout;
	top.interval = interval;
	top.iterations = iterations;
	if (region_analysis__init(&top.an, opts) || region_summary__init(&top.shown, opts))
		return -EINVAL;

	recorder = pipe(fds) ? -1 : fork();
	if (recorder < 0) {
		pr_err("Cannot start the recorder: %m\n");
		return -EAGAIN;
	}
	if (!recorder)
		return be_recorder(fds);

	close(fds[1]);
	signal(SIGINT, stop);
	signal(SIGTERM, stop);
	signal(SIGPIPE, stop);
	if (signal(SIGHUP, stop) == SIG_IGN)
		signal(SIGHUP, SIG_IGN);

	err = watch(fds[0]);
	region_summary__exit(&top.shown);
	region_analysis__exit(&top.an);
	/* It can be waiting for us to read. */
	if (err) {
		stop(0);
		close(fds[0]);
	}
	waitpid(recorder, &status, 0);
	exit(err ? EXIT_FAILURE : stopped ? 0 : WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}
