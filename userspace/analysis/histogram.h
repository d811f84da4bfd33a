/* SPDX-License-Identifier: GPL-2.0 */
/* An amount spread over time, in bounded memory: the more time, the coarser it gets. */
#ifndef ANALYSIS_HISTOGRAM_H
#define ANALYSIS_HISTOGRAM_H

#include "profile/counts.h"

/* A zeroed one is empty. */
struct timeline {
	u64 from;
	u64 until;
	unsigned int shift; /* the bits of time that @spans has given up */
	struct counts spans;
};

/* An @amount of 0 still stretches the timeline. */
void timeline_add(struct timeline *timeline, u64 from, u64 until, u64 amount);
/* The amounts in @len equal stretches of the whole time. */
void timeline_divide(const struct timeline *timeline, double *amounts, size_t len);
void timeline_clear(struct timeline *timeline);

#endif /* ANALYSIS_HISTOGRAM_H */
