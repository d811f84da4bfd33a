/* SPDX-License-Identifier: GPL-2.0 */
/* Trace chunks plus address spaces: what every input that holds trace becomes. */
#ifndef INPUT_CAPTURE_H
#define INPUT_CAPTURE_H

#include "input/spaces.h"
#include "profile/totals.h"

/* A trace unit's registers, which say how to read its packets. */
struct trace_unit {
	u32 cpu;
	u32 trctraceidr;
	u32 trcconfigr;
	u32 trcidr0;
	u32 trcidr1;
	u32 trcidr2;
	u32 trcidr8;
	u32 trcdevarch; /* 0 unless it is ETE */
};

/* A piece of one trace unit's packets, with no framing or compression left. */
struct chunk {
	const struct trace_unit *unit;
	const u8 *data; /* may begin and end in the middle of a packet */
	size_t size;
	bool gap; /* it does not continue the previous chunk of its source */
	u64 from; /* it ran no earlier than this, and before @until */
	u64 until;
	u32 tid; /* whose it is if the packets do not say, else TID_UNKNOWN */
};

typedef int (*chunk_fn)(void *context, const struct chunk *chunk);

/* A struct profcollect_loss in the host's byte order. */
struct window_loss {
	u64 from;
	u64 until;
	u64 bytes;
	enum profcollect_loss_cause cause;
	u32 count;
};

/* One of the module's windows. */
struct window {
	u64 instance;
	u32 number;
	enum profcollect_trigger trigger;
	enum profcollect_provider provider;
	u32 pid;
	u64 from;
	u64 until;
	u64 realtime;
	GArray *losses; /* struct window_loss */
};

/*
 * Trace that decodes alone: a window, a perf.data file or a snapshot. Its trace
 * stays on disk, in streams that do not depend on each other.
 */
struct capture {
	const char *path; /* of the input, for messages */
	const struct window *window; /* NULL unless the module recorded it */
	struct spaces *spaces;
	struct samples *samples; /* NULL unless it is a window of samples, which has no streams */
	struct totals totals; /* all that is known before decoding */
	u32 recorder_pid; /* perf or simpleperf itself, or 0 */
	size_t nr_streams;

	/*
	 * Calls @fn with each chunk of a stream, in order, and stops at its first
	 * error. A stream may interleave several sources, and the first chunk of
	 * each has @gap set. Different streams may be read from different threads
	 * at once. Adds to @totals the losses that only reading shows.
	 */
	int (*read_stream)(const struct capture *capture, size_t stream, chunk_fn fn, void *context,
			   struct totals *totals);
	void (*free)(struct capture *capture);
};

#endif /* INPUT_CAPTURE_H */
