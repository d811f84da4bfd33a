/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a window's tasks have mapped: pinned in a probe, and named by the worker. */
#ifndef KMOD_TASKS_FILES_H
#define KMOD_TASKS_FILES_H

#include <linux/fs.h>
#include <linux/hashtable.h>

struct pc_file;

struct pc_files {
	/* Guards @table and @count. Nests inside pc_space.lock: see core/lock_order.h. */
	spinlock_t lock;
	DECLARE_HASHTABLE(table, 8);
	unsigned int count;
	u32 last_id; /* the worker's */
};

/* Does not sleep. The result lasts as long as @files, and is NULL if memory is short. */
struct pc_file *pc_files_get(struct pc_files *files, struct file *file);
bool pc_file_matches(const struct pc_file *pinned, const struct file *file);

/* Asks the filter about @pinned and, if it is accepted, writes its entry. Does so once. */
void pc_files_describe(struct pc_files *files, struct pc_file *pinned);
/* PROFCOLLECT_MAP_NAMELESS unless it has been named. */
u32 pc_file_id(const struct pc_file *pinned);

/* @files must be zeroed. */
void pc_files_init(struct pc_files *files);
void pc_files_destroy(struct pc_files *files);

#endif /* KMOD_TASKS_FILES_H */
