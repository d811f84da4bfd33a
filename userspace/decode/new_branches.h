/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Branch instructions that are newer than the installed OpenCSD may be. OpenCSD would walk past
 * such a branch, and apply its atom to a later one. So the code that OpenCSD reads has each of them
 * replaced by an older branch with the same size, condition and target.
 */
#ifndef DECODE_NEW_BRANCHES_H
#define DECODE_NEW_BRANCHES_H

#include "util/util.h"

/* @code is a copy of A64 code, from the start of an instruction. */
void replace_new_a64_branches(u8 *code, size_t size);
/*
 * @code is a copy of an M-profile CPU's T32 code, from the start of an instruction. Returns how many
 * of the bytes OpenCSD may have. It then has to ask again at each later place that looks like a new
 * branch, because only OpenCSD knows whether an instruction starts there.
 */
size_t replace_new_t32_branches(u8 *code, size_t size);

#endif /* DECODE_NEW_BRANCHES_H */
