/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_REPORT_H
#define __PERF_SDT_REPORT_H

struct list_head;

void sdt_files__report_missing(struct list_head *files, const char *provider, const char *name);

#endif /* __PERF_SDT_REPORT_H */
