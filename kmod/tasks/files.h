/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that tasks have mapped during a window. A probe takes a reference to the path of a new
 * file, and the worker soon resolves that path, reads the build ID and drops the reference.
 *
 * A reference to the struct file would keep a dead process's locks, leases and write access alive.
 * Even a path keeps its file system from being unmounted, so the table itself holds no reference.
 */
#ifndef KMOD_TASKS_FILES_H
#define KMOD_TASKS_FILES_H

#include <linux/fs.h>
#include <linux/hashtable.h>

#include "tasks/binaries.h"

struct pc_file;

struct pc_files {
	/* Guards @table and @count. Nests inside pc_space.lock: see core/lock_order.h. */
	spinlock_t lock;
	DECLARE_HASHTABLE(table, 10);
	unsigned int count;
	/* Only the worker uses these two. */
	struct pc_binaries binaries;
	unsigned int nr_members; /* of all archives */
};

/*
 * Finds or adds the entry for @file, and does not sleep. The entry lives as long as @files. Returns
 * NULL if memory has run out or the table is full.
 *
 * If the worker has yet to read the file, sets @path to a reference, which the caller must drop.
 */
struct pc_file *pc_files_get(struct pc_files *files, struct file *file, struct path *path);

/*
 * Returns the binary that holds the byte at @offset in @known. The first time for each binary, this
 * calls pc_binaries_describe(). @path is from pc_files_get(). Only the worker calls this.
 */
struct pc_binary pc_files_describe(struct pc_files *files, struct pc_file *known,
				   const struct path *path, u64 offset);

/* @files must be zeroed. */
void pc_files_init(struct pc_files *files);
void pc_files_destroy(struct pc_files *files);

#endif /* KMOD_TASKS_FILES_H */
