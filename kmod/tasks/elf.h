/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the segments and the GNU build ID of a binary. The kernel's build_id_parse() is not
 * exported, and looks only at segments. These functions may sleep.
 */
#ifndef KMOD_TASKS_ELF_H
#define KMOD_TASKS_ELF_H

#include <linux/elf.h>

#include "tasks/contents.h"
#include "uapi/profcollect_record.h"

/* An ELF file of either class. */
struct pc_elf {
	struct pc_contents contents;
	bool is_32_bit;
	u64 segments_at;
	u64 sections_at;
	u16 nr_segments;
	u16 nr_sections;
};

/* Returns false unless @contents is an ELF file. There is nothing to close. */
bool pc_elf_open(struct pc_elf *elf, const struct pc_contents *contents);
/* Reads a program header. Returns false past the last one, or if it cannot be read. */
bool pc_elf_segment(const struct pc_elf *elf, int index, Elf64_Phdr *segment);
/* Returns the number of bytes written to @id, or 0 if no build ID can be read. */
size_t pc_elf_build_id(const struct pc_elf *elf, u8 id[PROFCOLLECT_BUILD_ID_MAX]);

static inline bool pc_segment_has_code(const Elf64_Phdr *segment)
{
	return segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_filesz;
}

#endif /* KMOD_TASKS_ELF_H */
