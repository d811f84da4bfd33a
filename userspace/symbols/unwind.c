// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

#define X86_64_RSP 7 /* the DWARF register number */

struct unwind {
	struct elf_file *file;
	Dwarf_CFI *tables;
};

struct unwind *unwind_open(struct images *images, const struct binary *binary)
{
	struct unwind unwind = { .file = images_open(images, binary, ".eh_frame") };

	unwind.tables = unwind.file ? dwarf_getcfi_elf(unwind.file->elf) : NULL;
	if (unwind.tables)
		return g_memdup2(&unwind, sizeof(unwind));
	elf_file_close(unwind.file);
	return NULL;
}

void unwind_close(struct unwind *unwind)
{
	if (!unwind)
		return;
	dwarf_cfi_end(unwind->tables);
	elf_file_close(unwind->file);
	g_free(unwind);
}

static bool link_register_is_live(Dwarf_Frame *frame)
{
	Dwarf_Op space[3], *rule;
	size_t length;

	return !dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), space, &rule,
				     &length) &&
	       !length && !rule;
}

static bool return_address_is_on_top(Dwarf_Frame *frame)
{
	Dwarf_Op *rule;
	size_t length;

	return !dwarf_frame_cfa(frame, &rule, &length) && length == 1 &&
	       rule->atom == DW_OP_bregx && rule->number == X86_64_RSP &&
	       rule->number2 == sizeof(u64);
}

bool unwind_is_frameless(struct unwind *unwind, u64 address)
{
	Dwarf_Frame *frame;
	bool frameless;

	if (!unwind || dwarf_cfi_addrframe(unwind->tables, address, &frame))
		return false;
	frameless = unwind->file->header.e_machine == EM_X86_64 ? return_address_is_on_top(frame) :
								  link_register_is_live(frame);
	free(frame);
	return frameless;
}
