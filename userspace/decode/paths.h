/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table of the paths that the fast path has followed: from one instruction, through up to seven atom
 * packets, and on to the address that the trace gave next. A repeat of a path only increments its
 * count.
 */
#ifndef DECODE_PATHS_H
#define DECODE_PATHS_H

#include "util/hash.h"

/* The index is at most an eighth full, because each collision is a mispredicted branch. */
#define PATH_INDEX_BITS 18
#define PATHS_MAX BIT(PATH_INDEX_BITS - 3)

struct cached_path {
	u64 ends; /* from path_ends() */
	u64 packets; /* in the form that atoms_join() takes */
	u32 first; /* the block at the start */
	u32 block; /* the block at the target or, with no target, after the last atom */
	u32 source; /* the block whose indirect branch is the last atom, or BLOCK_UNKNOWN */
	u16 length; /* in instructions */
	u16 count; /* repeats that have not yet been added to the path's edges */
};

struct path_table {
	struct cached_path *entries; /* the first has no packets, so it matches no path */
	u16 *index; /* an open-addressing table of positions in @entries */
	u32 *sequences; /* for each entry, the number of its sequence, or 0 if it has none yet */
	size_t len;
};

/* @start and @target are keys of instructions: see struct code. @target is 0 if there is none. */
static inline u64 path_ends(u32 start, u32 target)
{
	return (u64)start << 32 | target;
}

static inline u32 path_start(u64 ends)
{
	return ends >> 32;
}

static inline u32 path_target(u64 ends)
{
	return ends;
}

static inline size_t path_hash(u64 ends, u64 packets)
{
	return hash_64(ends + packets, PATH_INDEX_BITS);
}

/* Returns NULL if the table does not have the path. */
static inline struct cached_path *path_table_find(const struct path_table *paths, u64 ends,
						  u64 packets)
{
	for (size_t i = path_hash(ends, packets);; i = (i + 1) % BIT(PATH_INDEX_BITS)) {
		struct cached_path *path = &paths->entries[paths->index[i]];

		if (likely(path->ends == ends && path->packets == packets))
			return path;
		if (path == paths->entries)
			return NULL;
	}
}

static inline u32 *path_table_sequence(const struct path_table *paths,
				       const struct cached_path *path)
{
	return &paths->sequences[path - paths->entries];
}

/* The table must have room, and must not have @path yet. */
static inline void path_table_add(struct path_table *paths, const struct cached_path *path)
{
	size_t i = path_hash(path->ends, path->packets);

	while (paths->index[i])
		i = (i + 1) % BIT(PATH_INDEX_BITS);
	paths->index[i] = paths->len;
	paths->sequences[paths->len] = 0;
	paths->entries[paths->len++] = *path;
}

static inline void path_table_reset(struct path_table *paths)
{
	memset(paths->index, 0, BIT(PATH_INDEX_BITS) * sizeof(*paths->index));
	paths->entries[0] = (struct cached_path){};
	paths->len = 1;
}

#endif /* DECODE_PATHS_H */
