// SPDX-License-Identifier: GPL-2.0
/* A table of kernel functions that can travel in a recording. */
#include <string.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>

#include "timer/alloc.h"
#include "timer/symbols.h"

/* kallsyms has no sizes. An address this far behind a function is in a gap. */
#define MAX_FUNCTION_SIZE	SZ_64K

/* @name may end with a tab and the name of a module. */
void timer_symbols__add(struct timer_symbols *symbols, u64 addr, const char *name)
{
	if (!(symbols->nr & (symbols->nr - 1)))
		symbols->all = timer__resize(symbols->all, 2 * symbols->nr ?: 1,
					     sizeof(*symbols->all));
	symbols->all[symbols->nr++] = (struct timer_symbol) {
		addr, timer__checked(strndup(name, strcspn(name, "\t")))
	};
}

/* Of several names for one address, the one with the fewest underscores is last, and is found. */
static int symbol_cmp(const void *va, const void *vb)
{
	const struct timer_symbol *a = va, *b = vb;

	return (a->addr > b->addr) - (a->addr < b->addr) ?:
	       (int)strspn(b->name, "_") - (int)strspn(a->name, "_") ?: strcmp(a->name, b->name);
}

void timer_symbols__sort(struct timer_symbols *symbols)
{
	if (symbols->nr)
		qsort(symbols->all, symbols->nr, sizeof(*symbols->all), symbol_cmp);
}

static int add_function(void *symbols, const char *name, char type, u64 addr)
{
	/* Each function can have padding with a name of its own, and Arm has mapping symbols. */
	if (addr && kallsyms__is_function(type) && !strstarts(name, "__pfx_") &&
	    !strstarts(name, "__cfi_") && *name != '$')
		timer_symbols__add(symbols, addr, name);
	return 0;
}

/* The table stays empty if @kallsyms hides its addresses. */
void timer_symbols__read(struct timer_symbols *symbols, const char *kallsyms)
{
	kallsyms__parse(kallsyms, symbols, add_function);
	timer_symbols__sort(symbols);
}

/* The function that holds @addr */
const struct timer_symbol *timer_symbols__find(const struct timer_symbols *symbols, u64 addr)
{
	size_t low = 0, high = symbols->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->all[middle].addr <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || addr - symbols->all[low - 1].addr >= MAX_FUNCTION_SIZE)
		return NULL;
	return &symbols->all[low - 1];
}

void timer_symbols__exit(struct timer_symbols *symbols)
{
	while (symbols->nr)
		free(symbols->all[--symbols->nr].name);
	zfree(&symbols->all);
}
