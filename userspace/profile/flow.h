/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Flow events: what the decoders report about the path of a program, and the interface of the code
 * that consumes them.
 *
 * A consumer chooses between two forms. Sums come in any order, each with a count, and allow the
 * decoder to use its fast path. Ordered events come one for each execution, in the order in which
 * a CPU ran them. A taken branch is then a FLOW_RANGE that ends in the branch, followed by a
 * FLOW_JUMP, FLOW_CALL or FLOW_RETURN. The events of different CPUs may be interleaved in any way.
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
	/* Ordered only, with no address: the CPU took an exception after the previous event. */
	FLOW_EXCEPTION,
	/*
	 * Ordered only, with no address: instructions may have run that no event reports. They were
	 * not traced, were lost, could not be attributed or were excluded. Each CPU's events begin
	 * with a gap.
	 */
	FLOW_GAP,
};

/* The value of @counts_as for an event that adds to none of a profile's counts. */
#define COUNT_NOTHING NR_COUNT_KINDS

/* Where and when an ordered event happened. All zeros in a sum. */
struct flow_origin {
	u32 cpu;
	u32 tid; /* may be TID_UNKNOWN */
	u64 time; /* the event is no earlier than this, in nanoseconds of the input's clock */
	u64 timestamp; /* the CPU's latest timestamp packet, in timer ticks; 0 before the first */
};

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
	u64 count; /* how many times the event happened; 1 if it is ordered */
	struct flow_origin origin;
};

struct flow_consumer {
	bool ordered;
	/*
	 * Receives the next events, which are valid only during the call. The binaries that they
	 * point to live as long as the capture. A negative errno stops the decoding.
	 */
	int (*take)(struct flow_consumer *self, const struct flow_event *events, size_t nr_events);
	/*
	 * May be NULL. Announces that sums for about @nr_blocks basic blocks of @binary follow, so
	 * that the consumer can allocate its tables once.
	 */
	void (*reserve)(struct flow_consumer *self, const struct binary *binary, size_t nr_blocks);
};

#endif /* PROFILE_FLOW_H */
