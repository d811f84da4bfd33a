/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The values of the knobs, which are the settings of the module. control/sysfs.c writes them, and
 * Documentation/knobs.md explains them.
 */
#ifndef KMOD_CORE_KNOBS_H
#define KMOD_CORE_KNOBS_H

#include <linux/compiler.h>
#include <linux/types.h>

#define PC_MAX_WINDOW_MS (10 * 60 * 1000)
#define PC_MAX_FREQUENCY 10000
#define PC_SINK_PREFIX "tmc_etr"

/* A knob may change at any time, and no lock guards it. Read it with pc_knob(). */
struct pc_knobs {
	u64 enabled;
	u64 collection_interval; /* seconds */
	u64 sampling_period; /* milliseconds */
	u64 exec_trace_freq; /* percent */
	u64 applaunch_trace_freq; /* percent */
	u64 trigger_cooldown; /* seconds */
	u64 max_trace_limit; /* bytes */
	u64 ring_limit; /* bytes */
	u64 provider; /* enum profcollect_provider; NONE is "auto" */
	u64 sinks; /* bit N is tmc_etrN; 0 is "auto" */
	u64 sink_buffer_size; /* bytes */
	u64 flush_period; /* milliseconds */
	u64 sample_frequency; /* hertz */
};

extern struct pc_knobs pc_knobs;

#define pc_knob(name) READ_ONCE(pc_knobs.name)

/* Returns the bit of the "sinks" knob for the device @name, or 0 if that is not an ETR's name. */
u64 pc_knobs_sink_bit(const char *name);

#endif /* KMOD_CORE_KNOBS_H */
