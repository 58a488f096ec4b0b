/* SPDX-License-Identifier: GPL-2.0 */
/* Unusual and wrong notes. The program exits with 0 unless a probe has altered it. */
#include "note.inc"

	.data
	.balign 2
plain_semaphore:
	.2byte 0
counter:
	.4byte -9
	.bss
	.balign 2
bss_semaphore:
	.2byte 0

	.text
	.globl main
main:
	mov $0x1234, %eax
	mov $-2, %rdx
	mov $0x3ff8000000000000, %rsi
	marker my.app, dash-and.dot, -8@%rdx
	marker odd, high, "1@%ah 1@%al"
	marker odd, vector, "8f@%xmm0 -8@%rdx"
	marker odd, stray, "8@%rax) -8@%rdx"
	marker odd, float, 8f@%rsi
	marker odd, constant, "-4@$-5 -8@%rdx"
	marker odd, global, -4@counter(%rip)
	marker odd, lost, "8@%gs:8(%rax) 4@%fs:-4 16@%rax 4@nowhere(%rip) -8@%rdx"
	marker odd, two__sites, "-8@%rdx 4@%eax"
	marker odd, two__sites, "8@%gs:8(%rax) 4@%eax"
	marker odd, unreachable, "", bss_semaphore
	marker odd, "text x=%ip\np:evil/evil /bin/sh:0 #\033", "8@%rax\np:evil/evil 8@%rax:string"

	cmpw $0, plain_semaphore(%rip)
	je 1f
	marker odd, plain, "", plain_semaphore
1:
inside:	mov $0x90, %eax
	note odd, misplaced, "", 0, inside+2
	note odd, nowhere, "", 0, counter
	sub $0x90, %eax
	ret
