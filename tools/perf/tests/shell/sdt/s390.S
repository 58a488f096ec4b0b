/* SPDX-License-Identifier: GPL-2.0 */
/* An s390 marker, for a file whose e_machine is then set to match. It is never run. */
#include "note.inc"

	.globl main
main:
990:	.4byte 0x47000000
	note s390, operands, "8@%r2 -4@164(%r15) 8@-8(%r11)"
