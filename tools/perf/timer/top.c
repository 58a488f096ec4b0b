// SPDX-License-Identifier: GPL-2.0
/* perf timer top: the timers of the last few seconds. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>
#include <api/fd/array.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/evlist.h"
#include "util/session.h"
#include "timer/alloc.h"
#include "timer/live.h"
#include "timer/screen.h"
#include "timer/view.h"

#define SETS		(TIMER_SET_EXPIRY | TIMER_SET_ARMING | TIMER_SET_IDLE)
/* Lines on the screen that are not rows */
#define FRAME_LINES	7

/* A name is cut on a screen, so the type says which timers are deferrable. */
#define TOP_FUNCTION	ROW_KEY("Function", 21, TEXT, function, FUNCTION, NULL)
#define TOP_TYPE \
	TIMER_COLUMN(struct timer_row, "Type", 7, ENUM, kind, TIMER_KEY_TYPE, \
		     timer_short_type_names)

static const struct timer_column timers_text[] = {
	TOP_FUNCTION, ROW_CALLER, ROW_TIMER, TOP_TYPE,
	ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Arms/s", 7, REAL, armed_rate),
	ROW("Fires/s", 7, REAL, expired_rate),
	ROW("Wakes/s", 7, REAL, wakeup_rate),
	ROW("Late\nmax", 6, NS, late.max),
	ROW("Run\nmax", 6, NS, run.max),
	ROW("%CPU", 5, REAL, cpu_share),
	{}
};

static const struct timer_column latency_text[] = {
	TOP_FUNCTION, ROW_CALLER, ROW_TIMER, TOP_TYPE,
	ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Count", 5, COUNT, late.nr),
	ROW("Delay\nmax", 6, NS, delay.max),
	ROW("Delay\np99", 6, NS, delay.p99),
	ROW("Late\nmax", 6, NS, late.max),
	ROW("Wake\nmax", 6, NS, wake.max),
	ROW("Slack\nmax", 6, NS, slack.max),
	ROW("Due", 3, COUNT, outcomes[TIMER_ALREADY_DUE]),
	ROW("Miss", 4, COUNT, missed),
	{}
};

static const struct timer_column wakeups_text[] = {
	TOP_FUNCTION, ROW_CALLER, ROW_TIMER, TOP_TYPE,
	ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Wakes/s", 7, REAL, wakeup_rate),
	ROW("Shared", 6, COUNT, piggybacked),
	ROW("Slept\navg", 6, NS, idle.avg),
	ROW("Slack\navg", 6, NS, granted.avg),
	ROW("Pinned", 6, MAYBE, pinned),
	{}
};

static double by_rate(const struct timer_row *row)
{
	return row->armed + row->unseen + row->outcomes[TIMER_EXPIRED];
}

/* The first letter of a name is the key for it. */
static const struct page {
	const char			*name, *title;
	const struct timer_column	*text;
	timer_score_fn			score;
	/* Recorded only once it has been shown, as context switches are many */
	unsigned int			sets;
} pages[] = {
	{ "timers", "Timers that ended", timers_text, by_rate, 0 },
	{ "latency", "Delays", latency_text, timer_latency__score, TIMER_SET_WAKEUPS },
	{ "wakeups", "Wake-ups of idle CPUs", wakeups_text, timer_wakeups__score, 0 },
};

static const char help[] =
	"Keys\n\n"
	"  t      timers: how often each is armed and fires\n"
	"  l      latency: how late they are, until the woken task runs\n"
	"  w      wake-ups: which of them wake idle CPUs\n"
	"  < >    order the rows by the previous or the next column; the arrows do too\n"
	"  o      go back to the view's own order\n"
	"  h ?    this help\n"
	"  q      quit, and show how far the figures can be trusted\n\n"
	"The type DEFER is a deferrable timer, which is late by design.\n"
	"A wider terminal shows more columns.\n";

struct top {
	/* Its rows are those of the last whole interval. */
	struct timer_row_view	rv;
	struct timer_rows	current;
	struct timer_live	live;
	const struct page	*page;
	s64			interval;
	unsigned int		nr_intervals;

	struct timer_screen	screen;
	bool			on_screen, helping;
};

static void top__instance(struct timer_view *view, const struct timer_instance *inst)
{
	timer_rows__add(&container_of(view, struct top, rv.view)->current, inst);
}

static void top__free(struct timer_view *view)
{
	timer_rows__exit(&container_of(view, struct top, rv.view)->current);
	timer_row_view__free(view);
}

static void end_interval(struct top *top)
{
	timer_rows__exit(&top->rv.rows);
	top->rv.rows = top->current;
	timer_rows__init(&top->current, top->rv.rows.keys);
	timer_rows__finish(&top->rv.rows, top->interval);
	timer_live__check_hits(&top->live);
	top->nr_intervals++;
}

static void print_table(struct top *top, size_t limit)
{
	const struct timer_pairing *p = &top->live.an->pairing;
	char title[128], ns[TIMER_NS_SIZE];

	snprintf(title, sizeof(title), "%s in the last %s (%" PRIu64 " lost, %" PRId64 " unpaired)",
		 top->page->title, timer__format_ns(ns, top->interval),
		 timer_loss__total(&p->loss), p->totals.unpaired);
	timer_row_view__table(&top->rv, title, top->page->text, top->page->score, limit);
}

static const char *footer(const struct top *top)
{
	const struct timer_analysis *an = top->live.an;
	const struct timer_pairing *p = &an->pairing;

	if (top->helping)
		return "Press any key to go back";
	if (p->loss.most_missed || p->notes.bpf_tracepoints ||
	    !bitmap_empty(p->hotplugged, MAX_NR_CPUS))
		return "q quit   h help   Some events are missing: quitting shows which";
	if (top->nr_intervals && !an->nr_selected && timer_filter__is_set(&an->filter))
		return "q quit   h help   The filter has matched no timer yet";
	if (!top->screen.has_keys)
		return "";
	return "q quit   h help   t timers   l latency   w wake-ups   < > order";
}

static void draw(struct top *top)
{
	struct timer_options *opts = top->rv.opts;
	struct timer_table *table = &opts->table;

	if (!top->on_screen) {
		print_table(top, opts->top);
		fflush(stdout);
		return;
	}

	table->fp = timer_screen__begin(&top->screen);
	table->screen_width = top->screen.columns;
	if (top->helping)
		fputs(help, table->fp);
	else if (!top->nr_intervals)
		fputs("Waiting for the first update\n", table->fp);
	else
		print_table(top, min_t(size_t, opts->top ?: UINT_MAX,
				       max(top->screen.rows - FRAME_LINES, 1)));
	timer_screen__show(&top->screen, footer(top));
	table->fp = stdout;
}

/* Order by the next column that is shown. From the view's own order, start at its figures. */
static void step_order(struct top *top, int step)
{
	const struct timer_column *text = top->page->text;
	int nr = 0, at = -1;

	for (; text[nr].name; nr++) {
		if (top->rv.order ? &text[nr] == top->rv.order : text[nr].key)
			at = nr;
	}
	at += !top->rv.order && step < 0;
	for (int i = 0; i < nr; i++) {
		at = (at + step + nr) % nr;
		if (timer_table__width(&top->rv.opts->table, text, &text[at])) {
			top->rv.order = &text[at];
			return;
		}
	}
}

static void handle_key(struct top *top, int key)
{
	if (key == 'q' || key == 'Q')
		session_done = 1;
	if (key == TIMER_SCREEN_REDRAW)
		return;
	if (top->helping || key == 'h' || key == '?') {
		top->helping = !top->helping;
		return;
	}

	if (key == '<' || key == TIMER_SCREEN_LEFT)
		step_order(top, -1);
	if (key == '>' || key == TIMER_SCREEN_RIGHT)
		step_order(top, 1);
	if (key == 'o')
		top->rv.order = NULL;
	for (const struct page *page = pages; page < pages + ARRAY_SIZE(pages); page++) {
		if (key == page->name[0] && page != top->page) {
			top->page = page;
			top->rv.order = NULL;
			timer_live__enable(&top->live, page->sets);
		}
	}
}

static int watch(struct top *top, unsigned int iterations)
{
	s64 until = top->live.an->pairing.notes.start + top->interval;
	bool changed = top->on_screen;
	int key, ret;

	while (!session_done() && (!iterations || top->nr_intervals < iterations)) {
		while (top->on_screen &&
		       (key = timer_screen__key(&top->screen)) != TIMER_SCREEN_NONE) {
			handle_key(top, key);
			changed = true;
		}
		if (changed)
			draw(top);
		changed = false;

		ret = timer_live__read(&top->live, until);
		if (ret < 0)
			return ret;
		if (ret) {
			end_interval(top);
			draw(top);
			until += top->interval;
		}
	}
	return 0;
}

static int run(struct top *top, unsigned int iterations)
{
	int err = timer_live__start(&top->live, SETS | top->page->sets);

	if (err)
		return err;

	top->on_screen = timer_screen__open(&top->screen);
	/* Not with evlist__add_pollfd(), which would leave the terminal non-blocking. */
	if (top->screen.has_keys)
		timer__need_memory(fdarray__add(&evlist__core(top->live.evlist)->pollfd,
						STDIN_FILENO, POLLIN,
						fdarray_flag__nonfilterable) >= 0);
	err = watch(top, iterations);
	if (top->on_screen)
		timer_screen__close(&top->screen);
	if (err)
		return err;

	timer_live__check_hits(&top->live);
	timer_pairing__finish(&top->live.an->pairing);
	timer_quality__print(top->live.an, &top->rv.opts->table);
	return 0;
}

static int open_events(struct top *top)
{
	char *always = timer_live__events(SETS, /*stacks=*/NULL);
	char *wakeups = timer_live__events(TIMER_SET_WAKEUPS, /*stacks=*/NULL);
	char *both;
	int err;

	timer__need_memory(asprintf(&both, "%s,%s", always, wakeups) >= 0);
	err = timer_live__open(&top->live, both);
	free(both);
	free(wakeups);
	free(always);
	return err;
}

/* Show @iterations screens, or all until a signal if that is 0, @delay seconds apart. */
int timer_top(struct timer_analysis *an, struct timer_options *opts, double delay,
	      unsigned int iterations)
{
	const struct page *page = pages;
	struct top *top;
	int err;

	while (opts->top_view && strcmp(opts->top_view, page->name)) {
		if (++page == pages + ARRAY_SIZE(pages))
			return timer__bad_value("--view", opts->top_view,
						"timers, latency or wakeups");
	}
	top = timer_row_view__new(sizeof(*top), opts, page->text);
	if (!top)
		return -EINVAL;

	top->rv.view.instance = top__instance;
	top->rv.view.free = top__free;
	top->rv.view.in_order = true;
	timer_rows__init(&top->current, opts->table.keys);
	timer_analysis__add_view(an, &top->rv.view);
	top->live.an = an;
	top->page = page;
	top->interval = delay * NSEC_PER_SEC;

	err = timer_live__check_access("top");
	if (err)
		return err;
	err = open_events(top) ?: run(top, iterations);
	timer_live__close(&top->live);
	return err;
}
