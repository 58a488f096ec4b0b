// SPDX-License-Identifier: GPL-2.0
/*
 * Translate the arguments in an SDT note to the syntax of uprobe_events.
 *
 * An argument is [[-]SIZE[f]@]OPERAND, where OPERAND is what the compiler would
 * have given the assembler. The result is built from numbers and from known
 * register names: no other text of the note gets into it.
 */
#include "sdt-arg.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "perf_regs.h"
#include "sdt-file.h"

#define UNSUPPORTED	"uprobes cannot read this kind of operand"
#define MALFORMED	"its note is damaged"

/* Cut @value to the argument's size, and extend it again as its sign requires. */
u64 sdt_arg__extend(const struct sdt_arg *arg, u64 value)
{
	int shift = 64 - 8 * arg->size;

	value <<= shift;
	return arg->is_signed ? (u64)((s64)value >> shift) : value >> shift;
}

static void sdt_arg__set_constant(struct sdt_arg *arg, u64 value)
{
	arg->kind = SDT_ARG_CONSTANT;
	arg->value = sdt_arg__extend(arg, value);
	scnprintf(arg->fetch, sizeof(arg->fetch), "\\%" PRId64, (s64)arg->value);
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

/* A register or a constant, or memory at a number plus a register */
static const char *sdt_arg__parse_plain(struct sdt_arg *arg, const struct sdt_file *file, char *op)
{
	const char *problem = NULL;
	char *fetch, *end;
	s64 number;

	if (perf_sdt_arg_parse_op(file->ehdr.e_machine, op, &fetch) != SDT_ARG_VALID)
		return UNSUPPORTED;

	/* The kernel refuses the whole probe for one number that it cannot parse. */
	errno = 0;
	if (fetch[0] == '\\') {
		sdt_arg__set_constant(arg, strtoull(fetch + 1, &end, 0));
		if (errno || *end)
			problem = MALFORMED;
	} else if (fetch[0] == '%') {
		arg->kind = SDT_ARG_REGISTER;
		strlcpy(arg->fetch, fetch, sizeof(arg->fetch));
		if (strchr(fetch, ')'))
			problem = MALFORMED;
		else if (arg->size > sdt_file__word_size(file))
			problem = "the note names only one of its two registers";
	} else {
		arg->kind = SDT_ARG_MEMORY;
		number = strtoll(fetch, &end, 0);
		if (errno || *end != '(' || number != (s32)number || !strchr(end, ')') ||
		    strlcpy(arg->fetch, fetch, sizeof(arg->fetch)) >= sizeof(arg->fetch))
			problem = MALFORMED;
	}
	free(fetch);
	return problem;
}

/* [$][NUM+]SYMBOL[+NUM|-NUM][@GOTOFF][(%REG)] */
static const char *sdt_arg__parse_x86_symbol(struct sdt_arg *arg, const struct sdt_site *site,
					     char *op)
{
	bool fixed = site->file->ehdr.e_type == ET_EXEC;
	bool address = *op == '$', relative;
	const char *problem, *name;
	char based[64];
	s64 addend = 0;
	size_t len;
	u64 addr = 0;

	op += address;
	if (isdigit(*op) || *op == '-') {
		addend = strtoll(op, &op, 0);
		if (*op++ != '+')
			return UNSUPPORTED;
	}

	name = op;
	while (isalnum(*op) || *op == '_' || *op == '.' || *op == '$')
		op++;
	len = op - name;

	relative = strstarts(op, "@GOTOFF");
	if (relative)
		op += strlen("@GOTOFF");
	if (*op == '+' || *op == '-')
		addend = (u64)addend + strtoll(op, &op, 0);
	relative |= !strcmp(op, "(%rip)");

	if (!len || (*op && *op != '(') || strchr(op, ',') || (address && *op) ||
	    (!relative && !fixed))
		return UNSUPPORTED;

	problem = sdt_file__find_symbol(site->file, name, len, &addr);
	if (problem)
		return strstarts(name, ".L") ? "the assembler kept no symbol for it" : problem;
	addr += addend;

	if (address) {
		sdt_arg__set_constant(arg, addr);
		return NULL;
	}
	if (*op && !relative) {
		scnprintf(based, sizeof(based), "%" PRId64 "%s", (s64)addr, op);
		return sdt_arg__parse_plain(arg, site->file, based);
	}

	/*
	 * The kernel adds @+N to the probe's address less the probe's file
	 * offset. So N is not the symbol's own offset, and .bss is in reach.
	 */
	arg->kind = SDT_ARG_MEMORY;
	scnprintf(arg->fetch, sizeof(arg->fetch), "@+%" PRId64,
		  (s64)(addr - site->vaddr + site->offset));
	return NULL;
}

static const char *sdt_arg__parse_x86(struct sdt_arg *arg, const struct sdt_site *site, char *op)
{
	const char *problem;

	/* %ah to %dh. The kernel does not extend the sign of a bit field. */
	if (strlen(op) == 3 && op[0] == '%' && op[1] >= 'a' && op[1] <= 'd' && op[2] == 'h') {
		if (arg->is_signed || arg->size != 1)
			return UNSUPPORTED;
		arg->kind = SDT_ARG_REGISTER;
		scnprintf(arg->fetch, sizeof(arg->fetch), "%%%cx", op[1]);
		strlcpy(arg->type, "b8@8/16", sizeof(arg->type));
		return NULL;
	}

	problem = sdt_arg__parse_plain(arg, site->file, op);
	if (!problem || strcmp(problem, UNSUPPORTED))
		return problem;
	return sdt_arg__parse_x86_symbol(arg, site, op);
}

static const char *sdt_arg__parse(struct sdt_arg *arg, const struct sdt_site *site, char *text)
{
	u16 machine = site->file->ehdr.e_machine;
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

	if (machine == EM_X86_64 || machine == EM_386)
		return sdt_arg__parse_x86(arg, site, op);
	return sdt_arg__parse_plain(arg, site->file, op);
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
