/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a Perfetto trace, which shows windows, their triggers, losses and samples over time. */
#ifndef EXPORT_PERFETTO_H
#define EXPORT_PERFETTO_H

#include <stdio.h>

#include "symbols/named_stacks.h"

/* @named must have a timeline, which only the module's own trace files provide. */
int perfetto_write(const struct named_stacks *named, FILE *out);

#endif /* EXPORT_PERFETTO_H */
