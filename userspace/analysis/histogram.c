// SPDX-License-Identifier: GPL-2.0
#include "analysis/histogram.h"

#define MAX_SPANS 4096

static void coarsen(struct histogram *histogram)
{
	struct counts coarse = {};

	counts_for_each(span, &histogram->spans)
		counts_add(&coarse, span->from >> 1, span->to >> 1, span->count);
	counts_clear(&histogram->spans);
	histogram->spans = coarse;
	histogram->shift++;
}

void histogram_add(struct histogram *histogram, u64 from, u64 until, u64 amount)
{
	if (until <= from)
		return;
	histogram->from = histogram->until ? MIN(histogram->from, from) : from;
	histogram->until = MAX(histogram->until, until);
	counts_add(&histogram->spans, from >> histogram->shift, (until - 1) >> histogram->shift,
		   amount);
	while (histogram->spans.len > MAX_SPANS)
		coarsen(histogram);
}

void histogram_divide(const struct histogram *histogram, double *amounts, size_t len)
{
	double step = (double)(histogram->until - histogram->from) / (double)len;

	memset(amounts, 0, len * sizeof(*amounts));
	counts_for_each(span, &histogram->spans) {
		u64 first = MAX(span->from << histogram->shift, histogram->from);
		u64 last = MIN(span->to << histogram->shift | (BIT(histogram->shift) - 1),
			       histogram->until - 1);
		double from = (double)(first - histogram->from) / step;
		double width = (double)(last - first + 1) / step;

		for (size_t i = (size_t)from; i < len && (double)i < from + width; i++) {
			double shared = MIN(from + width, (double)i + 1) - MAX(from, (double)i);

			amounts[i] += (double)span->count * shared / width;
		}
	}
}

void histogram_clear(struct histogram *histogram)
{
	counts_clear(&histogram->spans);
}
