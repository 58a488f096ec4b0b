/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_PRESCAN_H
#define __PERF_TIMER_PRESCAN_H

#include <stdbool.h>

int timer_prescan(int fd, const char *name, bool *may_have_loss);

#endif /* __PERF_TIMER_PRESCAN_H */
