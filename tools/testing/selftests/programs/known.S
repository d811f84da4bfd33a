// SPDX-License-Identifier: GPL-2.0
// build: -static -nostdlib
/* A program with a known count for every branch. It takes every common kind of exception. */
#include <asm/unistd.h>

#include "known.h"

.macro function name
	.type \name, %function
\name:
.endm

.macro repeat count, target
	mov	x19, #\count
1:	bl	\target
	subs	x19, x19, #1
	b.ne	1b
.endm

	.globl	_start
function _start
	repeat	KNOWN_ODD, calls
	repeat	KNOWN_SYSCALL, ask_pid
	repeat	KNOWN_TRAP, trap

	mov	x0, #KNOWN_SPIN
	fmov	v0.4s, #3.0
	bl	spin

	mov	x0, #KNOWN_TOUCH
	adr	x1, pages
	bl	touch

	mov	x0, #0
	mov	x8, #__NR_exit
	svc	#0

function calls
	mov	x20, x30
	adr	x0, odd
	bl	even
	blr	x0
	bl	even
	ret	x20

function even
	ret
	.size	even, . - even

function odd
	ret
	.size	odd, . - odd

function ask_pid
	mov	x8, #__NR_getpid
	svc	#0
	ret

/* The kernel emulates this instruction, and resumes at the next instruction. */
function trap
	mrs	x0, midr_el1
	ret

/* A loop of one basic block, slow enough for timer interrupts to arrive at its start. */
	.balign	2048
function spin
	.rept	100
	frecps	v1.4s, v0.4s, v0.4s
	.endr
	subs	x0, x0, #1
	b.ne	spin
/* An interrupt can arrive here too. The label keeps that address out of spin. */
function after_spin
	ret

/* A loop of one basic block whose first instruction faults in every iteration. */
function touch
	str	x0, [x1]
	add	x1, x1, #4096
	subs	x0, x0, #1
	b.ne	touch
	ret

	.bss
	.balign	4096
pages:
	.skip	4096 * KNOWN_TOUCH
