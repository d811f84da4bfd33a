/* SPDX-License-Identifier: GPL-2.0 */
/* Rebuilds the history of threads and address spaces from a perf.data file's records. */
#ifndef INPUT_PERF_TASKS_H
#define INPUT_PERF_TASKS_H

#include "input/perf_binaries.h"

struct perf_tasks;

struct perf_tasks *perf_tasks_new(struct perf_binaries *binaries);
void perf_tasks_free(struct perf_tasks *tasks);

/* Takes every record, in the order of the file. */
void perf_tasks_add(struct perf_tasks *tasks, struct perf_record *record);
/* The records ended early, and some CPUs' may be missing from the last rounds. */
void perf_tasks_truncate(struct perf_tasks *tasks);

void perf_tasks_replay(struct perf_tasks *tasks, struct spaces *spaces);

#endif /* INPUT_PERF_TASKS_H */
