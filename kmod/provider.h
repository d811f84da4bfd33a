/* SPDX-License-Identifier: GPL-2.0 */
/* The interface of a provider: the code that fills a window with trace or with samples. */
#ifndef KMOD_PROVIDER_H
#define KMOD_PROVIDER_H

#include <linux/skbuff.h>

#include "tasks/tracker.h"
#include "uapi/profcollect_record.h"

struct pc_provider_options {
	u32 frequency; /* of samples, in hertz */
	bool copy_stacks; /* each sample has a copy of the user stack */
	enum profcollect_scope scope; /* of trace */
	bool timestamps; /* trace has timestamps */
	bool signals; /* trace comes with the signals of its threads, as it does with @timestamps */
	bool for_calls; /* trace shows in which order a thread used the CPUs, where that is cheap */
	int launch_cpu; /* the CPU that matters most if not all can be traced, or -1 */
};

/*
 * The worker calls the operations in this order, with CPU hotplug disabled. Each describe() begins
 * a window. If a CPU has gone offline or come online between two calls, the next copy is the last.
 *
 *	open, start, { describe, { poll..., copy, store }... }..., close
 *
 * An operation that fails sets @why to a constant string of the form "keyword: sentence", which the
 * "state" file shows. It returns -ENODEV if this machine cannot use the provider, and -EBUSY if
 * another user has the hardware.
 */
struct pc_provider {
	enum profcollect_provider id;

	/* Returns 0 if open() is expected to succeed. Any task may call this, at any time. */
	int (*check)(const char **why);
	/* Adds the provider's attributes to a STATUS reply. Any task may call this too. */
	int (*put_status)(struct sk_buff *skb);

	/* Allocates what a window needs. */
	int (*open)(const struct pc_provider_options *options, const char **why);
	int (*start)(const char **why);
	/* Writes the records that follow WINDOW_BEGIN. */
	void (*describe)(void);
	/* Returns the nanoseconds until the next call, or 0 if a copy is needed now. */
	u64 (*poll)(void);
	/* Returns whether a copy loses data unless it is an exec cut. May be NULL for never. */
	bool (*copy_is_lossy)(void);
	/*
	 * Sets aside the data that has been collected. Collection continues unless this is the
	 * @last copy.
	 *
	 * If @exec_cut is not 0, it is the time of an exec cut, and every online CPU makes this
	 * call at once inside stop_machine(). Only trace needs exec cuts.
	 */
	void (*copy)(u64 exec_cut, bool last);
	/*
	 * Writes the tracker's records, and then the data that copy() has set aside. Returns an
	 * error if collection cannot continue.
	 */
	int (*store)(struct pc_tracker *tracker, const char **why);
	void (*close)(void);
};

#endif /* KMOD_PROVIDER_H */
