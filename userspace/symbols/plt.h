/* SPDX-License-Identifier: GPL-2.0 */
/* Names for the stubs through which a binary calls other binaries. No symbol covers them. */
#ifndef SYMBOLS_PLT_H
#define SYMBOLS_PLT_H

#include "symbols/elf_file.h"
#include "symbols/function_table.h"

/* An array of struct function, whose names are kept by @functions. */
GArray *plt_stubs(const struct elf_file *file, struct functions *functions);

#endif /* SYMBOLS_PLT_H */
