/* SPDX-License-Identifier: GPL-2.0 */
/* Finds what an address space held at one address and one time, however often that has changed. */
#ifndef INPUT_PIECES_H
#define INPUT_PIECES_H

#include "input/region.h"

/* A region, with the times at which it was mapped and unmapped. */
struct piece {
	u64 mapped_at; /* must be first */
	u64 unmapped_at;
	u64 max_unmapped_at; /* over the subtree whose root is this piece */
	struct region region;
};

/* @pieces are those of one space, sorted by mapped_at. They must outlive the index. */
struct piece_index *piece_index_new(const GArray *pieces);
void piece_index_free(struct piece_index *index);
/* Returns NULL if nothing was mapped. */
const struct region *piece_index_find(const struct piece_index *index, u64 address, u64 time);

/* Each element of @sorted starts with a u64. Returns how many of those are at most @limit. */
guint count_up_to(const GArray *sorted, u64 limit);

#endif /* INPUT_PIECES_H */
