/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes counts by calling context as samples in the text form of "perf script". For a binary with
 * pseudo probes, that is the only input from which llvm-profgen takes contexts.
 */
#ifndef EXPORT_LLVM_SAMPLES_H
#define EXPORT_LLVM_SAMPLES_H

#include "export/options.h"

/* Writes the part of @contexts that is in the binary of @entry. */
int llvm_samples_write(const struct binary_profile *entry, const struct stacks *contexts,
		       struct images *images, FILE *out);

#endif /* EXPORT_LLVM_SAMPLES_H */
