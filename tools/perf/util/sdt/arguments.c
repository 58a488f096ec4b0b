// SPDX-License-Identifier: GPL-2.0
/*
 * Translate the arguments in an SDT note to the syntax of uprobe_events.
 *
 * An argument is [[-]SIZE[f]@]OPERAND, such as -4@8(%rax), and operand.c parses
 * the last part. The result is built from numbers and from known register names:
 * no other text of the note gets into it.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "hashmap.h"
#include "internal.h"
#include "strbuf.h"

#define UNSUPPORTED	"uprobes cannot read this kind of operand"

/* Cut @value to the argument's size, and extend it again as its sign requires. */
u64 sdt_arg__extend(const struct sdt_arg *arg, u64 value)
{
	int shift = 64 - 8 * arg->size;

	value <<= shift;
	return arg->is_signed ? (u64)((s64)value >> shift) : value >> shift;
}

/* A symbol's name ends before its version, and an operand's before its offset or register. */
static size_t symbol_length(const char *name)
{
	return strcspn(name, "@+-(");
}

static size_t symbol_hash(long key, void *ctx __maybe_unused)
{
	const char *name = (const char *)key;
	size_t hash = 0;

	for (size_t i = symbol_length(name); i--;)
		hash = hash * 31 + name[i];
	return hash;
}

static bool symbol_equal(long a, long b, void *ctx __maybe_unused)
{
	size_t len = symbol_length((const char *)a);

	return len == symbol_length((const char *)b) &&
	       !strncmp((const char *)a, (const char *)b, len);
}

/* Return the first symbol table of @type, or NULL. Its names are in section *@strings. */
Elf_Data *sdt_file__symbol_table(const struct sdt_file *file, u32 type, size_t *strings)
{
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;

	while ((scn = elf_nextscn(file->elf, scn))) {
		if (gelf_getshdr(scn, &shdr) && shdr.sh_type == type) {
			*strings = shdr.sh_link;
			return elf_getdata(scn, NULL);
		}
	}
	return NULL;
}

static int sdt_file__index_symbols(struct sdt_file *file, Elf_Data *table, size_t strings)
{
	struct hashmap *symbols = hashmap__new(symbol_hash, symbol_equal, NULL);
	GElf_Sym sym;

	if (IS_ERR(symbols))
		return -ENOMEM;

	for (long i = 0; gelf_getsym(table, i, &sym); i++) {
		const char *name = elf_strptr(file->elf, strings, sym.st_name);

		if (!name || sym.st_shndx == SHN_UNDEF || sym.st_shndx == SHN_ABS ||
		    GELF_ST_TYPE(sym.st_info) == STT_TLS)
			continue;
		if (hashmap__append(symbols, name, i)) {
			hashmap__free(symbols);
			return -ENOMEM;
		}
	}
	file->symbols = symbols;
	return 0;
}

static const char *sdt_file__find_symbol(struct sdt_file *file, const char *name, u64 *addr)
{
	const char *problem = "its symbol is not in the file, which may be stripped";
	struct hashmap_entry *entry;
	size_t strings = 0;
	GElf_Sym sym;
	/* In .dynsym, an exported variable can have the name of the static one that is meant. */
	Elf_Data *table = sdt_file__symbol_table(file, SHT_SYMTAB, &strings);

	if (!file->symbols && sdt_file__index_symbols(file, table, strings))
		return "out of memory";

	hashmap__for_each_key_entry(file->symbols, entry, (long)name) {
		gelf_getsym(table, entry->value, &sym);
		if (!problem && *addr != sym.st_value)
			return "several symbols have its name";

		*addr = sym.st_value;
		problem = NULL;
	}
	return problem;
}

/* Add the address of the operand's symbol to its number. */
static const char *sdt_operand__resolve(struct sdt_operand *op, const struct sdt_site *site,
					bool *assumed)
{
	struct sdt_file *file = site->file;
	const char *problem;
	u64 addr = 0, got = 0;

	if (!op->relative && !op->from_got && file->ehdr.e_type != ET_EXEC)
		return UNSUPPORTED;

	problem = sdt_file__find_symbol(file, op->symbol, &addr);
	if (problem && !addr && sdt_site__find_exported(site, op, &addr, assumed))
		problem = NULL;
	if (problem && strstarts(op->symbol, ".L"))
		return "the assembler kept no symbol for it";
	if (!problem && op->from_got)
		problem = sdt_file__find_symbol(file, "_GLOBAL_OFFSET_TABLE_", &got);

	op->number += addr - got;
	return problem;
}

/* Fill in where the kernel finds @arg. Returns why it cannot, or NULL. */
static const char *sdt_arg__locate(struct sdt_arg *arg, const struct sdt_site *site,
				   const char *text)
{
	struct sdt_operand op;

	if (!sdt_operand__parse(&op, site->file->ehdr.e_machine, text))
		return UNSUPPORTED;

	if (op.symbol) {
		const char *problem = sdt_operand__resolve(&op, site, &arg->assumed);

		if (problem)
			return problem;
	}

	arg->kind = op.kind;
	if (op.kind == SDT_ARG_CONSTANT) {
		arg->value = sdt_arg__extend(arg, op.number);
		if (arg->size > (int)sizeof(long) && arg->value > UINT32_MAX)
			return "a 32-bit kernel has no such constant";
		scnprintf(arg->fetch, sizeof(arg->fetch), "\\%" PRId64, (s64)arg->value);
	} else if (op.kind == SDT_ARG_REGISTER) {
		if (arg->size > sdt_file__word_size(site->file))
			return "the note names only one of its two registers";
		/* A high byte is a bit field, whose sign the kernel does not extend. */
		if (op.high_byte && (arg->is_signed || arg->size != 1))
			return UNSUPPORTED;
		if (op.high_byte)
			strlcpy(arg->type, "b8@8/16", sizeof(arg->type));
		scnprintf(arg->fetch, sizeof(arg->fetch), "%%%s", op.reg);
	} else if (!*op.reg && !*op.index) {
		/*
		 * The kernel adds @+N to the probe's address less the probe's file
		 * offset. So N is not the symbol's own offset, and .bss is in reach.
		 */
		scnprintf(arg->fetch, sizeof(arg->fetch), "@+%" PRId64,
			  (s64)(op.number - site->vaddr + site->offset));
	} else {
		/* The kernel refuses the whole probe for one number that is too large. */
		if ((s64)op.number != (s32)op.number)
			return "its note is damaged";
		/* The kernel adds the number after it has cut the rest to 32 bits. */
		if (!*op.reg && sdt_file__word_size(site->file) == 4)
			return UNSUPPORTED;

		arg->indexed = *op.index;
		if (arg->indexed)
			scnprintf(arg->fetch, sizeof(arg->fetch), "%+d(%s%s%s%%%s*%d)",
				  (s32)op.number, *op.reg ? "%" : "", op.reg, *op.reg ? "+" : "",
				  op.index, op.scale);
		else
			scnprintf(arg->fetch, sizeof(arg->fetch), "%+d(%%%s)", (s32)op.number,
				  op.reg);
	}
	return NULL;
}

static const char *sdt_arg__parse(struct sdt_arg *arg, const struct sdt_site *site, char *text)
{
	char *op, format = 'x';
	long size = strtol(text, &op, 10);

	if (op != text && (strstarts(op, "@") || strstarts(op, "f@"))) {
		arg->is_float = *op == 'f';
		arg->is_signed = size < 0 && !arg->is_float;
		op = strchr(op, '@') + 1;
		/* Probes have no floating-point types, so show the bits. */
		if (!arg->is_float)
			format = arg->is_signed ? 's' : 'u';
	} else {
		op = text;
		size = sdt_file__word_size(site->file);
	}

	if (size < -8 || size > 8 || !size || (labs(size) & (labs(size) - 1)))
		return "uprobes have no type of its size";
	arg->size = labs(size);
	scnprintf(arg->type, sizeof(arg->type), "%c%d", format, 8 * arg->size);

	return sdt_arg__locate(arg, site, op);
}

/* Spaces separate the arguments, but not those in arm64's "[x0, 8]". */
static size_t sdt_arg__length(const char *text)
{
	bool bracket = false;
	size_t len;

	for (len = 0; text[len] && (bracket || text[len] != ' '); len++) {
		if (text[len] == '[' || text[len] == ']')
			bracket = text[len] == '[';
	}
	return len;
}

/* Returns the number of arguments, or -E2BIG or -ENOMEM. */
int sdt_site__parse_args(const struct sdt_site *site, struct sdt_arg args[SDT_MAX_ARGS])
{
	const char *next = site->operands;
	int nr = 0;

	while (*(next = skip_spaces(next))) {
		struct sdt_arg *arg = &args[nr];
		char *text;

		if (nr++ == SDT_MAX_ARGS)
			return -E2BIG;

		text = strndup(next, sdt_arg__length(next));
		if (!text)
			return -ENOMEM;
		next += strlen(text);

		memset(arg, 0, sizeof(*arg));
		scnprintf(arg->name, sizeof(arg->name), "arg%d", nr);
		strlcpy(arg->operand, text, sizeof(arg->operand));
		arg->problem = sdt_arg__parse(arg, site, text);
		free(text);
	}
	return nr;
}

/* Append the fetch that follows the first @depth pointers, and goes @skip bytes past the last. */
int sdt_arg__add_fetch(const struct sdt_arg *arg, int depth, int skip, struct strbuf *buf)
{
	int err = 0;

	for (int i = depth - 1; !err && i >= 0; i--, skip = 0)
		err = strbuf_addf(buf, "%+d(", arg->offsets[i] + skip);
	err = err ?: strbuf_addstr(buf, arg->fetch);
	for (int i = 0; !err && i < depth; i++)
		err = strbuf_addch(buf, ')');
	return err;
}
