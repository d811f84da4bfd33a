/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace file of two windows, small enough to count by hand, for the tests of commands.
 * The traced program is programs/loops.S. An iteration of its loop "spin" is three instructions,
 * and an iteration of "tick" is two. Each window lasts 500 ms.
 *
 * At 1 s, triggered by an exec:
 *	- thread 100 (alpha) runs spin 100 times, and thread 200 (beta) runs tick 50 times;
 *	- thread 300, which has no THREADS entry, runs spin 10 times;
 *	- a sink wraps, and loses 100 ms.
 * At 10 s, triggered by the timer:
 *	- alpha runs spin 100 times;
 *	- the ring is full for 50 ms.
 *
 * Beta's real name has quotes, a comma and an escape character, to test how outputs quote names.
 */
#ifndef UNIT_SCENARIO_H
#define UNIT_SCENARIO_H

/* What to leave out of the trace file. With any flaw, only alpha runs and there are no losses. */
enum flaw {
	FLAW_NONE,
	FLAW_NO_TRACE,
	FLAW_NO_THREADS,
	FLAW_NO_MAPS,
	FLAW_NAMELESS, /* the mapping is nameless */
	FLAW_THINNED, /* the second window has kept only a quarter of its trace */
};

/*
 * Creates a scratch directory that holds the trace file "trace" and the program "loops", in which
 * spin is at 0x410000. Returns the directory's path, which the caller frees.
 */
char *scenario_make(enum flaw flaw);
/* Replaces the program with the same code under another build ID. */
void scenario_rebuild(const char *dir);

#endif /* UNIT_SCENARIO_H */
