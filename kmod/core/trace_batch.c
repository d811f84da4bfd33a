// SPDX-License-Identifier: GPL-2.0
#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "core/own_work.h"
#include "core/record.h"
#include "core/thinning.h"
#include "core/trace_batch.h"

struct pc_trace_batch {
	struct pc_compressor *compressor;
	struct xarray records; /* indexed by their order, from 0 */
	unsigned long nr_records;
	u64 from; /* all the trace ran between these two times */
	u64 until;
	/* Once one record could not be made, the later ones are only counted. */
	u32 nr_dropped;
	u64 dropped_packet_bytes;

	u64 position; /* in all the bytes that the sink has produced in this window */
	u32 first_rank; /* random, so that thinning favours no sink */
	u32 rank; /* of the slice that is being added */
};

struct pc_trace_batch *pc_trace_batch_create(void)
{
	struct pc_trace_batch *batch = kzalloc(sizeof(*batch), GFP_KERNEL);

	if (!batch)
		return NULL;
	xa_init(&batch->records);
	batch->first_rank = get_random_u32();
	batch->compressor = pc_compressor_create();
	if (batch->compressor)
		return batch;
	kfree(batch);
	return NULL;
}

void pc_trace_batch_destroy(struct pc_trace_batch *batch)
{
	if (!batch)
		return;
	WARN_ON_ONCE(batch->nr_records);
	pc_compressor_destroy(batch->compressor);
	kfree(batch);
}

static u32 rank_at(const struct pc_trace_batch *batch, u64 position)
{
	return batch->first_rank + div_u64(position, pc_thinning_slice_size()) * PC_RANK_STEP;
}

size_t pc_trace_batch_peek_slice(const struct pc_trace_batch *batch, size_t offset, size_t size,
				 bool *keep)
{
	u32 slice_size = pc_thinning_slice_size();
	u64 position = batch->position + offset;

	*keep = !slice_size || pc_thinning_keeps(rank_at(batch, position));
	return slice_size ? min_t(size_t, size, slice_size - position % slice_size) : size;
}

size_t pc_trace_batch_next_slice(struct pc_trace_batch *batch, size_t size, bool *keep)
{
	size = pc_trace_batch_peek_slice(batch, 0, size, keep);
	if (!pc_thinning_slice_size())
		return size;
	batch->rank = rank_at(batch, batch->position);
	batch->position += size;
	/* An abandoned window keeps no more slices, so later ones must not raise its counts. */
	if (!batch->nr_dropped && !pc_record_abandoned())
		pc_thinning_count(size, *keep);
	return size;
}

/* Takes ownership of @record. Returns false if memory has run out. */
static bool hold(struct pc_trace_batch *batch, struct profcollect_record *record,
		 const struct profcollect_trace *trace)
{
	if (pc_thinning_slice_size())
		return pc_thinning_add(record, trace, batch->rank);
	if (xa_insert(&batch->records, batch->nr_records, record, GFP_KERNEL | __GFP_NOWARN)) {
		kvfree(record);
		return false;
	}
	batch->nr_records++;
	return true;
}

void pc_trace_batch_add(struct pc_trace_batch *batch, const struct profcollect_trace *trace,
			size_t size)
{
	struct profcollect_record *record = NULL;

	batch->from = le64_to_cpu(trace->from);
	batch->until = le64_to_cpu(trace->until);
	if (!batch->nr_dropped && !pc_record_abandoned())
		record = pc_compressor_make_record(batch->compressor, PROFCOLLECT_RECORD_TRACE,
						   trace, sizeof(*trace) + size);
	if (!record || !hold(batch, record, trace)) {
		batch->nr_dropped++;
		batch->dropped_packet_bytes += size;
	}
	cond_resched();
	pc_own_work_mark();
}

void pc_trace_batch_write(struct pc_trace_batch *batch)
{
	struct profcollect_record *record;
	unsigned long index;

	xa_for_each(&batch->records, index, record) {
		size_t size = le32_to_cpu(record->size) - sizeof(struct profcollect_trace);

		if (pc_record_write(record))
			continue;
		batch->nr_dropped++;
		batch->dropped_packet_bytes += size;
	}
	if (batch->nr_dropped)
		pc_record_drop_trace(batch->from, batch->until, batch->dropped_packet_bytes,
				     batch->nr_dropped);
	xa_destroy(&batch->records);
	batch->nr_records = 0;
	batch->nr_dropped = 0;
	batch->dropped_packet_bytes = 0;
}
