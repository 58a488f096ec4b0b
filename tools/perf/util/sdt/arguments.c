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
#include <linux/kernel.h>
#include <linux/string.h>

#include "internal.h"

#define UNSUPPORTED	"uprobes cannot read this kind of operand"

/* Cut @value to the argument's size, and extend it again as its sign requires. */
u64 sdt_arg__extend(const struct sdt_arg *arg, u64 value)
{
	int shift = 64 - 8 * arg->size;

	value <<= shift;
	return arg->is_signed ? (u64)((s64)value >> shift) : value >> shift;
}

static const char *sdt_file__find_symbol(const struct sdt_file *file, const char *name,
					 size_t len, u64 *addr)
{
	const char *problem = "its symbol is not in the file, which may be stripped";
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Sym sym;

	while ((scn = elf_nextscn(file->elf, scn))) {
		Elf_Data *data;

		/*
		 * .dynsym would not do: an exported variable can have the name
		 * of the static one that the note means.
		 */
		if (!gelf_getshdr(scn, &shdr) || shdr.sh_type != SHT_SYMTAB)
			continue;

		data = elf_getdata(scn, NULL);
		for (int i = 0; gelf_getsym(data, i, &sym); i++) {
			const char *found = elf_strptr(file->elf, shdr.sh_link, sym.st_name);

			if (!found || strncmp(found, name, len) ||
			    (found[len] && found[len] != '@'))
				continue;
			if (sym.st_shndx == SHN_UNDEF || sym.st_shndx == SHN_ABS ||
			    GELF_ST_TYPE(sym.st_info) == STT_TLS)
				continue;
			if (!problem && *addr != sym.st_value)
				return "several symbols have its name";

			*addr = sym.st_value;
			problem = NULL;
		}
	}
	return problem;
}

/* Add the address of the operand's symbol to its number. */
static const char *sdt_operand__resolve(struct sdt_operand *op, const struct sdt_file *file)
{
	static const char got_name[] = "_GLOBAL_OFFSET_TABLE_";
	const char *problem;
	u64 addr = 0, got = 0;

	if (!op->relative && !op->from_got && file->ehdr.e_type != ET_EXEC)
		return UNSUPPORTED;

	problem = sdt_file__find_symbol(file, op->symbol, op->symbol_len, &addr);
	if (problem && strstarts(op->symbol, ".L"))
		return "the assembler kept no symbol for it";
	if (!problem && op->from_got)
		problem = sdt_file__find_symbol(file, got_name, strlen(got_name), &got);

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
		const char *problem = sdt_operand__resolve(&op, site->file);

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
	} else if (!*op.reg) {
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
		scnprintf(arg->fetch, sizeof(arg->fetch), "%+d(%%%s)", (s32)op.number, op.reg);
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
