/* SPDX-License-Identifier: GPL-2.0 */
/* Symbolized call stacks, from which every output of stacks is written. */
#ifndef SYMBOLS_NAMED_STACKS_H
#define SYMBOLS_NAMED_STACKS_H

#include "profile/stacks.h"
#include "symbols/leaf.h"
#include "symbols/symbolizer.h"

/* The symbols of one struct site. */
struct named_site {
	const struct image *image; /* NULL unless the site is code in a binary that was found */
	u64 address; /* a link-time address if @image contains the site, otherwise a file offset */
	/* Of struct frame, innermost inlined function first. Empty for a process or a thread. */
	GArray *frames;
	enum leaf_frame leaf_frame;
	bool follows_call; /* the site could be a return address */
};

struct named_stacks {
	struct stacks *stacks; /* every SITE_LINK node that remains here is a real caller */
	struct named_site *sites; /* indexed like @stacks->sites */
	GStringChunk *strings; /* stores the frames' function names and file names */
	u32 missing_frames; /* the index of the site STACKS_MISSING_FRAMES */
	bool counts_instructions; /* the stacks come from trace, and WEIGHT_SAMPLES is instructions */
};

/*
 * Returns a symbolized copy of @stacks, which points to images that @images owns. Code that
 * has no symbol is named after its binary, in brackets.
 */
struct named_stacks *named_stacks_new(const struct stacks *stacks, struct images *images);
/* Does the same, and frees @stacks, so that a large tree does not stay in memory twice. */
struct named_stacks *named_stacks_take(struct stacks *stacks, struct images *images);
void named_stacks_free(struct named_stacks *named);
/*
 * Makes the strings of @site's frames last as long as @named. If there are no frames, adds one that
 * is named after @binary.
 */
void named_site_finish(struct named_stacks *named, struct named_site *site,
		       const struct binary *binary);
/* Returns how many samples have a stack with missing frames, or one that is cut very short. */
u64 named_stacks_count_broken(const struct named_stacks *named);

static inline const struct named_site *named_site_of(const struct named_stacks *named, u32 node)
{
	return &named->sites[stacks_node(named->stacks, node)->site];
}

#endif /* SYMBOLS_NAMED_STACKS_H */
