// SPDX-License-Identifier: GPL-2.0
/*
 * The syntax of an operand in an SDT note.
 *
 * An operand is what the compiler would have given the assembler, so it depends
 * on the machine that the file is for. This is the only place that reads one.
 * Each take_*() function consumes a piece of *@text and returns true, or returns
 * false. An operand with anything left over is not supported.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/string.h>

#include "dwarf-regs.h"
#include "internal.h"

static bool take(const char **text, const char *word)
{
	if (!strstarts(*text, word))
		return false;

	*text += strlen(word);
	return true;
}

/* 8, +8, -20 */
static bool take_number(const char **text, struct sdt_operand *op)
{
	char *end;

	if (!isdigit((*text)[**text == '-' || **text == '+']))
		return false;

	errno = 0;
	op->number += strtoull(*text, &end, 0);
	*text = end;
	return !errno;
}

/* @prefix and a number from @min to @max. Uprobes put @kernel before the number. */
static bool take_numbered(const char **text, struct sdt_operand *op, const char *prefix,
			  int min, int max, const char *kernel)
{
	const char *digits = *text;
	char *end;
	long n;

	if (!take(&digits, prefix) || !isdigit(*digits))
		return false;

	n = strtol(digits, &end, 10);
	if (n < min || n > max)
		return false;

	scnprintf(op->reg, sizeof(op->reg), "%s%ld", kernel, n);
	*text = end;
	return true;
}

/* The register @name, which uprobes call @kernel */
static bool take_named(const char **text, struct sdt_operand *op, const char *name,
		       const char *kernel)
{
	if (!take(text, name))
		return false;

	strlcpy(op->reg, kernel, sizeof(op->reg));
	return true;
}

/* %rax, %eax, %ax, %al, %ah, %sil, %r8, %r15d */
static bool take_x86_register(const char **text, struct sdt_operand *op)
{
	static const struct {
		const char *word, *low, *high;
	} regs[] = {
		{ "ax", "al", "ah" }, { "bx", "bl", "bh" },
		{ "cx", "cl", "ch" }, { "dx", "dl", "dh" },
		{ "si", "sil", NULL }, { "di", "dil", NULL },
		{ "bp", "bpl", NULL }, { "sp", "spl", NULL },
	};
	bool wide;

	if (!take(text, "%"))
		return false;

	if (take_numbered(text, op, "r", 8, 15, "r")) {
		*text += **text && strchr("bwd", **text);
		return true;
	}

	wide = take(text, "r") || take(text, "e");
	for (size_t i = 0; i < ARRAY_SIZE(regs); i++) {
		const char *word = regs[i].word;

		op->high_byte = !wide && regs[i].high && take_named(text, op, regs[i].high, word);
		if (op->high_byte || (!wide && take_named(text, op, regs[i].low, word)) ||
		    take_named(text, op, word, word))
			return true;
	}
	return false;
}

/* 18, or %r18 with -mregnames */
static bool take_powerpc_register(const char **text, struct sdt_operand *op)
{
	return take_numbered(text, op, "%r", 0, 31, "gpr") ||
	       take_numbered(text, op, "", 0, 31, "gpr");
}

/* a0, s11, t6, sp. Uprobes have no name for "zero". */
static bool take_riscv_register(const char **text, struct sdt_operand *op)
{
	return take_numbered(text, op, "a", 0, 7, "a") ||
	       take_numbered(text, op, "s", 0, 11, "s") ||
	       take_numbered(text, op, "t", 0, 6, "t") ||
	       take_named(text, op, "ra", "ra") || take_named(text, op, "sp", "sp") ||
	       take_named(text, op, "gp", "gp") || take_named(text, op, "tp", "tp");
}

/* %r2 */
static bool take_s390_register(const char **text, struct sdt_operand *op)
{
	return take_numbered(text, op, "%r", 0, 15, "r");
}

typedef bool (*take_register_t)(const char **text, struct sdt_operand *op);

/* (REG) */
static bool take_base(const char **text, struct sdt_operand *op, take_register_t take_register)
{
	op->kind = SDT_ARG_MEMORY;
	return take(text, "(") && take_register(text, op) && !op->high_byte && take(text, ")");
}

/* REG or NUM(REG), as in 48(18), -20(s0) and 164(%r15) */
static bool take_plain(const char **text, struct sdt_operand *op, take_register_t take_register)
{
	if (strchr(*text, '('))
		return take_number(text, op) && take_base(text, op, take_register);

	return take_register(text, op);
}

/* After the base: x1, or x1, lsl 3. Uprobes cannot extend an index such as w1. */
static bool take_arm64_index(const char **text, struct sdt_operand *op)
{
	struct sdt_operand index = {};

	if (!take_numbered(text, &index, "x", 0, 30, "x"))
		return false;

	if (take(text, ", lsl ")) {
		take(text, "#");
		if (!take_number(text, &index) || index.number > 4)
			return false;
	}
	memcpy(op->index, index.reg, sizeof(op->index));
	op->scale = 1 << index.number;
	return true;
}

/* x0, w30, sp, -1, #5, [sp], [x29, -4], [x0, #8], [x0, x1, lsl 3] */
static bool take_arm64(const char **text, struct sdt_operand *op)
{
	if (take_numbered(text, op, "x", 0, 30, "x") || take_numbered(text, op, "w", 0, 30, "x") ||
	    take_named(text, op, "sp", "sp"))
		return true;

	if (!take(text, "[")) {
		op->kind = SDT_ARG_CONSTANT;
		take(text, "#");
		return take_number(text, op);
	}

	op->kind = SDT_ARG_MEMORY;
	if (!take_named(text, op, "sp", "sp") && !take_numbered(text, op, "x", 0, 30, "x"))
		return false;

	if (take(text, ",")) {
		take(text, " ");
		take(text, "#");
		if (!(**text == 'x' ? take_arm64_index(text, op) : take_number(text, op)))
			return false;
	}
	return take(text, "]");
}

/* After the number, if @numbered: counter, mp_+52, 44+mp_, table@GOTOFF */
static bool take_x86_symbol(const char **text, struct sdt_operand *op, bool numbered)
{
	if (numbered && !take(text, "+"))
		return false;

	op->symbol = *text;
	while (isalnum(**text) || **text == '_' || **text == '.' || **text == '$')
		++*text;
	op->symbol_len = *text - op->symbol;

	op->from_got = take(text, "@GOTOFF");
	if ((**text == '+' || **text == '-') && !take_number(text, op))
		return false;

	return op->symbol_len;
}

/* (%rdi), (%rdi,%rsi), (%rdi,%rsi,8), (,%rsi,8) */
static bool take_x86_address(const char **text, struct sdt_operand *op)
{
	struct sdt_operand index = {};

	if (!strchr(*text, ','))
		return take_base(text, op, take_x86_register);

	if (!take(text, "(") || (**text != ',' && !take_x86_register(text, op)) ||
	    !take(text, ",") || !take_x86_register(text, &index) ||
	    op->high_byte || index.high_byte)
		return false;

	if (!take(text, ","))
		index.number = 1;
	else if (!take_number(text, &index) || index.number > 8 || !is_power_of_2(index.number))
		return false;

	memcpy(op->index, index.reg, sizeof(op->index));
	op->scale = index.number;
	return take(text, ")");
}

/*
 * %eax, $-5, (%rdi), -80(%rbx), 8(%rax,%rsi,8), but not %fs:-4
 * With a symbol: counter(%rip), table(%rax), counter, $counter
 */
static bool take_x86(const char **text, struct sdt_operand *op)
{
	bool constant, numbered;

	if (**text == '%')
		return take_x86_register(text, op);

	constant = take(text, "$");
	op->kind = constant ? SDT_ARG_CONSTANT : SDT_ARG_MEMORY;

	numbered = isdigit(**text) || **text == '-' || **text == '+';
	if (numbered && !take_number(text, op))
		return false;

	if (**text && **text != '(') {
		if (!take_x86_symbol(text, op, numbered))
			return false;
		op->relative = !constant && take(text, "(%rip)");
		if (constant || op->relative || !**text)
			return !op->from_got;
		return take_x86_address(text, op);
	}

	return constant ? numbered : take_x86_address(text, op);
}

static bool take_operand(const char **text, struct sdt_operand *op, u16 machine)
{
	switch (machine) {
	case EM_386:
	case EM_X86_64:
		return take_x86(text, op);
	case EM_AARCH64:
		return take_arm64(text, op);
	case EM_PPC:
	case EM_PPC64:
		return take_plain(text, op, take_powerpc_register);
	case EM_RISCV:
		return take_plain(text, op, take_riscv_register);
	case EM_S390:
		return take_plain(text, op, take_s390_register);
	default:
		return false;
	}
}

/* Returns false if @text is not an operand that uprobes can read. */
bool sdt_operand__parse(struct sdt_operand *op, u16 machine, const char *text)
{
	*op = (struct sdt_operand){ .kind = SDT_ARG_REGISTER };

	return take_operand(&text, op, machine) && !*text;
}
