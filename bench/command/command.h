/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_COMMAND_H
#define BENCH_COMMAND_H

#include "../common/util.h"

/* Run @ops operations, and print "EVENT HITS" for the hits that a tracer must then have. */
void run_workload(const char *name, long ops);

#endif
