/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns call events into slices: one for each call, from its start to its end. Leaves out the slices
 * that are too short or outside the chosen span, in memory that follows the depth of the stacks.
 */
#ifndef EXPORT_SLICES_H
#define EXPORT_SLICES_H

#include "profile/calls.h"

struct slice {
	struct call_event opening;
	const struct call_function *function;
	const struct call_function *caller; /* NULL for the outermost slice */
	u32 depth; /* how many slices lie around it */
	u64 start; /* within the span */
	bool is_whole; /* both its start and its end were seen, within the span */
	u64 id; /* from 1, in the order in which slices are passed on */
	u64 parent_id; /* 0 for the outermost slice */
};

/* The consumer embeds this, and sets its two callbacks after slicer_init(). */
struct slicer {
	struct call_consumer consumer; /* must be first */
	/*
	 * A slice is opened before those inside it, but only once it is known to be wanted. So
	 * the slices of different threads do not come in order of time. May be NULL.
	 */
	void (*open)(struct slicer *self, const struct slice *slice);
	void (*close)(struct slicer *self, const struct slice *slice, u64 end,
		      const struct call_event *closing);

	struct call_span span;
	u64 nr_slices;
	/* Private. */
	GPtrArray *threads;
};

void slicer_init(struct slicer *slicer);
void slicer_clear(struct slicer *slicer);

#endif /* EXPORT_SLICES_H */
