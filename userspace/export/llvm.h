/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the sample profile that clang's -fprofile-sample-use reads, and GCC's variant of it. */
#ifndef EXPORT_LLVM_H
#define EXPORT_LLVM_H

#include "export/options.h"

/* Both need the binary's symbols and debug information, and report an error without them. */
int llvm_write(const struct binary_profile *entry, const struct export_options *options, FILE *out);
int gcov_write(const struct binary_profile *entry, const struct export_options *options, FILE *out);

#endif /* EXPORT_LLVM_H */
