/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Thinning keeps the trace of a periodic or manual window within window_limit and the ring.
 *
 * The trace of each sink is cut into slices, and each slice has a rank. The window keeps the slices
 * whose rank is below a threshold. The threshold starts above every rank, and falls only when the
 * kept slices no longer fit. So trace that fits stays whole, and every byte has the same chance of
 * being kept, whichever CPU traced it and whenever. The records stay out of the ring until the
 * window ends, because the ring cannot take a record back.
 */
#ifndef KMOD_CORE_THINNING_H
#define KMOD_CORE_THINNING_H

#include "uapi/profcollect_record.h"

/*
 * The rank of a sink's next slice is this much higher, modulo 2^32. With the golden ratio as the
 * step, the slices below any threshold are evenly spaced.
 */
#define PC_RANK_STEP 0x9e3779b9U

/* Only the worker calls the next three functions. They may sleep. */

/* Makes the current window one that may be thinned. */
void pc_thinning_begin(void);
/* Gives the ring's room first to the records that describe the trace. Call before each compression. */
void pc_thinning_update(void);
/* Writes the kept trace to the current window, which ended at @time, and counts the rest. */
void pc_thinning_end(u64 time);

/* For the rest, the worker must be the caller, or be waiting for the caller. */

/* Returns a multiple of 16 bytes, or 0 if the current window is never thinned. Does not sleep. */
u32 pc_thinning_slice_size(void);
/* Once this is false for a rank, it stays false until the window ends. Does not sleep. */
bool pc_thinning_keeps(u32 rank);
/* Counts @size bytes of a sink's buffer, which were @kept or were skipped without being read. */
void pc_thinning_count(size_t size, bool kept);
/*
 * Takes ownership of @record, which was made from @trace and belongs to the slice of @rank. Returns
 * false if memory has run out.
 */
bool pc_thinning_add(struct profcollect_record *record, const struct profcollect_trace *trace,
		     u32 rank);

#endif /* KMOD_CORE_THINNING_H */
