/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what a sample holds of the user stack into a list of frames. */
#ifndef LOAD_USER_STACK_H
#define LOAD_USER_STACK_H

#include "input/samples.h"
#include "symbols/search.h"

struct user_frame {
	u64 address; /* inside the call, unless a sample or a signal interrupted the frame */
	const struct region *region; /* NULL if no code was mapped there */
	enum site_kind kind; /* how the frame was found: SITE_CODE, SITE_LINK or SITE_UNWOUND */
};

struct user_stack {
	/* Innermost first. There is room for a link frame beside a full stack. */
	struct user_frame frames[PROFCOLLECT_STACK_MAX + 1];
	size_t depth;
	bool truncated; /* the outermost frames are missing */
};

/* Keeps the unwind tables of the binaries that it has met. Only one thread may use it. */
struct unwinder {
	struct images *images;
	/* Returns the region at @address in the current sample's process, or NULL. */
	const struct region *(*region_at)(void *context, u64 address);
	void *context;
	GHashTable *tables; /* private, and NULL at first: struct binary -> struct unwind */
};

/* @sample must have a user stack. A copy of that stack is unwound, if @sample has one. */
void user_stack_of(struct unwinder *unwinder, const struct sample *sample,
		   struct user_stack *stack);
void unwinder_clear(struct unwinder *unwinder);

/* Whether @region has a file to read. The vDSO has only a name. */
bool region_has_file(const struct region *region);

#endif /* LOAD_USER_STACK_H */
