/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The interface of a sink back end: the code that records trace into one kind of CoreSight sink.
 *
 * A back end finds a sink for each trace unit, enables the unit, empties the sink and makes the
 * TRACE records. The rest of the trace provider knows nothing about any particular kind of sink.
 */
#ifndef KMOD_ETM_SINK_H
#define KMOD_ETM_SINK_H

#include <asm/arch_timer.h>
#include <linux/workqueue.h>

#include "core/trace_batch.h"
#include "etm/devices.h"
#include "etm/reasons.h"
#include "etm/unit.h"

/* The highest rate of one trace unit: about one bit for each instruction of a fast core. */
#define PC_MIN_NS_PER_BYTE 2
#define PC_MIN_POLL_NS (200 * NSEC_PER_USEC)

#define PC_WHY_SINK_EXCLUDED "no-sink: the \"sinks\" knob excludes this sink"

/* A sink that a window is using. A back end embeds this in its own state. */
struct pc_sink {
	/* The back end sets these. */
	struct coresight_device *csdev;
	size_t size; /* of its buffer */
	const char *why_broken; /* NULL, or a "keyword: sentence" once the sink cannot continue */
	struct profcollect_clock flushed_at; /* just after the last copy flushed the trace units */

	/* The provider sets these after create(). */
	const struct pc_sink_ops *ops;
	struct list_head link;
	int cpu; /* the first CPU that is traced to this sink */
	struct pc_trace_batch *batch; /* receives the TRACE records */
	bool is_last_copy; /* later trace is not wanted */

	/* Private to the provider. */
	u32 number;
	struct work_struct work;
};

/**
 * struct pc_sink_ops - the operations of a sink back end
 * @per_cpu: Each sink belongs to one CPU, and is copied there. Its trace has no trace ID. It is
 *	assumed to lose its state in the CPU's deep idle states.
 * @nr_buffers: How many buffers of the size given to @create a sink needs.
 * @handles: Returns whether the back end drives the sink @csdev.
 * @why_unusable: For a sink that the back end handles, returns NULL if the sink may be used, and
 *	otherwise the reason as a constant "keyword: sentence".
 * @find_sink: Returns the usable sink among @devices that should receive the trace of @unit. If
 *	there is none, returns NULL and sets @why as @why_unusable would, or to pc_why_busy. Leaves
 *	@why alone if the back end does not apply to this kind of trace unit.
 * @create: Prepares @csdev for a window, with buffers of about @size bytes. Returns an ERR_PTR() on
 *	error, for which @why_unusable may now have a reason.
 * @enable: Starts @unit, the trace unit of @cpu, tracing into @sink. Each kind of sink needs a
 *	different interface of the drivers for that. The errors are those of
 *	pc_unit_enable_sysfs(). On error, @unit is left as it was found, and @why may be set to a
 *	more exact reason than the errno gives.
 * @begin_window: Called as each window begins. A window must decode alone, so the next TRACE
 *	record of each trace unit must have PROFCOLLECT_TRACE_F_GAP.
 * @poll: Returns the nanoseconds until the next call, or 0 if the sink needs a copy now.
 * @copy: Sets aside the trace that the sink holds, and lets the sink continue into empty space.
 *	If @exec_cut is 0, this runs in a kernel thread, which is on @sink->cpu for a @per_cpu sink.
 *	Otherwise @exec_cut is the time of the exec cut, and this runs on @sink->cpu inside
 *	stop_machine(). It must not sleep, send an IPI or call pc_record_*(), because other sinks
 *	are being copied on other CPUs at the same time.
 * @compress: Adds the trace of the preceding copy to @sink->batch. Runs on any CPU, at the same time
 *	as for other sinks, and must not call pc_record_*(). Every byte of the copy goes through
 *	pc_trace_batch_next_slice(), which says whether to keep it.
 * @store: Records the losses of the preceding copy, even if that failed, and adds to
 *	pc_stats.bytes_captured. If @sink->why_broken is then set, only @disable and @destroy follow.
 * @disable: Undoes @enable.
 * @destroy: Undoes @create, once every trace unit has been disabled.
 *
 * The first three functions may be called from any task that can sleep, at any time. The worker
 * calls the others with CPU hotplug disabled, in this order:
 *
 *	create, enable..., { begin_window, { poll..., copy, compress, store }... }...,
 *	disable..., destroy
 */
struct pc_sink_ops {
	bool per_cpu;
	unsigned int nr_buffers;

	bool (*handles)(const struct coresight_device *csdev);
	const char *(*why_unusable)(const struct coresight_device *csdev);
	struct coresight_device *(*find_sink)(const struct pc_devices *devices,
					      struct coresight_device *unit, const char **why);

	struct pc_sink *(*create)(struct coresight_device *csdev, size_t size);
	int (*enable)(struct pc_sink *sink, struct coresight_device *unit, int cpu,
		      const struct pc_unit_config *config, const char **why);
	void (*begin_window)(struct pc_sink *sink);
	u64 (*poll)(struct pc_sink *sink);
	void (*copy)(struct pc_sink *sink, u64 exec_cut);
	void (*compress)(struct pc_sink *sink);
	void (*store)(struct pc_sink *sink);
	void (*disable)(struct pc_sink *sink, struct coresight_device *unit);
	void (*destroy)(struct pc_sink *sink);
};

static inline struct profcollect_clock pc_read_clock(void)
{
	guard(irqsave)();
	return (struct profcollect_clock){
		.time = cpu_to_le64(ktime_get_boottime_ns()),
		.count = cpu_to_le64(__arch_counter_get_cntvct()),
	};
}

#endif /* KMOD_ETM_SINK_H */
