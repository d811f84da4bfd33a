/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the text sample profile that clang's -fprofile-sample-use reads. */
#ifndef EXPORT_LLVM_H
#define EXPORT_LLVM_H

#include "export/options.h"

/* Needs the binary's symbols and debug information, and reports an error without them. */
int llvm_write(const struct binary_profile *entry, const struct export_options *options, FILE *out);

#endif /* EXPORT_LLVM_H */
