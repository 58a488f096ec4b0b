/* SPDX-License-Identifier: GPL-2.0 */
/* An arm64 marker, for a file whose e_machine is then set to match. It is never run. */
#include "note.inc"

	.globl main
main:
990:	.4byte 0xd503201f
	note arm, operands, "-4@[x0, 8] 8@x30 8@[x1, w2, sxtw 3] -4@[sp, 12] -4@30 -4@[x29, -4]"
990:	.4byte 0xd503201f
	note arm, stack, "8@sp"
990:	.4byte 0xd503201f
	note arm, indexed, "8@[x1, x2, lsl 3] -1@[x0, x30] 8@[x1, x2, lsl 9]"
