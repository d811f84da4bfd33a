/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast path: follows A64 trace through cached basic blocks. It counts, and writes the steps to
 * its locator's log if there is one. It does not support speculation, Q elements or the return stack.
 */
#ifndef DECODE_FAST_H
#define DECODE_FAST_H

#include "decode/blocks.h"
#include "decode/locator.h"
#include "decode/segments.h"

struct fast_decoder {
	struct block_cache *blocks;
	struct locator *locator;
	/*
	 * The current block. BLOCK_UNLINKED means that @address is known but has not been looked
	 * up, and BLOCK_UNKNOWN that the address is unknown.
	 */
	u32 block;
	u64 address;
	u32 source; /* the block whose indirect branch awaits its target, or BLOCK_UNKNOWN */
	struct mapped_code mapped; /* the code that holds @block */
	struct mapped_code previous; /* the code before that, where a library call will return */
};

/* Forgets the current address. Atoms are ignored until the next address packet. */
void fast_lose_track(struct fast_decoder *fast);
/* Logs the indirect branch that would otherwise be logged with the next atom, if there is one. */
void fast_settle(struct fast_decoder *fast);
/* Counts the indirect branch that would otherwise be counted with the next atom, if there is one. */
void fast_hand_over(struct fast_decoder *fast);
/* Must be called when the thread's mappings may have changed. */
void fast_forget_mappings(struct fast_decoder *fast);
/* Must be called when another thread starts to run. */
void fast_forget_thread(struct fast_decoder *fast);

/* Decodes one packet from packet_scan(). The caller must first apply the packet's context. */
void fast_take(struct fast_decoder *fast, const struct scanner *scanner,
	       const struct packet *packet);

/* The rest of this file is for fast_segments.c. */

/*
 * Looks up the block at the current address, and counts the indirect branch that led there. Returns
 * false if no code is mapped at the address.
 */
bool fast_enter_block(struct fast_decoder *fast);
void fast_enter_block_or_count_loss(struct fast_decoder *fast);
/*
 * Follows the atoms of @packets, and adds to @instructions. Returns whether all of their edges are now
 * linked.
 */
bool fast_follow_packets(struct fast_decoder *fast, u64 packets, u64 *instructions);

static inline void fast_go_to(struct fast_decoder *fast, u64 address)
{
	fast->block = BLOCK_UNLINKED;
	fast->address = address;
}

static inline bool starts_instruction(struct mapped_code mapped, u64 address)
{
	return mapped_code_contains(mapped, address) &&
	       mapped_code_contains(mapped, address + A64_SIZE - 1) && !(address % A64_SIZE);
}

static inline struct mapped_code fast_find_other_mapping(struct fast_decoder *fast, u64 address)
{
	return starts_instruction(fast->previous, address) ?
		       fast->previous :
		       locator_find(fast->locator, address, true);
}

static inline bool fast_change_mapping(struct fast_decoder *fast, struct mapped_code mapped)
{
	if (!mapped.size)
		return false;
	fast->previous = fast->mapped;
	fast->mapped = mapped;
	return true;
}

#endif /* DECODE_FAST_H */
