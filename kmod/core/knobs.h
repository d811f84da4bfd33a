/* SPDX-License-Identifier: GPL-2.0 */
/* The settings: files in /sys/kernel/profcollect, and module parameters. */
#ifndef KMOD_CORE_KNOBS_H
#define KMOD_CORE_KNOBS_H

#include <linux/compiler.h>
#include <linux/types.h>

#define PC_MAX_WINDOW_MS (10 * 60 * 1000)
#define PC_MAX_FREQUENCY 10000
#define PC_SINK_PREFIX "tmc_etr"

/* Each may change at any moment: read them with pc_knob(). */
struct pc_knobs {
	u64 enabled;
	u64 collection_interval; /* seconds */
	u64 sampling_period; /* milliseconds */
	u64 exec_trace_freq; /* percent */
	u64 applaunch_trace_freq; /* percent */
	u64 trigger_cooldown; /* seconds */
	u64 max_trace_limit;
	u64 ring_limit;
	u64 provider; /* enum profcollect_provider; NONE is "auto" */
	u64 sinks; /* bit N is tmc_etrN; 0 is "auto" */
	u64 sink_buffer_size;
	u64 flush_period; /* milliseconds */
	u64 sample_frequency; /* hertz */
};

extern struct pc_knobs pc_knobs;

#define pc_knob(name) READ_ONCE(pc_knobs.name)

/* The bit of the "sinks" knob that stands for the device called @name, or 0. */
u64 pc_knobs_sink_bit(const char *name);

#endif /* KMOD_CORE_KNOBS_H */
