/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that tasks have mapped during a window. A probe takes a reference to each file, and the
 * worker later resolves its path and reads its build ID.
 */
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
	u32 last_id; /* used only by the worker */
};

/*
 * Finds or adds the entry for @file, and does not sleep. The entry lives as long as @files. Returns
 * NULL if memory has run out or the table is full.
 */
struct pc_file *pc_files_get(struct pc_files *files, struct file *file);
/* Returns whether @pinned and @file have the same mount and dentry. */
bool pc_file_matches(const struct pc_file *pinned, const struct file *file);

/*
 * Runs the filter on @pinned and, if the filter accepts it, gives it an ID and writes its FILES
 * entry. Later calls do nothing. Only the worker calls this.
 */
void pc_files_describe(struct pc_files *files, struct pc_file *pinned);
/* Returns PROFCOLLECT_MAP_NAMELESS unless pc_files_describe() has given @pinned an ID. */
u32 pc_file_id(const struct pc_file *pinned);

/* @files must be zeroed. */
void pc_files_init(struct pc_files *files);
void pc_files_destroy(struct pc_files *files);

#endif /* KMOD_TASKS_FILES_H */
