/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Flow events: the sums that the decoders report about the path of a program, and the interface of
 * the code that consumes them. They come in any order. For the path itself, see decode/run_log.h.
 */
#ifndef PROFILE_FLOW_H
#define PROFILE_FLOW_H

#include "profile/binary.h"
#include "profile/count_kind.h"

enum flow_kind {
	/* The instructions from @from to @to, both included, ran one after another. */
	FLOW_RANGE,
	/* The branch at @from was taken to @to. A tail call or an exception return is a jump. */
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
};

/* The value of @counts_as for an event that adds to none of a profile's counts. */
#define COUNT_NOTHING NR_COUNT_KINDS

struct flow_event {
	enum flow_kind kind;
	/*
	 * The table of a profile that counts the event. For a branch this is COUNT_DIRECT or
	 * COUNT_INDIRECT: the consumer derives COUNT_ENTRIES from @binary and @target.
	 */
	enum count_kind counts_as;
	/* The binary that holds @from. NULL for a branch from excluded code. */
	const struct binary *binary;
	/* For a branch, the binary that holds @to. NULL if @to is unknown or excluded. */
	const struct binary *target;
	u64 from; /* both are link-time addresses */
	u64 to;
	u64 instructions; /* the length of a range */
	u64 count; /* how many times the event happened */
};

struct flow_consumer {
	/*
	 * Receives the next events, which are valid only during the call. The binaries that they
	 * point to live as long as the capture.
	 */
	void (*take)(struct flow_consumer *self, const struct flow_event *events, size_t nr_events);
	/*
	 * May be NULL. Announces that sums for about @nr_blocks basic blocks of @binary follow, so
	 * that the consumer can allocate its tables once.
	 */
	void (*reserve)(struct flow_consumer *self, const struct binary *binary, size_t nr_blocks);
};

#endif /* PROFILE_FLOW_H */
