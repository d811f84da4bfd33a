/* SPDX-License-Identifier: GPL-2.0 */
/* Names the PLT stubs, through which a binary calls other binaries. No symbol covers the stubs. */
#ifndef SYMBOLS_PLT_H
#define SYMBOLS_PLT_H

#include "symbols/elf_file.h"
#include "symbols/function_table.h"

/*
 * Returns the stubs of @file as an array of struct function, for the caller to free. The
 * stubs' names are stored in @functions->names.
 */
GArray *plt_stubs(const struct elf_file *file, struct functions *functions);

#endif /* SYMBOLS_PLT_H */
