/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ring: a queue of the records that wait to be drained. Its memory is allocated record by
 * record, up to the lower of the ring_limit and max_trace_limit knobs. Only the worker appends.
 * A function that reads or changes the queue may sleep.
 */
#ifndef KMOD_CORE_RING_H
#define KMOD_CORE_RING_H

#include <linux/gfp_types.h>

#include "uapi/profcollect_record.h"

struct pc_ring_status {
	u64 used; /* the total size of the records, in bytes */
	u64 first; /* the sequence number of the oldest record */
	u64 readable; /* the first record of the window that has not ended yet */
	u64 next; /* the number that the next record will get */
};

struct pc_ring_cursor {
	u64 seq;
	u32 offset; /* within the record */
};

void pc_ring_init(void);
void pc_ring_uninit(void);

/* Returns the random number that identifies this load of the module. */
u64 pc_ring_instance(void);
void pc_ring_status(struct pc_ring_status *status);
/*
 * Returns whether the current window uses more than an eighth of the limit. A recording then ends
 * the window, so that its records can be drained before the ring fills.
 */
bool pc_ring_should_publish(void);
/* Returns whether there is enough room to begin a window. */
bool pc_ring_has_room(void);
/* Returns the memory that the current window can still use for trace. */
u64 pc_ring_room(void);
/* Lets no window begin until a record is freed or the limit is raised. */
void pc_ring_mark_full(void);

/* Returns the size of @record, with its header and padding. */
size_t pc_ring_record_size(const struct profcollect_record *record);
/* Returns the memory that a record of @size bytes takes. */
size_t pc_ring_memory_for(size_t size);

/*
 * Allocates a record with a copy of @header and @body, or returns NULL. Any task may call this. Give
 * the record to pc_ring_append(), or free it with kvfree().
 */
struct profcollect_record *pc_ring_alloc(const struct profcollect_record *header, const void *body,
					 gfp_t gfp);
/*
 * Takes ownership of @record, fills in its magic number, sequence number and checksum, and stores
 * it. Returns -ENOSPC at the limit, or -ENOMEM. A @framing record ignores the limit and never fails.
 * A window has at most three, all small: WINDOW_BEGIN, its last LOSSES and WINDOW_END.
 */
int pc_ring_append(struct profcollect_record *record, bool framing);
/* Makes all the records that have been appended readable. */
void pc_ring_publish(void);

/*
 * Receives @size bytes of a record, starting at @at. Returns how many it has consumed, at least
 * one, or a negative error. It runs with ring_lock held.
 */
typedef int (*pc_ring_read_fn)(void *context, const struct pc_ring_cursor *at, const void *data,
			       size_t size);

/*
 * Passes the readable records from @cursor up to, but excluding, number @end to @fn, and advances
 * @cursor. Stops at the first error of @fn, and returns that error.
 */
int pc_ring_read(struct pc_ring_cursor *cursor, u64 end, pc_ring_read_fn fn, void *context);
/* Frees the records up to and including @seq. Returns -ERANGE if @seq is not readable yet. */
int pc_ring_ack(u64 seq);

#endif /* KMOD_CORE_RING_H */
