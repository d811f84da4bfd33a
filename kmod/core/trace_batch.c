// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "core/record.h"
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
};

struct pc_trace_batch *pc_trace_batch_create(void)
{
	struct pc_trace_batch *batch = kzalloc(sizeof(*batch), GFP_KERNEL);

	if (!batch)
		return NULL;
	xa_init(&batch->records);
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

void pc_trace_batch_add(struct pc_trace_batch *batch, const struct profcollect_trace *trace,
			size_t size)
{
	struct profcollect_record *record = NULL;

	batch->from = le64_to_cpu(trace->from);
	batch->until = le64_to_cpu(trace->until);
	if (!batch->nr_dropped && !pc_record_abandoned())
		record = pc_compressor_make_record(batch->compressor, PROFCOLLECT_RECORD_TRACE,
						   trace, sizeof(*trace) + size);
	if (record &&
	    !xa_insert(&batch->records, batch->nr_records, record, GFP_KERNEL | __GFP_NOWARN)) {
		batch->nr_records++;
		return;
	}
	kvfree(record);
	batch->nr_dropped++;
	batch->dropped_packet_bytes += size;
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
