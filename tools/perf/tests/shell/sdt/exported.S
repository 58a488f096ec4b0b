/* SPDX-License-Identifier: GPL-2.0 */
/* Globals, for a program that is linked with -rdynamic and stripped. Also a ten-byte nop. */
#include "note.inc"

	.macro variable name, value
	.type \name, @object
	.size \name, 4
\name:	.4byte \value
	.endm

	.macro function name
	.type \name, @function
\name:	.cfi_startproc
	.endm

	.macro end name
	ret
	.cfi_endproc
	.size \name, . - \name
	.endm

	.data
	.globl used, by_callee, unused, shadowed
	variable used, 1
	variable by_callee, 2
	variable unused, 3
	variable shadowed, 4
	/* This stands for a static variable of another source file, also called shadowed. */
	variable private, 5

	.text
	function helper
	incl by_callee(%rip)
	end helper

	.globl certain, likely, doubtful, main
	function certain
	incl used(%rip)
	incl private(%rip)
	call helper
	marker exported, certain, "-4@used(%rip) -4@by_callee(%rip) -4@4+used(%rip)"
	end certain

	function likely
	marker exported, likely, -4@unused(%rip)
	end likely

	function doubtful
	addl $1, private(%rip)
	marker exported, doubtful, -4@shadowed(%rip)
	end doubtful

	function main
	call certain
	call likely
	call doubtful
	mov $3, %ecx
	.balign 16
1:	marker nop, ten, "-4@%ecx -4@used(%rip)"
	.byte 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
	loop 1b
	xor %eax, %eax
	end main
