/* SPDX-License-Identifier: GPL-2.0 */
/* The number of instructions that each thread of a capture ran. */
#ifndef DECODE_THREAD_TOTALS_H
#define DECODE_THREAD_TOTALS_H

#include "input/spaces.h"

/* A thread that the input does not describe has a PID of 0. */
struct thread_total {
	struct thread thread;
	u64 instructions;
};

/* Returns an empty set of struct thread_total, to be freed with g_hash_table_unref(). */
GHashTable *thread_totals_new(void);
/* Returns @thread's counter, which is added if it is new. The thread's name is not copied. */
u64 *thread_totals_counter(GHashTable *totals, const struct thread *thread);
void thread_totals_merge(GHashTable *totals, GHashTable *other);
/* Returns a new array of struct thread_total, in order of TID, PID and name. */
GArray *thread_totals_sorted(GHashTable *totals);

#endif /* DECODE_THREAD_TOTALS_H */
