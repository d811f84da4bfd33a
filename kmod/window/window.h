/* SPDX-License-Identifier: GPL-2.0 */
/* Records one window or, for a recording, one after another, from a provider and a tracker. */
#ifndef KMOD_WINDOW_WINDOW_H
#define KMOD_WINDOW_WINDOW_H

#include "provider.h"

struct pc_window {
	enum profcollect_trigger trigger;
	pid_t pid;
	/* Unless they are 0, these stand in for the knobs. */
	enum profcollect_provider wanted_provider;
	u32 frequency;
	u32 period;

	const struct pc_provider *provider;
	struct pc_tracker *tracker;
	bool cancelled;
	u64 began_at;
	u64 copied_at;
	bool began_full; /* it began with the ring full */

	u32 number;
	const char *why; /* if it did not start, or could not go on */
};

void pc_window_init(void (*notify)(u32 number));

/* The worker calls these two in turn, unless the first fails. The second leaves one to announce. */
int pc_window_start(struct pc_window *window);
int pc_window_record(struct pc_window *window);
void pc_window_announce(const struct pc_window *window);

/* Ends it early, keeping what it has. Neither of these sleeps. */
void pc_window_cancel(struct pc_window *window);
/* Makes the window in progress look again at the knobs and at its tracker. */
void pc_window_wake(void);

#endif /* KMOD_WINDOW_WINDOW_H */
