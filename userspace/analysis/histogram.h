/* SPDX-License-Identifier: GPL-2.0 */
/* An amount spread over time, in bounded memory: the more time, the coarser it gets. */
#ifndef ANALYSIS_HISTOGRAM_H
#define ANALYSIS_HISTOGRAM_H

#include "profile/counts.h"

/* A zeroed one is empty. */
struct histogram {
	u64 from;
	u64 until;
	unsigned int shift; /* the bits of time that @spans has given up */
	struct counts spans;
};

/* An @amount of 0 still stretches the timeline. */
void histogram_add(struct histogram *histogram, u64 from, u64 until, u64 amount);
/* The amounts in @len equal stretches of the whole time. */
void histogram_divide(const struct histogram *histogram, double *amounts, size_t len);
void histogram_clear(struct histogram *histogram);

#endif /* ANALYSIS_HISTOGRAM_H */
