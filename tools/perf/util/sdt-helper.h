/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SDT_HELPER_H
#define __PERF_SDT_HELPER_H

int sdt_helper__start(const char *name, void (*run)(int sock), int keep_fd);

#endif /* __PERF_SDT_HELPER_H */
