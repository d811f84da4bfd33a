// SPDX-License-Identifier: GPL-2.0
#include "analysis/histogram.h"

#define MAX_SPANS 4096

static void coarsen(struct timeline *timeline)
{
	struct counts coarse = {};

	counts_for_each(span, &timeline->spans)
		counts_add(&coarse, span->from >> 1, span->to >> 1, span->count);
	counts_clear(&timeline->spans);
	timeline->spans = coarse;
	timeline->shift++;
}

void timeline_add(struct timeline *timeline, u64 from, u64 until, u64 amount)
{
	if (until <= from)
		return;
	timeline->from = timeline->until ? MIN(timeline->from, from) : from;
	timeline->until = MAX(timeline->until, until);
	counts_add(&timeline->spans, from >> timeline->shift, (until - 1) >> timeline->shift,
		   amount);
	while (timeline->spans.len > MAX_SPANS)
		coarsen(timeline);
}

void timeline_divide(const struct timeline *timeline, double *amounts, size_t len)
{
	double step = (double)(timeline->until - timeline->from) / (double)len;

	memset(amounts, 0, len * sizeof(*amounts));
	counts_for_each(span, &timeline->spans) {
		u64 first = MAX(span->from << timeline->shift, timeline->from);
		u64 last = MIN(span->to << timeline->shift | (BIT(timeline->shift) - 1),
			       timeline->until - 1);
		double from = (double)(first - timeline->from) / step;
		double width = (double)(last - first + 1) / step;

		for (size_t i = (size_t)from; i < len && (double)i < from + width; i++) {
			double shared = MIN(from + width, (double)i + 1) - MAX(from, (double)i);

			amounts[i] += (double)span->count * shared / width;
		}
	}
}

void timeline_clear(struct timeline *timeline)
{
	counts_clear(&timeline->spans);
}
