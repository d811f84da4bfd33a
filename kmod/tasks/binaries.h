/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Identifies the binary behind a mapping, and writes its FILES and BINARIES entries. Only the
 * worker calls these functions, and they may sleep.
 */
#ifndef KMOD_TASKS_BINARIES_H
#define KMOD_TASKS_BINARIES_H

#include <linux/mount.h>
#include <linux/path.h>

#include "tasks/contents.h"

/* A file as it was when a probe first saw it. It may be rewritten before the worker runs. */
struct pc_mapped_file {
	struct path path; /* as the task that mapped the file sees it */
	struct inode *inode; /* under overlayfs, the inode in the layer */
	u64 size;
	u64 mtime;
};

/* The binary that a range of a file holds. */
struct pc_binary {
	u64 start;
	u64 end; /* U64_MAX if the binary is the whole file */
	u32 id; /* PROFCOLLECT_MAP_NAMELESS if the filter rejected it, or it has no name */
};

/* The state of one window. */
struct pc_binaries {
	u32 last_id;
	u32 vdso_id; /* 0 until it is needed */
	u32 zip_budget; /* see pc_zip_find() */
	struct list_head unwritten; /* BINARIES entries */
};

void pc_binaries_init(struct pc_binaries *binaries);

/*
 * Runs the filter on the binary that holds the byte at @offset in @file. If the filter accepts the
 * binary, gives it a new ID and writes its FILES entry.
 */
struct pc_binary pc_binaries_describe(struct pc_binaries *binaries,
				      const struct pc_mapped_file *file, u64 offset);
/*
 * Writes the BINARIES entries that pc_binaries_describe() has saved, so that they share a record.
 * Call this after describing files, and before writing the MAPS entries that refer to them.
 */
void pc_binaries_flush(struct pc_binaries *binaries);
/* Returns the ID of the vDSO. The first call writes its FILES entry. */
u32 pc_binaries_vdso(struct pc_binaries *binaries);

/* Shared anonymous memory, System V segments and memfds have files that no path leads to. */
static inline bool pc_file_is_pathless(const struct path *path)
{
	return path->mnt->mnt_flags & MNT_INTERNAL;
}

static inline u64 pc_inode_mtime(const struct inode *inode)
{
	struct timespec64 mtime = inode_get_mtime(inode);

	return timespec64_to_ns(&mtime);
}

static inline bool pc_mapped_file_is_unchanged(const struct pc_mapped_file *file)
{
	return file->size == i_size_read(file->inode) && file->mtime == pc_inode_mtime(file->inode);
}

#endif /* KMOD_TASKS_BINARIES_H */
