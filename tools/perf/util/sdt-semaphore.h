/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_SEMAPHORE_H
#define __PERF_SDT_SEMAPHORE_H

#include <gelf.h>
#include <stdbool.h>
#include <linux/types.h>

u64 sdt_semaphore__shadow(Elf *elf, u64 offset);
bool sdt_semaphore__is_shadowed(const char *path, u64 offset);

#endif /* __PERF_SDT_SEMAPHORE_H */
