/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cache in front of the ORC table, for unwind_orc.c.
 *
 * Nearly every frame is an ordinary call from the core kernel, on the same stack
 * as the frame before it. How to leave such a frame depends only on its return
 * address, and fits in one word with that address. The core kernel's text and
 * its ORC entries never change, so nothing is ever invalidated.
 *
 * Each CPU has a cache, so that a miss disturbs no other. A word is read and
 * written whole and is right on any CPU, so NMIs and preemption do no harm.
 *
 * Any other frame, and any that leaves its stack, is left to the table.
 */
#ifndef _X86_KERNEL_ORC_CACHE_H
#define _X86_KERNEL_ORC_CACHE_H

#include <linux/percpu.h>

#include <asm/orc_types.h>
#include <asm/sections.h>
#include <asm/unwind.h>

#define ORC_CACHE_SIZE	1024

/* In the low bits of ->lowest */
#define ORC_CACHE_SP_FROM_BP	BIT(0)
#define ORC_CACHE_SAVES_BP	BIT(1)
#define ORC_CACHE_FLAGS		3

union orc_cached {
	struct {
		s32	ip;		/* kernel text is in the top 2 GiB */
		s16	sp_offset;
		s16	lowest;		/* the saved BP's offset, or else the return address's */
	};
	u64		word;
};

static DEFINE_PER_CPU(u64, orc_cache[ORC_CACHE_SIZE]);

/* Remember that @orc is the entry for the frame of @state, if it is of the usual kind. */
static void orc_cache_add(struct unwind_state *state, const struct orc_entry *orc)
{
	union orc_cached cached = {
		.ip		= state->ip,
		.sp_offset	= orc->sp_offset,
		.lowest		= -(int)sizeof(long),
	};

	if (state->signal || !__is_kernel_text(state->ip - 1) ||
	    orc->type != ORC_TYPE_CALL || orc->signal)
		return;

	if (orc->bp_reg == ORC_REG_PREV_SP && orc->bp_offset < cached.lowest &&
	    !(orc->bp_offset & ORC_CACHE_FLAGS))
		cached.lowest = orc->bp_offset | ORC_CACHE_SAVES_BP;
	else if (orc->bp_reg != ORC_REG_UNDEFINED)
		return;

	if (orc->sp_reg == ORC_REG_BP)
		cached.lowest |= ORC_CACHE_SP_FROM_BP;
	else if (orc->sp_reg != ORC_REG_SP)
		return;

	this_cpu_write(orc_cache[state->ip % ORC_CACHE_SIZE], cached.word);
}

/* Go to the next frame, or else return false with @state unchanged. */
static __always_inline bool orc_cache_next_frame(struct unwind_state *state)
{
	union orc_cached cached = { .word = this_cpu_read(orc_cache[state->ip % ORC_CACHE_SIZE]) };
	unsigned long sp, *lowest, *ip_p;

	if (unlikely((long)cached.ip != state->ip || state->signal || state->regs ||
		     unwind_done(state)))
		return false;

	sp = (cached.lowest & ORC_CACHE_SP_FROM_BP ? state->bp : state->sp) + cached.sp_offset;
	lowest = (unsigned long *)(sp + (cached.lowest & ~ORC_CACHE_FLAGS));

	/* An empty word, which matches address 0, fails the first test. */
	if (unlikely(sp <= state->sp || sp > (unsigned long)state->stack_info.end ||
		     lowest < state->stack_info.begin))
		return false;

	if (cached.lowest & ORC_CACHE_SAVES_BP)
		state->bp = READ_ONCE_NOCHECK(*lowest);
	state->sp = sp;

	ip_p = (unsigned long *)sp - 1;
	state->ip = unwind_recover_ret_addr(state, READ_ONCE_NOCHECK(*ip_p), ip_p);
	return true;
}

#endif /* _X86_KERNEL_ORC_CACHE_H */
