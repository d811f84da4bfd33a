/* SPDX-License-Identifier: GPL-2.0 */
/* What the decoders need from their caller, and where they put their results. */
#ifndef DECODE_CONTEXT_H
#define DECODE_CONTEXT_H

#include "decode/block_steps.h"
#include "decode/events.h"
#include "decode/options.h"
#include "decode/thread_totals.h"
#include "symbols/search.h"

/*
 * One thread's work on one capture. When the last trace unit's decoder has been freed, the caller
 * collects the remaining results with block_cache_emit_sums() and then events_flush().
 */
struct decode_context {
	const struct capture *capture;
	enum decoder decoder;
	struct images *images;
	const struct exclusions *exclusions;
	/* The thread may keep these two caches from one capture to the next. */
	struct code_cache *codes;
	struct block_cache *blocks;
	struct block_steps *steps; /* of @blocks; NULL unless the decoders have logs */

	struct totals *totals;
	GHashTable *threads; /* from thread_totals_new() */
	struct event_queue events;
};

#endif /* DECODE_CONTEXT_H */
