/* SPDX-License-Identifier: GPL-2.0 */
/* Computes the registers of a caller from those of its callee, and a copy of the stack. */
#ifndef SYMBOLS_UNWIND_STEP_H
#define SYMBOLS_UNWIND_STEP_H

#include "symbols/unwind.h"
#include "uapi/profcollect_record.h"

struct unwind_state {
	bool is_a64; /* otherwise the code is x86-64 */
	const u8 *stack;
	u64 stack_start;
	size_t stack_size;

	u64 pc;
	u64 registers[PROFCOLLECT_REGISTERS]; /* by DWARF number */
	u32 known; /* a bit for each register */
	bool interrupted; /* @pc is where a sample or a signal came, and not a return address */
	bool sp_is_guess; /* the real stack pointer may be higher */
};

enum unwind_result { UNWIND_CALLER, UNWIND_OUTERMOST, UNWIND_FAILED };

/* Each of these changes @state only if it returns UNWIND_CALLER. */

/* @rules are those for @state->pc. */
enum unwind_result unwind_by_rules(struct unwind_state *state, Dwarf_Frame *rules);
/* For a function that has made no call and has no frame record. */
enum unwind_result unwind_frameless(struct unwind_state *state);
/* For A64 code that has pushed two words in a PLT header, and has changed nothing else. */
enum unwind_result unwind_plt_push(struct unwind_state *state);
enum unwind_result unwind_by_frame_pointer(struct unwind_state *state);
/* Fails unless an arm64 signal frame is at the stack pointer. Its trampoline has no rules. */
enum unwind_result unwind_signal_frame(struct unwind_state *state);

/* Whether the link register of A64 code differs from the return address in the frame record. */
bool unwind_link_is_unsaved(const struct unwind_state *state);

#endif /* SYMBOLS_UNWIND_STEP_H */
