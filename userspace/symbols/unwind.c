// SPDX-License-Identifier: GPL-2.0
#include "symbols/unwind.h"

#include <dwarf.h>

#include "symbols/dwarf_file.h"

struct rules {
	u64 address;
	Dwarf_Frame *frame; /* NULL if no table covers @address */
	bool from_eh_frame;
};

struct unwind {
	struct images *images;
	const struct binary *binary;
	struct elf_file *file;
	Dwarf_CFI *eh_frame;
	/* Opening .debug_frame reads all the debug information, so that waits until it is needed. */
	bool tried_debug_frame;
	struct elf_file *debug_file;
	Dwarf *dwarf;
	GHashTable *rules; /* of struct rules, by address */
};

static void free_rules(void *data)
{
	struct rules *rules = data;

	free(rules->frame);
	g_free(rules);
}

struct unwind *unwind_open(struct images *images, const struct binary *binary)
{
	struct unwind *unwind = g_new0(struct unwind, 1);

	unwind->images = images;
	unwind->binary = binary;
	unwind->file = images_open(images, binary, ".eh_frame");
	unwind->eh_frame = unwind->file ? dwarf_getcfi_elf(unwind->file->elf) : NULL;
	unwind->rules = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_rules, NULL);
	return unwind;
}

void unwind_close(struct unwind *unwind)
{
	if (!unwind)
		return;
	g_hash_table_unref(unwind->rules);
	dwarf_end(unwind->dwarf);
	elf_file_close(unwind->debug_file);
	dwarf_cfi_end(unwind->eh_frame);
	elf_file_close(unwind->file);
	g_free(unwind);
}

static Dwarf_CFI *debug_frame(struct unwind *unwind)
{
	if (!unwind->tried_debug_frame) {
		unwind->tried_debug_frame = true;
		unwind->debug_file = images_open(unwind->images, unwind->binary, ".debug_frame");
		if (unwind->debug_file && !dwarf_file_decompress(&unwind->debug_file))
			unwind->dwarf =
				dwarf_begin_elf(unwind->debug_file->elf, DWARF_C_READ, NULL);
	}
	return dwarf_getcfi(unwind->dwarf);
}

static const struct rules *find_rules(struct unwind *unwind, u64 address)
{
	struct rules *rules = g_hash_table_lookup(unwind->rules, &address);

	if (rules)
		return rules;
	rules = g_new0(struct rules, 1);
	rules->address = address;
	rules->from_eh_frame = !dwarf_cfi_addrframe(unwind->eh_frame, address, &rules->frame);
	if (!rules->from_eh_frame &&
	    dwarf_cfi_addrframe(debug_frame(unwind), address, &rules->frame))
		rules->frame = NULL;
	g_hash_table_add(unwind->rules, rules);
	return rules;
}

Dwarf_Frame *unwind_rules(struct unwind *unwind, u64 address)
{
	return find_rules(unwind, address)->frame;
}

bool unwind_rules_are_complete(struct unwind *unwind, u64 address)
{
	return find_rules(unwind, address)->from_eh_frame;
}

bool unwind_saved_at(Dwarf_Frame *rules, int number, s64 *offset)
{
	Dwarf_Op space[3], *rule;
	size_t length;

	if (dwarf_frame_register(rules, number, space, &rule, &length) || !length || length > 2 ||
	    rule[0].atom != DW_OP_call_frame_cfa ||
	    (length == 2 && rule[1].atom != DW_OP_plus_uconst))
		return false;
	*offset = length == 2 ? (s64)rule[1].number : 0;
	return true;
}

bool unwind_rules_omit_plt_push(Dwarf_Frame *rules)
{
	bool is_signal_frame;
	s64 offset;

	dwarf_frame_info(rules, NULL, NULL, &is_signal_frame);
	return !is_signal_frame && unwind_saved_at(rules, A64_LR, &offset) && offset == sizeof(u64);
}
