/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the blocks of trace in a perf.data file. */
#ifndef INPUT_PERF_AUX_H
#define INPUT_PERF_AUX_H

#include "input/perf_etm.h"

struct perf_aux;

struct perf_aux *perf_aux_new(struct totals *totals);
void perf_aux_free(struct perf_aux *aux);

/* PERF_RECORD_AUX */
void perf_aux_add_span(struct perf_aux *aux, struct perf_record *record);
/* PERF_RECORD_AUXTRACE */
void perf_aux_add_copy(struct perf_aux *aux, struct perf_record *record);

/* Appends to @extents. With @compressed, the file holds each copy as zstd data. */
void perf_aux_blocks(struct perf_aux *aux, const struct perf_file *perf, const struct perf_etm *etm,
		     bool compressed, GArray *extents);

#endif /* INPUT_PERF_AUX_H */
