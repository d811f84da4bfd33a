/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the cause under which an address that cannot be attributed is counted. */
#ifndef DECODE_LOSSES_H
#define DECODE_LOSSES_H

#include "input/capture.h"

/*
 * For an address that is in no binary. @view is NULL if the thread is unknown, and @region is NULL
 * if no mapping holds the address.
 */
static inline enum loss loss_outside_binaries(const struct view *view, const struct region *region)
{
	if (region)
		return region->kind == REGION_NAMELESS ? LOSS_NAMELESS : LOSS_AMBIGUOUS;
	return view ? LOSS_UNMAPPED : LOSS_UNKNOWN_THREAD;
}

/* For an address in a binary whose code cannot be followed. @err comes from images_find(). */
static inline enum loss loss_within_binary(int err)
{
	if (!err)
		return LOSS_INCONSISTENT;
	return err == -ESTALE ? LOSS_MISMATCHED_BINARY : LOSS_MISSING_BINARY;
}

#endif /* DECODE_LOSSES_H */
