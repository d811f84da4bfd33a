/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A histogram of an amount, such as bytes of trace, over time. Its memory is bounded: whenever it
 * has too many spans, it halves its resolution.
 */
#ifndef ANALYSIS_HISTOGRAM_H
#define ANALYSIS_HISTOGRAM_H

#include "profile/counts.h"

/* A zeroed histogram is empty. */
struct histogram {
	u64 from; /* the earliest time added */
	u64 until; /* the end of the latest span added, or 0 if the histogram is empty */
	unsigned int shift; /* the times in @spans are shifted right by this many bits */
	struct counts spans; /* (first time, last time) -> amount */
};

/* Spreads @amount evenly over [@from, @until). An @amount of 0 still extends the time covered. */
void histogram_add(struct histogram *histogram, u64 from, u64 until, u64 amount);
/* Divides the time covered into @len equal buckets, and stores the amount of each in @amounts. */
void histogram_divide(const struct histogram *histogram, double *amounts, size_t len);
void histogram_clear(struct histogram *histogram);

#endif /* ANALYSIS_HISTOGRAM_H */
