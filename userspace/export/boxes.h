/* SPDX-License-Identifier: GPL-2.0 */
/* Merges named stacks by function, as a flame graph shows them. */
#ifndef EXPORT_BOXES_H
#define EXPORT_BOXES_H

#include "symbols/named_stacks.h"

/*
 * Returns a tree in which all the calls from one function to another are one node. Each inlined
 * function gets a node too, and threads get none. A function's site has its mangled @name, and a
 * @number of 1 if it is inlined. With @by_name_only, no site has a @binary or a @number, and a process
 * has its short name.
 */
struct stacks *boxes_new(const struct named_stacks *named, bool by_name_only);

#endif /* EXPORT_BOXES_H */
