/* SPDX-License-Identifier: GPL-2.0 */
/* Finds and opens the DWARF of a binary, and makes up for what libdw cannot read by itself. */
#ifndef SYMBOLS_DWARF_FILE_H
#define SYMBOLS_DWARF_FILE_H

#include <elfutils/libdwfl.h>

#include "symbols/elf_file.h"
#include "symbols/search.h"

struct dwarf_file {
	struct elf_file *elf;
	Dwarf *dwarf;
	Dwfl *relocator; /* only for a kernel module, and then the owner of @dwarf */
	u64 base; /* the address that @relocator gave to .text */
	struct elf_file *supplementary_file; /* holds the DWARF that dwz moved out of @elf */
	Dwarf *supplementary;
};

/*
 * @file must be zeroed, and has to be closed even after a failure. Returns -ENODATA, with no
 * message, if no file of that build has debug information.
 */
int dwarf_file_open(struct dwarf_file *file, struct images *images, const struct binary *binary);
void dwarf_file_close(struct dwarf_file *file);
/* Reports the last error of libdw. */
int dwarf_file_fail(const struct dwarf_file *file);

/* libdw reads sections that are compressed with zstd only from version 0.189. */
bool dwarf_has_zstd(Elf *elf);
/* If *@file has such sections, replaces it with a copy in memory that has none. */
int dwarf_file_decompress(struct elf_file **file);

#endif /* SYMBOLS_DWARF_FILE_H */
