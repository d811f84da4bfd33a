/* SPDX-License-Identifier: GPL-2.0 */
/* A table of a binary's functions, and lookups in the table by address. */
#ifndef SYMBOLS_FUNCTION_TABLE_H
#define SYMBOLS_FUNCTION_TABLE_H

#include "util/util.h"

struct function {
	u64 address; /* at link time */
	u64 size;
	const char *name; /* mangled; the name of a PLT stub ends in "@plt" */
	bool is_stub;
};

struct functions {
	struct function *entries; /* in order of address; no two overlap */
	size_t len;
	u16 machine; /* as in struct image */
	bool stripped; /* only the exported functions are known */
	/* Whether clang emitted flow-sensitive discriminators or pseudo probes in the binary. */
	bool flow_sensitive;
	bool pseudo_probes;
	GStringChunk *names; /* stores the names of @entries */
};

struct functions *functions_new(void);
void functions_free(struct functions *functions);

/* Returns the function that contains @address, or NULL. */
const struct function *functions_at(const struct functions *functions, u64 address);
/* Returns the start of the first function above @address, or UINT64_MAX. */
u64 functions_next(const struct functions *functions, u64 address);

/* Whether the linker or the compiler's own libraries supplied the code, which no flag changes. */
bool function_is_toolchain_code(const struct function *function);

#endif /* SYMBOLS_FUNCTION_TABLE_H */
