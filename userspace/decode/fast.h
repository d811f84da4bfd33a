/* SPDX-License-Identifier: GPL-2.0 */
/* Follows A64 trace through cached blocks. It knows no speculation, Q elements or return stack. */
#ifndef DECODE_FAST_H
#define DECODE_FAST_H

#include "decode/blocks.h"
#include "decode/locator.h"
#include "decode/packets.h"

struct fast {
	struct block_cache *blocks;
	struct locator *locator;
	/* BLOCK_UNLINKED while only @address is known, and BLOCK_NOWHERE while that is not. */
	u32 block;
	u64 address;
	u32 source; /* the indirect branch that awaits its target, or BLOCK_NOWHERE */
	struct mapped_code place; /* of @block */
	struct mapped_code previous; /* where a call to a library will return to */
};

/* Forgets where the trace is. */
void fast_lose_track(struct fast *fast);
/* The thread's mappings may no longer be the same. */
void fast_leave_place(struct fast *fast);
/* The same, for another thread. */
void fast_leave_thread(struct fast *fast);

/*
 * Takes the commonest packets straight from @data, and stops at any other or near
 * the end. Returns the bytes taken. The context must be known, and the history all A64.
 */
size_t fast_run(struct fast *fast, struct scanner *scanner, const u8 *data, size_t size);
/* Takes any packet that has been scanned, once its context has been applied. */
void fast_take(struct fast *fast, const struct scanner *scanner, const struct packet *packet);

#endif /* DECODE_FAST_H */
