/* SPDX-License-Identifier: GPL-2.0 */
/* The program whose paths calls_test.c writes by hand. It is never run. */
#define FUNCTION(name) .type name, %function; name:
#define END(name) .size name, . - name

	.text
	.globl	start
FUNCTION(start)
	bl	left		/* 0x00 */
	bl	right		/* 0x04 */
	b	start		/* 0x08 */
END(start)

FUNCTION(left)
	bl	wait		/* 0x0c */
	ret			/* 0x10 */
END(left)

FUNCTION(right)
	blr	x0		/* 0x14 */
	b	wait		/* 0x18 */
END(right)

FUNCTION(wait)
	svc	0		/* 0x1c */
	ret			/* 0x20 */
END(wait)

FUNCTION(leaf)
	nop			/* 0x24 */
	ret			/* 0x28 */
END(leaf)
