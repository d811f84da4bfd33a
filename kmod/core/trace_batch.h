/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The TRACE records of one copy of one sink. Any task may fill a batch, so that several sinks can
 * be compressed at once. The worker then moves each batch into the ring. In a window that may be
 * thinned, the batch also divides the sink's bytes into slices: see core/thinning.h.
 */
#ifndef KMOD_CORE_TRACE_BATCH_H
#define KMOD_CORE_TRACE_BATCH_H

#include "core/compressor.h"

/* The most packet bytes in one TRACE record. */
#define PC_TRACE_DATA_MAX (PC_BODY_MAX - sizeof(struct profcollect_trace))

struct pc_trace_batch;

/* Returns NULL if memory has run out. */
struct pc_trace_batch *pc_trace_batch_create(void);
/* @batch must be empty, or NULL. */
void pc_trace_batch_destroy(struct pc_trace_batch *batch);

/*
 * Moves on through the sink's bytes, by at most @size and within one slice. Returns by how many,
 * and sets @keep to whether the caller should add their packets before it calls this again.
 */
size_t pc_trace_batch_next_slice(struct pc_trace_batch *batch, size_t size, bool *keep);
/*
 * Says what pc_trace_batch_next_slice() would, once it has moved on by @offset bytes. Bytes that
 * are not to be kept now will not be kept then. Does not sleep.
 */
size_t pc_trace_batch_peek_slice(const struct pc_trace_batch *batch, size_t offset, size_t size,
				 bool *keep);
/*
 * Compresses @trace and the @size bytes of packets that follow it into a record. The worker must
 * be the caller, or be waiting for the caller. May sleep.
 */
void pc_trace_batch_add(struct pc_trace_batch *batch, const struct profcollect_trace *trace,
			size_t size);
/* Empties @batch into the current window. Trace that cannot be stored is counted as lost. */
void pc_trace_batch_write(struct pc_trace_batch *batch);

#endif /* KMOD_CORE_TRACE_BATCH_H */
