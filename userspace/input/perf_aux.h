/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the extents of a perf.data file that hold trace. */
#ifndef INPUT_PERF_AUX_H
#define INPUT_PERF_AUX_H

#include "input/perf_etm.h"

struct perf_aux;

/* The size of the trace and its losses are added to @totals. */
struct perf_aux *perf_aux_new(struct totals *totals);
void perf_aux_free(struct perf_aux *aux);

/* Adds a PERF_RECORD_AUX, with which the kernel announces a span of an AUX buffer. */
void perf_aux_add_span(struct perf_aux *aux, struct perf_record *record);
/* Adds a PERF_RECORD_AUXTRACE, which holds bytes that the recorder copied from an AUX buffer. */
void perf_aux_add_payload(struct perf_aux *aux, struct perf_record *record);

/*
 * Appends a struct trace_extent to @extents for each span that can be decoded.
 * Call this after the last record. @compressed says that each AUXTRACE payload is
 * zstd data.
 */
void perf_aux_find_extents(struct perf_aux *aux, const struct perf_file *perf,
			   const struct perf_etm *etm, bool compressed, GArray *extents);

#endif /* INPUT_PERF_AUX_H */
