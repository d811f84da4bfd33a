/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what a decoder found into counts, and counts what cannot be attributed. */
#ifndef LOAD_TALLY_H
#define LOAD_TALLY_H

#include "decode/code.h"
#include "load/load.h"

/* One thread's share of a capture. */
struct tally {
	const struct load_options *options;
	const struct capture *capture;
	struct codes *codes;
	struct profile *profile;
	GHashTable *threads; /* a set of struct thread_total */
	const struct binary *last_binary; /* to save looking it up */
	struct binary_profile *last_entry;
};

void tally_init(struct tally *tally, const struct load_options *options,
		const struct capture *capture, struct codes *codes);
/* Moves everything from @other. */
void tally_merge(struct tally *tally, struct tally *other);
void tally_clear(struct tally *tally);

/* Where to add up @thread's instructions. */
u64 *tally_thread(struct tally *tally, const struct thread *thread);

static inline void tally_loss(struct tally *tally, enum loss loss)
{
	tally->profile->totals.lost[loss]++;
}

/* An address is not in a binary, as @view and @region show. Either may be NULL. */
void tally_unplaced(struct tally *tally, const struct view *view, const struct region *region);
/* It is, and yet there is no code for it. @err is that of images_find(). */
void tally_unreadable(struct tally *tally, int err);

/* For speed alone: makes room for the counts of so many blocks of @code. */
void tally_expect(struct tally *tally, const struct code *code, size_t nr_blocks);

/* These take offsets in @code. A direct branch may leave it. */
void tally_range(struct tally *tally, const struct code *code, enum count_kind kind, u64 first,
		 u64 last, u64 instructions, u64 count);
void tally_direct(struct tally *tally, const struct code *code, u64 from, u64 to, u64 count);
/* @target is NULL if it is not known. */
void tally_indirect(struct tally *tally, const struct code *code, u64 from,
		    const struct code *target, u64 to, u64 count);

#endif /* LOAD_TALLY_H */
