/* SPDX-License-Identifier: GPL-2.0 */
/* Writes stacks as lines of "PROCESS;outer;inner COUNT", which many flame graph tools read. */
#ifndef EXPORT_FOLDED_H
#define EXPORT_FOLDED_H

#include <stdio.h>

#include "symbols/named_stacks.h"

int folded_write(const struct named_stacks *named, FILE *out);

#endif /* EXPORT_FOLDED_H */
