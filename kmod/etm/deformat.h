/* SPDX-License-Identifier: GPL-2.0 */
/* Splits a sink's frames into the packets of each trace unit, which compress far better. */
#ifndef KMOD_ETM_DEFORMAT_H
#define KMOD_ETM_DEFORMAT_H

#include <linux/types.h>

#define PC_NR_TRACE_IDS 128

struct pc_unit_buffer;

/* Zeroed, it has none. */
struct pc_unit_buffers {
	struct pc_unit_buffer *by_id[PC_NR_TRACE_IDS];
};

int pc_unit_buffers_add(struct pc_unit_buffers *buffers, u8 trace_id, int cpu);
void pc_unit_buffers_free(struct pc_unit_buffers *buffers);

/* What comes next does not continue what came before. */
void pc_unit_buffers_mark_gap(struct pc_unit_buffers *buffers);
/* Writes the TRACE records of one copy. */
void pc_deformat(struct pc_unit_buffers *buffers, const u8 *frames, size_t size, u64 from,
		 u64 until);

#endif /* KMOD_ETM_DEFORMAT_H */
