/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The times of windows, losses and samples. A timeline grows with the length of the trace, so
 * it is never stored in a profile.
 */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

/* All times in this file are in nanoseconds of CLOCK_BOOTTIME. */

struct timeline_window {
	u64 instance; /* identifies one load of the module */
	u32 number;
	enum profcollect_trigger trigger;
	enum profcollect_provider provider;
	u32 pid; /* the process that launched or asked for the window; 0 for the timer */
	u64 from;
	u64 until;
	u64 bytes;
	bool incomplete; /* the window is damaged or truncated in the trace file */
};

struct timeline_loss {
	u64 instance;
	u64 from;
	u64 until;
	u64 bytes;
	enum profcollect_loss_cause cause;
	u32 count;
};

struct timeline_sample {
	u64 time;
	u64 period;
	u32 node; /* the node of struct stacks at which the sample's stack ends */
	u32 cpu : 31;
	u32 in_kernel : 1;
};

struct process_parent {
	u32 pid;
	u32 parent;
};

/* Each array holds one of the four structures above, in no particular order. */
struct timeline {
	GArray *windows;
	GArray *losses;
	GArray *samples;
	GArray *parents;
};

void timeline_init(struct timeline *timeline);
void timeline_uninit(struct timeline *timeline);
/*
 * Appends everything in @other except the samples, whose node indexes are valid only in their
 * own tree. stacks_copy() translates and appends the samples.
 */
void timeline_merge_events(struct timeline *timeline, const struct timeline *other);

#endif /* PROFILE_TIMELINE_H */
