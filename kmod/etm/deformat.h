/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Splits the frames of a shared sink into the packets of each trace unit, and makes TRACE records of
 * them. Packets compress far better than frames do.
 */
#ifndef KMOD_ETM_DEFORMAT_H
#define KMOD_ETM_DEFORMAT_H

#include <linux/types.h>

#define PC_FRAME_SIZE 16
#define PC_NR_TRACE_IDS 128

struct pc_trace_batch;
struct pc_unit_buffer;

/* For each trace ID, the TRACE record that is being filled. A zeroed structure has no IDs. */
struct pc_unit_buffers {
	struct pc_unit_buffer *by_id[PC_NR_TRACE_IDS];
	struct pc_unit_buffer *last; /* of the trace ID that the last frame ended with */
};

/*
 * Adds the trace unit of @cpu, whose records go to @batch. Returns -EINVAL if @trace_id is out of
 * range or already added.
 */
int pc_unit_buffers_add(struct pc_unit_buffers *buffers, u8 trace_id, int cpu,
			struct pc_trace_batch *batch);
void pc_unit_buffers_free(struct pc_unit_buffers *buffers);

/* Gives the next TRACE record of every trace unit PROFCOLLECT_TRACE_F_GAP. */
void pc_unit_buffers_mark_gap(struct pc_unit_buffers *buffers);
/* Does the same, but adds PROFCOLLECT_TRACE_F_NO_LOSS unless a gap had been marked. */
void pc_unit_buffers_begin_window(struct pc_unit_buffers *buffers);
/* Says that the trace of later calls to pc_deformat() ran between these two times. */
void pc_unit_buffers_begin_copy(struct pc_unit_buffers *buffers, u64 from, u64 until);
/* Drops the trace of @cpu until the next copy begins, and marks the gap. */
void pc_unit_buffers_drop_cpu(struct pc_unit_buffers *buffers, u32 cpu);
/*
 * Makes the TRACE records for @size bytes of whole @frames. Drops the bytes of IDs that have not
 * been added. Unless @frames @continues those of the previous call, also drops the bytes before
 * the first trace ID.
 */
void pc_deformat(struct pc_unit_buffers *buffers, const u8 *frames, size_t size, bool continues);

#endif /* KMOD_ETM_DEFORMAT_H */
