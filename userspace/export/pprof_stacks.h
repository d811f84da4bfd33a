/* SPDX-License-Identifier: GPL-2.0 */
/* Writes sampled call stacks in pprof's format. */
#ifndef EXPORT_PPROF_STACKS_H
#define EXPORT_PPROF_STACKS_H

#include <stdio.h>

#include "symbols/named_stacks.h"

int pprof_stacks_write(const struct named_stacks *named, FILE *out);
/* Writes NAME.PID.pb.gz in @dir for each process, and appends the paths to @paths. */
int pprof_stacks_write_each(const struct named_stacks *named, const char *dir, GPtrArray *paths);

#endif /* EXPORT_PPROF_STACKS_H */
