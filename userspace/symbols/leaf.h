/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds out whether a sampled function has set up a frame record. If it has not, a walk of the
 * frame pointers skips its caller.
 */
#ifndef SYMBOLS_LEAF_H
#define SYMBOLS_LEAF_H

#include "symbols/unwind.h"

enum leaf_frame {
	LEAF_UNKNOWN,
	/* The return address is still in the link register or, on x86-64, on top of the stack. */
	LEAF_FRAMELESS,
	LEAF_HAS_RECORD,
	/* The return address has been saved, but the code does not keep a frame pointer. */
	LEAF_OMITS_RECORD,
};

/* @address is a link-time address in @image, whose tables @unwind has. */
enum leaf_frame leaf_frame_at(const struct image *image, struct unwind *unwind, u64 address);
/* Whether a call instruction could end at the link-time @return_address. */
bool follows_call(const struct image *image, u64 return_address);
/*
 * Whether the link-time @address is in the rest of an A64 PLT header after its push, or is the
 * first instruction that the header jumps to. No rule there describes the push.
 */
bool follows_plt_push(const struct image *image, struct unwind *unwind, u64 address);

#endif /* SYMBOLS_LEAF_H */
