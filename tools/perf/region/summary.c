// SPDX-License-Identifier: GPL-2.0
/* The durations of each name, their histograms, and the slowest regions. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/evsel.h"
#include "timer/alloc.h"
#include "timer/dist.h"
#include "timer/filter.h"
#include "timer/view.h"
#include "region/analysis.h"

#define DEFAULT_SLOWEST	10
#define NR_BUCKETS	64
#define BAR_WIDTH	32
#define NAME_WIDTH	32
/* In timer_table::keys */
#define ONLY_CSV	1

struct region_row {
	const char		*name, *source;
	s64			unended, total;
	struct timer_dist	ns;
	/* Bucket N is for less than 2^N ns. NULL without --hist. */
	s64			*buckets;
};

struct region_slow {
	char	*name, *source, *comm, *fields, *json;
	s64	start, ns;
	int	pid, tid;
};

struct bucket {
	const char	*name, *bar;
	s64		from, below, count;
};

#define OF_ROW(name, width, cell, member) \
	TIMER_COLUMN(struct region_row, name, width, cell, member, 0, NULL)
#define OF_SLOW(name, width, cell, member) \
	TIMER_COLUMN(struct region_slow, name, width, cell, member, 0, NULL)
#define OF_BUCKET(name, width, cell, member) \
	TIMER_COLUMN(struct bucket, name, width, cell, member, 0, NULL)

static const struct timer_column rows_text[] = {
	OF_ROW("Region", NAME_WIDTH, TEXT, name),
	OF_ROW("Count", 8, COUNT, ns.nr),
	OF_ROW("Unended", 7, COUNT, unended),
	OF_ROW("Total", 7, NS, total),
	OF_ROW("p50", 7, NS, ns.p50),
	OF_ROW("p99", 7, NS, ns.p99),
	OF_ROW("Max", 7, NS, ns.max),
	{}
};

static const struct timer_column rows_data[] = {
	OF_ROW("name", 0, TEXT, name),
	OF_ROW("region", 0, TEXT, source),
	OF_ROW("count", 0, COUNT, ns.nr),
	OF_ROW("unended", 0, COUNT, unended),
	OF_ROW("total_ns", 0, NS, total),
	OF_ROW("avg_ns", 0, NS, ns.avg),
	OF_ROW("p50_ns", 0, NS, ns.p50),
	OF_ROW("p99_ns", 0, NS, ns.p99),
	OF_ROW("max_ns", 0, NS, ns.max),
	{}
};

static const struct timer_column slowest_text[] = {
	OF_SLOW("Region", NAME_WIDTH, TEXT, source),
	OF_SLOW("Duration", 8, NS, ns),
	OF_SLOW("Start (s)", 14, TIME, start),
	OF_SLOW("TID", 7, ID, tid),
	OF_SLOW("Task", 15, TEXT, comm),
	{}
};

static const struct timer_column slowest_data[] = {
	OF_SLOW("name", 0, TEXT, name),
	OF_SLOW("region", 0, TEXT, source),
	OF_SLOW("comm", 0, TEXT, comm),
	OF_SLOW("pid", 0, ID, pid),
	OF_SLOW("tid", 0, ID, tid),
	OF_SLOW("start_time", 0, TIME, start),
	OF_SLOW("duration_ns", 0, NS, ns),
	OF_SLOW("fields", 0, JSON, json),
	TIMER_COLUMN(struct region_slow, "fields", 0, TEXT, fields, ONLY_CSV, NULL),
	{}
};

static const struct timer_column hist_text[] = {
	OF_BUCKET("Region", NAME_WIDTH, TEXT, name),
	OF_BUCKET("From", 7, NS, from),
	OF_BUCKET("Below", 7, NS, below),
	OF_BUCKET("Count", 10, COUNT, count),
	OF_BUCKET("", BAR_WIDTH, TEXT, bar),
	{}
};

static const struct timer_column hist_data[] = {
	OF_BUCKET("name", 0, TEXT, name),
	OF_BUCKET("from_ns", 0, NS, from),
	OF_BUCKET("below_ns", 0, NS, below),
	OF_BUCKET("count", 0, COUNT, count),
	{}
};

static size_t hash_row(long key, void *ctx __maybe_unused)
{
	return str_hash(((const struct region_row *)key)->name);
}

static bool equal_row(long ka, long kb, void *ctx __maybe_unused)
{
	const struct region_row *a = (const void *)ka, *b = (const void *)kb;

	return !strcmp(a->name, b->name) && !strcmp(a->source, b->source);
}

/* Fails, and says why, if there is no column for --order. */
int region_summary__init(struct region_summary *summary, struct region_options *opts)
{
	*summary = (struct region_summary) { .opts = opts, .slow_enough = -1 };
	hashmap__init(&summary->by_name, hash_row, equal_row, NULL);
	opts->table.keys = opts->table.sep ? ONLY_CSV : 0;

	summary->order = timer_columns__find(rows_text, opts->order ?: "total");
	if (summary->order)
		return 0;
	return timer__bad_value("--order", opts->order,
				"region, count, unended, total, p50, p99 or max");
}

/* Sorts by the column @step to the right. */
void region_summary__step_order(struct region_summary *summary, int step)
{
	int nr = ARRAY_SIZE(rows_text) - 1;

	summary->order = &rows_text[(summary->order - rows_text + step + nr) % nr];
}

static void keep_slowest(struct region_summary *summary, size_t nr)
{
	while (summary->nr_slowest > nr) {
		struct region_slow *slow = &summary->slowest[--summary->nr_slowest];

		free(slow->name);
		free(slow->source);
		free(slow->comm);
		free(slow->fields);
		free(slow->json);
	}
}

void region_summary__exit(struct region_summary *summary)
{
	for (size_t i = 0; i < summary->nr_rows; i++) {
		timer_dist__exit(&summary->rows[i]->ns);
		free(summary->rows[i]->buckets);
		free(summary->rows[i]);
	}
	zfree(&summary->rows);
	keep_slowest(summary, 0);
	zfree(&summary->slowest);
	hashmap__clear(&summary->by_name);
}

static struct region_row *findnew_row(struct region_summary *summary, const struct region *region)
{
	struct region_row key = { .name = region->name, .source = region->source }, *row;
	size_t nr = summary->nr_rows;
	char *text;

	if (hashmap__find(&summary->by_name, &key, &row))
		return row;

	row = timer__zalloc(sizeof(*row) + strlen(key.name) + strlen(key.source) + 2);
	text = (char *)(row + 1);
	row->name = text;
	row->source = strcpy(stpcpy(text, key.name) + 1, key.source);
	if (summary->opts->hist)
		row->buckets = timer__zalloc(NR_BUCKETS * sizeof(*row->buckets));

	timer__need_memory(!hashmap__add(&summary->by_name, row, row));
	if (!(nr & (nr - 1)))
		summary->rows = timer__resize(summary->rows, 2 * nr ?: 1, sizeof(row));
	summary->rows[summary->nr_rows++] = row;
	return row;
}

static void add_text(const char *name, enum region_value type __maybe_unused, const char *value,
		     void *fp)
{
	fprintf(fp, "%s%s=%s", ftell(fp) ? " " : "", name, value);
}

static void add_json(const char *name, enum region_value type, const char *value, void *fp)
{
	fputs(ftell(fp) > 1 ? ", " : "", fp);
	timer__print_json(fp, name);
	fputs(": ", fp);
	if (type == REGION_VALUE_TEXT)
		timer__print_json(fp, value);
	else
		fputs(type == REGION_VALUE_NUMBER ? value : "null", fp);
}

/* The fields of its first event, as NAME=VALUE... or as a JSON object. To be freed. */
char *region__describe(const struct region *region, bool json)
{
	const struct tep_event *format = region->role ? region->role->evsel->tp_format : NULL;
	size_t size;
	char *text;
	FILE *fp = timer__checked(open_memstream(&text, &size));

	fputs(json ? "{" : "", fp);
	timer__need_memory(!region_hit__iterate_fields(&region->hit, format,
						       json ? add_json : add_text, fp));
	fputs(json ? "}" : "", fp);
	timer__need_memory(!fclose(fp));
	return text;
}

static int slow_cmp(const void *va, const void *vb)
{
	const struct region_slow *a = va, *b = vb;

	return (a->ns < b->ns) - (a->ns > b->ns) ?: (a->start > b->start) - (a->start < b->start);
}

static void trim_slowest(struct region_summary *summary)
{
	size_t wanted = summary->opts->top ?: DEFAULT_SLOWEST;

	if (summary->nr_slowest)
		qsort(summary->slowest, summary->nr_slowest, sizeof(*summary->slowest), slow_cmp);
	keep_slowest(summary, wanted);
	if (summary->nr_slowest == wanted)
		summary->slow_enough = summary->slowest[wanted - 1].ns;
}

static void add_slow(struct region_summary *summary, const struct region *region, s64 ns)
{
	const char *comm = region_hit__comm(&region->hit);
	bool json = summary->opts->table.json;
	size_t nr = summary->nr_slowest++;

	if (!(nr & (nr - 1)))
		summary->slowest = timer__resize(summary->slowest, 2 * nr ?: 1,
						 sizeof(*summary->slowest));
	summary->slowest[nr] = (struct region_slow) {
		.name	= timer__checked(strdup(region->name)),
		.source	= timer__checked(strdup(region->source)),
		.comm	= comm ? timer__checked(strdup(comm)) : NULL,
		.fields	= json ? NULL : region__describe(region, /*json=*/false),
		.json	= json ? region__describe(region, /*json=*/true) : NULL,
		.start	= region->start,
		.ns	= ns,
		.pid	= region->hit.pid,
		.tid	= region->hit.tid,
	};
	if (summary->nr_slowest / 2 >= (summary->opts->top ?: DEFAULT_SLOWEST))
		trim_slowest(summary);
}

void region_summary__add(struct region_summary *summary, const struct region *region,
			 enum region_outcome outcome, u64 end)
{
	struct region_row *row = findnew_row(summary, region);
	s64 ns = end > region->start ? end - region->start : 0;

	if (outcome != REGION_ENDED) {
		row->unended++;
		return;
	}

	row->total = timer__add(row->total, ns);
	timer_dist__add(&row->ns, ns, region->start);
	if (row->buckets)
		row->buckets[fls64(ns)]++;
	if (ns > summary->slow_enough)
		add_slow(summary, region, ns);
}

static int row_cmp(const void *va, const void *vb, void *order)
{
	const struct region_row *a = *(struct region_row * const *)va;
	const struct region_row *b = *(struct region_row * const *)vb;

	return timer_column__compare(order, a, b) ?: strcmp(a->name, b->name) ?:
	       strcmp(a->source, b->source);
}

static void print_rows(struct region_summary *summary, const char *when, size_t nr)
{
	struct region_options *opts = summary->opts;
	char title[256], order[16], min[TIMER_NS_SIZE];

	timer_column__name(summary->order, order, sizeof(order));
	snprintf(title, sizeof(title), "Regions%s%s%s%s%s; by %s",
		 opts->min_ns ? " of at least " : "",
		 opts->min_ns ? timer__format_ns(min, opts->min_ns) : "", when,
		 opts->name_by ? ", for each " : "", opts->name_by ?: "", order);

	timer_table__begin(&opts->table, "regions", title, rows_text, rows_data);
	for (size_t i = 0; i < nr; i++)
		timer_table__row(&opts->table, summary->rows[i]);
	if (nr < summary->nr_rows)
		fprintf(opts->table.fp, "(%zu more)\n", summary->nr_rows - nr);
	timer_table__end(&opts->table);
}

static void print_buckets(struct timer_table *table, const struct region_row *row)
{
	static const char bar[BAR_WIDTH + 1] = { [0 ... BAR_WIDTH - 1] = '#' };
	struct bucket bucket = { .name = row->name };
	s64 most = 0, left = row->ns.nr;

	for (int i = 0; i < NR_BUCKETS; i++)
		most = max(most, row->buckets[i]);

	for (int i = 0; left; i++) {
		bucket.count = row->buckets[i];
		if (!bucket.count && left == row->ns.nr)
			continue;

		left -= bucket.count;
		bucket.from = i ? 1LL << (i - 1) : 0;
		bucket.below = i < NR_BUCKETS - 1 ? 1LL << i : INT64_MAX;
		bucket.bar = bar + BAR_WIDTH - DIV_ROUND_UP(bucket.count * BAR_WIDTH, most);
		timer_table__row(table, &bucket);
		if (timer_table__is_text(table))
			bucket.name = "";
	}
}

static void print_slowest(struct region_summary *summary, struct timer_table *table)
{
	timer_table__begin(table, "slowest", "Slowest", slowest_text, slowest_data);
	for (size_t i = 0; i < summary->nr_slowest; i++) {
		const struct region_slow *slow = &summary->slowest[i];

		timer_table__row(table, slow);
		if (timer_table__is_text(table) && *slow->fields) {
			fputs("    ", table->fp);
			timer__print_text(table->fp, slow->fields, INT_MAX);
			fputc('\n', table->fp);
		}
	}
	timer_table__end(table);
}

/* @when goes in the title. A @max_rows of 0 is no limit, and any other is for text. */
void region_summary__print(struct region_summary *summary, const char *when, size_t max_rows)
{
	struct region_options *opts = summary->opts;
	struct timer_table *table = &opts->table;

	for (size_t i = 0; i < summary->nr_rows; i++)
		timer_dist__finish(&summary->rows[i]->ns);
	if (summary->nr_rows)
		qsort_r(summary->rows, summary->nr_rows, sizeof(*summary->rows), row_cmp,
			(void *)summary->order);
	trim_slowest(summary);

	/* CSV has room for one table. */
	if (!table->sep || (!opts->hist && !opts->top))
		print_rows(summary, when, min_t(size_t, max_rows ?: SIZE_MAX, summary->nr_rows));
	if (opts->hist) {
		timer_table__begin(table, "histogram", "Durations", hist_text, hist_data);
		for (size_t i = 0; i < summary->nr_rows; i++)
			print_buckets(table, summary->rows[i]);
		timer_table__end(table);
	}
	if (!table->sep || (!opts->hist && opts->top))
		print_slowest(summary, table);
}
