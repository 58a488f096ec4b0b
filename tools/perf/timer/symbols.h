/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_TIMER_SYMBOLS_H
#define __PERF_TIMER_SYMBOLS_H

#include <stddef.h>
#include <linux/types.h>

/* The functions of a kernel and its modules. All zeroes is an empty table. */
struct timer_symbols {
	struct timer_symbol {
		u64	addr;
		char	*name;
	} *all;
	size_t	nr;
};

void timer_symbols__add(struct timer_symbols *symbols, u64 addr, const char *name);
void timer_symbols__sort(struct timer_symbols *symbols);
void timer_symbols__read(struct timer_symbols *symbols, const char *kallsyms);
const struct timer_symbol *timer_symbols__find(const struct timer_symbols *symbols, u64 addr);
void timer_symbols__exit(struct timer_symbols *symbols);

#endif /* __PERF_TIMER_SYMBOLS_H */
