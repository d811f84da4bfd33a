/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts the runs of all CPUs into the order in which each thread ran them. Timestamps give that order.
 * Without them, a thread that used several CPUs between two copies is followed by its addresses: it
 * resumes where it stopped. If that leaves a choice, the order is said to be in doubt.
 */
#ifndef CALLS_RUN_ORDER_H
#define CALLS_RUN_ORDER_H

#include "decode/run.h"
#include "etmtrace/entries.h"

/* Unless @is_next, other runs of the thread may belong between the previous run and @run. */
typedef int (*run_fn)(void *context, const struct run *run, bool is_next);

struct run_order;

struct run_order *run_order_new(run_fn fn, void *context);
void run_order_free(struct run_order *order);
/* Takes ownership of @run. The runs of each source must come in order. */
void run_order_add(struct run_order *order, struct run *run);
/* Says where a fatal signal has ended a thread, so that its run there comes last. */
void run_order_add_kill(struct run_order *order, const struct thread_event_entry *kill);
/*
 * Passes on the runs whose place is known, given that no later run will have an @earliest below
 * @frontier. Passes on more than that if the rest would take too much memory. Returns an error that
 * the callback has returned.
 */
int run_order_release(struct run_order *order, u64 frontier);
/* Returns how often the order of a thread's runs has come into doubt. */
u64 run_order_nr_doubts(const struct run_order *order);

#endif /* CALLS_RUN_ORDER_H */
