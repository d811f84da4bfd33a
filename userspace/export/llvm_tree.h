/* SPDX-License-Identifier: GPL-2.0 */
/* An LLVM sample profile in memory: counts by line, within each function and each inlined call. */
#ifndef EXPORT_LLVM_TREE_H
#define EXPORT_LLVM_TREE_H

#include <stdio.h>

#include "symbols/debug_info.h"

struct llvm_tree;

/* Every struct scope that is passed to the tree must outlive the tree. */
struct llvm_tree *llvm_tree_new(void);
void llvm_tree_free(struct llvm_tree *tree);

/*
 * Returns @name as clang looks it up: without the suffixes that link-time optimisation and
 * partial inlining append. The result is interned, so equal names give equal pointers.
 */
const char *llvm_tree_name(struct llvm_tree *tree, const char *name);

/*
 * Records that @size bytes of code at @at ran @count times. A @count of 0 tells the compiler
 * that the code is cold.
 */
void llvm_tree_add_code(struct llvm_tree *tree, const struct location *at, u64 size, u64 count);
/* Records @count calls to @callee. @from is NULL if the caller is not known. */
void llvm_tree_add_calls(struct llvm_tree *tree, const struct location *from,
			 const struct scope *callee, u64 count);

/* Prints the profile in LLVM's text format, hottest function first. */
void llvm_tree_print(struct llvm_tree *tree, FILE *out);

#endif /* EXPORT_LLVM_TREE_H */
