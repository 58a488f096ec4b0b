/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_TABLE_H
#define __PERF_TIMER_TABLE_H

#include <stddef.h>
#include <stdio.h>
#include "timer/event.h"

#define TIMER_LINE_WIDTH	100

/* How a cell is stored, and how it says "unknown" */
enum timer_cell {
	TIMER_CELL_TEXT,	/* const char *, NULL */
	TIMER_CELL_ENUM,	/* int, -1 */
	TIMER_CELL_ID,		/* int, -1 */
	TIMER_CELL_MAYBE,	/* int as a truth value, -1 */
	TIMER_CELL_BOOL,	/* bool */
	TIMER_CELL_ADDR,	/* u64, 0 */
	TIMER_CELL_COUNT,	/* s64, TIMER_UNKNOWN */
	TIMER_CELL_NS,		/* s64 duration, TIMER_UNKNOWN */
	TIMER_CELL_TIME,	/* s64 timestamp, TIMER_UNKNOWN */
	TIMER_CELL_REAL,	/* double, NAN */
	TIMER_CELL_LIST,	/* NULL-terminated array of const char *; JSON only */
	TIMER_CELL_TABLE,	/* struct timer_subtable; JSON only */
	TIMER_CELL_JSON,	/* const char *, which is JSON already; NULL */
};

/* Arrays of these end with an empty one. */
struct timer_column {
	/* A heading of one or two lines, or a key for JSON and CSV. In a key, "a.b" nests. */
	const char		*name;
	/* For text only. Columns that do not fit the line are left out. */
	int			width;
	enum timer_cell		cell;
	size_t			offset;
	/* The enum timer_key without which there is no such column */
	unsigned int		key;
	const char * const	*names;
};

/* An array of structures within a row */
struct timer_subtable {
	const struct timer_column	*columns;
	const void			*rows;
	size_t				nr, size;
};

struct timer_table {
	FILE		*fp;
	bool		json;
	const char	*sep;		/* CSV */
	unsigned int	keys;
	/* For a screen of this many columns, on which each row takes one line; or 0 */
	int		screen_width;

	const struct timer_column *columns;
	size_t		nr_rows, nr_tables;
};

static inline bool timer_table__is_text(const struct timer_table *table)
{
	return !table->json && !table->sep;
}

int timer_table__check_separator(struct timer_table *table);
void timer_table__begin(struct timer_table *table, const char *key, const char *title,
			const struct timer_column *text, const struct timer_column *data);
void timer_table__row(struct timer_table *table, const void *row);
void timer_table__end(struct timer_table *table);
void timer_table__object(struct timer_table *table, const char *key,
			 const struct timer_column *columns, const void *object);
void timer_table__close(struct timer_table *table);
int timer_table__width(const struct timer_table *table, const struct timer_column *columns,
		       const struct timer_column *col);

const struct timer_column *timer_columns__find(const struct timer_column *columns,
					       const char *name);
void timer_column__name(const struct timer_column *col, char *buf, size_t size);
int timer_column__compare(const struct timer_column *col, const void *a, const void *b);
struct timer_column *timer_columns__join(const struct timer_column *a,
					 const struct timer_column *b);

#define TIMER_NS_SIZE	24

int timer__print_text(FILE *fp, const char *s, int width);
int timer__fit_line(const char *line, int width);
void timer__print_json(FILE *fp, const char *s);
s64 timer__parse_ns(const char *text);
char *timer__format_ns(char buf[TIMER_NS_SIZE], s64 ns);

#endif /* __PERF_TIMER_TABLE_H */
