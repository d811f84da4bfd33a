/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a binary's functions from its symbol tables, and demangles their names. */
#ifndef SYMBOLS_FUNCTIONS_H
#define SYMBOLS_FUNCTIONS_H

#include "symbols/function_table.h"
#include "symbols/search.h"

/*
 * Reads the most complete symbol table that can be found for @binary. The caller frees the
 * result with functions_free(). If neither the binary nor a separate debug file is found,
 * warns and fails as images_find() does. The table of a memory dump is empty.
 */
int functions_load(struct images *images, const struct binary *binary,
		   struct functions **functions);

/* Returns @name demangled, or a plain copy if @name is not mangled. The caller frees it. */
char *demangle(const char *name);

#endif /* SYMBOLS_FUNCTIONS_H */
