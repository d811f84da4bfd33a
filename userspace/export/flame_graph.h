/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a flame graph, as one self-contained HTML file. */
#ifndef EXPORT_FLAME_GRAPH_H
#define EXPORT_FLAME_GRAPH_H

#include <stdio.h>

#include "symbols/named_stacks.h"

int flame_graph_write(const struct named_stacks *named, FILE *out);

#endif /* EXPORT_FLAME_GRAPH_H */
