/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Allocates and reads the buffer that the TMC driver gives an ETR in sysfs mode. The driver has no
 * in-kernel interface for that, so these functions use its private fields, and the file operations
 * of /dev/tmc_etrN.
 */
#ifndef KMOD_ETM_ETR_BUFFER_H
#define KMOD_ETM_ETR_BUFFER_H

#include <linux/fs.h>

#include "compat/coresight.h"

/* Where the trace of a stopped ETR is. */
struct pc_etr_contents {
	struct etr_buf *buffer;
	size_t size; /* of the buffer */
	size_t offset; /* of the oldest byte */
	size_t length;
	bool wrapped; /* the ETR has overwritten its oldest trace */
};

/* Checks the private fields that can be checked at any time. */
bool pc_etr_layout_is_plausible(const struct coresight_device *etr);
/*
 * Checks the other fields, for an @etr that has just been enabled with @size bytes. After a
 * failure, no ETR is plausible any more. The functions from pc_etr_linear_address() on need both
 * checks to have passed.
 */
bool pc_etr_verify_layout(struct coresight_device *etr, size_t size);

/*
 * Prepares a buffer of @size bytes for a disabled @etr. On older kernels, enabling the ETR can
 * still fail for lack of memory.
 */
int pc_etr_allocate(struct coresight_device *etr, size_t size);

/*
 * Returns whether the write pointer is an address in a linear buffer, and if so sets @start to the
 * low half of that buffer's address.
 */
bool pc_etr_linear_address(const struct coresight_device *etr, u32 *start);
bool pc_etr_has_reader(const struct coresight_device *etr);

/* The next three do not sleep. @file must be zeroed. */

/* Flushes and stops an enabled @etr. */
int pc_etr_stop(struct coresight_device *etr, struct file *file, struct pc_etr_contents *contents);
/* Sets @data to the trace from byte @at on. Returns its length, which is at most @size, or 0. */
size_t pc_etr_data(const struct pc_etr_contents *contents, size_t at, size_t size, char **data);
/* Lets the ETR continue with an empty buffer. The driver does not say whether that worked. */
void pc_etr_restart(struct file *file, const struct pc_etr_contents *contents);

#endif /* KMOD_ETM_ETR_BUFFER_H */
