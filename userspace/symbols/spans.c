// SPDX-License-Identifier: GPL-2.0
#include "symbols/spans.h"

void spans_add(struct spans *spans, u64 start, u64 end, void *value)
{
	/* The allocation doubles whenever the length reaches a power of two. */
	if (!(spans->len & (spans->len - 1)))
		spans->entries = g_renew(struct span, spans->entries, spans->len * 2 ?: 1);
	spans->entries[spans->len++] = (struct span){ start, end, value };
}

static int compare_starts(gconstpointer a, gconstpointer b, gpointer unused)
{
	return compare_u64(((const struct span *)a)->start, ((const struct span *)b)->start);
}

void spans_sort(struct spans *spans)
{
	size_t kept = 0;

	if (spans->len < 2)
		return;
	g_qsort_with_data(spans->entries, spans->len, sizeof(struct span), compare_starts, NULL);
	for (size_t i = 0; i < spans->len; i++) {
		struct span span = spans->entries[i];

		if (kept)
			span.start = MAX(span.start, spans->entries[kept - 1].end);
		if (span.start < span.end)
			spans->entries[kept++] = span;
	}
	spans->len = kept;
}

void *spans_find(const struct spans *spans, u64 address, u64 *end)
{
	size_t low = 0, high = spans->len;
	const struct span *span;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->entries[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == spans->len)
		return NULL;
	span = &spans->entries[low];
	*end = MIN(*end, address < span->start ? span->start : span->end);
	return address < span->start ? NULL : span->value;
}
