// SPDX-License-Identifier: GPL-2.0
#include "decode/new_branches.h"

#include "profile/a64.h"

#define A64_B_EQ 0x54000000
#define A64_RET 0xd65f03c0
#define T32_B_EQ 0x8000f000
#define T32_HALFWORD 2
#define T32_WIDE 4

static void write_word(u8 *code, u32 word)
{
	word = htole32(word);
	memcpy(code, &word, sizeof(word));
}

void replace_new_a64_branches(u8 *code, size_t size)
{
	for (size_t at = 0; at + A64_SIZE <= size; at += A64_SIZE) {
		u32 word = a64_read(code + at);

		if (a64_is_compare_and_branch(word))
			write_word(code + at,
				   A64_B_EQ | (a64_branch_offset(word) / A64_SIZE & 0x7ffff) << 5);
		/* RET can stand for any indirect branch that is not a call. */
		else if (a64_branch(word, false) == BRANCH_INDIRECT &&
			 a64_flow_kind(word) != FLOW_CALL)
			write_word(code + at, A64_RET);
	}
}

/* LE, LETP, WLS and WLSTP, of Armv8.1-M. The first halfword is in the low bits of @word. */
static bool is_loop_branch(u32 word)
{
	return (word & 0xf001ffc0) == 0xc001f000 || (word & 0xf001fff0) == 0xc001f040;
}

static u32 replacement_of_loop_branch(u32 word)
{
	u32 halfwords = (word >> 16 & 0x7fe) | (word >> 27 & 1);
	bool is_loop_end = (word & 0x4f) == 0x0f;

	/* A negative offset sets all the higher bits: S, J1, J2 and imm6. */
	if (is_loop_end && halfwords)
		return T32_B_EQ | 0x2800043f | (-halfwords & 0x7ff) << 16;
	return T32_B_EQ | halfwords << 16;
}

size_t replace_new_t32_branches(u8 *code, size_t size)
{
	for (size_t at = 0; at + T32_WIDE <= size; at += T32_HALFWORD) {
		u32 word = a64_read(code + at);

		if (!is_loop_branch(word))
			continue;
		if (at)
			return at + T32_HALFWORD;
		write_word(code, replacement_of_loop_branch(word));
		return T32_WIDE;
	}
	return size;
}
