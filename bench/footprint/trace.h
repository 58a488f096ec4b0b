/* SPDX-License-Identifier: GPL-2.0 */
/* How a program in the guest tells the plugin what to trace. */
#ifndef BENCH_TRACE_H
#define BENCH_TRACE_H

#include <sys/cdefs.h>

/* A cue is a seven-byte nop, whose displacement says which cue it is. */
#define CUE_OPCODE	"\x0f\x1f\x80"

enum cue {
	CUE_OPEN = 0x62656e00,	/* a series of operations follows, after a warm-up */
	CUE_BEGIN,		/* of one operation */
	CUE_END,
	CUE_CLOSE,		/* of the series */
};

static __always_inline void cue(enum cue which)
{
	asm volatile("nopl %c0(%%rax)" : : "i" (which) : "memory");
}

#endif
