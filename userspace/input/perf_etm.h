/* SPDX-License-Identifier: GPL-2.0 */
/* The trace units of a perf.data file, and which of them each trace ID stands for. */
#ifndef INPUT_PERF_ETM_H
#define INPUT_PERF_ETM_H

#include "input/perf_records.h"
#include "input/trace_extent.h"

struct perf_etm;

struct perf_etm *perf_etm_new(const char *path);
void perf_etm_free(struct perf_etm *etm);

/* PERF_RECORD_AUXTRACE_INFO. Fails unless it describes ETMv4 or ETE. */
int perf_etm_add_info(struct perf_etm *etm, struct perf_record *record);
/* PERF_RECORD_AUX_OUTPUT_HW_ID */
int perf_etm_add_id(struct perf_etm *etm, struct perf_record *record);
/* Fails if there was no trace unit. */
int perf_etm_finish(struct perf_etm *etm);

/*
 * Gives its source or sources to a block that @cpu, which may be PERF_NONE,
 * took from its sink. False if they cannot be told.
 */
bool perf_etm_assign(const struct perf_etm *etm, u32 cpu, bool raw, struct trace_extent *extent);

#endif /* INPUT_PERF_ETM_H */
