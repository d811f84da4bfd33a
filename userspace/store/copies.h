/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps copies of the binaries that waiting traces need, in binaries/. A trace may wait for hours
 * until the machine is idle, and meanwhile a container can exit or a package can be upgraded.
 */
#ifndef STORE_COPIES_H
#define STORE_COPIES_H

#include "store/store.h"
#include "symbols/search.h"

/*
 * Copies the binaries that the trace files @names have mapped, unless they have copies. To stay
 * within @limit bytes, first removes copies that no waiting trace needs, and then leaves binaries
 * out. Only one process at a time may call this.
 */
void copies_make(const struct store *store, const GPtrArray *names, struct images *images,
		 u64 limit);
/* Makes @images look among the copies too. */
void copies_use(const struct store *store, struct images *images);

#endif /* STORE_COPIES_H */
