// SPDX-License-Identifier: GPL-2.0
/* perf timer latency: how late timers are, and where the time of the worst went. */
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "timer/alloc.h"
#include "timer/causes.h"
#include "timer/view.h"

#define DEFAULT_WORST	10
/* Below 1 us, below 2 us, below 4 us and so on */
#define NR_BUCKETS	56
#define BAR_WIDTH	50
/* Added to the rank of the command's timers. A double holds it to the nanosecond. */
#define COMMAND_FIRST	(1LL << 50)

enum { GROUP_HARD, GROUP_SOFT, GROUP_WHEEL, NR_GROUPS };

static const char * const group_names[] = { "hard", "soft", "wheel" };

/* The columns of an instance apply to this too. */
struct worst {
	struct timer_instance	inst;
	struct timer_causes	causes;
	struct timer_cause	cause;
	struct timer_subtable	held_by;
};

#define WORST(name, cell, member) \
	TIMER_COLUMN(struct worst, name, 0, cell, member, 0, timer_cause_kinds)
#define SHARE(name, cell, member) \
	TIMER_COLUMN(struct timer_cause, name, 0, cell, member, 0, timer_cause_kinds)

static const struct timer_column worst_data[] = {
	WORST("held_by", TABLE, held_by),
	WORST("cause.kind", ENUM, cause.kind),
	WORST("cause.name", TEXT, cause.name),
	WORST("cause.ns", NS, cause.ns),
	{}
};

static const struct timer_column share_data[] = {
	SHARE("kind", ENUM, kind),
	SHARE("name", TEXT, name),
	SHARE("ns", NS, ns),
	{}
};

struct latency {
	struct timer_row_view	rv;
	s64			late[NR_GROUPS][NR_BUCKETS], delay[NR_GROUPS][NR_BUCKETS];
	/* The worst cases, and up to as many candidates after them */
	struct worst		*worst;
	size_t			nr_worst, allocated, max_worst;
	s64			threshold;
};

struct bucket {
	int		group;
	s64		from, below, late, delay;
	const char	*bar;
};

#define BUCKET(name, width, cell, member) \
	TIMER_COLUMN(struct bucket, name, width, cell, member, 0, group_names)

static const struct timer_column hist_text[] = {
	BUCKET("Kind", 5, ENUM, group),
	BUCKET("From", 7, NS, from),
	BUCKET("Below", 7, NS, below),
	BUCKET("Delay", 10, COUNT, delay),
	BUCKET("Late", 10, COUNT, late),
	BUCKET("", BAR_WIDTH, TEXT, bar),
	{}
};

static const struct timer_column hist_data[] = {
	BUCKET("kind", 0, ENUM, group),
	BUCKET("from_ns", 0, NS, from),
	BUCKET("below_ns", 0, NS, below),
	BUCKET("delay", 0, COUNT, delay),
	BUCKET("late", 0, COUNT, late),
	{}
};

#define ROWS_TITLE \
	"Delays; the command's timers first, then the longest; deferrable and CPU-time timers last"

static const struct timer_column rows_text[] = {
	ROW_FUNCTION(20), ROW_SITE, ROW_CALLER, ROW_TIMER,
	ROW_KEY("Ctx", 4, ENUM, context, FUNCTION, timer_context_names),
	ROW_PHASE, ROW_CGROUP, ROW_OWNER, ROW_PID, ROW_TID, ROW_CPU,
	ROW("Count", 6, COUNT, late.nr),
	ROW("Delay\nmax", 6, NS, delay.max),
	ROW("Delay\np99", 6, NS, delay.p99),
	ROW("Late\nmax", 6, NS, late.max),
	ROW("Wake\nmax", 6, NS, wake.max),
	ROW("Slack\nmax", 6, NS, slack.max),
	ROW("Due", 3, COUNT, outcomes[TIMER_ALREADY_DUE]),
	ROW("Miss", 4, COUNT, missed),
	ROW("Queued\nmax", 6, NS, queued.max),
	ROW("Run\nmax", 6, NS, run.max),
	ROW("Total\nmax", 6, NS, total.max),
	{}
};

static const struct timer_column worst_text[] = {
	INST("Function", 24, TEXT, function),
	INST("Time (s)", 14, TIME, ended),
	INST("CPU", 4, ID, cpu),
	INST_ENUM("Ctx", 4, context, timer_context_names),
	INST("Delay", 6, NS, delay),
	INST("Late", 6, NS, late),
	INST("Queued", 6, NS, queued),
	INST("Run", 6, NS, run),
	INST("Wake", 6, NS, wake),
	INST("Slack", 6, NS, slack),
	INST("Total", 6, NS, total),
	{}
};

static s64 badness(const struct timer_instance *inst)
{
	s64 ns = inst->delay != TIMER_UNKNOWN ? inst->delay : inst->late;

	return min_t(s64, ns, COMMAND_FIRST - 1) + (inst->of_command ? COMMAND_FIRST : 0);
}

static int worst_cmp(const void *va, const void *vb)
{
	const struct timer_instance *a = va, *b = vb;

	if (badness(a) != badness(b))
		return badness(a) > badness(b) ? -1 : 1;
	return (a->ended > b->ended) - (a->ended < b->ended);
}

static void trim_worst(struct latency *lat)
{
	if (lat->nr_worst)
		qsort(lat->worst, lat->nr_worst, sizeof(*lat->worst), worst_cmp);
	if (lat->nr_worst >= lat->max_worst) {
		while (lat->nr_worst > lat->max_worst)
			timer_causes__exit(&lat->worst[--lat->nr_worst].causes);
		lat->threshold = badness(&lat->worst[lat->nr_worst - 1].inst);
	}
}

static void consider_worst(struct latency *lat, const struct timer_instance *inst)
{
	struct worst *worst;

	if (badness(inst) <= lat->threshold)
		return;

	if (lat->nr_worst == lat->allocated) {
		lat->allocated = 2 * lat->allocated + 16;
		lat->worst = timer__resize(lat->worst, lat->allocated, sizeof(*lat->worst));
	}
	worst = &lat->worst[lat->nr_worst++];
	worst->inst = *inst;
	timer_causes__find(&worst->causes, &lat->rv.view.an->pairing, inst);
	worst->cause = worst->causes.all[0];
	worst->held_by = (struct timer_subtable) {
		share_data, worst->causes.all, worst->causes.nr, sizeof(worst->cause)
	};
	if (lat->nr_worst / 2 >= lat->max_worst)
		trim_worst(lat);
}

static void count_bucket(s64 *buckets, s64 ns)
{
	if (ns >= 0)
		buckets[fls64(ns / NSEC_PER_USEC)]++;
}

static void latency__instance(struct timer_view *view, const struct timer_instance *inst)
{
	struct latency *lat = container_of(view, struct latency, rv.view);
	int group = inst->context == TIMER_CTX_SOFT ? GROUP_SOFT : GROUP_HARD;

	timer_row_view__add(view, inst);

	if (inst->late == TIMER_UNKNOWN || !timer_instance__is_urgent(inst))
		return;

	if (inst->type == TIMER_TYPE_WHEEL)
		group = GROUP_WHEEL;
	count_bucket(lat->late[group], inst->late);
	count_bucket(lat->delay[group], inst->delay);
	consider_worst(lat, inst);
}

static void print_group(struct timer_table *table, int group, const s64 *late, const s64 *delay)
{
	int first = NR_BUCKETS, last = -1;
	char bar[BAR_WIDTH + 1];
	s64 most = 1;

	for (int i = 0; i < NR_BUCKETS; i++) {
		if (!late[i] && !delay[i])
			continue;
		first = min(first, i);
		last = i;
		most = max(most, late[i]);
	}
	memset(bar, '#', BAR_WIDTH);
	bar[BAR_WIDTH] = '\0';

	for (int i = first; i <= last; i++) {
		struct bucket bucket = {
			.group	= group,
			.from	= i ? (u64)NSEC_PER_USEC << (i - 1) : 0,
			.below	= min_t(u64, (u64)NSEC_PER_USEC << i, INT64_MAX),
			.late	= late[i],
			.delay	= delay[i],
			.bar	= bar + BAR_WIDTH - DIV_ROUND_UP(late[i] * BAR_WIDTH, most),
		};

		timer_table__row(table, &bucket);
	}
}

static void print_hist(struct latency *lat, struct timer_table *table)
{
	timer_table__begin(table, "histogram", "Expiries by delay and by lateness",
			   hist_text, hist_data);
	for (int group = 0; group < NR_GROUPS; group++)
		print_group(table, group, lat->late[group], lat->delay[group]);
	timer_table__end(table);
}

static void print_task(FILE *fp, const char *label, const char *name, int id)
{
	fputs(label, fp);
	timer__print_text(fp, name ?: "-", 16);
	if (id > 0)
		fprintf(fp, ":%d", id);
}

static void print_circumstances(FILE *fp, const struct worst *worst)
{
	const struct timer_instance *inst = &worst->inst;

	print_task(fp, "    armed by ", inst->owner.name, inst->owner.tid);
	if (inst->wakee_tid != -1)
		print_task(fp, ", woke ", inst->wakee, inst->wakee_tid);
	fputc('\n', fp);
	timer_causes__print(&worst->causes, fp);
}

static void print_worst(struct latency *lat, struct timer_table *table)
{
	struct timer_column *data = timer_columns__join(timer_instance_data, worst_data);

	trim_worst(lat);
	timer_table__begin(table, "worst",
			   "Worst cases (Queued is part of Late; Total is Delay plus Slack)",
			   worst_text, data);
	for (size_t i = 0; i < lat->nr_worst; i++) {
		timer_table__row(table, &lat->worst[i]);
		if (timer_table__is_text(table))
			print_circumstances(table->fp, &lat->worst[i]);
	}
	timer_table__end(table);
	free(data);
}

static void print_advice(FILE *fp, const struct timer_pairing *p)
{
	if (!timer_pairing__has(p, TIMER_EV_SWITCH))
		fputs("To follow the woken tasks, record with --wakeups.\n", fp);
	if (!timer_pairing__has(p, TIMER_EV_IRQ_ENTRY))
		fputs("Recording with --causes would add interrupts, soft interrupts, idle exits, and code that has\n"
		      "interrupts or preemption off. Here they are unknown, or part of what they interrupted.\n\n",
		      fp);
}

double timer_latency__score(const struct timer_row *row)
{
	double score = timer_row__lateness(row, max(row->delay.max, row->late.max));

	/* Each time that a deadline had passed is worth a row, even without an expiry. */
	if (!row->late.nr && row->outcomes[TIMER_ALREADY_DUE])
		score = 0;
	return score >= 0 && row->of_command ? score + COMMAND_FIRST : score;
}

static void latency__print(struct timer_view *view, struct timer_analysis *an)
{
	struct latency *lat = container_of(view, struct latency, rv.view);
	struct timer_options *opts = lat->rv.opts;
	struct timer_table *table = &opts->table;

	timer_rows__finish(&lat->rv.rows, timer_analysis__duration(an));

	/* CSV has room for one table. */
	if (!table->sep || (!opts->hist && !opts->top))
		timer_row_view__table(&lat->rv, ROWS_TITLE, rows_text, timer_latency__score, 0);
	if (opts->hist || table->json)
		print_hist(lat, table);
	if (!table->sep || (!opts->hist && opts->top))
		print_worst(lat, table);

	if (timer_table__is_text(table))
		print_advice(table->fp, &an->pairing);
	timer_quality__print(an, table);
}

static void latency__free(struct timer_view *view)
{
	struct latency *lat = container_of(view, struct latency, rv.view);

	while (lat->nr_worst)
		timer_causes__exit(&lat->worst[--lat->nr_worst].causes);
	free(lat->worst);
	timer_row_view__free(view);
}

struct timer_view *timer_latency__new(struct timer_options *opts)
{
	struct latency *lat = timer_row_view__new(sizeof(*lat), opts, rows_text);

	if (!lat)
		return NULL;
	lat->max_worst = opts->top ?: DEFAULT_WORST;
	lat->threshold = -1;
	lat->rv.view.instance = latency__instance;
	lat->rv.view.print = latency__print;
	lat->rv.view.free = latency__free;
	lat->rv.view.finds_causes = true;
	return &lat->rv.view;
}
