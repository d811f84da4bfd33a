/* SPDX-License-Identifier: GPL-2.0 */
/* The trace units of a perf.data file, and the trace unit that each trace ID stands for. */
#ifndef INPUT_PERF_ETM_H
#define INPUT_PERF_ETM_H

#include "input/perf_records.h"
#include "input/trace_extent.h"

struct perf_etm;

struct perf_etm *perf_etm_new(const char *path);
void perf_etm_free(struct perf_etm *etm);

/* Adds a PERF_RECORD_AUXTRACE_INFO. Fails unless the record describes ETMv4 or ETE units. */
int perf_etm_add_info(struct perf_etm *etm, struct perf_record *record);
/* Adds a PERF_RECORD_AUX_OUTPUT_HW_ID, which gives a CPU's sink and trace ID. */
int perf_etm_add_id(struct perf_etm *etm, struct perf_record *record);
/* Call after the last record. Fails if the file described no trace unit. */
int perf_etm_finish(struct perf_etm *etm);

/*
 * Sets the trace unit of a @raw extent, or the table of trace units of an extent
 * of frames. @cpu is the CPU that read the extent from its sink, or PERF_NONE.
 * Returns false if the trace units cannot be determined.
 */
bool perf_etm_assign(const struct perf_etm *etm, u32 cpu, bool raw, struct trace_extent *extent);

/* Whether the file has described any trace unit. */
bool perf_etm_is_present(const struct perf_etm *etm);

#endif /* INPUT_PERF_ETM_H */
