/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_FILE_H
#define __PERF_SDT_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/list.h>
#include <linux/types.h>

/* The kernel's limit for the name of an event or a group, with the NUL */
#define SDT_EVENT_NAME_SIZE 64

/**
 * struct sdt_site - One place in a file's code where a marker fires
 * @file: The file
 * @provider: The marker's provider, see sdt_name__clean()
 * @name: The marker's name, likewise
 * @operands: The note's arguments, in printable ASCII
 * @vaddr: The link-time address of the nop
 * @offset: Its file offset
 * @semaphore: The file offset of the semaphore, or 0
 * @bad_semaphore: There is a semaphore, but the kernel cannot reach it
 * @problem: If set, why the site must not be probed
 */
struct sdt_site {
	struct sdt_file	*file;
	char		*provider;
	char		*name;
	char		*operands;
	u64		vaddr;
	u64		offset;
	u64		semaphore;
	bool		bad_semaphore;
	const char	*problem;
};

/**
 * struct sdt_file - An ELF file and its SDT notes
 * @node: For the caller's list
 * @name: Its name for messages, without control characters
 * @fd: A descriptor, until sdt_file__close()
 * @elf: libelf's handle, likewise
 * @ehdr: Its ELF header
 * @dev: Its device
 * @ino: Its inode
 * @damaged: Some of its notes could not be read
 * @nr_sites: The number of those that could
 * @sites: Their sites
 */
struct sdt_file {
	struct list_head	node;
	char			*name;
	int			fd;
	Elf			*elf;
	GElf_Ehdr		ehdr;
	dev_t			dev;
	ino_t			ino;
	bool			damaged;
	int			nr_sites;
	struct sdt_site		*sites;
};

struct sdt_file *sdt_file__new(const char *path, const char *name);
void sdt_file__close(struct sdt_file *file);
void sdt_file__delete(struct sdt_file *file);
const char *sdt_file__strerror(int err);

struct sdt_file *sdt_files__add(struct list_head *files, const char *path, const char *name);
void sdt_files__delete(struct list_head *files);

static inline int sdt_file__word_size(const struct sdt_file *file)
{
	return file->ehdr.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
}

void sdt_name__clean(char *name, const char *keep);
void sdt_name__identifier(char buf[SDT_EVENT_NAME_SIZE], const char *prefix, const char *name);
bool sdt_path__is_plain(const char *path);

#endif /* __PERF_SDT_FILE_H */
