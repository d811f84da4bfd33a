/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For programs whose call stacks are known by construction. Such a program calls mark() wherever a
 * test should check the stack. The names of its other functions start with "t_".
 */
#ifndef PROGRAMS_MARKS_H
#define PROGRAMS_MARKS_H

#define KEPT static __attribute__((noipa))
/* Keeps the call before it from becoming a tail call. */
#define no_tail_call() __asm__ volatile("")

/* This is one instruction long, so a stack that ends in it weighs as much as its calls number. */
KEPT void mark(void)
{
}

#endif /* PROGRAMS_MARKS_H */
