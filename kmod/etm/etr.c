// SPDX-License-Identifier: GPL-2.0
/*
 * Records trace into a TMC-ETR through the CoreSight drivers' sysfs mode.
 *
 * Several trace units share an ETR, so its buffer holds frames, which are deformatted when they
 * are stored. A copy stops the ETR, reads its buffer and restarts it. The driver only logs a failure
 * of those steps, so each copy also checks the ETR's registers.
 */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/pm_runtime.h>
#include <linux/vmalloc.h>

#include "core/knobs.h"
#include "core/record.h"
#include "core/stats.h"
#include "etm/attribute.h"
#include "etm/deformat.h"
#include "etm/etr.h"
#include "etm/etr_buffer.h"
#include "etm/etr_path.h"
#include "etm/guests.h"

#define REGISTER_STATUS 0x00c
#define STATUS_FULL BIT(0)
#define STATUS_READY BIT(2)
#define STATUS_MEMORY_ERROR BIT(5)
#define REGISTER_WRITE_POINTER 0x018
#define REGISTER_CONTROL 0x020
#define CONTROL_CAPTURE BIT(0)
#define REGISTER_FLUSH_STATUS 0x300
#define FLUSH_IN_PROGRESS BIT(0)

#define READER_POLL_MS 20
#define READER_TIMEOUT_MS 5000
/* A buffer that cannot be allocated is halved, down to this size. */
#define MIN_BUFFER_SIZE SZ_256K

#define WHY_NOT_READY "error: the ETR does not become ready"

struct etr {
	struct pc_sink sink;
	struct cpumask cpus; /* whose trace units are enabled */
	struct pc_unit_buffers unit_buffers;
	u32 old_size; /* the "buffer_size" attribute, to be restored */
	unsigned int waited_for_readers_ms;

	/* The driver's buffer. */
	bool linear; /* if so, the write pointer is @address plus the number of bytes used */
	u32 address; /* the low half of the buffer's bus address */
	u64 restarted_at; /* when the ETR last began with an empty buffer */
	u64 fill_time; /* an estimate of the nanoseconds that it takes to fill */

	/* The result of the last copy. */
	u8 *frames;
	size_t nr_bytes;
	u64 from; /* all the trace ran between these two times */
	u64 until;
	u64 stopping_at; /* just before the ETR was flushed and stopped */
	struct cpumask guest_cpus; /* whose trace may be a virtual machine's */
	bool wrapped; /* the ETR had overwritten its oldest trace */
	bool flush_failed;
	bool gap_follows; /* the CPUs ran while the ETR was stopped */
};

static struct etr *to_etr(struct pc_sink *sink)
{
	return container_of(sink, struct etr, sink);
}

static u32 read_register(const struct etr *etr, u32 offset)
{
	return csdev_access_relaxed_read32(&etr->sink.csdev->access, offset);
}

static struct pc_sink *etr_create(struct coresight_device *csdev, size_t size)
{
	struct etr *etr = kzalloc(sizeof(*etr), GFP_KERNEL);
	int err = etr ? pc_guests_watch() : -ENOMEM;

	if (err) {
		kfree(etr);
		return ERR_PTR(err);
	}
	etr->sink.csdev = csdev;
	etr->sink.size = PAGE_ALIGN(size);
	etr->old_size = pc_attribute_read(csdev, "buffer_size");
	/* An enabled path keeps the registers readable, but a sysfs user could disable our paths. */
	pm_runtime_get_sync(csdev->dev.parent);
	return &etr->sink;
}

static void etr_destroy(struct pc_sink *sink)
{
	struct etr *etr = to_etr(sink);

	pc_guests_unwatch();
	pm_runtime_put(sink->csdev->dev.parent);
	pc_attribute_write(sink->csdev, "buffer_size", etr->old_size);
	pc_unit_buffers_free(&etr->unit_buffers);
	vfree(etr->frames);
	kfree(etr);
}

/* Returns the shortest time in which the ETR's trace units could write @bytes. */
static u64 min_fill_time(const struct etr *etr, size_t bytes)
{
	return div_u64((u64)bytes * PC_MIN_NS_PER_BYTE, cpumask_weight(&etr->cpus));
}

/* Returns false if this window has waited long enough. */
static bool pause_for_reader(struct etr *etr)
{
	if (etr->waited_for_readers_ms >= READER_TIMEOUT_MS)
		return false;
	msleep(READER_POLL_MS);
	etr->waited_for_readers_ms += READER_POLL_MS;
	return true;
}

/* Waits for the ETR's device file to be closed, and returns how many users the ETR then has. */
static int users_after_reader(struct etr *etr)
{
	while (pc_etr_has_reader(etr->sink.csdev) && pause_for_reader(etr))
		;
	return coresight_sink_users(etr->sink.csdev);
}

/*
 * Whether an attempt to drop one of the ETR's @users has just failed. An activated ETR may instead
 * have gained another user, who must not lose the ETR, so there only a reader shows a failure.
 */
static bool kept_user(struct coresight_device *csdev, int users)
{
	return coresight_sink_users(csdev) == users && coresight_etr_in_sysfs_mode(csdev) &&
	       (pc_etr_has_reader(csdev) || !csdev->sysfs_sink_activated);
}

/*
 * The driver fails to disable an ETR while its device file is open, and never tries again, so the ETR
 * would stay busy. The file can be opened at any moment, so waiting for its reader is not enough.
 */
static void etr_disable(struct pc_sink *sink, struct coresight_device *unit)
{
	struct etr *etr = to_etr(sink);
	int users = users_after_reader(etr);
	bool was_enabled = coresight_unit_in_sysfs_mode(unit);

	pc_unit_disable_sysfs(unit);
	while (was_enabled && kept_user(sink->csdev, users) && pause_for_reader(etr)) {
		users = users_after_reader(etr);
		coresight_drop_sink_user(sink->csdev);
	}
}

static int allocate_and_enable(struct etr *etr, struct coresight_device *unit,
			       const struct pc_unit_config *config)
{
	struct pc_sink *sink = &etr->sink;
	int err;

	/*
	 * The driver's allocation can call the OOM killer. Both buffers may take half of what is
	 * spare.
	 */
	if (sink->size >> PAGE_SHIFT > si_mem_available() / 4)
		return -ENOMEM;
	err = pc_etr_allocate(sink->csdev, sink->size);
	if (err)
		return err;
	vfree(etr->frames);
	etr->frames = __vmalloc(sink->size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (!etr->frames)
		return -ENOMEM;
	etr->stopping_at = ktime_get_boottime_ns();
	etr->restarted_at = etr->stopping_at;
	return pc_unit_enable_sysfs(unit, sink->csdev, config);
}

/* The driver starts the ETR with the first trace unit. */
static int enable_first_unit(struct etr *etr, struct coresight_device *unit,
			     const struct pc_unit_config *config)
{
	struct pc_sink *sink = &etr->sink;
	int err;

	while ((err = allocate_and_enable(etr, unit, config)) == -ENOMEM &&
	       sink->size / 2 >= MIN_BUFFER_SIZE)
		sink->size = PAGE_ALIGN(sink->size / 2);
	if (err)
		return err;
	if (!pc_etr_verify_layout(sink->csdev, sink->size)) {
		pc_unit_disable_sysfs(unit);
		return -ENODEV;
	}
	etr->linear = pc_etr_linear_address(sink->csdev, &etr->address);
	return 0;
}

/* The drivers return -EBUSY for several causes. This finds those that are the ETR's. */
static const char *why_etr_refused(const struct etr *etr)
{
	struct coresight_device *csdev = etr->sink.csdev;

	if (!cpumask_empty(&etr->cpus))
		return NULL;
	if (coresight_get_mode(csdev) || pc_etr_has_reader(csdev))
		return pc_why_busy;
	if (!(read_register(etr, REGISTER_STATUS) & STATUS_READY))
		return WHY_NOT_READY;
	return NULL;
}

static int etr_enable(struct pc_sink *sink, struct coresight_device *unit, int cpu,
		      const struct pc_unit_config *config, const char **why)
{
	struct etr *etr = to_etr(sink);
	int err;

	pc_guests_forget(cpu);
	err = cpumask_empty(&etr->cpus) ? enable_first_unit(etr, unit, config) :
					  pc_unit_enable_sysfs(unit, sink->csdev, config);
	if (err == -EBUSY)
		*why = why_etr_refused(etr);
	if (err)
		return err;
	err = pc_unit_buffers_add(&etr->unit_buffers, pc_unit_trace_id(unit), cpu, sink->batch);
	if (err == -EINVAL)
		*why = "unsupported: this kernel gives the CPU a trace ID that is reserved";
	if (err) {
		etr_disable(sink, unit);
		return err;
	}
	cpumask_set_cpu(cpu, &etr->cpus);
	etr->fill_time = min_fill_time(etr, sink->size);
	return 0;
}

static void etr_begin_window(struct pc_sink *sink)
{
	pc_unit_buffers_begin_window(&to_etr(sink)->unit_buffers);
}

/*
 * The ETR has no interrupt, so it is polled. Ask for a copy once the buffer is half full, and poll
 * again before it can be three quarters full. With scatter-gather the write pointer does not say
 * how full the buffer is, so go by the estimated fill time.
 */
static u64 etr_poll(struct pc_sink *sink)
{
	struct etr *etr = to_etr(sink);
	u64 due = etr->restarted_at + etr->fill_time / 2;
	u64 now = ktime_get_boottime_ns();
	u32 used;

	if (read_register(etr, REGISTER_STATUS) & (STATUS_FULL | STATUS_MEMORY_ERROR))
		return 0;
	if (!etr->linear)
		return due > now ? due - now : 0;
	used = read_register(etr, REGISTER_WRITE_POINTER) - etr->address;
	if (used >= sink->size / 2)
		return 0;
	return max_t(u64, min_fill_time(etr, sink->size / 4 * 3 - used), PC_MIN_POLL_NS);
}

/* The estimate at most doubles with each copy, because a burst of trace may come at any time. */
static void estimate_fill_time(struct etr *etr)
{
	u64 seen = mul_u64_u64_div_u64(etr->stopping_at - etr->restarted_at, etr->sink.size,
				       max_t(size_t, etr->nr_bytes, 1));

	etr->fill_time = clamp(etr->wrapped ? seen / 2 : seen, 2 * (u64)PC_MIN_POLL_NS,
			       max(2 * etr->fill_time, 2 * (u64)PC_MIN_POLL_NS));
	etr->fill_time = min_t(u64, etr->fill_time, PC_MAX_WINDOW_MS * NSEC_PER_MSEC);
}

/* Copies the trace to @etr->frames, oldest byte first, but skips the slices that will not be kept. */
static void read_frames(struct etr *etr, const struct pc_etr_contents *contents)
{
	size_t length = min(contents->length, etr->sink.size);

	etr->wrapped = contents->wrapped;
	while (etr->nr_bytes < length) {
		bool keep;
		size_t size = pc_trace_batch_peek_slice(etr->sink.batch, etr->nr_bytes,
							length - etr->nr_bytes, &keep);
		char *data;

		if (keep) {
			size = pc_etr_data(contents, etr->nr_bytes, size, &data);
			if (!size)
				break;
			memcpy(etr->frames + etr->nr_bytes, data, size);
		}
		etr->nr_bytes += size;
	}
}

/* Stops, reads and restarts the ETR. Returns NULL, or why the ETR cannot continue. */
static const char *empty_buffer(struct etr *etr, u64 exec_cut)
{
	struct pc_etr_contents contents;
	struct file file = {};
	u32 status;
	int err;

	/* Not @restarted_at: a FIFO on the path may hold trace from while the ETR was stopped. */
	etr->from = etr->stopping_at;
	etr->stopping_at = exec_cut ?: ktime_get_boottime_ns();
	err = pc_etr_stop(etr->sink.csdev, &file, &contents);
	etr->until = exec_cut ?: ktime_get_boottime_ns();
	etr->sink.flushed_at = pc_read_clock();
	if (err)
		return "busy: another CoreSight user has read or disabled the sink";
	status = read_register(etr, REGISTER_STATUS);
	etr->flush_failed = read_register(etr, REGISTER_FLUSH_STATUS) & FLUSH_IN_PROGRESS;
	read_frames(etr, &contents);
	pc_etr_restart(&file, &contents);

	if (status & STATUS_MEMORY_ERROR)
		return "error: the ETR cannot write to memory";
	return read_register(etr, REGISTER_CONTROL) & CONTROL_CAPTURE ? NULL : WHY_NOT_READY;
}

static void etr_copy(struct pc_sink *sink, u64 exec_cut)
{
	struct etr *etr = to_etr(sink);
	int cpu;

	etr->nr_bytes = 0;
	etr->wrapped = false;
	etr->flush_failed = false;
	cpumask_clear(&etr->guest_cpus);
	/* A guest that runs between here and the flush taints both this copy and the next. */
	for_each_cpu(cpu, &etr->cpus)
		if (!exec_cut && pc_guests_forget(cpu))
			__cpumask_set_cpu(cpu, &etr->guest_cpus);
	sink->why_broken = empty_buffer(etr, exec_cut);
	for_each_cpu(cpu, &etr->cpus) {
		if (pc_guests_ran_on(cpu))
			__cpumask_set_cpu(cpu, &etr->guest_cpus);
		if (exec_cut)
			pc_guests_forget_stopped(cpu);
	}

	estimate_fill_time(etr);
	etr->restarted_at = ktime_get_boottime_ns();
	etr->gap_follows = !exec_cut && !sink->is_last_copy && !sink->why_broken;
}

static void etr_compress(struct pc_sink *sink)
{
	struct etr *etr = to_etr(sink);
	size_t length = round_down(etr->nr_bytes, PC_FRAME_SIZE), size;
	bool continues = false, keep;
	int cpu;

	if (etr->wrapped)
		pc_unit_buffers_mark_gap(&etr->unit_buffers);
	pc_unit_buffers_begin_copy(&etr->unit_buffers, etr->from, etr->until);
	for_each_cpu(cpu, &etr->guest_cpus)
		pc_unit_buffers_drop_cpu(&etr->unit_buffers, cpu);
	for (size_t at = 0; at < length; at += size) {
		size = pc_trace_batch_next_slice(sink->batch, length - at, &keep);
		if (keep)
			pc_deformat(&etr->unit_buffers, etr->frames + at, size, continues);
		continues = keep;
	}
	if (etr->gap_follows || etr->flush_failed)
		pc_unit_buffers_mark_gap(&etr->unit_buffers);
}

static void etr_store(struct pc_sink *sink)
{
	struct etr *etr = to_etr(sink);

	atomic64_add(etr->nr_bytes, &pc_stats.bytes_captured);
	/* The ETR does not report how much trace it overwrote, or until when. */
	if (etr->wrapped)
		pc_record_loss(PROFCOLLECT_LOSS_WRAP, etr->from, etr->from, 0, 1);
	if (!cpumask_empty(&etr->guest_cpus))
		pc_record_loss(PROFCOLLECT_LOSS_GUEST, etr->from, etr->until, 0,
			       cpumask_weight(&etr->guest_cpus));
	if (sink->why_broken || etr->flush_failed)
		pc_record_loss(PROFCOLLECT_LOSS_SINK, etr->from, etr->until, 0, 1);
	if (etr->gap_follows)
		pc_record_loss(PROFCOLLECT_LOSS_COPY, etr->stopping_at, etr->restarted_at, 0, 1);
}

const struct pc_sink_ops pc_etr_ops = {
	.nr_buffers = 2, /* the driver's, and the one that a copy fills */
	.handles = pc_etr_handles,
	.why_unusable = pc_etr_why_unusable,
	.find_sink = pc_etr_find_sink,
	.create = etr_create,
	.enable = etr_enable,
	.begin_window = etr_begin_window,
	.poll = etr_poll,
	.copy = etr_copy,
	.compress = etr_compress,
	.store = etr_store,
	.disable = etr_disable,
	.destroy = etr_destroy,
};
