// SPDX-License-Identifier: GPL-2.0
/* The stacks that armed the timers of a row: report -g and --folded. */
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/escape.h"
#include "timer/alloc.h"
#include "timer/view.h"

#define MAX_SHOWN	3
#define INDENT		12

static const struct timer_column stack_data[] = {
	TIMER_COLUMN(struct timer_stack_count, "armed", 0, COUNT, count, 0, NULL),
	TIMER_COLUMN(struct timer_stack_count, "stack", 0, TEXT, stack, 0, NULL),
	{}
};

/* @stack is interned, or NULL. */
void timer_row__add_stack(struct timer_row *row, const char *stack)
{
	long count = 0;

	if (!row->stack_counts) {
		row->stack_counts = timer__zalloc(sizeof(*row->stack_counts));
		hashmap__init(row->stack_counts, timer__hash_long, timer__equal_long, NULL);
	}
	hashmap__find(row->stack_counts, stack, &count);
	timer__need_memory(!hashmap__set(row->stack_counts, stack, count + 1, NULL, NULL));
}

static int count_cmp(const void *va, const void *vb)
{
	const struct timer_stack_count *a = va, *b = vb;

	return (a->count < b->count) - (a->count > b->count) ?:
	       strcmp(a->stack ?: "", b->stack ?: "");
}

void timer_row__sort_stacks(struct timer_row *row)
{
	struct timer_stack_count *all;
	struct hashmap_entry *entry;
	size_t bucket, nr = 0;

	if (!row->stack_counts)
		return;
	all = timer__resize(NULL, hashmap__size(row->stack_counts), sizeof(*all));
	hashmap__for_each_entry(row->stack_counts, entry, bucket)
		all[nr++] = (struct timer_stack_count) { entry->pkey, entry->value };
	qsort(all, nr, sizeof(*all), count_cmp);
	row->stacks = (struct timer_subtable) { stack_data, all, nr, sizeof(*all) };
}

void timer_row__free_stacks(struct timer_row *row)
{
	hashmap__free(row->stack_counts);
	free((void *)row->stacks.rows);
}

/* The innermost function first */
static void print_stack(const struct timer_stack_count *one, FILE *fp)
{
	char *frames = timer__checked(strdup(one->stack)), *last;
	int at = fprintf(fp, "%*" PRId64 " x", INDENT - 3, one->count);

	do {
		last = strrchr(frames, ';');
		fprintf(fp, "%*s", max(INDENT - at, 1), "");
		timer__print_text(fp, last ? last + 1 : frames, TIMER_LINE_WIDTH - INDENT);
		fputc('\n', fp);
		if (last)
			*last = '\0';
		at = 0;
	} while (last);
	free(frames);
}

void timer_row__print_stacks(const struct timer_row *row, FILE *fp)
{
	const struct timer_stack_count *all = row->stacks.rows;
	size_t nr = 0;

	for (size_t i = 0; i < row->stacks.nr; i++) {
		if (all[i].stack && nr++ < MAX_SHOWN)
			print_stack(&all[i], fp);
	}
	if (nr > MAX_SHOWN)
		fprintf(fp, "%*s(%zu more stacks)\n", INDENT, "", nr - MAX_SHOWN);
}

static void print_escaped(FILE *fp, const char *text, bool is_one_frame)
{
	char *escaped = timer__zalloc(ESCAPED_SIZE(strlen(text)));

	escape_text(escaped, text, strlen(text));
	if (is_one_frame)
		strreplace(escaped, ';', ':');
	fputs(escaped, fp);
	free(escaped);
}

/* "OWNER;OUTERMOST;...;INNERMOST;CALLBACK COUNT", with those keys that the row has */
void timer_row__print_folded(const struct timer_row *row, FILE *fp)
{
	const struct timer_stack_count *all = row->stacks.rows;

	for (size_t i = 0; i < row->stacks.nr; i++) {
		const char * const parts[] = {
			row->key.cgroup, row->key.owner, all[i].stack ?: "[unknown]",
			row->key.function,
		};
		const char *sep = "";

		for (size_t n = 0; n < ARRAY_SIZE(parts); n++) {
			if (!parts[n])
				continue;
			fputs(sep, fp);
			print_escaped(fp, parts[n], parts[n] != all[i].stack);
			sep = ";";
		}
		fprintf(fp, " %" PRId64 "\n", all[i].count);
	}
}
