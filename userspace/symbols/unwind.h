/* SPDX-License-Identifier: GPL-2.0 */
/* A binary's unwind tables, from .eh_frame and .debug_frame. All addresses are link-time. */
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include <elfutils/libdw.h>

#include "symbols/search.h"

/* The DWARF numbers of registers. */
enum { A64_FP = 29, A64_LR = 30, A64_SP = 31, X86_64_FP = 6, X86_64_SP = 7 };

/* Each struct unwind keeps up to two files open. Only one thread at a time may use it. */
struct unwind;

/* @images and @binary must outlive the result. A binary that is not found has no rules. */
struct unwind *unwind_open(struct images *images, const struct binary *binary);
void unwind_close(struct unwind *unwind);

/* Returns the rules for @address, which @unwind owns, or NULL. */
Dwarf_Frame *unwind_rules(struct unwind *unwind, u64 address);
/* Whether those rules come from .eh_frame, which describes every register that is saved. */
bool unwind_rules_are_complete(struct unwind *unwind, u64 address);
/* Returns whether @rules say that register @number is saved at *@offset from the frame's top. */
bool unwind_saved_at(Dwarf_Frame *rules, int number, s64 *offset);
/*
 * The header of an A64 PLT pushes x16 and the link register, and jumps to the dynamic linker for
 * lazy binding. The rules of glibc's entry point leave those two words out of its frame, and so put
 * the return address above the frame's top. Returns whether the A64 @rules are like that.
 */
bool unwind_rules_omit_plt_push(Dwarf_Frame *rules);

#endif /* SYMBOLS_UNWIND_H */
