// SPDX-License-Identifier: GPL-2.0
/*
 * The SDT sites of an ELF file, checked.
 *
 * The file is not trusted. A breakpoint anywhere but on the marker's nop can
 * change what the program does, and the notes' text ends up in terminals and in
 * the kernel's line-based probe definitions. Nothing leaves here unchecked.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/ctype.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "dwarf-regs.h"
#include "hashmap.h"
#include "internal.h"
#include "symbol.h"

/* An event's name must fit in a record of perf.data. */
#define MAX_NAME_LEN 1024

/* What each architecture's sys/sdt.h assembles, in either byte order. */
static const struct sdt_nop {
	u16	machine;
	u8	size;
	u32	insn;
} sdt_nops[] = {
	{ EM_386,	1, 0x90 },
	{ EM_X86_64,	1, 0x90 },
	{ EM_AARCH64,	4, 0xd503201f },
	{ EM_ARM,	4, 0xe320f000 },
	{ EM_ARM,	4, 0xe1a00000 },
	{ EM_ARM,	2, 0xbf00 },
	{ EM_ARM,	2, 0x46c0 },
	{ EM_LOONGARCH,	4, 0x03400000 },
	{ EM_MIPS,	4, 0x00000000 },
	{ EM_PPC,	4, 0x60000000 },
	{ EM_PPC64,	4, 0x60000000 },
	{ EM_RISCV,	4, 0x00000013 },
	{ EM_RISCV,	2, 0x0001 },
	{ EM_S390,	4, 0x47000000 },
	{ EM_S390,	2, 0x0700 },
	{ EM_SPARCV9,	4, 0x01000000 },
};

static const char *sdt_file__check_nop(const struct sdt_file *file, u64 offset)
{
	const char *problem = "perf does not know this machine's nop";
	u16 machine = file->ehdr.e_machine;
	/* arm64's instructions are little-endian even where its data is not. */
	bool big = file->ehdr.e_ident[EI_DATA] == ELFDATA2MSB && machine != EM_AARCH64;
	u8 code[4];
	ssize_t size = pread(file->fd, code, sizeof(code), offset);

	for (size_t i = 0; i < ARRAY_SIZE(sdt_nops); i++) {
		const struct sdt_nop *nop = &sdt_nops[i];
		u32 insn = 0;

		if (nop->machine != machine)
			continue;

		problem = "its note is damaged: it does not point at a nop";
		if (size < nop->size)
			continue;

		for (int n = 0; n < nop->size; n++)
			insn = insn << 8 | code[big ? n : nop->size - 1 - n];
		if (insn == nop->insn)
			return NULL;
	}
	return problem;
}

/* Does a nop follow the one at @offset, which the kernel can probe without a trap? */
static bool sdt_file__has_nop10(const struct sdt_file *file, u64 offset)
{
	static const u8 nop10[] = { 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0 };
	u8 code[sizeof(nop10)];

	return file->ehdr.e_machine == EM_X86_64 &&
	       (offset + 1) % page_size + sizeof(code) <= page_size &&
	       pread(file->fd, code, sizeof(code), offset + 1) == sizeof(code) &&
	       !memcmp(code, nop10, sizeof(code)) && sdt_kernel__optimizes_nop10();
}

static u64 sdt_file__code_vaddr(const struct sdt_file *file, u64 offset)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(file->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_LOAD && (phdr.p_flags & PF_X) &&
		    offset - phdr.p_offset < phdr.p_filesz)
			return offset - phdr.p_offset + phdr.p_vaddr;
	}
	return 0;
}

/* Read at most @size bytes of what the file loads at @vaddr. Returns how many there were. */
size_t sdt_file__read(const struct sdt_file *file, u64 vaddr, void *buf, size_t size)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(file->elf, i, &phdr); i++) {
		u64 skip = vaddr - phdr.p_vaddr;
		ssize_t got;

		if (phdr.p_type != PT_LOAD || skip >= phdr.p_filesz)
			continue;

		got = pread(file->fd, buf, min_t(u64, size, phdr.p_filesz - skip),
			    phdr.p_offset + skip);
		return got < 0 ? 0 : got;
	}
	return 0;
}

/* Put '_' for all but ASCII letters, digits and the characters of @keep. */
void sdt_name__clean(char *name, const char *keep)
{
	for (; *name; name++) {
		if (!(isascii(*name) && isalnum(*name)) && !strchr(keep, *name))
			*name = '_';
	}
}

/* Make a name that the kernel accepts for an event or a group. */
void sdt_name__identifier(char buf[SDT_EVENT_NAME_SIZE], const char *prefix, const char *name)
{
	if (!*prefix && !isalpha(*name) && *name != '_')
		prefix = "_";
	scnprintf(buf, SDT_EVENT_NAME_SIZE, "%s%s", prefix, name);
	sdt_name__clean(buf, "");
}

/* A probe definition has no quoting: white space splits it, and '#' ends it. */
bool sdt_path__is_plain(const char *path)
{
	for (; *path; path++) {
		if (isspace(*path) || *path == '#')
			return false;
	}
	return true;
}

static u64 sdt_note__addr(const struct sdt_note *note, int idx)
{
	return note->bit32 ? note->addr.a32[idx] : note->addr.a64[idx];
}

static int sdt_site__init(struct sdt_site *site, struct sdt_file *file,
			  const struct sdt_note *note)
{
	site->file = file;
	site->provider = strndup(note->provider, MAX_NAME_LEN);
	site->name = strndup(note->name, MAX_NAME_LEN);
	site->operands = strdup(note->args ?: "");
	if (!site->provider || !site->name || !site->operands)
		return -ENOMEM;

	sdt_name__clean(site->provider, ".-$");
	sdt_name__clean(site->name, ".-$");
	for (char *c = site->operands; *c; c++) {
		if (!isascii(*c) || !isprint(*c))
			*c = '?';
	}

	site->offset = sdt_note__addr(note, SDT_NOTE_IDX_LOC);
	site->vaddr = sdt_file__code_vaddr(file, site->offset);
	site->semaphore = sdt_note__addr(note, SDT_NOTE_IDX_REFCTR);
	site->bad_semaphore = note->bad_refctr;
	if (site->offset)
		site->problem = sdt_file__check_nop(file, site->offset);
	else
		site->problem = "its code is not in the file: discarded, or the note is damaged";

	if (!site->problem && sdt_file__has_nop10(file, site->offset)) {
		site->offset++;
		site->vaddr++;
	}
	return 0;
}

static int sdt_file__read_sites(struct sdt_file *file)
{
	struct sdt_note *note;
	LIST_HEAD(notes);
	size_t sections;
	int err = construct_sdt_notes_list(file->elf, &notes);

	/* libelf shows a file that was cut short as one without sections. */
	file->damaged = err == -EINVAL || err == -EBADF ||
			(file->ehdr.e_shoff && (elf_getshdrnum(file->elf, &sections) || !sections));
	if (err != -ENOMEM)
		err = 0;

	if (!err) {
		file->sites = calloc(sdt_notes__get_count(&notes) + 1, sizeof(*file->sites));
		if (!file->sites)
			err = -ENOMEM;
	}
	list_for_each_entry(note, &notes, note_list) {
		if (!err)
			err = sdt_site__init(&file->sites[file->nr_sites++], file, note);
	}
	cleanup_sdt_note_list(&notes);
	return err;
}

static int sdt_file__open(struct sdt_file *file, const char *path)
{
	struct stat st;

	/* Opening a device or a FIFO has effects. */
	if (stat(path, &st))
		return -errno;
	if (!S_ISREG(st.st_mode))
		return -ENOEXEC;

	/* Its owner can point @path elsewhere at any time, so it is opened only once. */
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (file->fd < 0 || fstat(file->fd, &st))
		return -errno;
	if (!S_ISREG(st.st_mode))
		return -ENOEXEC;
	file->dev = st.st_dev;
	file->ino = st.st_ino;

	symbol__elf_init();
	file->elf = elf_begin(file->fd, PERF_ELF_C_READ_MMAP, NULL);
	if (!file->elf || !gelf_getehdr(file->elf, &file->ehdr))
		return -ENOEXEC;

	return sdt_file__read_sites(file);
}

/* Read the file at @path, which users know as @name. Returns an ERR_PTR(). */
struct sdt_file *sdt_file__new(const char *path, const char *name)
{
	struct sdt_file *file = zalloc(sizeof(*file));
	int err;

	if (!file)
		return ERR_PTR(-ENOMEM);

	INIT_LIST_HEAD(&file->node);
	file->fd = -1;
	file->name = strdup(name);
	err = file->name ? sdt_file__open(file, path) : -ENOMEM;
	if (err) {
		sdt_file__delete(file);
		return ERR_PTR(err);
	}

	for (char *c = file->name; *c; c++) {
		if (iscntrl(*c))
			*c = '?';
	}
	return file;
}

/* An emulator would read our breakpoint as one of its own instructions. */
bool sdt_file__is_native(const struct sdt_file *file)
{
	u16 machine = file->ehdr.e_machine, host = EM_HOST;

	return machine == host || (host == EM_X86_64 && machine == EM_386) ||
	       (host == EM_386 && machine == EM_X86_64) ||
	       (host == EM_PPC64 && machine == EM_PPC);
}

const char *sdt_file__strerror(int err)
{
	return err == -ENOEXEC ? "Not an ELF file" : strerror(-err);
}

void sdt_file__close(struct sdt_file *file)
{
	hashmap__free(file->symbols);
	file->symbols = NULL;
	elf_end(file->elf);
	file->elf = NULL;
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

void sdt_file__delete(struct sdt_file *file)
{
	list_del(&file->node);
	sdt_file__close(file);
	for (int i = 0; i < file->nr_sites; i++) {
		free(file->sites[i].provider);
		free(file->sites[i].name);
		free(file->sites[i].operands);
	}
	free(file->sites);
	free(file->name);
	free(file);
}

/* As sdt_file__new(), and add the file to @files. -EEXIST means that it is there already. */
struct sdt_file *sdt_files__add(struct list_head *files, const char *path, const char *name)
{
	struct sdt_file *file;
	struct stat st;

	if (stat(path, &st))
		return ERR_PTR(-errno);

	list_for_each_entry(file, files, node) {
		if (file->dev == st.st_dev && file->ino == st.st_ino)
			return ERR_PTR(-EEXIST);
	}

	file = sdt_file__new(path, name);
	if (IS_ERR(file))
		return file;

	if (file->damaged)
		pr_warning("Warning: %s has a damaged SDT note or section table, so markers may be missing\n",
			   file->name);
	list_add_tail(&file->node, files);
	return file;
}

void sdt_files__delete(struct list_head *files)
{
	while (!list_empty(files))
		sdt_file__delete(list_first_entry(files, struct sdt_file, node));
}
