/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the code that ran but is not in llvm-profgen's profile, of which that program says nothing. */
#ifndef EXPORT_LLVM_COVERAGE_H
#define EXPORT_LLVM_COVERAGE_H

#include "profile/profile.h"
#include "symbols/elf_file.h"
#include "symbols/function_table.h"

/* Warn only if a problem affects more than this fraction of the executed code. */
#define WARNING_FRACTION 0.1

/* Reports that the input has no code from the binary's own source files, and returns the error. */
int llvm_fail_without_own_code(const char *path);

/*
 * Warns if @profile, which is in LLVM's extensible binary format, lacks much of the code that @entry
 * counts. Fails if it has none of it.
 */
int llvm_check_coverage(GBytes *profile, const struct binary_profile *entry,
			const struct functions *functions, const struct elf_file *debug);

#endif /* EXPORT_LLVM_COVERAGE_H */
