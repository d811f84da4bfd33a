// SPDX-License-Identifier: GPL-2.0
/*
 * Unwind tables may be missing, as for PLT stubs and assembly, and are often a few instructions
 * late in a prologue or an epilogue. So A64 code is read first, to see what it does next with the
 * link register.
 */
#include "symbols/leaf.h"

#include <dwarf.h>
#include <elf.h>

#include "profile/a64.h"

#define SCAN_INSTRUCTIONS_MAX 512
#define SCAN_BRANCHES_MAX 32
#define A64_PLT_PUSH 0xa9bf7bf0 /* stp x16, x30, [sp, #-16]! */
#define A64_PLT_HEADER_REST 4 /* adrp, ldr, add and br */
#define A64_HINT 0xd503201f
#define A64_HINT_MASK 0xfffff01f /* all but the number of the hint */

static const u8 *code_at(const struct image *image, u64 address, size_t size)
{
	const struct segment *segment = image_segment_at(image, address);

	if (!segment || segment->size - (address - segment->address) < size)
		return NULL;
	return segment->code + (address - segment->address);
}

/* Returns LEAF_UNKNOWN if the instruction @word shows nothing. */
static enum leaf_frame a64_frame_before(u32 word)
{
	const u32 first = word & 31, second = word >> 10 & 31, base = word >> 5 & 31;
	bool is_pair = (word & 0xfe000000) == 0xa8000000,
	     is_single = (word & 0xfe800000) == 0xf8000000;

	if (a64_branch(word, false) && a64_flow_kind(word) == FLOW_CALL)
		return LEAF_HAS_RECORD;
	/* A return, or the jump through x16 or x17 that ends a PLT stub or a tail call. */
	if (word == 0xd65f03c0 || (word & 0xfffffbff) == 0xd65f0bff ||
	    (word & 0xffffffdf) == 0xd61f0200)
		return LEAF_FRAMELESS;
	if ((word & 0xffc003ff) == 0x910003fd) /* add x29, sp, #N */
		return LEAF_FRAMELESS;
	if (base == A64_SP &&
	    ((is_pair && (first == A64_LR || second == A64_LR)) || (is_single && first == A64_LR)))
		return word & BIT(22) ? LEAF_HAS_RECORD : LEAF_FRAMELESS; /* a load, or a store */
	return LEAF_UNKNOWN;
}

static bool a64_ends_path(u32 word)
{
	return a64_is_indirect(word) || (word & 0xffe0001f) == 0xd4200000 || /* BRK */
	       !(word >> 16); /* UDF */
}

static bool contains(const u64 *addresses, size_t count, u64 address)
{
	for (size_t i = 0; i < count; i++)
		if (addresses[i] == address)
			return true;
	return false;
}

/* Follows the paths from @address until one of them shows where the return address is. */
static enum leaf_frame a64_scan_ahead(const struct image *image, u64 address)
{
	u64 starts[SCAN_BRANCHES_MAX] = { address };
	size_t nr_starts = 1, budget = SCAN_INSTRUCTIONS_MAX;

	for (size_t i = 0; i < nr_starts; i++) {
		const u8 *code;

		for (address = starts[i]; budget && (code = code_at(image, address, A64_SIZE));
		     address += A64_SIZE, budget--) {
			u32 word = a64_read(code);
			enum leaf_frame frame = a64_frame_before(word);
			enum branch branch = a64_branch(word, false);
			u64 target = address + a64_branch_offset(word);

			if (frame)
				return frame;
			if ((branch == BRANCH_ALWAYS || branch == BRANCH_CONDITIONAL) &&
			    nr_starts < ARRAY_SIZE(starts) && !contains(starts, nr_starts, target))
				starts[nr_starts++] = target;
			if (branch == BRANCH_ALWAYS || a64_ends_path(word))
				break;
		}
	}
	return LEAF_UNKNOWN;
}

static enum leaf_frame a64_frame_by_rules(Dwarf_Frame *rules)
{
	s64 link, frame_pointer;

	if (!unwind_saved_at(rules, A64_LR, &link)) {
		Dwarf_Op space[3], *rule;
		size_t length;
		bool is_live = !dwarf_frame_register(rules, A64_LR, space, &rule, &length) &&
			       !length && !rule;

		return is_live ? LEAF_FRAMELESS : LEAF_HAS_RECORD;
	}
	return unwind_saved_at(rules, A64_FP, &frame_pointer) &&
			       frame_pointer + (s64)sizeof(u64) == link ?
		       LEAF_HAS_RECORD :
		       LEAF_OMITS_RECORD;
}

static enum leaf_frame x86_64_frame_by_rules(Dwarf_Frame *rules)
{
	Dwarf_Op *top;
	size_t length;
	s64 offset;

	/* A PLT stub has a longer expression. */
	if (dwarf_frame_cfa(rules, &top, &length) || length != 1 || top->atom != DW_OP_bregx)
		return LEAF_UNKNOWN;
	if (top->number != X86_64_SP)
		return LEAF_HAS_RECORD;
	if (top->number2 == sizeof(u64))
		return LEAF_FRAMELESS;
	/* The instruction after "push %rbp" sets the frame pointer. */
	return top->number2 == 2 * sizeof(u64) && unwind_saved_at(rules, X86_64_FP, &offset) ?
		       LEAF_HAS_RECORD :
		       LEAF_OMITS_RECORD;
}

enum leaf_frame leaf_frame_at(const struct image *image, struct unwind *unwind, u64 address)
{
	bool is_a64 = image->machine == EM_AARCH64;
	enum leaf_frame by_code = is_a64 ? a64_scan_ahead(image, address) : LEAF_UNKNOWN, by_rules;
	Dwarf_Frame *rules = by_code == LEAF_FRAMELESS ? NULL : unwind_rules(unwind, address);

	if (!rules || !(is_a64 || image->machine == EM_X86_64))
		return by_code;
	by_rules = is_a64 ? a64_frame_by_rules(rules) : x86_64_frame_by_rules(rules);
	/* Go keeps frame pointers, but leaves them out of its .debug_frame. */
	if (by_rules == LEAF_OMITS_RECORD)
		return unwind_rules_are_complete(unwind, address) ? by_rules : LEAF_HAS_RECORD;
	return by_code ?: by_rules;
}

bool follows_call(const struct image *image, u64 return_address)
{
	const u8 *code;

	if (image->machine == EM_AARCH64) {
		code = code_at(image, return_address - A64_SIZE, A64_SIZE);
		return code && a64_branch(a64_read(code), false) &&
		       a64_flow_kind(a64_read(code)) == FLOW_CALL;
	}
	/* On x86-64, a direct call has 5 bytes, and an indirect call has 2 to 7. */
	for (size_t size = 2; size <= 7; size++) {
		code = code_at(image, return_address - size, size);
		if (code && ((size == 5 && code[0] == 0xe8) ||
			     (code[0] == 0xff && (code[1] & 0x38) == 0x10)))
			return true;
	}
	return false;
}

static bool a64_is_in_plt_header(const struct image *image, u64 address)
{
	for (size_t i = 1; i <= A64_PLT_HEADER_REST; i++) {
		const u8 *code = code_at(image, address - i * A64_SIZE, A64_SIZE);

		if (!code || a64_branch(a64_read(code), false))
			return false;
		if (a64_read(code) == A64_PLT_PUSH)
			return true;
	}
	return false;
}

bool follows_plt_push(const struct image *image, struct unwind *unwind, u64 address)
{
	const u8 *code = code_at(image, address, A64_SIZE);
	Dwarf_Frame *next;

	if (image->machine != EM_AARCH64 || !code)
		return false;
	if (!unwind_rules(unwind, address))
		return a64_is_in_plt_header(image, address);
	/* The entry point starts with a hint, NOP or BTI, and its rule for x30 comes after that. */
	if ((a64_read(code) & A64_HINT_MASK) != A64_HINT)
		return false;
	next = unwind_rules(unwind, address + A64_SIZE);
	return next && unwind_rules_omit_plt_push(next);
}
