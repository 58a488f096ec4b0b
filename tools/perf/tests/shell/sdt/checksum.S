/* SPDX-License-Identifier: GPL-2.0 */
/* A marker before three pages of long instructions. The exit status is 0 if their sum is right. */
#include "note.inc"

	.globl main
main:	marker sum, start, ""
	/* With these five bytes, the place one page past the nop is inside a constant. */
	mov $0, %eax
	.rept 1024
	movabs $0x0101010101010101, %rcx
	add %rcx, %rax
	.endr
	movabs $0x0404040404040400, %rcx
	cmp %rcx, %rax
	setne %al
	movzbl %al, %eax
	ret
