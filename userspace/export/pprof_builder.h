/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a symbolized pprof file in memory. The builder copies all the data passed to it. */
#ifndef EXPORT_PPROF_BUILDER_H
#define EXPORT_PPROF_BUILDER_H

#include <stdio.h>

#include "symbols/symbolizer.h"

struct pprof;

struct pprof *pprof_new(void);
void pprof_free(struct pprof *pprof);

/*
 * Adds a column of values. Call this before adding any sample. pprof shows the first column by
 * default.
 */
void pprof_add_value_type(struct pprof *pprof, const char *type, const char *unit);
/*
 * Adds a mapping for @binary, and returns its ID. pprof treats the first mapping as the main
 * program. @image may be NULL.
 */
u64 pprof_add_mapping(struct pprof *pprof, const struct binary *binary, const struct image *image);
/*
 * Returns the ID of the location at the link-time @address. A new location is added with
 * @frames, as symbolize() returns them. @mapping is 0 for an address that is in no binary.
 */
u64 pprof_add_location(struct pprof *pprof, u64 mapping, u64 address, const GArray *frames);
/* Adds a sample. @locations starts at the leaf, and @values has one element for each column. */
void pprof_add_sample(struct pprof *pprof, const u64 *locations, size_t depth, const u64 *values);
/* Adds a label to the sample that was added last. Does nothing if @text is NULL. */
void pprof_add_label(struct pprof *pprof, const char *key, const char *text);

/* Writes the file, compressed with gzip. The caller checks @out for write errors. */
int pprof_write(const struct pprof *pprof, FILE *out);

#endif /* EXPORT_PPROF_BUILDER_H */
