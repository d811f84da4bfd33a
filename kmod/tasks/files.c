// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/slab.h>

#include "core/lock_order.h"
#include "core/record.h"
#include "tasks/build_id.h"
#include "tasks/files.h"
#include "tasks/filter.h"

#define MAX_FILES 65536

struct pc_file {
	struct hlist_node link;
	struct file *file;
	/* Read when the file is first seen, since it may be rewritten before the worker runs. */
	u64 size;
	u64 mtime;
	bool filtered; /* the worker has run the filter on it */
	u32 id; /* PROFCOLLECT_MAP_NAMELESS unless the filter accepted it */
};

static u64 mtime_of(const struct file *file)
{
	struct timespec64 mtime = inode_get_mtime(file_inode(file));

	return timespec64_to_ns(&mtime);
}

static bool is_unchanged(const struct pc_file *pinned)
{
	return pinned->size == i_size_read(file_inode(pinned->file)) &&
	       pinned->mtime == mtime_of(pinned->file);
}

bool pc_file_matches(const struct pc_file *pinned, const struct file *file)
{
	return path_equal(file_user_path(pinned->file), file_user_path(file));
}

struct pc_file *pc_files_get(struct pc_files *files, struct file *file)
{
	unsigned long key = (unsigned long)file_user_path(file)->dentry;
	struct pc_file *pinned;

	guard(spinlock)(&files->lock);
	hash_for_each_possible(files->table, pinned, link, key)
		if (pc_file_matches(pinned, file) && is_unchanged(pinned))
			return pinned;

	if (files->count == MAX_FILES)
		return NULL;
	pinned = kzalloc(sizeof(*pinned), GFP_NOWAIT | __GFP_NOWARN);
	if (!pinned)
		return NULL;
	pinned->file = get_file(file);
	pinned->size = i_size_read(file_inode(file));
	pinned->mtime = mtime_of(file);
	hash_add(files->table, &pinned->link, key);
	files->count++;
	return pinned;
}

static void write_entry(const struct pc_file *pinned, const char *path)
{
	struct profcollect_file entry = {
		.id = cpu_to_le32(pinned->id),
		.path_size = cpu_to_le16(strlen(path) + 1),
		.size = cpu_to_le64(pinned->size),
		.mtime = cpu_to_le64(pinned->mtime),
	};
	u8 id[PROFCOLLECT_BUILD_ID_MAX];
	size_t size = pc_build_id_read(pinned->file, id);

	/*
	 * If the file has been rewritten, its build ID belongs to other code. Leave the ID out: the
	 * old size and mtime then match no file.
	 */
	if (is_unchanged(pinned)) {
		entry.build_id_size = size;
		memcpy(entry.build_id, id, size);
	}
	pc_record_add_named(PROFCOLLECT_RECORD_FILES, &entry, sizeof(entry), path);
}

void pc_files_describe(struct pc_files *files, struct pc_file *pinned)
{
	static char buffer[PATH_MAX]; /* only the worker uses it */
	const char *path;

	lockdep_assert_not_held(&files->lock);
	if (pinned->filtered)
		return;
	pinned->filtered = true;
	/* Shared anonymous memory and memfds have files too, but no path that could be opened. */
	if (pinned->file->f_path.mnt->mnt_flags & MNT_INTERNAL)
		return;
	path = pc_filter_path(pinned->file, buffer);
	if (!path || !pc_filter_accepts_path(path))
		return;
	pinned->id = ++files->last_id;
	write_entry(pinned, path);
}

u32 pc_file_id(const struct pc_file *pinned)
{
	return pinned ? pinned->id : PROFCOLLECT_MAP_NAMELESS;
}

void pc_files_init(struct pc_files *files)
{
	spin_lock_init(&files->lock);
	pc_lock_set_class(&files->lock, PC_LOCK_FILES);
}

void pc_files_destroy(struct pc_files *files)
{
	struct hlist_node *next;
	struct pc_file *pinned;
	int bucket;

	hash_for_each_safe(files->table, bucket, next, pinned, link) {
		fput(pinned->file);
		kfree(pinned);
	}
}
