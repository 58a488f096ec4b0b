/* SPDX-License-Identifier: GPL-2.0 */
/* For the assembler: SDT notes that sys/sdt.h would not write. */
	.macro note provider, name, args, semaphore=0, place=990b
	.pushsection .note.stapsdt, "", "note"
	.balign 4
	.4byte 8, 992f - 991f, 3
	.asciz "stapsdt"
991:	.8byte \place, sdt_base, \semaphore
	.asciz "\provider", "\name", "\args"
992:	.balign 4
	.popsection
	.endm

	.macro marker provider, name, args, semaphore=0
990:	nop
	note "\provider", "\name", "\args", \semaphore
	.endm

	.section .stapsdt.base, "a"
sdt_base:
	.byte 0
	.section .note.GNU-stack, "", @progbits
	.text
