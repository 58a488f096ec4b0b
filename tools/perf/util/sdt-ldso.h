/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_LDSO_H
#define __PERF_SDT_LDSO_H

struct list_head;
struct sdt_file;

void sdt_files__add_libraries(struct list_head *files, struct sdt_file *program);

#endif /* __PERF_SDT_LDSO_H */
