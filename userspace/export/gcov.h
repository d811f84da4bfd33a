/* SPDX-License-Identifier: GPL-2.0 */
/* Version 2 of the binary format that GCC's -fauto-profile reads. */
#ifndef EXPORT_GCOV_H
#define EXPORT_GCOV_H

#include "export/llvm_tree.h"

void gcov_print(const struct llvm_tree *tree, FILE *out);

#endif /* EXPORT_GCOV_H */
