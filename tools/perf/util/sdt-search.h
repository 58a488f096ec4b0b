/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_SEARCH_H
#define __PERF_SDT_SEARCH_H

struct list_head;
struct target;

/* @argv is the workload, which ends with a NULL and may be empty. */
int sdt_files__add_target(struct list_head *files, struct target *target, const char **argv);
void sdt_files__add_wrapped(struct list_head *files, const char **argv);
int sdt_files__add_named(struct list_head *files, const char *path, struct target *target,
			 const char **argv);

#endif /* __PERF_SDT_SEARCH_H */
