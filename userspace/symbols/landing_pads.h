/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that a binary's .eh_frame describes, and the landing pads at which they catch
 * exceptions or clean up. A stripped binary has these too. All addresses are link-time.
 */
#ifndef SYMBOLS_LANDING_PADS_H
#define SYMBOLS_LANDING_PADS_H

#include "symbols/search.h"

struct landing_pads;

/* Never fails. A binary that is not found, or whose tables are damaged, has fewer entries. */
struct landing_pads *landing_pads_read(struct images *images, const struct binary *binary);
void landing_pads_free(struct landing_pads *pads);

/* Returns the start of the function, or part of a function, that holds @address, or 0. */
u64 landing_pads_function(const struct landing_pads *pads, u64 address);
/* Returns where an exception lands that passes through the call at @address, or 0. */
u64 landing_pads_find(const struct landing_pads *pads, u64 address);

#endif /* SYMBOLS_LANDING_PADS_H */
