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
	u64 window_limit; /* bytes; 0 is the room in the ring */
	u64 provider; /* enum profcollect_provider; NONE is "auto" */
	u64 sink_buffer_size; /* bytes */
	u64 sink_memory_limit; /* bytes; 0 derives it from @sink_buffer_size */
	u64 allow_untested_kernel;
	u64 sync_period; /* bytes */
	u64 allow_stalls;
	u64 timestamps;
	u64 trace_scope; /* enum profcollect_scope */
	u64 flush_period; /* milliseconds */
	u64 sample_frequency; /* hertz */
};

extern struct pc_knobs pc_knobs;

#define pc_knob(name) READ_ONCE(pc_knobs.name)

/*
 * The "sinks" and "cpus" knobs are lists, and do not fit in struct pc_knobs. Their functions may
 * sleep. For the setters, @text is trimmed and in lower case, and may be overwritten.
 */
int pc_knobs_set_sinks(char *text);
int pc_knobs_print_sinks(char *page);
/* Returns whether the "sinks" knob is anything but "auto". */
bool pc_knobs_name_sinks(void);
bool pc_knobs_allow_sink(const char *name, bool is_trbe);

int pc_knobs_set_cpus(char *text);
int pc_knobs_print_cpus(char *page);
/* Returns NULL if @cpu may be traced, and otherwise a constant "keyword: sentence". */
const char *pc_knobs_why_cpu_excluded(int cpu);

#endif /* KMOD_CORE_KNOBS_H */
