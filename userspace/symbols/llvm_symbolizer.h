/* SPDX-License-Identifier: GPL-2.0 */
/* Runs llvm-symbolizer on one file, and asks it for the inlined calls at addresses. */
#ifndef SYMBOLS_LLVM_SYMBOLIZER_H
#define SYMBOLS_LLVM_SYMBOLIZER_H

#include "util/util.h"

/* The strings are valid until the symbolizer stops, and equal strings have equal pointers. */
struct llvm_frame {
	const char *name; /* mangled */
	u32 first_line;
	bool is_contiguous; /* the function has a single range of addresses */
	/* The position within the function. */
	const char *file;
	u32 line;
	u32 discriminator;
};

/* @frames has the outermost function first, and is empty if no function is known. */
typedef void (*llvm_frames_fn)(void *context, u64 address, const GArray *frames);

struct llvm_symbolizer;

/*
 * Starts llvm-symbolizer in @dir, on the file @fd, and with the DWARF package @package unless that
 * is NULL. Returns NULL, with no message, if the program is not installed.
 */
struct llvm_symbolizer *llvm_symbolizer_start(int fd, const char *dir, const char *package);
void llvm_symbolizer_stop(struct llvm_symbolizer *symbolizer);

/*
 * Calls @fn for every @step bytes from @start up to @end, in order. If the program dies, warns
 * once, and makes no more calls.
 */
void llvm_symbolizer_ask(struct llvm_symbolizer *symbolizer, u64 start, u64 end, u64 step,
			 llvm_frames_fn fn, void *context);

#endif /* SYMBOLS_LLVM_SYMBOLIZER_H */
