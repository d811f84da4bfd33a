/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Translates a binary's addresses to functions and lines. Uses DWARF where the binary has it,
 * and otherwise the symbol table.
 */
#ifndef SYMBOLS_SYMBOLIZER_H
#define SYMBOLS_SYMBOLIZER_H

#include "symbols/search.h"

/* A function in the stack of inlined calls at an address. The symbolizer owns the strings. */
struct frame {
	const char *function; /* mangled */
	const char *file; /* NULL if unknown, and then both line numbers are 0 */
	u32 line;
	u32 first_line; /* of the function */
};

/* Only one thread at a time may use a symbolizer. Each symbolizer keeps a file open. */
struct symbolizer;

/* Never fails. If @binary is not found, warns, and the symbolizer then finds no frames. */
struct symbolizer *symbolizer_new(struct images *images, const struct binary *binary);
void symbolizer_free(struct symbolizer *symbolizer);
/* Whether the binary's symbols were found, but its debug information was not. */
bool symbolizer_lacks_lines(const struct symbolizer *symbolizer);

/*
 * Replaces the contents of @frames with a struct frame for each function at the link-time
 * @address, innermost inlined function first. @frames is left empty if no function is known.
 * Returns the first higher address at which the frames may differ.
 */
u64 symbolize(struct symbolizer *symbolizer, u64 address, GArray *frames);

#endif /* SYMBOLS_SYMBOLIZER_H */
