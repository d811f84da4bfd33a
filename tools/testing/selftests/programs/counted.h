/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions whose execution counts follow from the argument of counted_work(), which must be a
 * multiple of 30. With TWIN defined, the same addresses hold different code, so decoding trace with
 * the wrong build gives wrong counts.
 */
#ifndef PROGRAMS_COUNTED_H
#define PROGRAMS_COUNTED_H

#define NOIPA __attribute__((noipa))

#ifdef TWIN
#define PADDING "nop; nop; nop; nop; nop"
#else
#define PADDING ""
#endif

static NOIPA void counted_hot(void)
{
	__asm__ volatile(PADDING);
}

static NOIPA void counted_cold(void)
{
	__asm__ volatile(PADDING);
}

static NOIPA void counted_indirect(void)
{
	__asm__ volatile(PADDING);
}

/* The loop is one basic block, so the emulator can interrupt it only at its start. */
static NOIPA void counted_loop(long rounds)
{
	do
		__asm__ volatile(PADDING);
	while (--rounds);
}

NOIPA void counted_work(long rounds)
{
	static void (*volatile pointer)(void) = counted_indirect;

	for (long i = 0; i < rounds; i++) {
		if (i % 3)
			counted_hot();
		else
			counted_cold();
		if (i % 10 == 0)
			pointer();
	}
	counted_loop(rounds);
	/* Keeps the compiler from making the last call a tail call. */
	__asm__ volatile("");
}

#endif /* PROGRAMS_COUNTED_H */
