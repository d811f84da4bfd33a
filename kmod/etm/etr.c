// SPDX-License-Identifier: GPL-2.0
/*
 * Records trace into a TMC-ETR through the CoreSight drivers' sysfs mode.
 *
 * Several trace units share an ETR, so its buffer holds frames, which are deformatted when they
 * are stored. The driver has no in-kernel interface for reading that buffer. A copy therefore calls
 * the file operations of /dev/tmc_etrN to stop and restart the ETR, and finds the data through the
 * driver's private fields.
 */
#include <linux/delay.h>
#include <linux/miscdevice.h>
#include <linux/pm_runtime.h>
#include <linux/vmalloc.h>

#include "core/knobs.h"
#include "core/record.h"
#include "core/stats.h"
#include "etm/attribute.h"
#include "etm/deformat.h"
#include "etm/etr.h"
#include "etm/private.h"

#define REGISTER_STATUS 0x00c
#define STATUS_FULL BIT(0)
#define REGISTER_WRITE_POINTER 0x018

/* Bounds the recursion, in case the firmware describes a loop of connections. */
#define MAX_PATH_LENGTH 16
#define READER_POLL_MS 20
#define READER_TIMEOUT_MS 5000

struct etr {
	struct pc_sink sink;
	unsigned int nr_units;
	struct pc_unit_buffers unit_buffers;
	u32 old_size; /* the "buffer_size" attribute, to be restored */
	unsigned int waited_for_readers_ms;

	/* The driver's buffer. */
	size_t size;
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
	bool failed;
	bool wrapped; /* the ETR had overwritten its oldest trace */
	bool gap_follows; /* the CPUs ran while the ETR was stopped */
};

typedef ssize_t (*get_data_fn)(struct etr_buf *buffer, u64 offset, size_t size, char **data);

static struct etr *to_etr(struct pc_sink *sink)
{
	return container_of(sink, struct etr, sink);
}

/* The driver neither frees nor replaces this buffer while the ETR is enabled or being read. */
static struct etr_buf *buffer_of(const struct etr *etr)
{
	return private_field(drvdata_of(etr->sink.csdev), tmc_drvdata_sysfs_buf, struct etr_buf *);
}

static bool etr_handles(const struct coresight_device *csdev)
{
	return pc_device_is_sink(csdev) && pc_etr_number(dev_name(&csdev->dev)) >= 0;
}

static const char *etr_why_unusable(const struct coresight_device *csdev)
{
	return pc_knobs_allow_sink(dev_name(&csdev->dev)) ? NULL : PC_WHY_SINK_EXCLUDED;
}

/* Searches depth first, as the CoreSight core does when it builds the path. */
static struct coresight_device *find_downstream(const struct pc_devices *devices,
						struct coresight_device *csdev, int depth)
{
	if (etr_handles(csdev) && !etr_why_unusable(csdev))
		return csdev;
	for (int i = 0; depth < MAX_PATH_LENGTH && i < coresight_nr_outputs(csdev); i++) {
		struct coresight_device *next = coresight_output(csdev, i);

		if (!pc_devices_contain(devices, next))
			continue;
		next = find_downstream(devices, next, depth + 1);
		if (next)
			return next;
	}
	return NULL;
}

static struct coresight_device *etr_find_sink(const struct pc_devices *devices,
					      struct coresight_device *unit, const char **why)
{
	struct coresight_device *sink = find_downstream(devices, unit, 0);

	if (sink)
		return sink;
	if (pc_knobs_name_sinks())
		*why = "no-sink: no ETR that the \"sinks\" knob names can be reached";
	else
		*why = "no-sink: no ETR can be reached; are the TMC, funnel and replicator drivers loaded?";
	return NULL;
}

static struct pc_sink *etr_create(struct coresight_device *csdev, size_t size)
{
	struct etr *etr = kzalloc(sizeof(*etr), GFP_KERNEL);
	int err = -ENOMEM;

	if (!etr)
		return ERR_PTR(err);
	etr->sink.csdev = csdev;
	etr->size = PAGE_ALIGN(size);
	etr->old_size = pc_attribute_read(csdev, "buffer_size");
	etr->frames = __vmalloc(etr->size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (!etr->frames)
		goto free_etr;
	err = pc_attribute_write(csdev, "buffer_size", etr->size);
	if (err)
		goto free_frames;
	/*
	 * etr_poll() reads registers. An enabled path keeps the ETR powered, but a sysfs user could
	 * disable our paths.
	 */
	pm_runtime_get_sync(csdev->dev.parent);
	return &etr->sink;

free_frames:
	vfree(etr->frames);
free_etr:
	kfree(etr);
	return ERR_PTR(err);
}

static void etr_destroy(struct pc_sink *sink)
{
	struct etr *etr = to_etr(sink);

	pm_runtime_put(sink->csdev->dev.parent);
	pc_attribute_write(sink->csdev, "buffer_size", etr->old_size);
	pc_unit_buffers_free(&etr->unit_buffers);
	vfree(etr->frames);
	kfree(etr);
}

/* Returns the shortest time in which the ETR's trace units could write @bytes. */
static u64 min_fill_time(const struct etr *etr, size_t bytes)
{
	return div_u64((u64)bytes * PC_MIN_NS_PER_BYTE, etr->nr_units);
}

/* The driver fails to disable an ETR while its device file is open, and never tries again. */
static void wait_for_readers(struct etr *etr)
{
	bool *reading = &private_field(drvdata_of(etr->sink.csdev), tmc_drvdata_reading, bool);

	while (READ_ONCE(*reading) && etr->waited_for_readers_ms < READER_TIMEOUT_MS) {
		msleep(READER_POLL_MS);
		etr->waited_for_readers_ms += READER_POLL_MS;
	}
}

static void etr_disable(struct pc_sink *sink, struct coresight_device *unit)
{
	wait_for_readers(to_etr(sink));
	pc_unit_disable_sysfs(unit);
}

static int etr_enable(struct pc_sink *sink, struct coresight_device *unit, int cpu,
		      const struct pc_unit_config *config)
{
	u64 now = ktime_get_boottime_ns();
	struct etr *etr = to_etr(sink);
	int err;

	err = pc_unit_enable_sysfs(unit, sink->csdev, config);
	if (err)
		return err;
	err = pc_unit_buffers_add(&etr->unit_buffers, pc_unit_trace_id(unit), cpu, sink->batch);
	if (err) {
		etr_disable(sink, unit);
		return err;
	}
	/* The driver allocates the buffer and starts the ETR with the first trace unit. */
	if (!etr->nr_units++) {
		struct etr_buf *buffer = buffer_of(etr);

		etr->linear = private_field(buffer, etr_buf_mode, u32) != VALUE_ETR_MODE_ETR_SG;
		etr->address = private_field(buffer, etr_buf_hwaddr, dma_addr_t);
		etr->stopping_at = now;
		etr->restarted_at = now;
	}
	etr->fill_time = min_fill_time(etr, etr->size);
	return 0;
}

static void etr_begin_window(struct pc_sink *sink)
{
	pc_unit_buffers_mark_gap(&to_etr(sink)->unit_buffers);
}

/*
 * The ETR has no interrupt, so it is polled. Ask for a copy once the buffer is half full, and poll
 * again before it can be three quarters full. With scatter-gather the write pointer does not say
 * how full the buffer is, so go by the estimated fill time.
 */
static u64 etr_poll(struct pc_sink *sink)
{
	struct csdev_access *registers = &sink->csdev->access;
	struct etr *etr = to_etr(sink);
	u64 due = etr->restarted_at + etr->fill_time / 2;
	u64 now = ktime_get_boottime_ns();
	u32 used;

	if (csdev_access_relaxed_read32(registers, REGISTER_STATUS) & STATUS_FULL)
		return 0;
	if (!etr->linear)
		return due > now ? due - now : 0;
	used = csdev_access_relaxed_read32(registers, REGISTER_WRITE_POINTER) - etr->address;
	if (used >= etr->size / 2)
		return 0;
	return max_t(u64, min_fill_time(etr, etr->size / 4 * 3 - used), PC_MIN_POLL_NS);
}

/* The estimate at most doubles with each copy, because a burst of trace may come at any time. */
static void estimate_fill_time(struct etr *etr)
{
	u64 seen = mul_u64_u64_div_u64(etr->stopping_at - etr->restarted_at, etr->size,
				       max_t(size_t, etr->nr_bytes, 1));

	etr->fill_time = clamp(etr->wrapped ? seen / 2 : seen, 2 * (u64)PC_MIN_POLL_NS,
			       max(2 * etr->fill_time, 2 * (u64)PC_MIN_POLL_NS));
	etr->fill_time = min_t(u64, etr->fill_time, PC_MAX_WINDOW_MS * NSEC_PER_MSEC);
}

/*
 * Copies the driver's buffer to @etr->frames, oldest byte first, but skips the slices that will not
 * be kept. The ETR must be stopped.
 */
static void read_buffer(struct etr *etr)
{
	struct etr_buf *buffer = buffer_of(etr);
	const void *operations = private_field(buffer, etr_buf_ops, void *);
	get_data_fn get_data = private_field(operations, etr_buf_operations_get_data, get_data_fn);
	size_t size = private_field(buffer, etr_buf_size, ssize_t);
	size_t offset = private_field(buffer, etr_buf_offset, unsigned long);
	size_t length = clamp_t(s64, private_field(buffer, etr_buf_len, s64), 0, etr->size);

	etr->wrapped = private_field(buffer, etr_buf_full, bool);
	while (etr->nr_bytes < length) {
		size_t at = (offset + etr->nr_bytes) % size;
		bool keep;
		ssize_t got = pc_trace_batch_peek_slice(etr->sink.batch, etr->nr_bytes,
							min(length - etr->nr_bytes, size - at),
							&keep);
		char *data;

		if (keep) {
			got = get_data(buffer, at, got, &data);
			if (got <= 0)
				break;
			memcpy(etr->frames + etr->nr_bytes, data, got);
		}
		etr->nr_bytes += got;
	}
}

/*
 * The driver's open() flushes and stops the ETR, and its release() restarts the ETR with an empty
 * buffer. Neither sleeps while the ETR is enabled. They ignore the inode, and use only the
 * private_data and f_mode of @file, so @file is a zeroed structure that the VFS has never seen.
 */
static int open_device(struct etr *etr, struct file *file)
{
	struct miscdevice *device =
		&private_field(drvdata_of(etr->sink.csdev), tmc_drvdata_miscdev, struct miscdevice);

	file->private_data = device;
	file->f_op = device->fops;
	return file->f_op->open(NULL, file);
}

static int etr_copy(struct pc_sink *sink, u64 exec_cut, bool last)
{
	struct etr *etr = to_etr(sink);
	struct file file = {};
	int err;

	/* Not @restarted_at: a FIFO on the path may hold trace from while the ETR was stopped. */
	etr->from = etr->stopping_at;
	etr->stopping_at = exec_cut ?: ktime_get_boottime_ns();

	err = coresight_etr_in_sysfs_mode(sink->csdev) ? open_device(etr, &file) : -EBUSY;
	etr->until = exec_cut ?: ktime_get_boottime_ns();
	etr->failed = err;
	if (err)
		return err;
	etr->nr_bytes = 0;
	read_buffer(etr);
	file.f_op->release(NULL, &file);

	estimate_fill_time(etr);
	etr->restarted_at = ktime_get_boottime_ns();
	etr->gap_follows = !exec_cut && !last;
	return 0;
}

static void etr_compress(struct pc_sink *sink)
{
	struct etr *etr = to_etr(sink);
	size_t length = round_down(etr->nr_bytes, PC_FRAME_SIZE), size;
	bool continues = false, keep;

	if (etr->failed)
		return;
	if (etr->wrapped)
		pc_unit_buffers_mark_gap(&etr->unit_buffers);
	pc_unit_buffers_set_times(&etr->unit_buffers, etr->from, etr->until);
	for (size_t at = 0; at < length; at += size) {
		size = pc_trace_batch_next_slice(sink->batch, length - at, &keep);
		if (keep)
			pc_deformat(&etr->unit_buffers, etr->frames + at, size, continues);
		continues = keep;
	}
	if (etr->gap_follows)
		pc_unit_buffers_mark_gap(&etr->unit_buffers);
}

static void etr_store(struct pc_sink *sink)
{
	struct etr *etr = to_etr(sink);

	if (etr->failed) {
		pc_record_loss(PROFCOLLECT_LOSS_SINK, etr->from, etr->until, 0, 1);
		return;
	}
	atomic64_add(etr->nr_bytes, &pc_stats.bytes_captured);
	/* The ETR does not report how much trace it overwrote, or until when. */
	if (etr->wrapped)
		pc_record_loss(PROFCOLLECT_LOSS_WRAP, etr->from, etr->from, 0, 1);
	if (etr->gap_follows)
		pc_record_loss(PROFCOLLECT_LOSS_COPY, etr->stopping_at, etr->restarted_at, 0, 1);
}

const struct pc_sink_ops pc_etr_ops = {
	.nr_buffers = 2, /* the driver's, and the one that a copy fills */
	.handles = etr_handles,
	.why_unusable = etr_why_unusable,
	.find_sink = etr_find_sink,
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
