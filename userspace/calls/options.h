/* SPDX-License-Identifier: GPL-2.0 */
/* The user's choices for following calls. */
#ifndef CALLS_OPTIONS_H
#define CALLS_OPTIONS_H

#include "profile/calls.h"

/* A time or a duration, as the user gave it before the axis was known. */
struct axis_value {
	const char *option; /* for messages; NULL if the value was not given */
	u64 nanoseconds;
	u64 instructions;
	bool can_be_instructions; /* it is a whole number with no unit */
	bool is_relative; /* to the start of the trace */
};

struct call_options {
	bool keeps_contexts; /* profiles get the calling context of each count */
	struct call_consumer *consumer; /* may be NULL */

	/* These limit the contexts and the events, but not the other counts of a profile. */
	const GArray *tids; /* of u32; NULL for all threads */
	struct axis_value from;
	struct axis_value until;
	struct axis_value min_duration; /* applies to events only */
};

#endif /* CALLS_OPTIONS_H */
