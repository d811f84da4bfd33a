// SPDX-License-Identifier: GPL-2.0
#include "block.h"

#define REGISTER_MASK 0x1f
#define RET 0xd65f03c0
#define MRS_ELR_EL1 0xd5384020
#define MSR_CONTEXTIDR_EL1 0xd518d020
#define MSR_VBAR_EL1 0xd518c000
#define WFE 0xd503205f
#define WFI 0xd503207f

#define FRAME_POINTER 29
#define STACK_POINTER 31

/* The first match applies. A direct branch's displacement is the @width bits from bit @shift. */
static const struct encoding {
	uint32_t mask, value;
	enum last_instruction kind;
	unsigned int shift, width;
} encodings[] = {
	{ 0x7c000000, 0x14000000, LAST_DIRECT, 0, 26 }, /* B, BL */
	{ 0xff000000, 0x54000000, LAST_CONDITIONAL, 5, 19 }, /* B.cond */
	{ 0x7e000000, 0x34000000, LAST_CONDITIONAL, 5, 19 }, /* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, LAST_CONDITIONAL, 5, 14 }, /* TBZ, TBNZ */
	{ 0xfffff0ff, 0xd50330df, LAST_DIRECT, 0, 0 }, /* ISB */
	{ 0xfffff000, 0xd69f0000, LAST_EXCEPTION_RETURN, 0, 0 },
	{ 0xfe000000, 0xd6000000, LAST_INDIRECT, 0, 0 }, /* BR, BLR, RET */
	{ 0xffe0001f, 0xd4000001, LAST_CALL, 0, 0 },
	{ 0xffe0001f, 0xd4200000, LAST_BREAKPOINT, 0, 0 },
	{ 0x0a000000, 0x08000000, LAST_MEMORY, 0, 0 }, /* loads and stores */
	{ 0xfff8f000, 0xd5087000, LAST_MEMORY, 0, 0 }, /* cache maintenance */
	{ 0, 0, LAST_OTHER, 0, 0 },
};

static int32_t displacement(const struct encoding *encoding, uint32_t instruction)
{
	if (!encoding->width)
		return 1;
	return (int32_t)(instruction << (32 - encoding->shift - encoding->width)) >>
	       (32 - encoding->width);
}

static enum exposed_register exposed_by(uint32_t instruction)
{
	switch (instruction & ~REGISTER_MASK) {
	case MRS_ELR_EL1: /* Linux's entry code keeps ELR in a callee-saved register */
		return EXPOSES_ELR;
	case MSR_CONTEXTIDR_EL1: /* QEMU ends a block at an MSR */
		return EXPOSES_CONTEXTIDR;
	case MSR_VBAR_EL1:
		return EXPOSES_VBAR;
	default:
		return EXPOSES_NOTHING;
	}
}

union block block_describe(uint64_t address, const uint32_t *code, size_t length)
{
	const struct encoding *encoding = encodings;
	union block block = { .packed = NULL };

	while ((code[length - 1] & encoding->mask) != encoding->value)
		encoding++;
	block.offset = address & PAGE_OFFSET_MASK;
	block.length = length;
	block.last = encoding->kind;
	block.returns = code[length - 1] == RET;
	block.displacement = displacement(encoding, code[length - 1]);

	/* Only kernel code counts: in user space, these instructions would trap. */
	for (size_t i = 0; address >> 63 && i < length; i++) {
		if (exposed_by(code[i])) {
			block.exposes = exposed_by(code[i]);
			block.exposed_in = code[i] & REGISTER_MASK;
		}
	}
	return block;
}

bool is_wait(uint32_t instruction)
{
	return instruction == WFE || instruction == WFI;
}

bool is_register_write(uint32_t instruction)
{
	unsigned int base = instruction >> 5 & REGISTER_MASK;
	bool is_str = (instruction & 0xffc00000) == 0xb9000000;
	bool is_stur = (instruction & 0xffe00c00) == 0xb8000000;

	return (is_str || is_stur) && base != FRAME_POINTER && base != STACK_POINTER;
}
