// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind_step.h"

#include <dwarf.h>

#define WORD sizeof(u64)
#define EXPRESSION_DEPTH_MAX 16
/* Where an arm64 struct rt_sigframe has x0. After x30 come the stack pointer and the PC. */
#define A64_SIGNAL_REGISTERS 312
#define A64_SIGNAL_PC (A64_SP + 1)
#define A64_PLT_PUSH_SIZE (2 * WORD)
/* The registers that a callee preserves, if its rules do not mention them. */
#define A64_PRESERVED 0x7ff80000 /* x19 to x30 */
#define X86_64_PRESERVED 0xf048 /* rbx, rbp, and r12 to r15 */

static int sp_number(const struct unwind_state *state)
{
	return state->is_a64 ? A64_SP : X86_64_SP;
}

static int fp_number(const struct unwind_state *state)
{
	return state->is_a64 ? A64_FP : X86_64_FP;
}

static bool read_word(const struct unwind_state *state, u64 address, u64 *value)
{
	u64 offset = address - state->stack_start;

	if (offset >= state->stack_size || state->stack_size - offset < WORD)
		return false;
	memcpy(value, state->stack + offset, WORD);
	*value = le64toh(*value);
	return true;
}

static bool get_register(const struct unwind_state *state, u64 number, u64 *value)
{
	/* The rules of an x86-64 PLT stub use the PC, which comes after the other registers. */
	if (!state->is_a64 && number == 16) {
		*value = state->pc;
		return true;
	}
	if (number >= PROFCOLLECT_REGISTERS || !(state->known & BIT(number)))
		return false;
	*value = state->registers[number];
	return true;
}

static void set_register(struct unwind_state *state, int number, u64 value)
{
	state->registers[number] = value;
	state->known |= BIT(number);
}

/* Returns false unless @op pushes a value without using the stack. */
static bool evaluate_operand(const struct unwind_state *state, const Dwarf_Op *op, u64 top,
			     u64 *value)
{
	bool is_known = true;

	*value = 0;
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		*value = top;
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = op->atom - DW_OP_lit0;
		break;
	case DW_OP_const1u ... DW_OP_consts:
		*value = op->number;
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		is_known = get_register(state, op->atom - DW_OP_breg0, value);
		*value += op->number;
		break;
	case DW_OP_bregx:
		is_known = get_register(state, op->number, value);
		*value += op->number2;
		break;
	default:
		return false;
	}
	return is_known;
}

static bool evaluate_binary(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

/* Knows the operations that compilers and C libraries use in rules. @top is the frame's CFA. */
static bool evaluate(const struct unwind_state *state, const Dwarf_Op *ops, size_t length, u64 top,
		     u64 *result)
{
	u64 stack[EXPRESSION_DEPTH_MAX];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + length; op++) {
		if (depth < ARRAY_SIZE(stack) && evaluate_operand(state, op, top, &stack[depth]))
			depth++;
		else if (depth && op->atom == DW_OP_plus_uconst)
			stack[depth - 1] += op->number;
		else if (depth > 1 &&
			 evaluate_binary(op->atom, &stack[depth - 2], stack[depth - 1]))
			depth--;
		else if (!depth || op->atom != DW_OP_deref ||
			 !read_word(state, stack[depth - 1], &stack[depth - 1]))
			return false;
	}
	if (depth)
		*result = stack[depth - 1];
	return depth;
}

static bool find_top(const struct unwind_state *state, Dwarf_Frame *rules, u64 *top)
{
	Dwarf_Op *ops;
	size_t length;
	s64 offset;

	/* The code before this frame had no rules, but the frame pointer still locates the frame. */
	if (state->sp_is_guess && unwind_saved_at(rules, fp_number(state), &offset) &&
	    get_register(state, fp_number(state), top)) {
		*top -= offset;
		return true;
	}
	return !dwarf_frame_cfa(rules, &ops, &length) && evaluate(state, ops, length, 0, top);
}

enum recovery { RECOVERED, UNDEFINED, UNREADABLE };

static enum recovery recover(const struct unwind_state *state, Dwarf_Frame *rules, int number,
			     u64 top, u64 *value)
{
	Dwarf_Op space[3], *ops;
	size_t length;
	bool found;

	if (dwarf_frame_register(rules, number, space, &ops, &length))
		return UNREADABLE;
	if (!length && ops)
		return UNDEFINED;
	if (!length)
		found = get_register(state, number, value);
	else if (length == 1 && ops->atom == DW_OP_regx)
		found = get_register(state, ops->number, value);
	else if (ops[length - 1].atom == DW_OP_stack_value)
		found = evaluate(state, ops, length - 1, top, value);
	else
		found = evaluate(state, ops, length, top, value) && read_word(state, *value, value);
	return found ? RECOVERED : UNREADABLE;
}

/* Makes @caller the state, unless the stack would not move towards its start. */
static enum unwind_result advance(struct unwind_state *state, const struct unwind_state *caller)
{
	u64 old = state->registers[sp_number(state)], new = caller->registers[sp_number(state)];

	if (!caller->pc)
		return UNWIND_OUTERMOST;
	/* A signal handler may have a stack of its own. */
	if (!caller->interrupted && (new < old || (new == old && !state->interrupted)))
		return UNWIND_FAILED;
	*state = *caller;
	return UNWIND_CALLER;
}

enum unwind_result unwind_plt_push(struct unwind_state *state)
{
	struct unwind_state caller = *state;

	caller.interrupted = false;
	caller.registers[A64_SP] += A64_PLT_PUSH_SIZE;
	return get_register(state, A64_LR, &caller.pc) ? advance(state, &caller) : UNWIND_FAILED;
}

enum unwind_result unwind_by_rules(struct unwind_state *state, Dwarf_Frame *rules)
{
	const u32 preserved = state->is_a64 ? A64_PRESERVED : X86_64_PRESERVED;
	struct unwind_state caller = *state;
	int return_column = dwarf_frame_info(rules, NULL, NULL, &caller.interrupted);
	bool omits_push = state->is_a64 && unwind_rules_omit_plt_push(rules);
	enum recovery recovery;
	u64 top, sp, value;

	if (!find_top(state, rules, &top))
		return UNWIND_FAILED;
	sp = top + (omits_push ? A64_PLT_PUSH_SIZE : 0);
	/* The last instruction of the entry point comes after the two words have been popped. */
	if (omits_push && sp == state->registers[A64_SP])
		recovery = get_register(state, A64_LR, &caller.pc) ? RECOVERED : UNREADABLE;
	else
		recovery = recover(state, rules, return_column, top, &caller.pc);
	if (recovery != RECOVERED)
		return recovery == UNDEFINED ? UNWIND_OUTERMOST : UNWIND_FAILED;

	caller.known = 0;
	for (int i = 0; i < (state->is_a64 ? A64_SP : 16); i++) {
		if (!caller.interrupted && !(preserved & BIT(i)))
			continue;
		recovery = recover(state, rules, i, top, &value);
		/* libdw calls rbx undefined by default, and an epilogue leaves rules behind. */
		if (recovery == RECOVERED || ((recovery == UNDEFINED || state->interrupted) &&
					      get_register(state, i, &value)))
			set_register(&caller, i, value);
	}
	set_register(&caller, sp_number(state), sp);
	caller.sp_is_guess = false;
	return advance(state, &caller);
}

enum unwind_result unwind_frameless(struct unwind_state *state)
{
	struct unwind_state caller = *state;

	caller.interrupted = false;
	/* A64 code without a frame record may still have taken some of the stack. */
	caller.sp_is_guess = state->is_a64;
	if (state->is_a64)
		return get_register(state, A64_LR, &caller.pc) ? advance(state, &caller) :
								 UNWIND_FAILED;
	caller.registers[X86_64_SP] += WORD;
	return read_word(state, state->registers[X86_64_SP], &caller.pc) ? advance(state, &caller) :
									   UNWIND_FAILED;
}

enum unwind_result unwind_by_frame_pointer(struct unwind_state *state)
{
	struct unwind_state caller = *state;
	u64 record, saved;

	if (!get_register(state, fp_number(state), &record))
		return UNWIND_FAILED;
	if (!read_word(state, record, &saved) || !read_word(state, record + WORD, &caller.pc))
		return UNWIND_FAILED;
	caller.known = 0;
	set_register(&caller, fp_number(state), saved);
	set_register(&caller, sp_number(state), record + 2 * WORD);
	caller.interrupted = false;
	/* An A64 frame record may be anywhere in its frame. */
	caller.sp_is_guess = state->is_a64;
	return advance(state, &caller);
}

enum unwind_result unwind_signal_frame(struct unwind_state *state)
{
	u64 saved = state->registers[A64_SP] + A64_SIGNAL_REGISTERS, record, fp, link;
	struct unwind_state caller = *state;

	if (!state->is_a64 || !read_word(state, saved + A64_SIGNAL_PC * WORD, &caller.pc))
		return UNWIND_FAILED;
	for (int i = 0; i < PROFCOLLECT_REGISTERS; i++)
		if (!read_word(state, saved + i * WORD, &caller.registers[i]))
			return UNWIND_FAILED;
	/* The kernel enters a handler with a frame record that repeats x29 and x30. */
	if (!get_register(state, A64_FP, &record) || record <= saved + A64_SIGNAL_PC * WORD ||
	    !read_word(state, record, &fp) || !read_word(state, record + WORD, &link) ||
	    fp != caller.registers[A64_FP] || link != caller.registers[A64_LR])
		return UNWIND_FAILED;
	caller.known = UINT32_MAX;
	caller.interrupted = true;
	caller.sp_is_guess = false;
	return advance(state, &caller);
}

bool unwind_link_is_unsaved(const struct unwind_state *state)
{
	u64 record, saved;

	return state->is_a64 &&
	       !(get_register(state, A64_FP, &record) && read_word(state, record + WORD, &saved) &&
		 saved == state->registers[A64_LR]);
}
