/* SPDX-License-Identifier: GPL-2.0 */
/* The capture: trace or samples, and their mappings. Every format with trace is read into one. */
#ifndef INPUT_CAPTURE_H
#define INPUT_CAPTURE_H

#include "etmtrace/entries.h"
#include "input/spaces.h"
#include "profile/totals.h"

/* The registers of a trace unit that determine how its packets are encoded. */
struct trace_unit {
	u32 cpu;
	u32 trctraceidr;
	u32 trcconfigr;
	u32 trcidr0;
	u32 trcidr1;
	u32 trcidr2;
	u32 trcidr8;
	u32 trcdevarch; /* 0 unless the trace unit is an ETE */
	bool m_profile; /* the CPU is a microcontroller, such as a Cortex-M55 */
};

static inline bool trace_unit_has_timestamps(const struct trace_unit *unit)
{
	return unit->trcconfigr & BIT(11);
}

/* Whether contexts have a context ID or a VMID. */
static inline bool trace_unit_has_thread_ids(const struct trace_unit *unit)
{
	return unit->trcconfigr & (BIT(6) | BIT(7));
}

/* Consecutive bytes of one trace unit's packets, deformatted and decompressed. */
struct chunk {
	const struct trace_unit *unit;
	const u8 *data; /* may begin and end in the middle of a packet */
	size_t size;
	bool gap; /* the data does not continue the previous chunk of @unit */
	bool no_loss; /* despite @gap, the input says that no trace is missing */
	u64 from; /* the traced code ran no earlier than @from, and before @until */
	u64 until;
	u32 tid; /* the thread, for packets that carry no thread ID; may be TID_UNKNOWN */
};

/* @chunk and its data are valid only during the call. Returns 0 or a negative errno. */
typedef int (*chunk_fn)(void *context, const struct chunk *chunk);

/* One of the module's windows. See struct profcollect_window_begin for most of the fields. */
struct window {
	u64 instance;
	u32 number;
	enum profcollect_trigger trigger;
	enum profcollect_provider provider;
	u32 pid;
	u64 from;
	u64 until;
	u64 realtime;
	bool traces_kernel;
	GArray *losses; /* struct loss_entry */
	GArray *events; /* struct thread_event_entry, in order of time */
	GArray *clocks; /* struct clock_entry */
	GHashTable *cpus; /* its keys are the CPUs that were traced */
};

/*
 * Trace or samples that can be decoded without other input: a window, a perf.data
 * file or a snapshot. The trace stays on disk until it is read, and is divided
 * into streams that can each be read without the others.
 */
struct capture {
	const char *path; /* of the input, for messages */
	const struct window *window; /* NULL unless the module recorded the capture */
	struct spaces *spaces;
	struct samples *samples; /* NULL except in a capture of samples, which has no streams */
	struct totals totals; /* the totals and losses that are known before decoding */
	u32 recorder_pid; /* the PID of the recorder, if the file gives it, or 0 */
	u32 target_pid; /* unless 0, threads with no mappings were left out on purpose */
	size_t nr_streams;

	/*
	 * Calls @fn with each chunk of a stream, in order, and stops at the first error. A
	 * stream may interleave several trace units, and the first chunk of each unit has
	 * @gap set. Different threads may read different streams at the same time. Losses
	 * that are found while reading are added to @totals.
	 */
	int (*read_stream)(const struct capture *capture, size_t stream, chunk_fn fn, void *context,
			   struct totals *totals);
	/*
	 * Streams may have been divided further, for parallel decoding. If so, this undoes that,
	 * so that all the trace of a thread's or a CPU's buffer is in one stream. May be NULL.
	 */
	void (*join_streams)(struct capture *capture);
	void (*free)(struct capture *capture);
};

#endif /* INPUT_CAPTURE_H */
