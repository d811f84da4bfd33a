/* SPDX-License-Identifier: GPL-2.0 */
/* When things happened, for a timeline. It grows with time, so it is never stored. */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

/* Times are those of CLOCK_BOOTTIME, in nanoseconds. */
struct past_window {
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

struct past_loss {
	u64 instance;
	u64 from;
	u64 until;
	u64 bytes;
	enum profcollect_loss_cause cause;
	u32 count;
};

/* One sample. */
struct moment {
	u64 time;
	u32 node; /* its stack */
	u32 cpu : 31;
	u32 in_kernel : 1;
};

struct lineage {
	u32 pid;
	u32 parent;
};

/* Arrays of those four, in no order. */
struct history {
	GArray *windows;
	GArray *losses;
	GArray *moments;
	GArray *lineages;
};

void history_init(struct history *history);
void history_uninit(struct history *history);
/* All but the moments, which mean something only in their own tree. */
void history_merge_events(struct history *history, const struct history *other);

#endif /* PROFILE_TIMELINE_H */
