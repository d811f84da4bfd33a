/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Serialises call stacks for a stored profile. Stacks are stored by process name, without
 * PIDs, threads or times, so their size depends on the code that ran and not on how long it
 * ran.
 */
#ifndef PROFILE_STORED_STACKS_H
#define PROFILE_STORED_STACKS_H

#include "profile/stacks.h"

/* This bounds the profiles in the data directory, and not those that "inject" writes. */
#define STORED_NODES_MAX (1 << 20)

/*
 * Returns a packed Stacks message, for the caller to free. Equal stacks give equal bytes, in
 * whatever order they were added. If the tree has more than @max_nodes nodes, its rarest
 * subtrees are replaced by a "[rare]" frame. In calling contexts, each count weighs as much as a
 * node, and the rarest contexts become one "[rare]" context in each process, so no count is lost.
 * Adds the number of nodes that this has saved to @nr_pruned.
 */
GByteArray *stacks_pack(const struct stacks *stacks, u32 max_nodes, u64 *nr_pruned);
/*
 * Parses @data and adds its stacks to *@stacks, which is allocated if NULL. Returns false,
 * with no message, if @data is malformed.
 */
bool stacks_unpack(struct stacks **stacks, const u8 *data, size_t size);
/* Does the same for calling contexts. */
bool contexts_unpack(struct stacks **contexts, const u8 *data, size_t size);

#endif /* PROFILE_STORED_STACKS_H */
