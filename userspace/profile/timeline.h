/* SPDX-License-Identifier: GPL-2.0 */
/* When things happened, for a timeline. It grows with time, so it is never stored. */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

/* Times are those of CLOCK_BOOTTIME, in nanoseconds. */
struct timeline_window {
	u64 instance;
	u32 number;
	enum profcollect_trigger trigger;
	enum profcollect_provider provider;
	u32 pid;
	u64 from;
	u64 until;
	u64 bytes;
	bool incomplete; /* the file is damaged or cut short there */
};

struct timeline_loss {
	u64 instance;
	u64 from;
	u64 until;
	u64 bytes;
	enum profcollect_loss_cause cause;
	u32 count;
};

/* One sample. */
struct timeline_sample {
	u64 time;
	u32 node; /* its stack */
	u32 cpu : 31;
	u32 in_kernel : 1;
};

struct process_parent {
	u32 pid;
	u32 parent;
};

/* Arrays of those four, in no order. */
struct timeline {
	GArray *windows;
	GArray *losses;
	GArray *samples;
	GArray *parents;
};

void timeline_init(struct timeline *timeline);
void timeline_uninit(struct timeline *timeline);
/* All but the moments, which mean something only in their own tree. */
void timeline_merge_events(struct timeline *timeline, const struct timeline *other);

#endif /* PROFILE_TIMELINE_H */
