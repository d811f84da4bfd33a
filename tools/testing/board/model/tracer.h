/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what a CPU did into packets, in the order in which a Cortex-A53 writes packets. */
#ifndef BOARD_TRACER_H
#define BOARD_TRACER_H

#include "packets.h"
#include "view.h"

/* What ends a run. Every kind except WAYPOINT_NONE is a P0 element, and produces an atom. */
enum waypoint {
	WAYPOINT_NONE,
	WAYPOINT_NOT_TAKEN,
	WAYPOINT_DIRECT,
	WAYPOINT_INDIRECT,
	WAYPOINT_EXCEPTION_RETURN,
};

/* The instructions in [@start, @end) were executed, and execution continues at @next. */
struct run {
	uint64_t start, end, next;
	enum waypoint waypoint;
	uint32_t thread; /* what the kernel last wrote to CONTEXTIDR */
};

struct exception {
	enum exception_type type;
	uint64_t return_address, vector;
	uint32_t thread;
};

/* What a CPU's TRFCR forbids. A CPU without that register forbids nothing. */
struct prohibitions {
	uint8_t levels; /* a bit mask of the exception levels that the trace must not reveal */
	bool vmid; /* the VMID is traced as zero */
};

struct tracer_config {
	bool ete; /* write ETE's packets, and not ETMv4's */
	unsigned int kernel_el;
	unsigned int context_id_size, vmid_size; /* in bytes; 0 if not traced */
	bool vmid_is_thread;
	bool branch_broadcast;
	bool timestamps;
	bool timestamp_event; /* write timestamps periodically, not only at exceptions and syncs */
	unsigned int sync_period; /* in bytes; 0 to synchronise only at the start */
	unsigned int overflow_period; /* in atoms; 0 for never */
};

/* To initialise a tracer, set the first three fields and zero the rest. */
struct tracer {
	struct tracer_config config;
	struct view view;
	struct prohibitions prohibited; /* may change between calls */
	struct packets packets;

	bool synced; /* a synchronisation was written, and no overflow since */
	bool on; /* tracing is on, so a decoder knows the current address */
	bool at_waypoint; /* nothing has been executed since the last P0 element */
	bool at_target; /* the last P0 element was a taken branch, to @target */
	bool target_pending; /* @target still has to be written in an address packet */
	uint64_t target;
	struct context context; /* as last written */
	uint64_t atoms; /* how many were written */
	unsigned int runs_to_lose; /* how many more runs the current overflow drops */
};

/* The most bytes that one call of a function below can write. */
#define TRACER_MAX_BYTES 128

void tracer_run(struct tracer *t, const struct run *run);
void tracer_exception(struct tracer *t, const struct exception *exception);
/* Turns tracing off, because execution continues at an address that the trace does not imply. */
void tracer_off(struct tracer *t);
/* Writes the atoms and the branch target that were delayed to save space. */
void tracer_flush(struct tracer *t);

#endif
