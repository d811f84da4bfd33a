/* SPDX-License-Identifier: GPL-2.0 */
/* Runs programs/counted.c inside a window of trace, and finds out which CPUs a window traced. */
#ifndef SELFTESTS_LONG_WINDOW_H
#define SELFTESTS_LONG_WINDOW_H

#include <jansson.h>

#include "profile/profile.h"

/* Loads the module, and opens a window that lasts until end_window(). */
void open_window(const char *parameters);
struct profile *end_window(void);

/* The start of a command that runs on @cpu. */
const char *on_cpu(unsigned int cpu);
/* How many rounds of counted_work() were decoded in @file. */
u64 nr_rounds(const struct profile *profile, const char *file);

/* Returns the mask of the CPUs that have an entry in the SOURCES record of @trace_file. */
u64 traced_cpus(const char *trace_file);
/* The same, for a new manual window. */
u64 cpus_of_next_window(void);
/* The entry of @cpu in the output of "status --json". */
json_t *status_of_cpu(unsigned int cpu);

#endif /* SELFTESTS_LONG_WINDOW_H */
