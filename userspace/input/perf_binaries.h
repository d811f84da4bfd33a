/* SPDX-License-Identifier: GPL-2.0 */
/* Identifies the binary behind each mapping of a perf.data file, where that is certain. */
#ifndef INPUT_PERF_BINARIES_H
#define INPUT_PERF_BINARIES_H

#include "input/perf_records.h"
#include "input/spaces.h"

struct perf_mapping {
	u64 start;
	u64 end;
	u64 offset;
	struct perf_path *path; /* NULL unless the mapping is executable */
	struct build_id build_id; /* empty unless the mapping's own record has one */
	bool kernel;
};

struct perf_binaries;

struct perf_binaries *perf_binaries_new(const struct perf_file *perf);
void perf_binaries_free(struct perf_binaries *binaries);

/* Reads the build IDs, the kernel's version and simpleperf's list of files. */
int perf_binaries_read_features(struct perf_binaries *binaries);
/* Parses the body of a PERF_RECORD_HEADER_BUILD_ID. */
void perf_binaries_add_build_id(struct perf_binaries *binaries, u16 misc, struct cursor *body);
/* Parses a PERF_RECORD_MMAP or PERF_RECORD_MMAP2 into @mapping, starting after the thread ID. */
void perf_binaries_add_mapping(struct perf_binaries *binaries, struct perf_record *record,
			       struct perf_mapping *mapping);

/*
 * Returns the region for an executable @mapping. Call this only after every record
 * has been added, since a later record can show that a path is ambiguous.
 */
struct region perf_binaries_resolve(struct perf_binaries *binaries,
				    const struct perf_mapping *mapping, struct spaces *spaces);

/* Returns the symbol by which the file locates the kernel, and sets *@address. May return NULL. */
const char *perf_binaries_kernel_symbol(const struct perf_binaries *binaries, u64 *address);

#endif /* INPUT_PERF_BINARIES_H */
