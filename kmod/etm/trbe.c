// SPDX-License-Identifier: GPL-2.0
/*
 * The TRBE driver works only in perf mode, so each sink is a perf session. The buffer holds one
 * trace unit's packets, with no frames. A copy moves the sink to the other half of the buffer, and
 * the trace is then compressed from the half that the sink has left.
 */
#include <linux/ctype.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "core/knobs.h"
#include "core/record.h"
#include "core/stats.h"
#include "etm/attribute.h"
#include "etm/perf_session.h"
#include "etm/trbe.h"
#include "etm/trbe_missing.h"

/* The driver's workarounds for errata use up to two pages of each half. */
#define MIN_BUFFER_SIZE (16 * PAGE_SIZE)
/* The driver pads with this packet. */
#define IGNORE_PACKET 0x70

enum layout { LAYOUT_UNCHECKED, LAYOUT_ACCEPTED, LAYOUT_DIFFERS };

struct trbe {
	struct pc_sink sink;
	struct pc_perf_session session;
	u64 next_poll;
	bool is_whole; /* no trace has been lost since the last TRACE record */

	/* The result of the last copy. */
	u64 from; /* all the trace ran between these two times */
	u64 until;
	u64 nr_bytes;
	u32 nr_fills; /* how often the sink ran out of room */

	struct profcollect_trace trace; /* followed by room for the packets of one record */
};

/* Of struct perf_buffer. Only the worker writes this. */
static enum layout layout;

static struct trbe *to_trbe(struct pc_sink *sink)
{
	return container_of(sink, struct trbe, sink);
}

static bool trbe_handles(const struct coresight_device *csdev)
{
	return pc_device_is_sink(csdev) &&
	       csdev->subtype.sink_subtype == CORESIGHT_DEV_SUBTYPE_SINK_PERCPU_SYSMEM;
}

static const char *trbe_why_unusable(const struct coresight_device *csdev)
{
	if (!pc_knobs_allow_sink(dev_name(&csdev->dev), true))
		return PC_WHY_SINK_EXCLUDED;
	/* BTF shows a field that has moved, but not a new field that needs initialising. */
	if (!IS_ENABLED(TRBE_KERNEL_IS_TESTED) && !pc_knob(allow_untested_kernel))
		return "untested: TRBE has not been tested on this version of Linux";
	if (READ_ONCE(layout) == LAYOUT_DIFFERS)
		return "unsupported: struct perf_buffer is not as in the kernel that the module was built for";
	return NULL;
}

/* Vendors' kernels rename devices, but keep the CPU's number at the end. */
static bool belongs_to(const struct coresight_device *csdev, u32 cpu)
{
	const char *name = dev_name(&csdev->dev), *digits = name + strlen(name);
	u32 number;

	while (digits > name && isdigit(digits[-1]))
		digits--;
	return !kstrtou32(digits, 10, &number) && number == cpu;
}

static struct coresight_device *trbe_find_sink(const struct pc_devices *devices,
					       struct coresight_device *unit, const char **why)
{
	int cpu = pc_attribute_read(unit, "cpu");

	if (!pc_unit_is_ete(unit))
		return NULL;
	pc_devices_for_each(csdev, devices) {
		if (!trbe_handles(csdev) || !belongs_to(csdev, cpu))
			continue;
		*why = trbe_why_unusable(csdev) ?: coresight_get_mode(csdev) ? pc_why_busy : NULL;
		return *why ? NULL : csdev;
	}
	*why = pc_trbe_why_missing(cpu);
	return NULL;
}

static struct pc_sink *trbe_create(struct coresight_device *csdev, size_t size)
{
	struct trbe *trbe;

	if (layout == LAYOUT_UNCHECKED) {
		int err = pc_perf_check_layout();

		if (err == -ENOMEM)
			return ERR_PTR(err);
		/* Without BTF, rely on the topology's comparison of the two kernels' releases. */
		WRITE_ONCE(layout, err == -EINVAL ? LAYOUT_DIFFERS : LAYOUT_ACCEPTED);
	}
	if (layout == LAYOUT_DIFFERS)
		return ERR_PTR(-ENODEV);
	trbe = kvmalloc(struct_size(trbe, trace.data, PC_TRACE_DATA_MAX),
			GFP_KERNEL | __GFP_NOWARN);
	if (!trbe)
		return ERR_PTR(-ENOMEM);
	*trbe = (struct trbe){
		.sink.csdev = csdev,
		.sink.size = rounddown_pow_of_two(max(size, MIN_BUFFER_SIZE)),
	};
	return &trbe->sink;
}

static void trbe_destroy(struct pc_sink *sink)
{
	kvfree(to_trbe(sink));
}

static int trbe_enable(struct pc_sink *sink, struct coresight_device *unit, int cpu,
		       const struct pc_unit_config *config, const char **why)
{
	struct trbe *trbe = to_trbe(sink);

	trbe->trace.cpu = cpu_to_le32(cpu);
	trbe->until = ktime_get_boottime_ns();
	return pc_perf_session_open(&trbe->session, cpu, sink->csdev, config, sink->size, why);
}

static void trbe_disable(struct pc_sink *sink, struct coresight_device *unit)
{
	pc_perf_session_close(&to_trbe(sink)->session);
}

static void trbe_begin_window(struct pc_sink *sink)
{
	/* Nothing to do: add_extent() marks a gap before the trace of every copy. */
}

static void read_room(void *data)
{
	u64 limit = read_sysreg_s(SYS_TRBLIMITR_EL1), *room = data;

	*room = limit & TRBLIMITR_EL1_E ?
			(limit & TRBLIMITR_EL1_LIMIT_MASK) - read_sysreg_s(SYS_TRBPTR_EL1) :
			0;
}

/*
 * TRBE interrupts only once it has stopped, when trace is already being lost. So ask for a copy
 * once the current half is half full, and poll again before it can be three quarters full.
 */
static u64 trbe_poll(struct pc_sink *sink)
{
	struct trbe *trbe = to_trbe(sink);
	u64 now = ktime_get_boottime_ns();
	u64 room = 0;

	/* The worker polls whenever any sink is due. Do not interrupt the other CPUs for that. */
	if (now < trbe->next_poll)
		return trbe->next_poll - now;
	if (smp_load_acquire(&trbe->session.control->data_head) != trbe->session.records_end)
		return 0; /* the sink has filled its half */
	smp_call_function_single(sink->cpu, read_room, &room, true);
	if (room <= sink->size / 4)
		return 0;
	trbe->next_poll =
		now + max_t(u64, (room - sink->size / 8) * PC_MIN_NS_PER_BYTE, PC_MIN_POLL_NS);
	return trbe->next_poll - now;
}

static void trbe_copy(struct pc_sink *sink, u64 exec_cut)
{
	struct trbe *trbe = to_trbe(sink);

	/* No user code may run on this CPU between taking the time and flipping. */
	guard(preempt)();
	trbe->from = trbe->until;
	trbe->until = exec_cut ?: ktime_get_boottime_ns();
	trbe->next_poll = 0;
	pc_perf_session_flip(&trbe->session, !sink->is_last_copy);
	sink->flushed_at = pc_read_clock();
}

static void add_extent(struct trbe *trbe, const u8 *data, size_t size)
{
	const u8 *end = data + size;

	/*
	 * After a copy the trace starts with a synchronisation, so marking a gap loses nothing. It
	 * makes the decoder forget the thread, in case perf restarted the event without thread IDs.
	 */
	trbe->trace.flags = cpu_to_le32(PROFCOLLECT_TRACE_F_GAP |
					(trbe->is_whole ? PROFCOLLECT_TRACE_F_NO_LOSS : 0));
	for (data = memchr_inv(data, IGNORE_PACKET, size) ?: end; data < end; data += size) {
		bool keep;

		size = pc_trace_batch_next_slice(
			trbe->sink.batch, min_t(size_t, end - data, PC_TRACE_DATA_MAX), &keep);
		if (!keep)
			continue;
		memcpy(trbe->trace.data, data, size);
		pc_trace_batch_add(trbe->sink.batch, &trbe->trace, size);
		trbe->trace.flags = 0;
		trbe->is_whole = true;
	}
}

static void trbe_compress(struct pc_sink *sink)
{
	struct trbe *trbe = to_trbe(sink);
	struct pc_perf_extent extent;
	bool was_full = false;

	trbe->trace.from = cpu_to_le64(trbe->from);
	trbe->trace.until = cpu_to_le64(trbe->until);
	trbe->nr_bytes = 0;
	trbe->nr_fills = 0;
	while (pc_perf_session_next_extent(&trbe->session, &extent)) {
		add_extent(trbe, extent.data, extent.size);
		trbe->nr_bytes += extent.size;
		/* If a fill leaves no room, the driver reports it again, in an empty extent. */
		trbe->nr_fills += extent.filled && (extent.size || !was_full);
		was_full = extent.filled;
		trbe->is_whole &= !extent.filled;
	}
}

static void trbe_store(struct pc_sink *sink)
{
	struct trbe *trbe = to_trbe(sink);

	atomic64_add(trbe->nr_bytes, &pc_stats.bytes_captured);
	/* The driver reports neither how much trace was lost, nor when. */
	if (trbe->nr_fills)
		pc_record_loss(PROFCOLLECT_LOSS_WRAP, trbe->from, trbe->from, 0, trbe->nr_fills);
	if (sink->is_last_copy || !pc_perf_session_is_stopped(&trbe->session))
		return;
	trbe->is_whole = false;
	if (pc_perf_session_restart(&trbe->session))
		sink->why_broken = pc_why_busy;
	pc_record_loss(sink->why_broken ? PROFCOLLECT_LOSS_SINK : PROFCOLLECT_LOSS_COPY,
		       trbe->until, ktime_get_boottime_ns(), 0, 1);
}

const struct pc_sink_ops pc_trbe_ops = {
	.per_cpu = true,
	.nr_buffers = 1,
	.handles = trbe_handles,
	.why_unusable = trbe_why_unusable,
	.find_sink = trbe_find_sink,
	.create = trbe_create,
	.enable = trbe_enable,
	.begin_window = trbe_begin_window,
	.poll = trbe_poll,
	.copy = trbe_copy,
	.compress = trbe_compress,
	.store = trbe_store,
	.disable = trbe_disable,
	.destroy = trbe_destroy,
};
