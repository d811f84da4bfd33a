/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Has llvm-profgen write the profile of a binary with pseudo probes or flow-sensitive discriminators.
 * That profile is in LLVM's extensible binary format, because the text format would lose its flags
 * and its inlining decisions.
 */
#ifndef EXPORT_LLVM_PROFGEN_H
#define EXPORT_LLVM_PROFGEN_H

#include "export/options.h"
#include "symbols/function_table.h"

/* @functions are those of the binary. The profile is context-sensitive unless @contexts is NULL. */
int llvm_profgen_write(const struct binary_profile *entry, const struct functions *functions,
		       const struct stacks *contexts, const struct export_options *options,
		       FILE *out);

#endif /* EXPORT_LLVM_PROFGEN_H */
