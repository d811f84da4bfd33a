/* SPDX-License-Identifier: GPL-2.0 */
/* What fast.c, which follows atoms one by one, shares with fast_segments.c. */
#ifndef DECODE_FAST_INTERNAL_H
#define DECODE_FAST_INTERNAL_H

#include "decode/fast.h"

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

static inline void go_to(struct fast_decoder *fast, u64 address)
{
	fast->block = BLOCK_UNLINKED;
	fast->address = address;
}

static inline bool starts_instruction(struct mapped_code mapped, u64 address)
{
	return mapped_code_contains(mapped, address) &&
	       mapped_code_contains(mapped, address + A64_SIZE - 1) && !(address % A64_SIZE);
}

static inline struct mapped_code find_other_mapping(struct fast_decoder *fast, u64 address)
{
	return starts_instruction(fast->previous, address) ?
		       fast->previous :
		       locator_find(fast->locator, address, true);
}

static inline bool change_mapping(struct fast_decoder *fast, struct mapped_code mapped)
{
	if (!mapped.size)
		return false;
	fast->previous = fast->mapped;
	fast->mapped = mapped;
	return true;
}

#endif /* DECODE_FAST_INTERNAL_H */
