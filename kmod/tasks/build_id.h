/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a binary's GNU build ID. The kernel's own reader is not exported. */
#ifndef KMOD_TASKS_BUILD_ID_H
#define KMOD_TASKS_BUILD_ID_H

#include <linux/fs.h>

#include "uapi/profcollect_record.h"

/* Returns the bytes written to @id, or 0. May sleep. */
size_t pc_build_id_read(struct file *file, u8 id[PROFCOLLECT_BUILD_ID_MAX]);

#endif /* KMOD_TASKS_BUILD_ID_H */
