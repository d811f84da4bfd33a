/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Source lines and inlined calls, from DWARF. Each compilation unit and each function is
 * parsed on first use, so only one thread at a time may use a struct debug_info. The pointers
 * that lookups return are valid until debug_info_close().
 */
#ifndef SYMBOLS_DEBUG_INFO_H
#define SYMBOLS_DEBUG_INFO_H

#include "symbols/search.h"
#include "symbols/spans.h"

/* A position in the source code. */
struct position {
	const char *file; /* may be NULL */
	u32 line; /* 0 for compiler-generated code that belongs to no line */
	u32 discriminator; /* still encoded, as the compiler wrote it */
};

/* A function, or one inlined copy of it. */
struct scope {
	const char *name; /* mangled */
	u32 first_line; /* of its definition; 0 if not known */
	const struct scope *caller; /* the scope that this copy is inlined into, or NULL */
	struct position call; /* of the inlined call, in @caller */
};

/* What the debug information says about one address. */
struct location {
	const struct scope *scope; /* the innermost scope that contains the address */
	struct position position;
	u64 end; /* the same location applies up to, but not including, this address */
	bool lacks_discriminators; /* clang compiled the unit, and emitted no discriminators */
};

struct debug_info;

/*
 * Opens the debug information of @binary. Returns -ENODATA, with no message, if no file of
 * that build has any. Other failures are reported.
 */
int debug_info_open(struct images *images, const struct binary *binary, struct debug_info **info);
void debug_info_close(struct debug_info *info);

/*
 * Fills in @location for a link-time @address. If no function with debug information contains
 * @address, returns false and sets only @location->end.
 */
bool debug_info_locate(struct debug_info *info, u64 address, struct location *location);
/*
 * Returns the function that contains @address, or NULL. Sets *@pieces to the function's
 * address ranges, in no order. The function's entry is the start of one of them.
 */
const struct scope *debug_info_function(struct debug_info *info, u64 address,
					const struct spans **pieces);

#endif /* SYMBOLS_DEBUG_INFO_H */
