/* SPDX-License-Identifier: GPL-2.0 */
/* A riscv marker, for a file whose e_machine is then set to match. It is never run. */
#include "note.inc"

	.globl main
main:
990:	.4byte 0x00000013
	note riscv, operands, "8@a0 -4@-20(s0) 8@s11 8@0(sp) 8@zero 8@t7"
