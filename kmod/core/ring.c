// SPDX-License-Identifier: GPL-2.0
#include <linux/crc32.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/xarray.h>

#include "core/knobs.h"
#include "core/lock_order.h"
#include "core/ring.h"
#include "core/stats.h"

/* Room that ordinary records must leave for the LOSSES and WINDOW_END that close a window. */
#define CLOSING_RESERVE 512
/* No window begins with less room than this. */
#define MIN_ROOM SZ_4K

static DEFINE_XARRAY(records); /* indexed by sequence number */
/* Guards "records" and "ring". Nests inside the worker: see core/lock_order.h. */
static DEFINE_MUTEX(ring_lock);

static struct {
	u64 instance;
	struct pc_ring_status status;
	u64 memory; /* the memory allocated for records, which is what the limit bounds */
	u64 unpublished; /* the part of @memory that is not readable yet */
	/* The limit when the ring last filled, or 0 if a record has been freed since then. */
	u64 refusing_limit;
} ring;

static u64 limit(void)
{
	return min(pc_knob(ring_limit), pc_knob(max_trace_limit));
}

size_t pc_ring_record_size(const struct profcollect_record *record)
{
	return sizeof(*record) + ALIGN(le32_to_cpu(record->stored_size), PROFCOLLECT_RECORD_ALIGN);
}

/* Large records come from vmalloc(), because kmalloc() would round them up to a power of two. */
size_t pc_ring_memory_for(size_t size)
{
	return size > PAGE_SIZE ? PAGE_ALIGN(size) : kmalloc_size_roundup(size);
}

struct profcollect_record *pc_ring_alloc(const struct profcollect_record *header, const void *body,
					 gfp_t gfp)
{
	size_t size = pc_ring_record_size(header);
	struct profcollect_record *record;

	record = size > PAGE_SIZE ? __vmalloc(size, gfp) : kmalloc(size, gfp);
	if (!record)
		return NULL;
	*record = *header;
	memcpy_and_pad(record + 1, size - sizeof(*record), body, le32_to_cpu(header->stored_size),
		       0);
	return record;
}

int pc_ring_append(struct profcollect_record *record, bool framing)
{
	const size_t covered = offsetofend(struct profcollect_record, crc);
	gfp_t gfp = GFP_KERNEL | (framing ? __GFP_NOFAIL : __GFP_NOWARN);
	size_t size = pc_ring_record_size(record);
	u64 max_memory = limit();
	int err;

	record->magic = cpu_to_le32(PROFCOLLECT_RECORD_MAGIC);
	record->seq = cpu_to_le64(ring.status.next); /* only the worker changes it */
	record->crc = cpu_to_le32(~crc32_le(~0, (u8 *)record + covered, size - covered));

	guard(mutex)(&ring_lock);
	if (!framing && ring.memory + pc_ring_memory_for(size) + CLOSING_RESERVE > max_memory) {
		ring.refusing_limit = max_memory;
		err = -ENOSPC;
	} else {
		err = xa_insert(&records, ring.status.next, record, gfp);
	}
	if (err) {
		kvfree(record);
		return err;
	}
	ring.status.next++;
	ring.status.used += size;
	ring.memory += pc_ring_memory_for(size);
	ring.unpublished += pc_ring_memory_for(size);
	atomic64_add(size, &pc_stats.bytes_produced);
	atomic64_add(size, &pc_stats.bytes_queued);
	return 0;
}

void pc_ring_publish(void)
{
	guard(mutex)(&ring_lock);
	ring.status.readable = ring.status.next;
	ring.unpublished = 0;
}

bool pc_ring_should_publish(void)
{
	guard(mutex)(&ring_lock);
	return ring.unpublished > limit() / 8;
}

bool pc_ring_has_room(void)
{
	u64 max_memory = limit();

	guard(mutex)(&ring_lock);
	return max_memory > ring.refusing_limit && ring.memory + MIN_ROOM <= max_memory;
}

u64 pc_ring_room(void)
{
	u64 max_memory = limit(), taken;

	guard(mutex)(&ring_lock);
	/* One more LOSSES record may come before the trace. */
	taken = ring.memory + 2 * CLOSING_RESERVE;
	return max_memory - min(max_memory, taken);
}

void pc_ring_mark_full(void)
{
	guard(mutex)(&ring_lock);
	ring.refusing_limit = limit();
}

int pc_ring_read(struct pc_ring_cursor *cursor, u64 end, pc_ring_read_fn fn, void *context)
{
	guard(mutex)(&ring_lock);
	if (cursor->seq < ring.status.first)
		*cursor = (struct pc_ring_cursor){ .seq = ring.status.first };

	while (cursor->seq < min(end, ring.status.readable)) {
		const void *record = xa_load(&records, cursor->seq);
		size_t left = pc_ring_record_size(record) - cursor->offset;
		int taken = fn(context, cursor, record + cursor->offset, left);

		if (taken < 0)
			return taken;
		cursor->offset += taken;
		if (taken == left)
			*cursor = (struct pc_ring_cursor){ .seq = cursor->seq + 1 };
	}
	return 0;
}

static void free_oldest(void)
{
	struct profcollect_record *record;
	size_t size;

	lockdep_assert_held(&ring_lock);
	record = xa_erase(&records, ring.status.first++);
	size = pc_ring_record_size(record);
	ring.status.used -= size;
	ring.memory -= pc_ring_memory_for(size);
	ring.refusing_limit = 0;
	atomic64_sub(size, &pc_stats.bytes_queued);
	atomic64_add(size, &pc_stats.bytes_delivered);
	kvfree(record);
	cond_resched();
}

int pc_ring_ack(u64 seq)
{
	guard(mutex)(&ring_lock);
	if (seq >= ring.status.readable)
		return -ERANGE;
	while (ring.status.first <= seq)
		free_oldest();
	return 0;
}

u64 pc_ring_instance(void)
{
	return ring.instance;
}

void pc_ring_status(struct pc_ring_status *status)
{
	guard(mutex)(&ring_lock);
	*status = ring.status;
}

void pc_ring_init(void)
{
	pc_lock_set_class(&ring_lock, PC_LOCK_RING);
	ring.instance = get_random_u64();
	ring.status = (struct pc_ring_status){ .first = 1, .readable = 1, .next = 1 };
}

void pc_ring_uninit(void)
{
	guard(mutex)(&ring_lock);
	if (ring.status.used)
		pr_notice("discarding %llu bytes in %llu records that were not drained\n",
			  ring.status.used, ring.status.next - ring.status.first);
	while (ring.status.first < ring.status.next)
		free_oldest();
}
