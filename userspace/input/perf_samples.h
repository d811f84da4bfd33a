/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the PERF_RECORD_SAMPLE records of a perf.data file, as the module's samples are read. */
#ifndef INPUT_PERF_SAMPLES_H
#define INPUT_PERF_SAMPLES_H

#include "input/perf_records.h"
#include "input/samples.h"

/* Zeroed at first. Periods of different events cannot be added up, so only one kind is read. */
struct perf_samples {
	struct perf_event_format event; /* that of the first sample */
	u64 count;
	u64 bytes;
	u64 nr_skipped; /* samples of other kinds of event */
	u64 first_time;
	u64 last_time;
};

/* Counts the sample @record, on the first pass over the file. */
void perf_samples_count(struct perf_samples *samples, const struct perf_file *perf,
			struct perf_record *record);
enum weight perf_samples_weight(const struct perf_samples *samples);
/*
 * Adds the names of kernel functions from the file @kallsyms. Unless @symbol is NULL, does so only
 * if that file has @symbol at @address, which shows that it is of the same boot.
 */
void perf_samples_name_kernel(struct samples *names, const char *kallsyms, const char *symbol,
			      u64 address);
/* Calls @fn with each sample that was counted. */
int perf_samples_read(const struct perf_samples *samples, struct perf_file *perf,
		      const struct samples *names, sample_fn fn, void *context);

#endif /* INPUT_PERF_SAMPLES_H */
