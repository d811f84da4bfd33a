/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Recognises the A64 instructions that end a basic block. A trace unit emits an atom for each of
 * them.
 */
#ifndef PROFILE_A64_H
#define PROFILE_A64_H

#include <endian.h>

#include "profile/flow.h"

#define A64_SIZE 4
/*
 * In instructions. No compiler emits a longer basic block. Without a limit, damaged trace that
 * points into a large area of zeros would be very slow to decode.
 */
#define BLOCK_LENGTH_MAX 65536

enum branch {
	BRANCH_NONE,
	BRANCH_CONDITIONAL,
	BRANCH_ALWAYS,
	BRANCH_INDIRECT,
	BRANCH_BARRIER, /* has an atom, but always continues with the next instruction */
};

static inline u32 a64_read(const u8 *code)
{
	u32 word;

	memcpy(&word, code, sizeof(word));
	return le32toh(word);
}

/* CB, CBB and CBH, of FEAT_CMPBR. */
static inline bool a64_is_compare_and_branch(u32 word)
{
	return (word & 0x7e000000) == 0x74000000;
}

/* RETAASPPC and RETABSPPC, of FEAT_PAuth_LR. Their label is a modifier, and not the target. */
static inline bool a64_is_return_with_label(u32 word)
{
	return (word & 0xffc0001f) == 0x5500001f;
}

/* ERET, ERETAA and ERETAB. */
static inline bool a64_is_exception_return(u32 word)
{
	return word == 0xd69f03e0 || (word & 0xfffffbff) == 0xd69f0bff;
}

static inline bool a64_is_indirect(u32 word)
{
	return (word & 0xffdffc1f) == 0xd61f0000 || /* BR, BLR */
	       (word & 0xfffffc1f) == 0xd65f0000 || /* RET */
	       (word & 0xffdff800) == 0xd71f0800 || /* BRAA, BLRAA and their B forms */
	       (word & 0xffdff81f) == 0xd61f081f || /* BRAAZ, BLRAAZ and their B forms */
	       (word & 0xfffffbe0) == 0xd65f0be0 || /* RETAA, RETAASPPCR and their B forms */
	       (word & 0xfffffbff) == 0xd6ff03e0 || /* TEXIT */
	       a64_is_exception_return(word) || a64_is_return_with_label(word);
}

static inline bool a64_is_barrier(u32 word, bool waits)
{
	if (waits && ((word & 0xffffffdf) == 0xd503205f || (word & 0xffffffc0) == 0xd5031000))
		return true; /* WFE, WFI, WFET, WFIT */
	return (word & 0xfffff0ff) == 0xd50330df ||
	       (word & 0xffffffe0) == 0xd5233060; /* ISB, TSTART */
}

/* Classifies @word. @waits says that the trace unit also emits atoms for WFE and WFI. */
static inline enum branch a64_branch(u32 word, bool waits)
{
	if (likely((word & 0x1c000000) != 0x14000000))
		return BRANCH_NONE;
	if ((word & 0x7c000000) == 0x14000000)
		return BRANCH_ALWAYS;
	if ((word & 0x7c000000) == 0x34000000 || (word & 0xff000000) == 0x54000000 ||
	    a64_is_compare_and_branch(word))
		return BRANCH_CONDITIONAL;
	if (a64_is_indirect(word))
		return BRANCH_INDIRECT;
	return a64_is_barrier(word, waits) ? BRANCH_BARRIER : BRANCH_NONE;
}

/* Tells calls and returns from other branches. @word must be a branch. */
static inline enum flow_kind a64_flow_kind(u32 word)
{
	if ((word & 0xfc000000) == 0x94000000 || /* BL */
	    (word & 0xfeff0000) == 0xd63f0000) /* BLR, and its authenticating forms */
		return FLOW_CALL;
	if ((word & 0xffff0000) == 0xd65f0000 || /* RET, and its authenticating forms */
	    a64_is_return_with_label(word))
		return FLOW_RETURN;
	return FLOW_JUMP;
}

/* Returns the distance in bytes from a direct branch to its target. */
static inline s64 a64_branch_offset(u32 word)
{
	if ((word & 0x7c000000) == 0x14000000)
		return (s32)(word << 6) >> 4;
	if ((word & 0x7e000000) == 0x36000000)
		return (s64)((s32)(word << 13) >> 18) * A64_SIZE;
	if (a64_is_compare_and_branch(word))
		return (s64)((s32)(word << 18) >> 23) * A64_SIZE;
	return (s64)((s32)(word << 8) >> 13) * A64_SIZE;
}

/*
 * Returns the number of instructions up to and including the first branch. If there is no branch
 * among the first @count, returns @count and sets @branch to BRANCH_NONE.
 */
static inline u64 a64_scan(const u8 *code, u64 count, bool waits, enum branch *branch)
{
	u64 length = 0;

	*branch = BRANCH_NONE;
	while (length < count && !*branch)
		*branch = a64_branch(a64_read(code + A64_SIZE * length++), waits);
	return length;
}

#endif /* PROFILE_A64_H */
