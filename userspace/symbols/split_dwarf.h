/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reaches the split DWARF that libdw cannot read: a .dwp package, or a .dwo file that is compressed
 * with zstd. llvm-symbolizer reads those, with the same code as llvm-profgen.
 */
#ifndef SYMBOLS_SPLIT_DWARF_H
#define SYMBOLS_SPLIT_DWARF_H

#include "symbols/llvm_symbolizer.h"
#include "symbols/search.h"

struct split_dwarf;

/* @file has the skeleton units of @binary. Returns NULL if llvm-symbolizer cannot be run. */
struct split_dwarf *split_dwarf_open(struct images *images, const struct binary *binary,
				     const struct elf_file *file);
void split_dwarf_close(struct split_dwarf *split);

/*
 * Calls @fn with the function of each symbol from @start up to @end, and with the addresses of
 * that symbol. Passes the symbolizer that knew the function, for further questions.
 */
void split_dwarf_list_functions(struct split_dwarf *split, u64 start, u64 end,
				void (*fn)(void *context, struct llvm_symbolizer *symbolizer,
					   const struct llvm_frame *function, u64 start, u64 end),
				void *context);

#endif /* SYMBOLS_SPLIT_DWARF_H */
