/* SPDX-License-Identifier: GPL-2.0 */
/* One good note, then one that is longer than its section or whose name has no end. */
#include "note.inc"

	.globl main
main:	marker damaged, good, ""
	xor %eax, %eax
	ret

	.section .note.stapsdt, "", "note"
	.4byte 8, SIZE, 3
	.asciz "stapsdt"
	.8byte main, sdt_base, 0
	.ascii "damaged\0name"
