/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the GNU build ID of a binary. The kernel's build_id_parse() is not exported. */
#ifndef KMOD_TASKS_BUILD_ID_H
#define KMOD_TASKS_BUILD_ID_H

#include <linux/fs.h>

#include "uapi/profcollect_record.h"

/* Returns the number of bytes written to @id, or 0 if no build ID can be read. May sleep. */
size_t pc_build_id_read(struct inode *inode, u8 id[PROFCOLLECT_BUILD_ID_MAX]);

#endif /* KMOD_TASKS_BUILD_ID_H */
