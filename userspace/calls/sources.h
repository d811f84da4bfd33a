/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decodes all the streams of a capture side by side, into a log for each CPU, so that few runs have
 * to wait for the runs of other CPUs.
 */
#ifndef CALLS_SOURCES_H
#define CALLS_SOURCES_H

#include "calls/run_order.h"
#include "decode/context.h"

struct sources;

/* Copies the decoder, images and exclusions of @model. @steps and @order must outlive the result. */
struct sources *sources_new(const struct decode_context *model, struct steps *steps,
			    struct run_order *order);
void sources_free(struct sources *sources);

/* Where the counts of a capture go. */
struct capture_counts {
	struct flow_consumer *consumer;
	struct totals *totals;
	GHashTable *threads;
	void (*progress)(void *context, size_t size); /* called after each chunk */
	void *context;
};

/*
 * Counts the trace of @capture, and passes all its runs through the order. With @continues, the
 * capture is the window that directly follows the previous one.
 */
int sources_decode(struct sources *sources, const struct capture *capture, bool continues,
		   bool has_timestamps, const struct capture_counts *counts);

#endif /* CALLS_SOURCES_H */
