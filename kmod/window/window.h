/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a window, or the consecutive windows of a recording, with a provider and a tracker. */
#ifndef KMOD_WINDOW_WINDOW_H
#define KMOD_WINDOW_WINDOW_H

#include "provider.h"

struct pc_window {
	/* The caller sets the fields up to @period, and zeroes the others. */
	enum profcollect_trigger trigger;
	pid_t pid; /* the process that triggered the window, or 0 */
	int launch_cpu; /* where that process was running, if the trigger is a launch */
	bool copy_stacks; /* each sample has a copy of the user stack */
	bool for_calls; /* see struct pc_provider_options; a lossy copy becomes an exec cut too */
	/* Unless they are 0, these five override the knobs. */
	enum profcollect_scope scope;
	bool timestamps;
	enum profcollect_provider wanted_provider;
	u32 frequency; /* hertz */
	u32 period; /* milliseconds */

	const struct pc_provider *provider;
	struct pc_tracker *tracker;
	bool cancelled;
	atomic64_t
		extended_at; /* the time of the last pc_window_extend(), or 0, or -1 at the end */
	u64 began_at;
	u64 copied_at; /* when the last copy began, or collection started */
	u64 slept_at; /* when the worker last woke up */
	bool began_full; /* the ring was full when the window began */

	u32 number;
	const char *why; /* why the window could not start or continue */
};

static inline bool pc_window_is_for_launch(const struct pc_window *window)
{
	return window->trigger == PROFCOLLECT_TRIGGER_EXEC ||
	       window->trigger == PROFCOLLECT_TRIGGER_APPLAUNCH;
}

/* The worker will call @notify with the number of each window that has ended. */
void pc_window_init(void (*notify)(u32 number));

/*
 * Opens and starts the provider and the tracker. On error, sets @window->why. Only the worker calls
 * this and the next two functions.
 */
int pc_window_start(struct pc_window *window);
/*
 * Runs a started window to its end, and then closes the provider. A recording runs one window after
 * another until it is cancelled, or a CPU goes offline or comes online. The caller must announce
 * the last window, even on error.
 */
int pc_window_record(struct pc_window *window);
/* Counts a window that has ended, and calls the @notify callback. */
void pc_window_announce(const struct pc_window *window);

/*
 * Makes collection go on for a whole period from now. Returns false if @window is already ending.
 * Does not sleep.
 */
bool pc_window_extend(struct pc_window *window);
/* Ends @window early. What it has collected is kept. Does not sleep. */
void pc_window_cancel(struct pc_window *window);
/* Makes the worker check the knobs and the entry queue again. Does not sleep. */
void pc_window_wake(void);

#endif /* KMOD_WINDOW_WINDOW_H */
