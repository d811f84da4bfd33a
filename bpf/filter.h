/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of the deterministic automaton that the filter program walks.
 *
 * Bytes that the regular expression treats alike share a class. The state that follows a byte is in
 * cell "state * nr_classes + classes[byte]". A walk ends in FILTER_REJECT or FILTER_ACCEPT, at the
 * latest on the terminating NUL of the path.
 */
#ifndef BPF_FILTER_H
#define BPF_FILTER_H

#include <linux/types.h>

enum { FILTER_REJECT, FILTER_ACCEPT, FILTER_START };

/* An array map pads each value to 8 bytes, so one value holds a block of 2-byte cells. */
#define FILTER_BLOCK_CELLS 256

struct filter_block {
	__u16 next[FILTER_BLOCK_CELLS];
};

#endif /* BPF_FILTER_H */
