// SPDX-License-Identifier: GPL-2.0
/*
 * The record of a marker that is probed for one run.
 *
 * The kernel has one way to read text: up to its NUL. So text with a length is
 * fetched as a *block*, which is one or more arrays of words. Each word is read
 * by itself, and one that is not mapped is zero. Where the kernel cannot cut a
 * long string, strings are blocks too. So are arrays, since words are faster.
 *
 * perf then writes the event's format itself. There a block is "char NAME[N]" or an
 * array of the user's type. Some fields are *hidden*: they are listed among the
 * common ones, which scripts and sort keys pass over, and samples.c reads them.
 *
 *   common_sdt_pointerN_NAME  each pointer on the way to NAME, to tell a NULL
 *   common_sdt_length_NAME    the length of the text
 *   common_sdt_cut_NAME       the text goes on. For a block, samples.c sets it
 */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"
#include "internal.h"
#include "strbuf.h"

/* The bytes for a text whose limit the user has not given, and for all such texts */
#define DEFAULT_LIMIT	500
#define DEFAULT_TOTAL	2560

#define WORD		8

/**
 * struct layout - A record that is being laid out
 * @definition: The arguments for uprobe_events
 * @hidden: The format's lines for the hidden fields
 * @shown: Those for the others
 * @print: The print format
 * @print_args: Its arguments
 * @offset: Where the next field will be
 * @nr_unnamed: How many fields have only a number in the kernel
 * @err: The first error
 */
struct layout {
	struct strbuf	definition;
	struct strbuf	hidden;
	struct strbuf	shown;
	struct strbuf	print;
	struct strbuf	print_args;
	int		offset;
	int		nr_unnamed;
	int		err;
};

static bool needs_limit(const struct sdt_arg *arg)
{
	if (arg->problem || arg->count)
		return false;

	return arg->shape == SDT_TEXT ||
	       (arg->shape == SDT_STRING && !arg->whole && !sdt_kernel__cuts_strings());
}

/* Choose the size of each block whose size the user has left open. */
void sdt_marker__limit_text(struct sdt_marker *marker)
{
	for (int i = 0; i < marker->nr_probes; i++) {
		struct sdt_arg *args = marker->probes[i].args;
		int nr = 0;

		for (int n = 0; n < marker->nr_args; n++)
			nr += needs_limit(&args[n]);

		for (int n = 0; n < marker->nr_args; n++) {
			if (!needs_limit(&args[n]))
				continue;
			args[n].count = min(DEFAULT_LIMIT, DEFAULT_TOTAL / nr - WORD);
			args[n].limited = true;
		}
	}
}

/* Say, once for a run, what this kernel does to long strings. */
void sdt_marker__warn_strings(const struct sdt_marker *marker, bool counting)
{
	for (int i = 0; i < marker->nr_probes; i++) {
		for (int n = 0; n < marker->nr_args; n++) {
			const struct sdt_arg *arg = &marker->probes[i].args[n];

			if (arg->problem || arg->shape != SDT_STRING)
				continue;

			if (!arg->count && !sdt_kernel__cuts_strings())
				pr_warning_once("Warning: %%%s:%s: %s is read whole. If the strings of a hit have 4000 bytes or more, this kernel may lose them, and warn in its log\n",
						marker->provider, marker->name, arg->name);
			else if (arg->limited && !counting)
				pr_warning_once("Note: this kernel cannot cut a long string, so perf records the first %d bytes of each. The type string/N asks for N.\n",
						arg->count);
		}
	}
}

/* Append a short piece to @buf, which is one of @l's. */
static __printf(3, 4) void add(struct layout *l, struct strbuf *buf, const char *format, ...)
{
	char piece[256];
	va_list args;

	va_start(args, format);
	vsnprintf(piece, sizeof(piece), format, args);
	va_end(args);
	l->err = l->err ?: strbuf_addstr(buf, piece);
}

static int type_size(const char *type)
{
	return atoi(*type == 'b' ? strchr(type, '/') + 1 : type + 1) / 8;
}

/* Describe the field that comes next, in @lines. */
static void describe(struct layout *l, struct strbuf *lines, const char *type, const char *name,
		     int size)
{
	bool is_signed = strstr(type, "char") || (*type == 's' && type_size(type));

	add(l, lines, "\tfield:%s %s;\toffset:%d;\tsize:%d;\tsigned:%d;\n", type, name, l->offset,
	    size, is_signed);
}

/* Define the field that comes next, as @fetch, or else as @depth and @skip of @arg. */
static void define(struct layout *l, const char *name, const struct sdt_arg *arg, int depth,
		   int skip, const char *fetch, const char *type, int size)
{
	if (name)
		add(l, &l->definition, " %s=", name);
	else
		add(l, &l->definition, " common_%d=", l->nr_unnamed++);

	if (fetch)
		add(l, &l->definition, "%s", fetch);
	else
		l->err = l->err ?: sdt_arg__add_fetch(arg, depth, skip, &l->definition);
	add(l, &l->definition, ":%s", type);
	l->offset += size;
}

static void add_hidden(struct layout *l, const char *kind, const struct sdt_arg *arg, int depth,
		       const char *fetch, const char *type)
{
	char name[SDT_ARG_NAME_SIZE + 32], shown_type[8];

	scnprintf(name, sizeof(name), "common_sdt_%s_%s", kind, arg->name);
	scnprintf(shown_type, sizeof(shown_type), "%c%s", *type == 's' ? 's' : 'u', type + 1);
	describe(l, &l->hidden, shown_type, name, type_size(type));
	define(l, NULL, arg, depth, 0, fetch, type, type_size(type));
}

static void add_block(struct layout *l, const struct sdt_arg *arg, const char *type, int count,
		      int size)
{
	char name[SDT_ARG_NAME_SIZE + 16];

	scnprintf(name, sizeof(name), "%s[%d]", arg->name, count);
	describe(l, &l->shown, type, name, size);

	for (int done = 0; done < size; done += SDT_MAX_ELEMENTS * WORD) {
		int words = min(DIV_ROUND_UP(size - done, WORD), SDT_MAX_ELEMENTS);
		char array[16];

		scnprintf(array, sizeof(array), "x64[%d]", words);
		define(l, NULL, arg, arg->depth, done, NULL, array, words * WORD);
	}
}

/* Readers print "%d" of a narrow field without extending its sign, so tell them the width. */
static const char *conversion(const char *type)
{
	int size = type_size(type);

	if (*type == 'x')
		return size == 8 ? "0x%llx" : "0x%x";
	if (*type != 's')
		return size == 8 ? "%llu" : "%u";
	return size == 8 ? "%lld" : size == 4 ? "%d" : size == 2 ? "%hd" : "%hhd";
}

static void add_numbers(struct layout *l, const struct sdt_arg *arg)
{
	int size = type_size(arg->type);
	char type[16];

	scnprintf(type, sizeof(type), "%c%d", *arg->type == 's' ? 's' : 'u', 8 * size);

	if (arg->shape == SDT_ARRAY) {
		add_block(l, arg, type, arg->count, arg->count * size);
		for (int i = 0; i < arg->count; i++) {
			add(l, &l->print, "%c%s", i ? ',' : '{', conversion(arg->type));
			add(l, &l->print_args, ", REC->%s[%d]", arg->name, i);
		}
		add(l, &l->print, "}");
		return;
	}

	/* A note does not tell a pointer from an unsigned long. */
	if (!arg->typed && !strcmp(arg->type, "u64"))
		strlcpy(type, "uintptr_t", sizeof(type));
	if (arg->is_symbol)
		strlcpy(type, "symbol_t", sizeof(type));

	describe(l, &l->shown, type, arg->name, size);
	define(l, arg->name, arg, arg->depth, 0, NULL, arg->type, size);
	add(l, &l->print, "%s", conversion(arg->type));
	add(l, &l->print_args, ", REC->%s", arg->name);
}

static void add_text(struct layout *l, const struct sdt_arg *arg)
{
	if (!arg->count) {
		describe(l, &l->shown, "__data_loc char[]", arg->name, sizeof(u32));
		define(l, arg->name, arg, arg->depth, 0, NULL, "string", sizeof(u32));
		if (sdt_kernel__cuts_strings())
			add_hidden(l, "cut", arg, 0, "$cut", "u8");
		add(l, &l->print, "\\\"%%s\\\"");
		add(l, &l->print_args, ", __get_str(%s)", arg->name);
		return;
	}

	add_block(l, arg, "char", arg->count + 1, arg->count + 1);
	if (arg->shape == SDT_STRING || *arg->length)
		add_hidden(l, "cut", arg, 0, "\\0", "u8");

	if (*arg->length) {
		add_hidden(l, "length", arg, 0, arg->length, arg->length_type);
		add(l, &l->print, "\\\"%%.*s\\\"");
		add(l, &l->print_args, ", REC->common_sdt_length_%s", arg->name);
	} else {
		add(l, &l->print, "\\\"%%.%ds\\\"", arg->count);
	}
	add(l, &l->print_args, ", REC->%s", arg->name);
}

/* The fields begin at @offset. When @counting, only those that a filter can name are needed. */
static void layout__init(struct layout *l, const struct sdt_marker *marker,
			 const struct sdt_probe *probe, int offset, bool counting)
{
	*l = (struct layout){
		.definition = STRBUF_INIT,
		.hidden = STRBUF_INIT,
		.shown = STRBUF_INIT,
		.print = STRBUF_INIT,
		.print_args = STRBUF_INIT,
		.offset = offset,
	};

	for (int n = 0; n < marker->nr_args; n++) {
		const struct sdt_arg *arg = &probe->args[n];

		if (arg->problem || (counting && arg->count))
			continue;

		add(l, &l->print, " %s=", arg->name);
		if (arg->shape == SDT_NUMBER || arg->shape == SDT_ARRAY)
			add_numbers(l, arg);
		else
			add_text(l, arg);

		for (int depth = 0; !counting && depth < arg->depth; depth++) {
			char kind[24];

			scnprintf(kind, sizeof(kind), "pointer%d", depth);
			add_hidden(l, kind, arg, depth, NULL, sizeof(long) == 8 ? "x64" : "x32");
		}
	}
}

static void layout__exit(struct layout *l)
{
	strbuf_release(&l->definition);
	strbuf_release(&l->hidden);
	strbuf_release(&l->shown);
	strbuf_release(&l->print);
	strbuf_release(&l->print_args);
}

/* Append the arguments of the probe's definition to @buf. */
int sdt_marker__add_fields(const struct sdt_marker *marker, const struct sdt_probe *probe,
			   bool counting, struct strbuf *buf)
{
	struct layout l;
	int err;

	layout__init(&l, marker, probe, 0, counting);
	err = l.offset > SDT_MAX_BYTES ? -E2BIG : l.err ?: strbuf_addstr(buf, l.definition.buf);
	layout__exit(&l);
	return err;
}

/*
 * Return the format of the probe's event, to be freed, or NULL. It has the marker's own name,
 * by which scripts find their handlers. @kernel_format is that of any uprobe event.
 */
char *sdt_marker__format(const struct sdt_marker *marker, const struct sdt_probe *probe,
			 bool counting, int id, const char *kernel_format)
{
	const char *common = strstr(kernel_format, "format:\n");
	const char *ip = common ? strstr(common, "\n\n") : NULL;
	const char *place = ip ? strstr(ip, "offset:") : NULL;
	struct layout l;
	int offset, size;
	char *format;

	if (!place || sscanf(place, "offset:%d; size:%d;", &offset, &size) != 2)
		return NULL;

	layout__init(&l, marker, probe, offset + size, counting);
	if (l.err || asprintf(&format, "name: %s\nID: %d\n%.*s\n%s\n%.*s\n%s\n"
			      "print fmt: \"(%%lx)%s\", REC->__probe_ip%s\n",
			      marker->event, id, (int)(ip - common), common, l.hidden.buf,
			      (int)strcspn(ip + 2, "\n"), ip + 2, l.shown.buf, l.print.buf,
			      l.print_args.buf) < 0)
		format = NULL;
	layout__exit(&l);
	return format;
}
