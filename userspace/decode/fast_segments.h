/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the fast path that takes segments. It follows the atoms of a new path, and caches the
 * path, so that a repeat needs only one lookup.
 */
#ifndef DECODE_FAST_SEGMENTS_H
#define DECODE_FAST_SEGMENTS_H

#include "decode/fast.h"

/* The trace must have given a context. A decoder's log must not need the next address. */
void fast_take_segments(struct fast_decoder *fast, const struct segments *segments);

#endif /* DECODE_FAST_SEGMENTS_H */
