// SPDX-License-Identifier: GPL-2.0
/*
 * Checks that the helper's deformatter gives the same output whether frames are fed all at once or
 * in pieces. The input's first byte chooses the size of the pieces.
 */
#include <zlib.h>

#include "fuzz.h"
#include "input/frames.h"

struct outcome {
	u64 crcs[NR_TRACE_IDS];
	struct totals totals;
};

static int add_chunk(void *context, const struct chunk *chunk)
{
	u64 *crc = &((struct outcome *)context)->crcs[chunk->unit->trctraceidr];

	*crc = crc32_z(chunk->gap ? *crc ^ 1 : *crc, chunk->data, chunk->size);
	return 0;
}

static void deformat(const u8 *data, size_t size, size_t piece, struct outcome *outcome)
{
	struct deformatter *deformatter = deformatter_new(add_chunk, outcome, &outcome->totals);
	const struct trace_unit *by_id[NR_TRACE_IDS] = {};
	struct trace_unit units[NR_TRACE_IDS];

	/* Odd IDs have no trace unit. */
	for (u32 id = 2; trace_id_is_valid(id); id += 2) {
		units[id] = (struct trace_unit){ .trctraceidr = id };
		by_id[id] = &units[id];
	}
	deformatter_begin(deformatter, &(struct chunk){}, by_id);
	for (size_t at = 0; at < size; at += piece)
		deformatter_feed(deformatter, data + at, MIN(piece, size - at));
	deformatter_end(deformatter);
	deformatter_free(deformatter);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct outcome whole = {}, pieces = {};

	if (!size)
		return 0;
	deformat(data + 1, size - 1, size, &whole);
	deformat(data + 1, size - 1, data[0] + 1, &pieces);
	g_assert_cmpmem(&whole, sizeof(whole), &pieces, sizeof(pieces));
	return 0;
}
