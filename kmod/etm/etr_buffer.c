// SPDX-License-Identifier: GPL-2.0
#include <linux/dma-mapping.h>
#include <linux/kallsyms.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/property.h>

#include "etm/attribute.h"
#include "etm/etr_buffer.h"
#include "etm/private.h"

#define REGISTER_BUFFER_ADDRESS 0x118

typedef ssize_t (*get_data_fn)(struct etr_buf *buffer, u64 offset, size_t size, char **data);

/* Only the worker writes this. */
static bool layout_differs;

/* The driver neither frees nor replaces this buffer while the ETR is enabled or being read. */
static struct etr_buf *buffer_of(const struct coresight_device *etr)
{
	return unverified_field(drvdata_of(etr), tmc_drvdata_sysfs_buf, struct etr_buf *);
}

static struct miscdevice *device_file_of(const struct coresight_device *etr)
{
	return &private_field(drvdata_of(etr), tmc_drvdata_miscdev, struct miscdevice);
}

bool pc_etr_layout_is_plausible(const struct coresight_device *etr)
{
	struct miscdevice *file = device_file_of(etr);
	struct device *dev;
	void *owner;

	/* misc_register() makes a device that points back at the struct miscdevice. */
	return !READ_ONCE(layout_differs) &&
	       unverified_field(drvdata_of(etr), tmc_drvdata_csdev, void *) == etr &&
	       !get_kernel_nofault(dev, &file->this_device) &&
	       !get_kernel_nofault(owner, &dev->driver_data) && owner == file;
}

/* Each kind of buffer has a function with this in its name. A kernel may have no names at all. */
static bool is_get_data(get_data_fn function)
{
	char name[KSYM_SYMBOL_LEN];

	if (!IS_ENABLED(CONFIG_KALLSYMS))
		return function;
	sprint_symbol_no_offset(name, (unsigned long)function);
	return strstr(name, "_get_data");
}

bool pc_etr_verify_layout(struct coresight_device *etr, size_t size)
{
	u32 address = csdev_access_relaxed_read32(&etr->access, REGISTER_BUFFER_ADDRESS);
	struct etr_buf *buffer = buffer_of(etr);
	void *operations = unverified_field(buffer, etr_buf_ops, void *);

	if (unverified_field(buffer, etr_buf_size, ssize_t) == size &&
	    lower_32_bits(unverified_field(buffer, etr_buf_hwaddr, dma_addr_t)) == address &&
	    is_get_data(unverified_field(operations, etr_buf_operations_get_data, get_data_fn)))
		return true;
	WRITE_ONCE(layout_differs, true);
	return false;
}

static bool needs_contiguous_buffer(const struct coresight_device *etr)
{
	for (int i = 0; i < coresight_nr_outputs(etr); i++)
		if (coresight_output(etr, i))
			return false; /* a CATU */
	return !device_property_present(etr->dev.parent, "arm,scatter-gather");
}

/*
 * If the CMA area has no room for a buffer that is too large for the page allocator, the driver's
 * attempt triggers a kernel warning. So make the same attempt quietly first.
 */
static bool driver_would_warn(const struct coresight_device *etr, size_t size)
{
	dma_addr_t address;
	struct page *pages;

	if (size <= MAX_ORDER_NR_PAGES * PAGE_SIZE || !needs_contiguous_buffer(etr) ||
	    unverified_field(buffer_of(etr), etr_buf_size, ssize_t) == size)
		return false;
	pages = dma_alloc_pages(etr->dev.parent, size, &address, DMA_FROM_DEVICE,
				GFP_KERNEL | __GFP_NOWARN);
	if (pages)
		dma_free_pages(etr->dev.parent, size, pages, address, DMA_FROM_DEVICE);
	return !pages;
}

/*
 * Left to itself, a CATU's driver has the buffer allocated with interrupts off, and keeps the CATU
 * claimed for ever if that fails.
 */
int pc_etr_allocate(struct coresight_device *etr, size_t size)
{
	if (driver_would_warn(etr, size))
		return -ENOMEM;
	return pc_attribute_write(etr, "buffer_size", size) ?: coresight_etr_allocate_buffer(etr);
}

bool pc_etr_linear_address(const struct coresight_device *etr, u32 *start)
{
	struct etr_buf *buffer = buffer_of(etr);

	*start = private_field(buffer, etr_buf_hwaddr, dma_addr_t);
	return private_field(buffer, etr_buf_mode, u32) != VALUE_ETR_MODE_ETR_SG;
}

bool pc_etr_has_reader(const struct coresight_device *etr)
{
	return READ_ONCE(private_field(drvdata_of(etr), tmc_drvdata_reading, bool));
}

/*
 * The driver's open() and release() do not sleep while the ETR is enabled. They ignore the inode,
 * and use only the private_data and f_mode of @file, so the VFS need never have seen @file.
 */
int pc_etr_stop(struct coresight_device *etr, struct file *file, struct pc_etr_contents *contents)
{
	struct etr_buf *buffer;
	int err;

	if (!coresight_etr_in_sysfs_mode(etr))
		return -EBUSY;
	file->private_data = device_file_of(etr);
	file->f_op = device_file_of(etr)->fops;
	err = file->f_op->open(NULL, file);
	if (err)
		return err;
	buffer = buffer_of(etr);
	*contents = (struct pc_etr_contents){
		.buffer = buffer,
		.size = private_field(buffer, etr_buf_size, ssize_t),
		.offset = private_field(buffer, etr_buf_offset, unsigned long),
		.length = max_t(s64, private_field(buffer, etr_buf_len, s64), 0),
		.wrapped = private_field(buffer, etr_buf_full, bool),
	};
	return 0;
}

size_t pc_etr_data(const struct pc_etr_contents *contents, size_t at, size_t size, char **data)
{
	const void *operations = private_field(contents->buffer, etr_buf_ops, void *);
	get_data_fn get_data = private_field(operations, etr_buf_operations_get_data, get_data_fn);
	size_t offset = (contents->offset + at) % contents->size;
	ssize_t got = get_data(contents->buffer, offset, min(size, contents->size - offset), data);

	return max_t(ssize_t, got, 0);
}

void pc_etr_restart(struct file *file, const struct pc_etr_contents *contents)
{
	char *oldest;

	/*
	 * After a wrap the driver writes a barrier over the oldest frame, and leaves that cache line
	 * dirty. Without coherent DMA, its eviction would put old frames among the new ones.
	 */
	if (contents->wrapped && pc_etr_data(contents, 0, 1, &oldest)) {
		asm volatile("dc civac, %0" : : "r"(oldest) : "memory");
		dsb(sy);
	}
	file->f_op->release(NULL, file);
}
