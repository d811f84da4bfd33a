// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rbtree.h>
#include <linux/slab.h>

#include "core/knobs.h"
#include "core/record.h"
#include "core/ring.h"
#include "core/stats.h"
#include "core/thinning.h"

/* A full window keeps about this many slices, and more by the factor of compression. */
#define MIN_NR_SLICES 128
/* Smaller slices would compress much worse. */
#define MIN_SLICE_SIZE SZ_8K
/* Larger slices would compress no better. */
#define MAX_SLICE_SIZE SZ_1M
/*
 * A decoder skips the start of each CPU's trace in a slice, up to the next synchronisation packet.
 * So a slice spans at least this many times sync_period.
 */
#define MIN_SYNCS_PER_SLICE 8
/* The synchronisation period where sync_period does not apply, as on a TRBE. */
#define USUAL_SYNC_PERIOD SZ_4K
#define KEEP_ALL BIT_ULL(32)
/* An empty TRACE record, which marks where slices are missing. */
#define GAP_RECORD_SIZE (sizeof(struct profcollect_record) + sizeof(struct profcollect_trace))

struct kept_record {
	struct rb_node by_rank;
	struct list_head by_age;
	struct profcollect_record *record;
	u64 from;
	u64 until;
	u32 cpu;
	u32 rank;
};

/* Guards "window" while sinks are compressed. No other lock of the module is taken inside it. */
static DEFINE_MUTEX(thinning_lock);

static struct window {
	u32 slice_size;
	u64 threshold;
	u64 max_size; /* from window_limit */
	u64 max_memory; /* the room in the ring */
	bool filled_ring;

	struct rb_root by_rank;
	struct list_head by_age;
	u64 nr_records;
	u64 size;
	u64 memory;

	/* Bytes of the sinks' buffers, and of the packets in them. */
	u64 skipped;
	u64 read;
	u64 packets_read;
	u64 packets_discarded;
} window;

/* The rank of the CPU's last record that was written to the ring, or KEEP_ALL before the first. */
static DEFINE_PER_CPU(u64, written_rank);

#define to_kept(node) rb_entry(node, struct kept_record, by_rank)

static bool is_thinned(void)
{
	return window.threshold != KEEP_ALL;
}

static size_t packet_bytes(const struct profcollect_record *record)
{
	return le32_to_cpu(record->size) - sizeof(struct profcollect_trace);
}

/*
 * A trace unit synchronises every 2^n bytes. If slices were a multiple of that, each would lose the
 * same share of its bytes for a long stretch, and that stretch would be credited too much or too
 * little. So a slice is a multiple of the period plus 53/128 of it, which is about sqrt(2) - 1. That
 * ratio is unrelated to the ranks' golden ratio, so the kept slices meet the period at all offsets
 * alike.
 */
static u32 choose_slice_size(u64 window_size)
{
	u32 size = clamp_t(u64, window_size / MIN_NR_SLICES, MIN_SLICE_SIZE, MAX_SLICE_SIZE);
	u32 period = rounddown_pow_of_two(pc_knob(sync_period));

	size = max(size, MIN_SYNCS_PER_SLICE * period);
	period = max_t(u32, period, USUAL_SYNC_PERIOD);
	return round_down(size, period) + period / 128 * 53;
}

void pc_thinning_begin(void)
{
	u64 max_size = pc_knob(window_limit) ?: U64_MAX, room = pc_ring_room();

	window = (struct window){
		.slice_size = choose_slice_size(min(max_size, room)),
		.threshold = KEEP_ALL,
		.max_size = max_size,
		.max_memory = room,
		.by_age = LIST_HEAD_INIT(window.by_age),
	};
}

u32 pc_thinning_slice_size(void)
{
	return window.slice_size;
}

bool pc_thinning_keeps(u32 rank)
{
	return rank < READ_ONCE(window.threshold);
}

void pc_thinning_count(size_t size, bool kept)
{
	guard(mutex)(&thinning_lock);
	if (kept)
		window.read += size;
	else
		window.skipped += size;
}

static bool fits(void)
{
	u64 nr_gaps = is_thinned() ? window.nr_records : 0;

	if (window.size + nr_gaps * GAP_RECORD_SIZE > window.max_size)
		return false;
	if (window.memory + nr_gaps * pc_ring_memory_for(GAP_RECORD_SIZE) <= window.max_memory)
		return true;
	window.filled_ring = true;
	return false;
}

static size_t memory_of(const struct kept_record *kept)
{
	return sizeof(*kept) + pc_ring_memory_for(pc_ring_record_size(kept->record));
}

static void discard(struct kept_record *kept)
{
	rb_erase(&kept->by_rank, &window.by_rank);
	list_del(&kept->by_age);
	window.nr_records--;
	window.size -= pc_ring_record_size(kept->record);
	window.memory -= memory_of(kept);
	window.packets_discarded += packet_bytes(kept->record);
	kvfree(kept->record);
	kfree(kept);
}

/* Lowers the threshold until the slices below it fit, and discards the others. */
static void trim(void)
{
	struct rb_node *last;

	lockdep_assert_held(&thinning_lock);
	while ((last = rb_last(&window.by_rank))) {
		struct kept_record *kept = to_kept(last);

		if (pc_thinning_keeps(kept->rank)) {
			if (fits())
				break;
			WRITE_ONCE(window.threshold, kept->rank);
		}
		discard(kept);
		cond_resched();
	}
}

static bool has_lower_rank(struct rb_node *a, const struct rb_node *b)
{
	return to_kept(a)->rank < to_kept(b)->rank;
}

bool pc_thinning_add(struct profcollect_record *record, const struct profcollect_trace *trace,
		     u32 rank)
{
	struct kept_record *kept = kmalloc(sizeof(*kept), GFP_KERNEL | __GFP_NOWARN);

	if (!kept) {
		kvfree(record);
		return false;
	}
	*kept = (struct kept_record){
		.record = record,
		.from = le64_to_cpu(trace->from),
		.until = le64_to_cpu(trace->until),
		.cpu = le32_to_cpu(trace->cpu),
		.rank = rank,
	};

	guard(mutex)(&thinning_lock);
	rb_add(&kept->by_rank, &window.by_rank, has_lower_rank);
	list_add_tail(&kept->by_age, &window.by_age);
	window.nr_records++;
	window.size += pc_ring_record_size(record);
	window.memory += memory_of(kept);
	window.packets_read += packet_bytes(record);
	trim();
	return true;
}

void pc_thinning_update(void)
{
	u64 room;

	if (!window.slice_size)
		return;
	pc_record_flush();
	room = pc_ring_room();

	guard(mutex)(&thinning_lock);
	window.max_memory = room;
	trim();
}

static void count_thinned(u64 time)
{
	u64 bytes = window.skipped;

	/* Skipped frames are assumed to hold as many packets as those that were read. */
	if (window.read)
		bytes = mul_u64_u64_div_u64(bytes, window.packets_read, window.read);
	bytes += window.packets_discarded;
	atomic64_add(bytes, &pc_stats.bytes_thinned);
	pc_record_loss(PROFCOLLECT_LOSS_THINNED, time, time, bytes, 1);
}

/*
 * A record was compressed before it was known whether the slice before it would be kept, so its own
 * flags cannot mark the gap.
 */
static bool write_gap_before(const struct kept_record *kept)
{
	u64 *previous = per_cpu_ptr(&written_rank, kept->cpu);
	bool continues = *previous == kept->rank || *previous == (u32)(kept->rank - PC_RANK_STEP);
	const struct profcollect_record header = {
		.type = cpu_to_le16(PROFCOLLECT_RECORD_TRACE),
		.stored_size = cpu_to_le32(sizeof(struct profcollect_trace)),
		.size = cpu_to_le32(sizeof(struct profcollect_trace)),
	};
	const struct profcollect_trace gap = {
		.from = cpu_to_le64(kept->from),
		.until = cpu_to_le64(kept->until),
		.cpu = cpu_to_le32(kept->cpu),
		.flags = cpu_to_le32(PROFCOLLECT_TRACE_F_GAP),
	};

	*previous = kept->rank;
	return !is_thinned() || continues ||
	       pc_record_write_earlier(pc_ring_alloc(&header, &gap, GFP_KERNEL | __GFP_NOWARN));
}

void pc_thinning_end(u64 time)
{
	struct kept_record *kept, *next;
	bool written = true;
	int cpu;

	if (!window.slice_size)
		return;
	pc_thinning_update();
	/* The count comes first, so that a truncated window still says that it was thinned. */
	if (is_thinned()) {
		count_thinned(time);
		pc_record_flush();
	}
	for_each_possible_cpu(cpu)
		per_cpu(written_rank, cpu) = KEEP_ALL;
	list_for_each_entry_safe(kept, next, &window.by_age, by_age) {
		size_t size = packet_bytes(kept->record);

		written = written && write_gap_before(kept);
		if (written)
			written = pc_record_write_earlier(kept->record);
		else
			kvfree(kept->record);
		if (!written)
			pc_record_drop_trace(kept->from, kept->until, size, 1);
		kfree(kept);
		cond_resched();
	}
	if (window.filled_ring)
		pc_ring_mark_full();
	window = (struct window){};
}
