/* SPDX-License-Identifier: GPL-2.0 */
/* The constants and the globals of a 32-bit, position-independent program. */
	.macro marker name, args
990:	nop
	.pushsection .note.stapsdt, "", "note"
	.balign 4
	.4byte 8, 992f - 991f, 3
	.asciz "stapsdt"
991:	.4byte 990b, sdt_base, 0
	.asciz "i386", "\name", "\args"
992:	.balign 4
	.popsection
	.endm

	.section .stapsdt.base, "a"
sdt_base:
	.byte 0
	.section .note.GNU-stack, "", @progbits

	.data
table:
	.4byte -11, 22, 33

	.text
	.globl main
main:
	call 1f
1:	pop %ecx
	add $_GLOBAL_OFFSET_TABLE_ + (. - 1b), %ecx
	mov $-1, %edx
	marker constants, "-4@$-5 4@$-294967296 -8@$-3 1@$-1"
	marker globals, "-4@table@GOTOFF(%ecx) -4@4+table@GOTOFF(%ecx) -4@table@GOTOFF+8(%ecx)"
	marker indexed, "-4@table@GOTOFF+8(%ecx,%edx,4)"
	xor %eax, %eax
	ret
