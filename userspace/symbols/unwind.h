/* SPDX-License-Identifier: GPL-2.0 */
/* Uses a binary's unwind tables (.eh_frame) to find the code that has no stack frame. */
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include "symbols/search.h"

/* Each struct unwind keeps a file open. */
struct unwind;

/* Returns NULL if @binary is not found, or has no unwind tables. */
struct unwind *unwind_open(struct images *images, const struct binary *binary);
void unwind_close(struct unwind *unwind);

/*
 * Whether, at the link-time @address, the return address is still where the call put it: in
 * the link register or, on x86-64, on top of the stack. The function then has no frame record,
 * so a walk of the frame pointers skips its caller. Returns false if @unwind is NULL.
 */
bool unwind_is_frameless(struct unwind *unwind, u64 address);

#endif /* SYMBOLS_UNWIND_H */
