/* SPDX-License-Identifier: GPL-2.0 */
/* Converts the timestamps in trace to CLOCK_BOOTTIME. Documentation/calls.md gives the method. */
#ifndef CALLS_CLOCK_H
#define CALLS_CLOCK_H

#include "input/capture.h"

/* A timestamp, and a time that it is known to be before, or after. */
struct clock_bound {
	u64 ticks;
	u64 time;
};

#define CLOCK_BOUNDS_MAX 256

struct clock_bounds {
	struct clock_bound points[CLOCK_BOUNDS_MAX];
	size_t len;
};

/* A zeroed struct is ready for use. */
struct trace_clock {
	bool has_timestamps; /* the capture's timestamps advance, so they can order its runs */
	bool has_time; /* and they can be converted */
	struct clock_bound origin;
	double nanoseconds_per_tick;

	/* Private. The bounds of a recording's earlier windows make the rate more exact. */
	struct clock_bounds lower;
	struct clock_bounds upper;
};

/* Sets @clock for @capture. With @continues, the capture directly follows the previous one. */
void trace_clock_calibrate(struct trace_clock *clock, const struct capture *capture,
			   bool continues);

/* Needs @clock->has_time. */
static inline u64 trace_clock_time(const struct trace_clock *clock, u64 ticks)
{
	double offset = (double)(s64)(ticks - clock->origin.ticks) * clock->nanoseconds_per_tick;

	if (offset >= 0)
		return add_saturating(clock->origin.time, scale_saturating(1, offset));
	return clock->origin.time - MIN(clock->origin.time, scale_saturating(1, -offset));
}

#endif /* CALLS_CLOCK_H */
