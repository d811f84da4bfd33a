/* SPDX-License-Identifier: GPL-2.0 */
/* An LLVM sample profile in memory: counts by line, within each function and each inlined call. */
#ifndef EXPORT_LLVM_TREE_H
#define EXPORT_LLVM_TREE_H

#include <stdio.h>

#include "symbols/debug_info.h"

/* A line of a function, as the compiler looks it up, and for a call, the name of the callee. */
struct line_key {
	u16 offset; /* the line number, relative to the function's first line */
	u16 discriminator;
	const char *name; /* of the callee, interned; NULL for the line itself */
};

/* The execution count of a line, or the count of the line's calls to one function. */
struct line_count {
	struct line_key key;
	u64 count;
};

/* A function, or a call that was inlined into one. */
struct body {
	struct line_key key;
	u64 total;
	u64 entries;
	struct body *caller;
	GTree *line_counts; /* of struct line_count */
	GTree *inlined; /* of struct body */
};

/* GCC reads the same tree from its own format, but has no discriminators and no unique names. */
enum compiler { COMPILER_CLANG, COMPILER_GCC };

struct llvm_tree;

/* Every struct scope that is passed to the tree must outlive the tree. */
struct llvm_tree *llvm_tree_new(enum compiler compiler);
void llvm_tree_free(struct llvm_tree *tree);

/*
 * Returns @name as the compiler looks it up: without the suffixes that link-time optimisation and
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

/* Returns the struct body of each function, in order of name. */
GTree *llvm_tree_functions(const struct llvm_tree *tree);
/* Prints the profile in LLVM's text format, hottest function first. */
void llvm_tree_print(struct llvm_tree *tree, FILE *out);

#endif /* EXPORT_LLVM_TREE_H */
