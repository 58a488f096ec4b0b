/* SPDX-License-Identifier: GPL-2.0 */
/* A powerpc marker, for a file whose e_machine is then set to match. It is never run. */
#include "note.inc"

	.globl main
main:
990:	.4byte 0x60000000
	note powerpc, operands, "8@9 -4@-48(31) 8@16(%r1) 8@%r31 8@32 4@i5"
