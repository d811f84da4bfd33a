/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Parses the perf.data container of Linux perf and simpleperf: header, events and
 * feature sections.
 */
#ifndef INPUT_PERF_FILE_H
#define INPUT_PERF_FILE_H

#include <linux/perf_event.h>

#include "util/cursor.h"
#include "util/input_file.h"

#define PERF_MAGIC "PERFILE2"
/* Stands for a CPU or thread ID that a record does not give. */
#define PERF_NONE UINT32_MAX

/* The record types that perf and simpleperf add to the kernel's types. */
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
	FEATURE_ARCH = 6,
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

/* The fields of a struct perf_event_attr that are needed to read the event's samples. */
struct perf_event_format {
	u32 type;
	u64 config;
	u64 period;
	u64 sample_type;
	u64 read_format;
	u64 branch_type;
	u64 user_registers;
};

enum perf_machine { PERF_MACHINE_OTHER, PERF_MACHINE_ARM64, PERF_MACHINE_X86_64 };

struct perf_file {
	struct input_file *file;
	struct perf_section data;
	struct perf_section features[NR_FEATURES]; /* empty if absent or truncated */
	bool simpleperf;
	bool truncated; /* the file is shorter than its header says, or was never finished */
	bool data_truncated; /* the file is truncated, and ends within @data */

	/* The trailer is the set of PERF_SAMPLE_* fields at the end of each kernel record. */
	u64 trailer; /* of the first event */
	GHashTable *trailers; /* event ID -> trailer, where that differs from @trailer */
	GArray *events; /* struct perf_event_format */
	GHashTable *event_indexes; /* event ID -> index in @events; 0 is left out */
	enum perf_machine machine;
	u32 nr_timed_events; /* events whose trailer has a timestamp */
};

/* Reads the header and the events. Takes no reference to @file, which must outlive @perf. */
int perf_file_open(struct input_file *file, struct perf_file **perf);
void perf_file_free(struct perf_file *perf);

typedef struct perf_file perf_file_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(perf_file_t, perf_file_free)

/* Adds an event, given its struct perf_event_attr and its array of IDs. */
void perf_file_add_event(struct perf_file *perf, struct cursor attr, struct cursor ids);

/* Reads a feature section into @content, empty if the file lacks it. The caller frees @buffer. */
int perf_file_feature(const struct perf_file *perf, enum perf_feature feature, u8 **buffer,
		      struct cursor *content);

#endif /* INPUT_PERF_FILE_H */
