/* SPDX-License-Identifier: GPL-2.0 */
/* Iterates over the records of a perf.data file, and decompresses them where necessary. */
#ifndef INPUT_PERF_RECORDS_H
#define INPUT_PERF_RECORDS_H

#include "input/perf_file.h"

struct perf_record {
	u32 type;
	u16 misc;
	struct cursor body; /* without the trailer, which a sample does not have */
	u32 tid; /* @tid and @cpu are from the trailer, or PERF_NONE */
	u32 cpu;
	u64 time; /* from the trailer, or else the record's number */
	struct perf_section payload; /* the trace that follows PERF_RECORD_AUXTRACE */
};

struct perf_walk {
	/*
	 * Called with each record. If @fn overruns the record's body, the record counts as
	 * damaged.
	 */
	int (*fn)(void *context, struct perf_record *record);
	void *context;
	bool is_repeat; /* an earlier walk has added the events that records describe */

	/* Results. */
	u64 nr_records;
	bool compressed; /* some of the records were compressed */
	u64 damage; /* the file offset of the first damaged record, or 0 */
};

/*
 * Walks the records in @section. Damage ends the walk and sets @walk->damage, but
 * is not an error.
 */
int perf_records_walk(struct perf_file *perf, struct perf_section section, struct perf_walk *walk);

#endif /* INPUT_PERF_RECORDS_H */
