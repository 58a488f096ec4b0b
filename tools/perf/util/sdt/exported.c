// SPDX-License-Identifier: GPL-2.0
/*
 * The global variables of a stripped x86-64 file.
 *
 * Such a file still has the symbols that it exports. But a note that says "counter"
 * may mean a static variable of the marker's source file, and not the exported one.
 * No source file can see both, so the code around the marker tells which it is.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "../../../arch/x86/include/asm/insn.h"
#include "dwarf-regs.h"
#include "internal.h"

#define CALL_OPCODE	0xe8
#define MAX_FUNCTION	(1024 * 1024)
/* Version 1, with a 32-bit count, and 32-bit addresses from the table's own */
#define TABLE_ENCODING	0x3b031b01

/**
 * struct evidence - What some code says about an exported variable
 * @file: The file
 * @symbols: Its exported symbols
 * @variable: One of them
 * @exports_all: A function that is not among them is static
 * @uses_it: The code refers to @variable
 * @uses_static: It refers to data that is not exported
 */
struct evidence {
	const struct sdt_file	*file;
	Elf_Data		*symbols;
	GElf_Sym		variable;
	bool			exports_all;
	bool			uses_it;
	bool			uses_static;
};

static s32 read_s32(const struct sdt_file *file, u64 vaddr)
{
	u32 value = 0;

	sdt_file__read(file, vaddr, &value, sizeof(value));
	return le32toh(value);
}

/* Find the function around @vaddr in the table of .eh_frame_hdr, as all linkers encode it. */
static bool find_function(const struct sdt_file *file, u64 vaddr, u64 *start, u64 *end)
{
	const size_t head = 12, entry = 8;
	u64 table = 0;
	GElf_Phdr phdr;
	size_t nr;

	for (int i = 0; gelf_getphdr(file->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_GNU_EH_FRAME)
			table = phdr.p_vaddr;
	}
	if (!table || read_s32(file, table) != TABLE_ENCODING)
		return false;

	*start = 0;
	*end = UINT64_MAX;
	nr = (u32)read_s32(file, table + 8);
	for (size_t low = 0, high = nr; low < high;) {
		size_t middle = low + (high - low) / 2;
		u64 function = table + read_s32(file, table + head + entry * middle);

		if (function <= vaddr) {
			*start = function;
			low = middle + 1;
		} else {
			*end = function;
			high = middle;
		}
	}
	return *start;
}

static bool is_exported(const struct evidence *e, u64 vaddr)
{
	GElf_Sym sym;

	for (int i = 0; gelf_getsym(e->symbols, i, &sym); i++) {
		if (sym.st_shndx != SHN_UNDEF && vaddr - sym.st_value < sym.st_size)
			return true;
	}
	return false;
}

static bool is_variable(const struct sdt_file *file, u64 vaddr)
{
	bool writable = false;
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(file->elf, i, &phdr); i++) {
		if (vaddr - phdr.p_vaddr >= phdr.p_memsz)
			continue;
		if (phdr.p_type == PT_GNU_RELRO)
			return false;
		writable |= phdr.p_type == PT_LOAD && (phdr.p_flags & PF_W);
	}
	return writable;
}

/* Read the function around @vaddr. If it is the marker's @own, also read its static callees. */
static void read_function(struct evidence *e, u64 vaddr, bool own)
{
	struct insn insn;
	size_t size;
	u64 at, end;
	char *code;

	/* A call into the middle of an entry of the table goes to the PLT. */
	if (!find_function(e->file, vaddr, &at, &end) || (!own && at != vaddr))
		return;

	size = min_t(u64, end - at, MAX_FUNCTION);
	code = malloc(size);
	size = code ? sdt_file__read(e->file, at, code, size) : 0;

	for (size_t done = 0; done < size && !e->uses_it; done += insn.length) {
		u64 target;

		if (insn_decode(&insn, code + done, size - done, INSN_MODE_64))
			break;
		at += insn.length;

		if (insn_rip_relative(&insn)) {
			target = at + insn.displacement.value;
			e->uses_it = target - e->variable.st_value < e->variable.st_size;
			if (own && !e->uses_static)
				e->uses_static = is_variable(e->file, target) &&
						 !is_exported(e, target);
		} else if (own && e->exports_all && insn.opcode.bytes[0] == CALL_OPCODE) {
			target = at + insn.immediate.value;
			if (!is_exported(e, target))
				read_function(e, target, /*own=*/false);
		}
	}

	/* Code that was not read may use anything. */
	e->uses_static |= own && at <= vaddr;
	free(code);
}

/*
 * Set *@addr to that of the exported variable which @op names, unless it may well mean
 * another. *@assumed tells that nothing speaks for it either.
 */
bool sdt_site__find_exported(const struct sdt_site *site, const struct sdt_operand *op,
			     u64 *addr, bool *assumed)
{
	struct evidence e = { .file = site->file };
	size_t strings = 0;
	u64 start, end;
	GElf_Sym sym;

	if (e.file->ehdr.e_machine != EM_X86_64 ||
	    !find_function(e.file, site->vaddr, &start, &end))
		return false;

	e.symbols = sdt_file__symbol_table(e.file, SHT_DYNSYM, &strings);
	for (int i = 0; gelf_getsym(e.symbols, i, &sym); i++) {
		const char *name = elf_strptr(e.file->elf, strings, sym.st_name);

		if (!name || sym.st_shndx == SHN_UNDEF)
			continue;

		/* Only -rdynamic exports main(). */
		e.exports_all |= !strcmp(name, "main");
		if (GELF_ST_TYPE(sym.st_info) != STT_OBJECT ||
		    strncmp(name, op->symbol, op->symbol_len) || name[op->symbol_len])
			continue;

		/* It has several versions. */
		if (e.variable.st_size && e.variable.st_value != sym.st_value)
			return false;
		e.variable = sym;
	}
	if (op->number >= e.variable.st_size)
		return false;

	read_function(&e, site->vaddr, /*own=*/true);
	*addr = e.variable.st_value;
	*assumed = !e.uses_it;

	/* A library reaches what it exports through the GOT, so its note means something else. */
	return e.uses_it || (e.exports_all && !e.uses_static);
}
