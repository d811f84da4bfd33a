/* SPDX-License-Identifier: GPL-2.0 */
/* Reconstructs the threads and their mappings over time from a perf.data file's records. */
#ifndef INPUT_PERF_TASKS_H
#define INPUT_PERF_TASKS_H

#include "input/perf_binaries.h"
#include "input/samples.h"

struct perf_tasks;

/* With @omit_kernel, the caller maps the code of the kernel and its modules. */
struct perf_tasks *perf_tasks_new(struct perf_binaries *binaries, bool omit_kernel);
void perf_tasks_free(struct perf_tasks *tasks);

/* Call with every record, in the order of the file. */
void perf_tasks_add(struct perf_tasks *tasks, struct perf_record *record);
/*
 * Call if the records ended early. Some CPUs' records may then be missing from
 * perf's last rounds, so the mappings are ambiguous from that time on.
 */
void perf_tasks_truncate(struct perf_tasks *tasks);

/*
 * Adds the threads and mappings to @spaces, in order of time, and the threads' names to @samples
 * unless that is NULL. Call once, after the last record.
 */
void perf_tasks_replay(struct perf_tasks *tasks, struct spaces *spaces, struct samples *samples);

#endif /* INPUT_PERF_TASKS_H */
