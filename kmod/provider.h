/* SPDX-License-Identifier: GPL-2.0 */
/* What fills a window. */
#ifndef KMOD_PROVIDER_H
#define KMOD_PROVIDER_H

#include <linux/skbuff.h>

#include "tasks/tracker.h"
#include "uapi/profcollect_record.h"

/*
 * The worker calls: open, start, { describe, { poll... copy store }... }..., close.
 *
 * A failure sets @why to a constant "keyword: sentence", as the "state" knob
 * shows it, and is -ENODEV if the machine cannot do it or -EBUSY if it cannot now.
 */
struct pc_provider {
	enum profcollect_provider id;

	/* Whether open() would succeed. These two may be called at any time. */
	int (*check)(const char **why);
	/* Adds what it knows of the machine to a status reply. */
	int (*put_status)(struct sk_buff *skb);

	/* @frequency is that of samples. */
	int (*open)(u32 frequency, const char **why);
	int (*start)(const char **why);
	/* Writes the records that follow WINDOW_BEGIN. */
	void (*describe)(void);
	/* Nanoseconds until it should be asked again, or 0 if it needs a copy now. */
	u64 (*poll)(void);
	/*
	 * Sets aside what has been recorded, and carries on unless it is the @last.
	 * If @exec_cut is not 0, it is the time, and every CPU is in stop_machine().
	 * Fails if it cannot carry on.
	 */
	int (*copy)(u64 exec_cut, bool last);
	/* Writes the tracker's records, and then those of what was set aside. */
	void (*store)(struct pc_tracker *tracker);
	void (*close)(void);
};

#endif /* KMOD_PROVIDER_H */
