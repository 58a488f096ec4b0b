/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_MACHINE_KALLSYMS_H
#define __PERF_MACHINE_KALLSYMS_H

#include <linux/types.h>

struct machine;

void machine__find_kernel_end(struct machine *machine, const char *filename, u64 *end);
int machine__parse_dynamic_kallsyms(struct machine *machine, const char *filename, void *arg,
				    int (*process_symbol)(void *arg, const char *name,
							  char type, u64 start));

#endif /* __PERF_MACHINE_KALLSYMS_H */
