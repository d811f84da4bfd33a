/* SPDX-License-Identifier: GPL-2.0 */
/* The counters in /sys/kernel/profcollect/stats. Documentation/knobs.md explains them. */
#ifndef KMOD_CORE_STATS_H
#define KMOD_CORE_STATS_H

#include <linux/atomic.h>

#include "uapi/profcollect_record.h"

struct pc_stats {
	atomic64_t windows[__PROFCOLLECT_TRIGGER_COUNT];
	atomic64_t lost[__PROFCOLLECT_LOSS_COUNT];
	atomic64_t skipped_busy;
	atomic64_t skipped_cooldown;
	atomic64_t skipped_error;
	atomic64_t skipped_limit;
	atomic64_t skipped_recording;
	atomic64_t skipped_unavailable;
	atomic64_t bytes_captured;
	atomic64_t bytes_thinned;
	atomic64_t bytes_produced;
	atomic64_t bytes_delivered;
	atomic64_t bytes_dropped;
	atomic64_t bytes_queued;
	atomic64_t samples;
	atomic64_t exec_cuts;
	atomic64_t exec_cuts_refused;
	atomic64_t hold_timeouts;
};

extern struct pc_stats pc_stats;

#endif /* KMOD_CORE_STATS_H */
