/* SPDX-License-Identifier: GPL-2.0 */
/* Fills the SQL tables "calls" and "stacks". */
#ifndef ANALYSIS_SQL_CALLS_H
#define ANALYSIS_SQL_CALLS_H

#include "analysis/sql_writer.h"
#include "export/slices.h"
#include "profile/profile.h"
#include "symbols/search.h"

/* Adds a row to "calls" for each slice of the events that @slicer.consumer is given. */
struct sql_calls {
	struct slicer slicer; /* must be first */
	struct sql_writer *writer;
};

/* Undo this with slicer_clear(). */
void sql_calls_init(struct sql_calls *calls, struct sql_writer *writer);

/* Adds the sampled stacks and the calling contexts of @profile to "stacks". */
void sql_add_stacks(struct sql_writer *writer, const struct profile *profile,
		    struct images *images);

#endif /* ANALYSIS_SQL_CALLS_H */
