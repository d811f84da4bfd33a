// SPDX-License-Identifier: GPL-2.0
#include "analysis/histogram.h"

#define MAX_SPANS 4096

static void halve_resolution(struct histogram *histogram)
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
		halve_resolution(histogram);
}

void histogram_divide(const struct histogram *histogram, double *amounts, size_t len)
{
	double bucket_width = (double)(histogram->until - histogram->from) / (double)len;

	memset(amounts, 0, len * sizeof(*amounts));
	counts_for_each(span, &histogram->spans) {
		u64 first = MAX(span->from << histogram->shift, histogram->from);
		u64 last = MIN(span->to << histogram->shift | (BIT(histogram->shift) - 1),
			       histogram->until - 1);
		double from = (double)(first - histogram->from) / bucket_width;
		double width = (double)(last - first + 1) / bucket_width;

		for (size_t i = (size_t)from; i < len && (double)i < from + width; i++) {
			double overlap = MIN(from + width, (double)i + 1) - MAX(from, (double)i);

			amounts[i] += (double)span->count * overlap / width;
		}
	}
}

void histogram_clear(struct histogram *histogram)
{
	counts_clear(&histogram->spans);
}
