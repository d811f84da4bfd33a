/* SPDX-License-Identifier: GPL-2.0 */
/* The records that wait to be drained. Only the window in progress appends. */
#ifndef KMOD_CORE_RING_H
#define KMOD_CORE_RING_H

#include "uapi/profcollect_record.h"

struct pc_ring_status {
	u64 used; /* bytes of records */
	u64 first;
	u64 readable; /* the first record whose window has not ended */
	u64 next;
};

struct pc_ring_cursor {
	u64 seq;
	u32 offset;
};

void pc_ring_init(void);
void pc_ring_uninit(void);

u64 pc_ring_instance(void);
void pc_ring_status(struct pc_ring_status *status);
/* Whether the window in progress has so much that a drainer should be let at it. */
bool pc_ring_should_publish(void);
/* Whether a window is worth beginning. */
bool pc_ring_has_room(void);

/*
 * Numbers, checksums and stores a record, or fails at the limit. A @framing
 * record never fails: each window may have three small ones.
 */
int pc_ring_append(const struct profcollect_record *header, const void *body, bool framing);
/* Lets the drainer see what has been appended. */
void pc_ring_publish(void);

/* Returns how many of the @size bytes it took, at least one, or an error. */
typedef int (*pc_ring_read_fn)(void *context, const struct pc_ring_cursor *at, const void *data,
			       size_t size);

/* Offers @fn the records from @cursor up to number @end, until it fails. */
int pc_ring_read(struct pc_ring_cursor *cursor, u64 end, pc_ring_read_fn fn, void *context);
/* Frees the records up to and including @seq. */
int pc_ring_ack(u64 seq);

#endif /* KMOD_CORE_RING_H */
