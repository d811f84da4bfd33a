/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The TRACE records of one copy of one sink. Any task may fill a batch, so that several sinks can
 * be compressed at once. The worker then moves each batch into the ring.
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
 * Compresses @trace and the @size bytes of packets that follow it into a record. The worker must
 * be the caller, or be waiting for the caller. May sleep.
 */
void pc_trace_batch_add(struct pc_trace_batch *batch, const struct profcollect_trace *trace,
			size_t size);
/* Empties @batch into the current window. Trace that cannot be stored is counted as lost. */
void pc_trace_batch_write(struct pc_trace_batch *batch);

#endif /* KMOD_CORE_TRACE_BATCH_H */
