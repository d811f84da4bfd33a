/* SPDX-License-Identifier: GPL-2.0 */
/* The container that Linux perf and simpleperf share: a header, records and feature sections. */
#ifndef INPUT_PERF_FILE_H
#define INPUT_PERF_FILE_H

#include <linux/perf_event.h>

#include "util/cursor.h"
#include "util/input_file.h"

#define PERF_MAGIC "PERFILE2"
/* A CPU or thread that a record does not give. */
#define PERF_NONE UINT32_MAX

/* The records that the tools add to the kernel's. */
enum {
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_TRACING_DATA = 66,
	PERF_RECORD_HEADER_BUILD_ID = 67,
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_AUXTRACE_INFO = 70,
	PERF_RECORD_AUXTRACE = 71,
	PERF_RECORD_COMPRESSED = 81,
	PERF_RECORD_COMPRESSED2 = 83,
	SIMPLEPERF_RECORD_FIRST = 32768,
};

enum perf_feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_OSRELEASE = 4,
	FEATURE_SIMPLEPERF_META = 129,
	FEATURE_SIMPLEPERF_FILES = 132,
	FEATURE_SIMPLEPERF_BRANCH_LIST = 133,
	FEATURE_SIMPLEPERF_INIT_MAP = 134,
	NR_FEATURES = 256,
};

struct perf_section {
	u64 offset;
	u64 size;
};

struct perf_file {
	struct input_file *file;
	struct perf_section data;
	struct perf_section features[NR_FEATURES]; /* empty unless whole */
	bool simpleperf;
	bool truncated; /* the file is shorter than its header says, or was never finished */
	bool data_truncated; /* ...and it ends among the records */

	/* The PERF_SAMPLE_* fields that end the kernel's records: */
	u64 trailer; /* for the first event */
	GHashTable *trailers; /* by event ID */
	u32 nr_events;
	u32 nr_timed_events;
};

/* Borrows @file. */
int perf_file_open(struct input_file *file, struct perf_file **perf);
void perf_file_free(struct perf_file *perf);

typedef struct perf_file perf_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(perf_file_t, perf_file_free)

/* Notes an event from its struct perf_event_attr and its array of IDs. */
void perf_file_add_event(struct perf_file *perf, struct cursor attr, struct cursor ids);

/* Points @content at a feature, or at nothing if the file lacks it. The caller frees @buffer. */
int perf_file_feature(const struct perf_file *perf, enum perf_feature feature, u8 **buffer,
		      struct cursor *content);

#endif /* INPUT_PERF_FILE_H */
