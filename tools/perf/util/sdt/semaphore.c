// SPDX-License-Identifier: GPL-2.0
/*
 * SDT semaphores that the kernel misses.
 *
 * The kernel knows a semaphore by its file offset, and increments it in the first
 * writable mapping of that offset. lld does not pad its segments to pages in the
 * file, so the last page of the RELRO segment can be the first of .data too. Until
 * the dynamic linker makes RELRO read-only, it holds a shadow of the semaphore,
 * which takes the increment of every process that starts under a probe. A newer
 * kernel increments both.
 */
#include <fcntl.h>
#include <unistd.h>
#include <internal/lib.h>

#include "internal.h"
#include "symbol.h"

/* Return how far below the semaphore at @offset its shadow is mapped, or 0 if it has none. */
u64 sdt_semaphore__shadow(Elf *elf, u64 offset)
{
	u64 page = offset / page_size, shadow = 0;
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(elf, i, &phdr); i++) {
		u64 vaddr = offset - phdr.p_offset + phdr.p_vaddr;

		if (phdr.p_type != PT_LOAD || !(phdr.p_flags & PF_W) || !phdr.p_filesz)
			continue;

		if (offset - phdr.p_offset < phdr.p_filesz)
			return shadow ? vaddr - shadow : 0;

		if (!shadow && page >= phdr.p_offset / page_size &&
		    page <= (phdr.p_offset + phdr.p_filesz - 1) / page_size)
			shadow = vaddr;
	}
	return 0;
}

/* Likewise for the semaphore of @site, but 0 if this kernel raises it anyway. */
u64 sdt_site__shadow(const struct sdt_site *site)
{
	u64 shadow = site->semaphore ? sdt_semaphore__shadow(site->file->elf, site->semaphore) : 0;

	return shadow && !sdt_kernel__raises_shadowed() ? shadow : 0;
}

bool sdt_semaphore__is_shadowed(const char *path, u64 offset)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool shadowed;
	Elf *elf;

	if (fd < 0)
		return false;

	elf = elf_begin(fd, PERF_ELF_C_READ_MMAP, NULL);
	shadowed = elf && sdt_semaphore__shadow(elf, offset);
	elf_end(elf);
	close(fd);
	return shadowed && !sdt_kernel__raises_shadowed();
}
