/* SPDX-License-Identifier: GPL-2.0 */
/* Moves the windows in the module's ring into trace/, each exactly once. */
#ifndef STORE_DRAIN_H
#define STORE_DRAIN_H

#include "kernel/module.h"
#include "store/store.h"

struct drain {
	const struct store *store;
	struct module *module;
	/* Fail with -EWOULDBLOCK, and no message, if another process has claimed the ring. */
	bool never_waits;
	/* Held traces that have profiles may be removed to get under the limit. */
	bool may_make_room;
	u64 end; /* unless 0, windows from this sequence number on are left in the ring */
	/* Results of drain_run(). */
	GPtrArray *stored; /* the names of the new trace files, from all calls */
	bool full; /* trace/ is over its limit, and windows were left in the ring */
};

/*
 * Opens the module, and checks that trace/ is writable. Call drain_end() even after
 * a failure.
 */
int drain_begin(struct drain *drain, const struct store *store);
/*
 * Stores each window that has ended in its own file, and frees its records. A full
 * trace/ is no error. If there is such a window, claims the ring until drain_end().
 */
int drain_run(struct drain *drain);
void drain_end(struct drain *drain);

/*
 * Stores the windows before sequence number @end, and fails if trace/ is full. The
 * caller has claimed the ring through @module.
 */
int drain_up_to(const struct store *store, struct module *module, u64 end);

/* Frees the windows that have ended without storing them. */
int drain_discard(void);

/* Prints that trace/ is full and what to do about it. Returns -ENOSPC. */
int drain_fail_full(const struct store *store);

#endif /* STORE_DRAIN_H */
