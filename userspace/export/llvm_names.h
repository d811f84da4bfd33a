/* SPDX-License-Identifier: GPL-2.0 */
/* The name by which LLVM's profiles know the function of a symbol. */
#ifndef EXPORT_LLVM_NAMES_H
#define EXPORT_LLVM_NAMES_H

#include "util/util.h"

/* What -funique-internal-linkage-names appends to the name of a static function, before a number. */
#define UNIQUE_SUFFIX ".__uniq."

/* Returns @name without the suffixes that tell a function's parts and clones apart, to be freed. */
static inline char *llvm_plain_name(const char *name)
{
	const char *end = name + strcspn(name, ".");

	if (g_str_has_prefix(end, UNIQUE_SUFFIX))
		end = strchrnul(strchr(end + 1, '.') + 1, '.');
	return g_strndup(name, end - name);
}

#endif /* EXPORT_LLVM_NAMES_H */
