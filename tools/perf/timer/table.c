// SPDX-License-Identifier: GPL-2.0
/* Tables of structures as text, CSV or the members of one JSON object. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/escape.h"
#include "util/time-utils.h"
#include "timer/alloc.h"
#include "timer/filter.h"
#include "timer/table.h"

#define CELL_SIZE	32
/* The longest record of a tracepoint */
#define MAX_TEXT	8192

/*
 * A task's name is any 15 bytes that the task chose, often cut off in the middle
 * of a character. Everything below keeps such strings text.
 */
static const char *escape(char buf[ESCAPED_SIZE(MAX_TEXT)], const char *s)
{
	escape_text(buf, s, strnlen(s, MAX_TEXT));
	return buf;
}

/* Of a byte of UTF-8. Close to wcwidth(), which would depend on the locale. */
static int byte_width(unsigned char byte)
{
	return byte < 0x80 ? 1 : byte < 0xc0 ? 0 : byte < 0xe3 ? 1 : 2;
}

static int text_width(const char *s)
{
	char buf[ESCAPED_SIZE(MAX_TEXT)];
	int width = 0;

	for (s = escape(buf, s); *s; s++)
		width += byte_width(*s);
	return width;
}

/* Returns how many of the @width columns it used. A cut ends in '~'. */
int timer__print_text(FILE *fp, const char *s, int width)
{
	char buf[ESCAPED_SIZE(MAX_TEXT)];
	bool cut = text_width(s) > width;
	int used = 0, len = 0;

	for (s = escape(buf, s); s[len] && used + byte_width(s[len]) <= width - cut; len++)
		used += byte_width(s[len]);
	fwrite(s, 1, len, fp);
	if (cut)
		fputc('~', fp);
	return used + cut;
}

/* How many bytes of the first line of @line, which is printable, fit in @width columns */
int timer__fit_line(const char *line, int width)
{
	int len = 0;

	for (; line[len] && line[len] != '\n' && byte_width(line[len]) <= width; len++)
		width -= byte_width(line[len]);
	return len;
}

void timer__print_json(FILE *fp, const char *s)
{
	fputs_json_text(s, strlen(s), fp);
}

/* Three digits and a unit: at most 6 characters, and one for a sign. */
char *timer__format_ns(char buf[TIMER_NS_SIZE], s64 ns)
{
	static const struct {
		const char	*name;
		double		ns;
	} units[] = {
		{ "ns", 1 }, { "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "min", 60e9 },
		{ "h", 3600e9 }, { "d", 86400e9 }, { "y", 365 * 86400e9 },
	};
	double size = fabs((double)ns), value;
	size_t i = 0;

	if (ns == TIMER_UNKNOWN)
		return strcpy(buf, "-");

	while (size / units[i].ns >= 999.5 && i + 1 < ARRAY_SIZE(units))
		i++;
	value = size / units[i].ns;
	snprintf(buf, TIMER_NS_SIZE, "%.*f%s",
		 !i || value >= 99.95 || strlen(units[i].name) > 2 ? 0 : value >= 9.995 ? 1 : 2,
		 ns / units[i].ns, units[i].name);
	return buf;
}

/* A positive number and one of ns, us, ms and s. Else TIMER_UNKNOWN. */
s64 timer__parse_ns(const char *text)
{
	static const char * const units[] = { "ns", "us", "ms", "s" };
	char *unit;
	double ns = strtod(text, &unit);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, ns *= 1000) {
		if (!strcmp(unit, units[i]) && ns >= 1 && ns < 1e18)
			return ns + 0.5;
	}
	return TIMER_UNKNOWN;
}

/* Exact if that fits in @width. */
static void format_count(char *buf, double value, int decimals, int width)
{
	const char *suffix = "kMGTPE";
	int len = snprintf(buf, CELL_SIZE, "%.*f", decimals, value);

	if (len > width)
		len = snprintf(buf, CELL_SIZE, "%.0f", value);
	for (; len > width && *suffix; suffix++) {
		value /= 1000;
		len = snprintf(buf, CELL_SIZE, "%.0f%c", value, *suffix);
	}
}

static bool is_string(const struct timer_column *col)
{
	return col->cell == TIMER_CELL_TEXT || col->cell == TIMER_CELL_ENUM ||
	       col->cell == TIMER_CELL_ADDR;
}

static const char *format_bool(bool value, bool for_people)
{
	if (for_people)
		return value ? "yes" : "no";
	return value ? "true" : "false";
}

/* NULL if the value is unknown. Only columns for text have a width. */
static const char *format_cell(char *buf, const struct timer_column *col, const void *row)
{
	const void *p = row + col->offset;
	const double *real = p;
	const s64 *wide = p;
	const int *narrow = p;

	switch (col->cell) {
	case TIMER_CELL_TEXT:
	case TIMER_CELL_JSON:
		return *(const char * const *)p;
	case TIMER_CELL_ENUM:
		return *narrow < 0 ? NULL : col->names[*narrow];
	case TIMER_CELL_ID:
		snprintf(buf, CELL_SIZE, "%d", *narrow);
		return *narrow < 0 ? NULL : buf;
	case TIMER_CELL_MAYBE:
		return *narrow < 0 ? NULL : format_bool(*narrow, col->width);
	case TIMER_CELL_BOOL:
		return format_bool(*(const bool *)p, col->width);
	case TIMER_CELL_ADDR:
		snprintf(buf, CELL_SIZE, "%#" PRIx64, *wide);
		return *wide ? buf : NULL;
	case TIMER_CELL_REAL:
		if (!isfinite(*real))
			return NULL;
		format_count(buf, *real, col->width ? 1 : 3, col->width ?: CELL_SIZE - 1);
		return buf;
	case TIMER_CELL_COUNT:
	case TIMER_CELL_NS:
	case TIMER_CELL_TIME:
		if (*wide == TIMER_UNKNOWN)
			return NULL;
		if (!col->width)
			snprintf(buf, CELL_SIZE, "%" PRId64, *wide);
		else if (col->cell == TIMER_CELL_COUNT)
			format_count(buf, *wide, 0, col->width);
		else if (col->cell == TIMER_CELL_NS)
			timer__format_ns(buf, *wide);
		else
			timestamp__scnprintf_usec(*wide, buf, CELL_SIZE);
		return buf;
	case TIMER_CELL_LIST:
	case TIMER_CELL_TABLE:
	default:
		return NULL;
	}
}

static bool is_shown(const struct timer_table *table, const struct timer_column *col)
{
	if ((col->cell == TIMER_CELL_TABLE || col->cell == TIMER_CELL_JSON) && !table->json)
		return false;
	return !col->key || table->keys & col->key;
}

/* On a narrow screen, names make room for figures. */
static int column_width(const struct timer_table *table, const struct timer_column *col)
{
	bool narrow = table->screen_width && table->screen_width < TIMER_LINE_WIDTH;

	return narrow && col->cell == TIMER_CELL_TEXT ? col->width * 4 / 5 : col->width;
}

/* The width of @col, which is one of @columns, in text. 0 if it is left out. */
int timer_table__width(const struct timer_table *table, const struct timer_column *columns,
		       const struct timer_column *col)
{
	int end = -1;

	for (; columns <= col; columns++) {
		if (is_shown(table, columns))
			end += 1 + column_width(table, columns);
	}
	if (!is_shown(table, col) || end > (table->screen_width ?: TIMER_LINE_WIDTH))
		return 0;
	return column_width(table, col);
}

static const char *heading(char *buf, const struct timer_column *col, bool second_line)
{
	const char *end = strchrnul(col->name, '\n');

	if (second_line)
		return end + !!*end;
	snprintf(buf, CELL_SIZE, "%.*s", (int)(end - col->name), col->name);
	return buf;
}

static bool has_second_line(const struct timer_column *col)
{
	while (col->name && !strchr(col->name, '\n'))
		col++;
	return col->name;
}

/* A line of the headings if @row is NULL. Returns the width of the table. */
static int text_row(struct timer_table *table, const void *row, bool second_line)
{
	int end = -1, at = 0;

	for (const struct timer_column *col = table->columns; col->name; col++) {
		int start = end + 1, room = column_width(table, col), width;
		char buf[CELL_SIZE];
		const char *text;

		if (!is_shown(table, col))
			continue;
		if (start + room > (table->screen_width ?: TIMER_LINE_WIDTH))
			break;
		end = start + room;
		text = row ? format_cell(buf, col, row) ?: "-" : heading(buf, col, second_line);
		width = text_width(text);

		/* What names the row is only cut on a screen. Else it gets a line of its own. */
		if (!start && width > room && col->cell == TIMER_CELL_TEXT &&
		    !table->screen_width) {
			timer__print_text(table->fp, text, TIMER_LINE_WIDTH);
			fputc('\n', table->fp);
			continue;
		}
		if (!is_string(col))
			start = end - width;
		if (!width)
			continue;
		at += fprintf(table->fp, "%*s", max(start - at, !!at), "");
		at += timer__print_text(table->fp, text, is_string(col) ? room : width);
	}
	fputc('\n', table->fp);
	return end;
}

static void csv_row(struct timer_table *table, const void *row)
{
	char escaped[ESCAPED_SIZE(MAX_TEXT)];
	const char *sep = "";

	for (const struct timer_column *col = table->columns; col->name; col++) {
		char buf[CELL_SIZE];
		const char *text;

		if (!is_shown(table, col))
			continue;
		fputs(sep, table->fp);
		sep = table->sep;

		if (row) {
			text = format_cell(buf, col, row);
		} else {
			snprintf(buf, sizeof(buf), "%s", col->name);
			if (strchr(buf, '.'))
				*strchr(buf, '.') = '_';
			text = buf;
		}
		if (text && (!row || is_string(col)))
			fputs_csv_text(escape(escaped, text), sep, table->fp);
		else if (text)
			fputs(text, table->fp);
	}
	fputc('\n', table->fp);
}

static void json_object(struct timer_table *table, const struct timer_column *col, const void *row);

static void json_cell(struct timer_table *table, const struct timer_column *col, const void *row)
{
	FILE *fp = table->fp;
	char buf[CELL_SIZE];
	const char *text = format_cell(buf, col, row);

	if (col->cell == TIMER_CELL_LIST) {
		const char * const *list = row + col->offset;

		fputc('[', fp);
		for (int i = 0; list[i]; i++) {
			fputs(i ? ", " : "", fp);
			timer__print_json(fp, list[i]);
		}
		fputc(']', fp);
	} else if (col->cell == TIMER_CELL_TABLE) {
		const struct timer_subtable *sub = row + col->offset;

		fputc('[', fp);
		for (size_t i = 0; i < sub->nr; i++) {
			fputs(i ? ", " : "", fp);
			json_object(table, sub->columns, sub->rows + i * sub->size);
		}
		fputc(']', fp);
	} else if (text && is_string(col)) {
		timer__print_json(fp, text);
	} else {
		fputs(text ?: "null", fp);
	}
}

static void json_object(struct timer_table *table, const struct timer_column *col, const void *row)
{
	const char *sep = "", *group = NULL;
	FILE *fp = table->fp;
	int group_len = 0;

	fputc('{', fp);
	for (; col->name; col++) {
		const char *dot = strchr(col->name, '.');

		if (!is_shown(table, col))
			continue;
		if (group && strncmp(col->name, group, group_len + 1)) {
			fputc('}', fp);
			group = NULL;
		}
		fputs(sep, fp);
		sep = ", ";
		if (dot && !group) {
			group = col->name;
			group_len = dot - group;
			fprintf(fp, "\"%.*s\": {", group_len, group);
		}
		fprintf(fp, "\"%s\": ", dot ? dot + 1 : col->name);
		json_cell(table, col, row);
	}
	fputs(group ? "}}" : "}", fp);
}

/* Takes the value of -x as it was typed, or says what is wrong with it. */
int timer_table__check_separator(struct timer_table *table)
{
	if (table->sep && !strcmp(table->sep, "\\t"))
		table->sep = "\t";
	if (table->sep && (!*table->sep || strpbrk(table->sep, "\"\r\n.-0123456789")))
		return timer__bad_value("separator", table->sep,
					"no quote, no newline and nothing that occurs in numbers");
	return 0;
}

static void json_member(struct timer_table *table, const char *key)
{
	fprintf(table->fp, "%s\n  \"%s\": ", table->nr_tables++ ? "," : "{", key);
}

/* @text are the columns for people, and @data those for JSON and CSV. */
void timer_table__begin(struct timer_table *table, const char *key, const char *title,
			const struct timer_column *text, const struct timer_column *data)
{
	table->columns = timer_table__is_text(table) ? text : data;
	table->nr_rows = 0;

	if (table->json) {
		json_member(table, key);
		fputc('[', table->fp);
	} else if (table->sep) {
		csv_row(table, NULL);
	} else {
		int width;

		fprintf(table->fp, "%s\n\n", title);
		width = text_row(table, NULL, false);
		if (has_second_line(text))
			text_row(table, NULL, true);
		while (width-- > 0)
			fputc('-', table->fp);
		fputc('\n', table->fp);
	}
}

void timer_table__row(struct timer_table *table, const void *row)
{
	if (table->json) {
		fputs(table->nr_rows ? ",\n    " : "\n    ", table->fp);
		json_object(table, table->columns, row);
	} else if (table->sep) {
		csv_row(table, row);
	} else {
		text_row(table, row, false);
	}
	table->nr_rows++;
}

void timer_table__end(struct timer_table *table)
{
	if (table->json)
		fputs(table->nr_rows ? "\n  ]" : "]", table->fp);
	else if (!table->sep)
		fputs(table->nr_rows ? "\n" : "(none)\n\n", table->fp);
}

/* One structure as a member of the JSON object. Nothing in the other formats. */
void timer_table__object(struct timer_table *table, const char *key,
			 const struct timer_column *columns, const void *object)
{
	if (!table->json)
		return;
	json_member(table, key);
	json_object(table, columns, object);
}

void timer_table__close(struct timer_table *table)
{
	if (table->json)
		fputs("\n}\n", table->fp);
}

static size_t count_columns(const struct timer_column *columns)
{
	size_t nr = 0;

	while (columns[nr].name)
		nr++;
	return nr;
}

/* The columns of @a and then of @b, for the caller to free */
struct timer_column *timer_columns__join(const struct timer_column *a,
					 const struct timer_column *b)
{
	size_t nr_a = count_columns(a), nr_b = count_columns(b) + 1;
	struct timer_column *both = timer__resize(NULL, nr_a + nr_b, sizeof(*both));

	memcpy(both, a, nr_a * sizeof(*both));
	memcpy(both + nr_a, b, nr_b * sizeof(*both));
	return both;
}

/* A heading or a key as one word in lower case, such as late_max */
static void to_word(const char *name, char *buf, size_t size)
{
	snprintf(buf, size, "%s", name);
	for (; *buf; buf++)
		*buf = strchr("\n. ", *buf) ? '_' : tolower(*buf);
}

void timer_column__name(const struct timer_column *col, char *buf, size_t size)
{
	to_word(col->name, buf, size);
}

/* The column called @name, or else the first whose name begins with that word */
const struct timer_column *timer_columns__find(const struct timer_column *columns,
					       const char *name)
{
	const struct timer_column *begins = NULL;
	char wanted[2 * CELL_SIZE], word[CELL_SIZE];
	size_t len;

	to_word(name, wanted, sizeof(wanted));
	len = strlen(wanted);
	for (const struct timer_column *col = columns; col->name; col++) {
		to_word(col->name, word, sizeof(word));
		if (!strcmp(word, wanted))
			return col;
		if (!begins && col->width && !strncmp(word, wanted, len) && word[len] == '_')
			begins = col;
	}
	return begins;
}

#define DESCENDING(type, a, b) ({			\
	const type *first = (a), *second = (b);		\
							\
	(*first < *second) - (*first > *second);	\
})

/* For qsort(). Names and IDs ascend, amounts descend, and what is unknown comes last. */
int timer_column__compare(const struct timer_column *col, const void *a, const void *b)
{
	char buf_a[CELL_SIZE], buf_b[CELL_SIZE];
	const char *text_a = format_cell(buf_a, col, a), *text_b = format_cell(buf_b, col, b);

	if (!text_a || !text_b)
		return !text_a - !text_b;

	a += col->offset;
	b += col->offset;
	switch ((int)col->cell) {
	case TIMER_CELL_TEXT:
	case TIMER_CELL_ENUM:
	case TIMER_CELL_ADDR:
		return strcmp(text_a, text_b);
	case TIMER_CELL_ID:
		return DESCENDING(int, b, a);
	case TIMER_CELL_MAYBE:
		return DESCENDING(int, a, b);
	case TIMER_CELL_BOOL:
		return DESCENDING(bool, a, b);
	case TIMER_CELL_REAL:
		return DESCENDING(double, a, b);
	default:
		return DESCENDING(s64, a, b);
	}
}
