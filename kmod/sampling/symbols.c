// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/maple_tree.h>
#include <linux/xarray.h>

#include "core/record.h"
#include "sampling/symbols.h"

static DEFINE_MTREE(written); /* addresses that are covered by an entry, or have no symbol */

static void write_symbol(unsigned long address)
{
	static char text[KSYM_SYMBOL_LEN];
	struct profcollect_symbol entry = {};
	unsigned long offset, size;
	char *place;

	/* The text is "function+0x1c/0x80 [module]", or a bare address if there is no symbol. */
	sprint_symbol(text, address);
	place = strchr(text, '+');
	if (!place || sscanf(place, "+%lx/%lx", &offset, &size) != 2 || offset >= size) {
		mtree_insert(&written, address, xa_mk_value(0), GFP_KERNEL);
		return;
	}
	/* Remove the offset and the size, and keep the name of the module. */
	memmove(place, strchrnul(place, ' '), strlen(strchrnul(place, ' ')) + 1);
	mtree_store_range(&written, address - offset, address - offset + size - 1, xa_mk_value(0),
			  GFP_KERNEL);

	entry.start = cpu_to_le64(address - offset);
	entry.size = cpu_to_le32(size);
	entry.name_size = cpu_to_le16(strlen(text) + 1);
	pc_record_add_named(PROFCOLLECT_RECORD_SYMBOLS, &entry, sizeof(entry), text);
}

void pc_symbols_write(const struct profcollect_sample *sample)
{
	for (unsigned int i = 0; i < le16_to_cpu(sample->nr_kernel); i++) {
		/* Look up the byte before a return address, since a call may end its function. */
		unsigned long address = le64_to_cpu(sample->stack[i]) - !!i;

		if (!mtree_load(&written, address))
			write_symbol(address);
	}
}

void pc_symbols_reset(void)
{
	mtree_destroy(&written);
}
