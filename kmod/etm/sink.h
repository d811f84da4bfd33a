/* SPDX-License-Identifier: GPL-2.0 */
/* Copies trace out of a running TMC-ETR, and sorts it by CPU. */
#ifndef KMOD_ETM_SINK_H
#define KMOD_ETM_SINK_H

#include <linux/coresight.h>

#include "etm/deformat.h"

struct pc_sink {
	struct list_head link;
	struct coresight_device *csdev;
	unsigned int nr_units;
	struct pc_unit_buffers unit_buffers;
	u32 old_size; /* to give back */

	/* Its buffer. */
	size_t size;
	bool linear; /* the write pointer is then @address plus the bytes used */
	u32 address;
	u64 restarted;
	u64 fill_time; /* what we expect it to take */

	/* What the last copy set aside. */
	u8 *frames;
	size_t nr_bytes;
	u64 from;
	u64 stopping; /* just before it was flushed */
	u64 until;
	bool wrapped;
	bool interrupted; /* the CPUs ran on while it stood still */
};

/* Before its trace units are enabled. */
int pc_sink_init(struct pc_sink *sink, struct coresight_device *csdev);
void pc_sink_uninit(struct pc_sink *sink);
/* After that. Nothing in its buffer is older than @since. */
void pc_sink_started(struct pc_sink *sink, u64 since);

/* These are the provider's operations, for one sink. */
u64 pc_sink_poll(struct pc_sink *sink);
int pc_sink_copy(struct pc_sink *sink, u64 exec_cut, bool last);
void pc_sink_store(struct pc_sink *sink);
/* Its driver cannot disable it while someone reads it, and never tries again. */
void pc_sink_wait_for_readers(struct pc_sink *sink);

#endif /* KMOD_ETM_SINK_H */
