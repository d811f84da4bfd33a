/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Traces one CPU through the CoreSight drivers' perf mode, with no process.
 *
 * A kernel counter has no ring buffer, and perf makes one only in mmap(). So this file builds the
 * private struct perf_buffer itself. The AUX area has two halves: the sink writes to one while the
 * other is read.
 */
#ifndef KMOD_ETM_PERF_SESSION_H
#define KMOD_ETM_PERF_SESSION_H

#include <linux/perf_event.h>

#include "etm/unit.h"

struct pc_perf_session {
	struct perf_event *event;
	struct perf_buffer *buffer;
	void *driver_data; /* from the PMU's setup_aux() */
	struct module *sink_driver; /* NULL if it is built in */
	struct perf_event_mmap_page *control;
	void *records; /* one page of perf records, which say where the trace is */
	void *aux;
	void **aux_pages;
	size_t size; /* of @aux */

	/* What pc_perf_session_flip() has set aside: everything before these two positions. */
	u64 records_end;
	u64 aux_end;
};

/* Consecutive trace, which starts with a synchronisation unless it follows a full buffer. */
struct pc_perf_extent {
	const u8 *data;
	size_t size;
	bool filled; /* the sink ran out of room, and lost the trace that came next */
};

/*
 * Compares the fields of struct perf_buffer that this file sets with the running kernel. See
 * pc_btf_check_struct() for the result. Only the worker may call this.
 */
int pc_perf_check_layout(void);

/*
 * Starts tracing @cpu into @sink. @size is a power of two. Returns -EBUSY if another user has the
 * hardware, and sets @why if the cause is known. After an error, nothing is left to close.
 */
int pc_perf_session_open(struct pc_perf_session *session, int cpu, struct coresight_device *sink,
			 const struct pc_unit_config *config, size_t size, const char **why);
void pc_perf_session_close(struct pc_perf_session *session);

/*
 * Sets aside the trace so far and, if @resume, continues in the other half. No user code runs in
 * between, so no user trace is lost. Must run in a kernel thread on the traced CPU, and does not
 * sleep.
 */
void pc_perf_session_flip(struct pc_perf_session *session, bool resume);
/* Gets the next extent that was set aside. Returns false, and frees their space, after the last. */
bool pc_perf_session_next_extent(struct pc_perf_session *session, struct pc_perf_extent *extent);

/* Perf stops the event when both halves are full. Restart it once the extents have been read. */
bool pc_perf_session_is_stopped(const struct pc_perf_session *session);
int pc_perf_session_restart(struct pc_perf_session *session);

#endif /* KMOD_ETM_PERF_SESSION_H */
