/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Write a small ELF file with SDT notes, from text. The first character chooses
 * the machine, and each further line is a note:
 *
 *	SITE SEMAPHORE PROVIDER:NAME:OPERANDS
 *
 * SITE and SEMAPHORE are one character each, with no space after them. '0' is the
 * first nop, and no semaphore. The last few of every 32 values are bad addresses.
 */
#ifndef FUZZ_SDT_ELF_H
#define FUZZ_SDT_ELF_H

#include <string.h>
#include <linux/kernel.h>

#include "dwarf-regs.h"

/* File offsets. The two writable segments share a page, as lld has them. */
enum {
	IMAGE_TEXT	= 0x100,
	IMAGE_RELRO	= 0x170,
	IMAGE_DATA	= 0x180,
	IMAGE_STRINGS	= 0x1b0,
	IMAGE_SYMBOLS	= 0x200,
	IMAGE_SECTIONS	= 0x280,
	IMAGE_NOTES	= 0x400,
};

#define TEXT_ADDRESS	(0x401000 + IMAGE_TEXT)
#define RELRO_ADDRESS	(0x402000 + IMAGE_RELRO)
#define DATA_ADDRESS	(0x403000 + IMAGE_DATA)

static const struct image_machine {
	u16	machine;
	u16	type;
	int	word;
	bool	big;
	u32	nop;
} image_machines[] = {
	{ EM_X86_64,	ET_DYN,	 8, false, 0x90909090 },
	{ EM_X86_64,	ET_EXEC, 8, false, 0x90909090 },
	{ EM_386,	ET_EXEC, 4, false, 0x90909090 },
	{ EM_AARCH64,	ET_DYN,	 8, false, 0xd503201f },
	{ EM_PPC64,	ET_DYN,	 8, true,  0x60000000 },
	{ EM_PPC,	ET_EXEC, 4, true,  0x60000000 },
	{ EM_RISCV,	ET_DYN,	 8, false, 0x00000013 },
	{ EM_S390,	ET_DYN,	 8, true,  0x47000000 },
};

static const char image_strings[] = "\0.strtab\0.symtab\0.stapsdt.base\0.note.stapsdt\0var\0twice";

struct image {
	const struct image_machine	*machine;
	size_t				size;
	u8				bytes[65536];
};

static void put(struct image *image, int size, u64 value)
{
	for (int i = 0; i < size; i++)
		image->bytes[image->size++] = value >> 8 * (image->machine->big ? size - 1 - i : i);
}

static void put_word(struct image *image, u64 value)
{
	put(image, image->machine->word, value);
}

static void put_bytes(struct image *image, const void *bytes, size_t size)
{
	memcpy(image->bytes + image->size, bytes, size);
	image->size += size;
}

static void put_name(struct image *image, const char *name)
{
	const char *found = memmem(image_strings, sizeof(image_strings), name, strlen(name));

	put(image, 4, found - image_strings);
}

static void put_header(struct image *image)
{
	bool wide = image->machine->word == 8;

	put_bytes(image, ELFMAG, SELFMAG);
	put(image, 1, wide ? ELFCLASS64 : ELFCLASS32);
	put(image, 1, image->machine->big ? ELFDATA2MSB : ELFDATA2LSB);
	put(image, 1, EV_CURRENT);
	image->size = EI_NIDENT;
	put(image, 2, image->machine->type);
	put(image, 2, image->machine->machine);
	put(image, 4, EV_CURRENT);
	put_word(image, TEXT_ADDRESS);
	put_word(image, wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
	put_word(image, IMAGE_SECTIONS);
	put(image, 4, 0);
	put(image, 2, wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
	put(image, 2, wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	put(image, 2, 3);
	put(image, 2, wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	put(image, 2, 5);
	put(image, 2, 1);
}

static void put_segment(struct image *image, u32 flags, u64 address, u64 start, u64 end)
{
	put(image, 4, PT_LOAD);
	if (image->machine->word == 8)
		put(image, 4, flags);
	put_word(image, start);
	put_word(image, address);
	put_word(image, address);
	put_word(image, end - start);
	put_word(image, end - start);
	if (image->machine->word == 4)
		put(image, 4, flags);
	put_word(image, 0x1000);
}

static void put_symbol(struct image *image, const char *name, u64 address)
{
	put_name(image, name);
	if (image->machine->word == 4) {
		put_word(image, address);
		put_word(image, 0);
	}
	put(image, 1, ELF64_ST_INFO(STB_LOCAL, STT_OBJECT));
	put(image, 1, 0);
	put(image, 2, 3);
	if (image->machine->word == 8) {
		put_word(image, address);
		put_word(image, 0);
	}
}

static void put_section(struct image *image, const char *name, u32 type, u64 address,
			u64 start, u64 size)
{
	put_name(image, name);
	put(image, 4, type);
	put_word(image, 0);
	put_word(image, address);
	put_word(image, start);
	put_word(image, size);
	put(image, 4, type == SHT_SYMTAB);
	put(image, 4, 0);
	put_word(image, 4);
	put_word(image, 0);
}

static void put_note(struct image *image, const char *line, size_t len)
{
	unsigned int site = (line[0] - '0') & 31, semaphore = (line[1] - '0') & 31;
	u8 *strings;

	line += 2;
	len -= 2;
	put(image, 4, sizeof("stapsdt"));
	put(image, 4, 3 * image->machine->word + len + 1);
	put(image, 4, 3);
	put_bytes(image, "stapsdt", sizeof("stapsdt"));
	put_word(image, TEXT_ADDRESS + 4 * site);
	put_word(image, RELRO_ADDRESS);
	put_word(image, semaphore ? DATA_ADDRESS + 2 * semaphore : 0);

	strings = image->bytes + image->size;
	put_bytes(image, line, len);
	for (size_t i = 0, cuts = 0; i < len && cuts < 2; i++) {
		if (strings[i] == ':') {
			strings[i] = '\0';
			cuts++;
		}
	}
	image->size = round_up(image->size + 1, 4);
}

/* @size is at least 1. Notes that do not fit are left out. */
static void image__build(struct image *image, const char *text, size_t size)
{
	const char *end = text + size;
	size_t symbols, notes;

	memset(image, 0, sizeof(*image));
	image->machine = &image_machines[(u8)*text++ % ARRAY_SIZE(image_machines)];
	put_header(image);
	put_segment(image, PF_R | PF_X, TEXT_ADDRESS, IMAGE_TEXT, IMAGE_RELRO);
	put_segment(image, PF_R | PF_W, RELRO_ADDRESS, IMAGE_RELRO, IMAGE_DATA);
	put_segment(image, PF_R | PF_W, DATA_ADDRESS, IMAGE_DATA, IMAGE_STRINGS);

	for (image->size = IMAGE_TEXT; image->size < IMAGE_RELRO - 4;)
		put(image, 4, image->machine->nop);

	image->size = IMAGE_STRINGS;
	put_bytes(image, image_strings, sizeof(image_strings));

	image->size = IMAGE_SYMBOLS;
	put_symbol(image, "var", DATA_ADDRESS);
	put_symbol(image, "twice", DATA_ADDRESS + 8);
	put_symbol(image, "twice", DATA_ADDRESS + 16);
	symbols = image->size - IMAGE_SYMBOLS;

	image->size = IMAGE_NOTES;
	while (text < end) {
		const char *newline = memchr(text, '\n', end - text);
		size_t len = (newline ?: end) - text;

		if (len >= 2 && image->size + len + 64 < sizeof(image->bytes))
			put_note(image, text, len);
		text += len + !!newline;
	}
	notes = image->size - IMAGE_NOTES;

	image->size = IMAGE_SECTIONS;
	put_section(image, "", SHT_NULL, 0, 0, 0);
	put_section(image, ".strtab", SHT_STRTAB, 0, IMAGE_STRINGS, sizeof(image_strings));
	put_section(image, ".symtab", SHT_SYMTAB, 0, IMAGE_SYMBOLS, symbols);
	put_section(image, ".stapsdt.base", SHT_PROGBITS, RELRO_ADDRESS, IMAGE_RELRO, 1);
	put_section(image, ".note.stapsdt", SHT_NOTE, 0, IMAGE_NOTES, notes);
	image->size = IMAGE_NOTES + notes;
}

#endif /* FUZZ_SDT_ELF_H */
