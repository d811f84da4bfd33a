/* SPDX-License-Identifier: GPL-2.0 */
/* Reads any number of inputs into one exporter. */
#ifndef ANALYSIS_MERGE_H
#define ANALYSIS_MERGE_H

#include "export/exporter.h"
#include "load/load.h"

/*
 * Sorts @inputs, an array of struct weighted_input, and gives each to @exporter, which the caller then
 * finishes. An input that cannot be read is reported and skipped. That is an error only if no input
 * is left, or if the skipped input is @replaced: the file that the output will replace, or NULL.
 */
int merge_inputs(GArray *inputs, const struct load_options *options, struct exporter *exporter,
		 const char *replaced);

#endif /* ANALYSIS_MERGE_H */
