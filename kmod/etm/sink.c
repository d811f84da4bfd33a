// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/miscdevice.h>
#include <linux/pm_runtime.h>
#include <linux/vmalloc.h>

#include "core/knobs.h"
#include "core/record.h"
#include "core/stats.h"
#include "etm/attribute.h"
#include "etm/private.h"
#include "etm/sink.h"

#define REGISTER_STATUS 0x00c
#define STATUS_FULL BIT(0)
#define REGISTER_WRITE_POINTER 0x018

/* About a bit for each instruction of a fast core. */
#define MIN_NS_PER_BYTE 2
#define MIN_POLL_NS (200 * NSEC_PER_USEC)
#define READER_TIMEOUT_MS 5000

typedef ssize_t (*get_data_fn)(struct etr_buf *buffer, u64 offset, size_t size, char **data);

/* The driver neither frees nor replaces it while the sink is enabled or being read. */
static struct etr_buf *buffer_of(const struct pc_sink *sink)
{
	return private_field(drvdata_of(sink->csdev), tmc_drvdata_sysfs_buf, struct etr_buf *);
}

int pc_sink_init(struct pc_sink *sink, struct coresight_device *csdev)
{
	int err;

	sink->csdev = csdev;
	sink->size = PAGE_ALIGN(pc_knob(sink_buffer_size));
	sink->old_size = pc_attribute_read(csdev, "buffer_size");
	sink->frames = __vmalloc(sink->size, GFP_KERNEL | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
	if (!sink->frames)
		return -ENOMEM;
	err = pc_attribute_write(csdev, "buffer_size", sink->size);
	if (err) {
		vfree(sink->frames);
		return err;
	}
	/* We poll its registers, and a sysfs user could end the paths that keep it powered. */
	pm_runtime_get_sync(csdev->dev.parent);
	return 0;
}

void pc_sink_uninit(struct pc_sink *sink)
{
	pm_runtime_put(sink->csdev->dev.parent);
	pc_attribute_write(sink->csdev, "buffer_size", sink->old_size);
	pc_unit_buffers_free(&sink->unit_buffers);
	vfree(sink->frames);
}

static u64 min_fill_time(const struct pc_sink *sink, size_t bytes)
{
	return div_u64((u64)bytes * MIN_NS_PER_BYTE, sink->nr_units);
}

void pc_sink_started(struct pc_sink *sink, u64 since)
{
	struct etr_buf *buffer = buffer_of(sink);

	sink->linear = private_field(buffer, etr_buf_mode, u32) != VALUE_ETR_MODE_ETR_SG;
	sink->address = private_field(buffer, etr_buf_hwaddr, dma_addr_t);
	sink->fill_time = min_fill_time(sink, sink->size);
	sink->stopping = since;
	sink->restarted = since;
}

/* The ETR has no interrupt. Aim to copy when it is half full, and to look again before 3/4. */
u64 pc_sink_poll(struct pc_sink *sink)
{
	struct csdev_access *registers = &sink->csdev->access;
	u64 due = sink->restarted + sink->fill_time / 2;
	u64 now = ktime_get_boottime_ns();
	u32 used;

	if (csdev_access_relaxed_read32(registers, REGISTER_STATUS) & STATUS_FULL)
		return 0;
	if (!sink->linear)
		return due > now ? due - now : 0;
	used = csdev_access_relaxed_read32(registers, REGISTER_WRITE_POINTER) - sink->address;
	if (used >= sink->size / 2)
		return 0;
	return max_t(u64, min_fill_time(sink, sink->size / 4 * 3 - used), MIN_POLL_NS);
}

/* Grows slowly, since a burst may come at any time. */
static void estimate_fill_time(struct pc_sink *sink)
{
	u64 seen = mul_u64_u64_div_u64(sink->stopping - sink->restarted, sink->size,
				       max_t(size_t, sink->nr_bytes, 1));

	sink->fill_time = clamp(sink->wrapped ? seen / 2 : seen, 2 * (u64)MIN_POLL_NS,
				max(2 * sink->fill_time, 2 * (u64)MIN_POLL_NS));
	sink->fill_time = min_t(u64, sink->fill_time, PC_MAX_WINDOW_MS * NSEC_PER_MSEC);
}

static void read_buffer(struct pc_sink *sink)
{
	struct etr_buf *buffer = buffer_of(sink);
	const void *operations = private_field(buffer, etr_buf_ops, void *);
	get_data_fn get_data = private_field(operations, etr_buf_operations_get_data, get_data_fn);
	size_t size = private_field(buffer, etr_buf_size, ssize_t);
	size_t offset = private_field(buffer, etr_buf_offset, unsigned long);
	size_t length = clamp_t(s64, private_field(buffer, etr_buf_len, s64), 0, sink->size);

	sink->wrapped = private_field(buffer, etr_buf_full, bool);
	while (sink->nr_bytes < length) {
		size_t at = (offset + sink->nr_bytes) % size;
		char *data;
		ssize_t got = get_data(buffer, at, min(length - sink->nr_bytes, size - at), &data);

		if (got <= 0)
			break;
		memcpy(sink->frames + sink->nr_bytes, data, got);
		sink->nr_bytes += got;
	}
}

/* Opening the sink's device flushes and stops it, and releasing it starts it afresh. */
static int open_device(struct pc_sink *sink, struct file *file)
{
	struct miscdevice *device =
		&private_field(drvdata_of(sink->csdev), tmc_drvdata_miscdev, struct miscdevice);

	file->private_data = device;
	file->f_op = device->fops;
	return file->f_op->open(NULL, file);
}

int pc_sink_copy(struct pc_sink *sink, u64 exec_cut, bool last)
{
	struct file file = {};
	int err;

	/* A FIFO on the way may still hold trace from when the sink last stood still. */
	sink->from = sink->stopping;
	sink->stopping = exec_cut ?: ktime_get_boottime_ns();
	sink->nr_bytes = 0;
	sink->wrapped = false;
	sink->interrupted = !exec_cut && !last;

	err = coresight_get_mode(sink->csdev) == CS_MODE_SYSFS ? open_device(sink, &file) : -EBUSY;
	sink->until = exec_cut ?: ktime_get_boottime_ns();
	if (err) {
		sink->interrupted = false;
		pc_record_loss(PROFCOLLECT_LOSS_SINK, sink->from, sink->until, 0, 1);
		return err;
	}
	read_buffer(sink);
	file.f_op->release(NULL, &file);

	estimate_fill_time(sink);
	sink->restarted = ktime_get_boottime_ns();
	return 0;
}

void pc_sink_store(struct pc_sink *sink)
{
	atomic64_add(sink->nr_bytes, &pc_stats.bytes_captured);
	if (sink->wrapped) {
		/* How much was overwritten, and until when, the sink does not say. */
		pc_record_loss(PROFCOLLECT_LOSS_WRAP, sink->from, sink->from, 0, 1);
		pc_unit_buffers_mark_gap(&sink->unit_buffers);
	}
	pc_deformat(&sink->unit_buffers, sink->frames, sink->nr_bytes, sink->from, sink->until);
	if (sink->interrupted) {
		pc_record_loss(PROFCOLLECT_LOSS_COPY, sink->stopping, sink->restarted, 0, 1);
		pc_unit_buffers_mark_gap(&sink->unit_buffers);
	}
}

void pc_sink_wait_for_readers(struct pc_sink *sink)
{
	bool *reading = &private_field(drvdata_of(sink->csdev), tmc_drvdata_reading, bool);

	for (int waited = 0; READ_ONCE(*reading) && waited < READER_TIMEOUT_MS; waited += 20)
		msleep(20);
}
