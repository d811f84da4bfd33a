// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/slab.h>

#include "core/record.h"
#include "tasks/build_id.h"
#include "tasks/files.h"
#include "tasks/filter.h"

#define MOST_FILES 65536

struct pc_file {
	struct hlist_node link;
	struct file *file;
	/* As it was when it was mapped: it may be rewritten in place before the worker comes. */
	u64 size;
	u64 mtime;
	bool judged;
	u32 id;
};

static u64 mtime_of(const struct file *file)
{
	struct timespec64 mtime = inode_get_mtime(file_inode(file));

	return timespec64_to_ns(&mtime);
}

static bool is_unchanged(const struct pc_file *known)
{
	return known->size == i_size_read(file_inode(known->file)) &&
	       known->mtime == mtime_of(known->file);
}

bool pc_file_is(const struct pc_file *known, const struct file *file)
{
	return path_equal(file_user_path(known->file), file_user_path(file));
}

struct pc_file *pc_files_get(struct pc_files *files, struct file *file)
{
	unsigned long key = (unsigned long)file_user_path(file)->dentry;
	struct pc_file *known;

	guard(spinlock)(&files->lock);
	hash_for_each_possible(files->table, known, link, key)
		if (pc_file_is(known, file) && is_unchanged(known))
			return known;

	if (files->count == MOST_FILES)
		return NULL;
	known = kzalloc(sizeof(*known), GFP_NOWAIT | __GFP_NOWARN);
	if (!known)
		return NULL;
	known->file = get_file(file);
	known->size = i_size_read(file_inode(file));
	known->mtime = mtime_of(file);
	hash_add(files->table, &known->link, key);
	files->count++;
	return known;
}

static void write_entry(const struct pc_file *known, const char *path)
{
	struct profcollect_file entry = {
		.id = cpu_to_le32(known->id),
		.path_size = cpu_to_le16(strlen(path) + 1),
		.size = cpu_to_le64(known->size),
		.mtime = cpu_to_le64(known->mtime),
	};
	u8 id[PROFCOLLECT_BUILD_ID_MAX];
	size_t size = pc_build_id_read(known->file, id);

	/* Otherwise the ID is that of other code, and the old size and time will match no file. */
	if (is_unchanged(known)) {
		entry.build_id_size = size;
		memcpy(entry.build_id, id, size);
	}
	pc_record_add_named(PROFCOLLECT_RECORD_FILES, &entry, sizeof(entry), path);
}

void pc_files_name(struct pc_files *files, struct pc_file *known)
{
	static char buffer[PATH_MAX]; /* there is one worker */
	const char *path;

	if (known->judged)
		return;
	known->judged = true;
	/* Shared anonymous memory and memfds have files too, which nobody could open later. */
	if (known->file->f_path.mnt->mnt_flags & MNT_INTERNAL)
		return;
	path = pc_filter_path(known->file, buffer);
	if (!path || !pc_filter_accepts_path(path))
		return;
	known->id = ++files->last_id;
	write_entry(known, path);
}

u32 pc_file_id(const struct pc_file *known)
{
	return known ? known->id : PROFCOLLECT_MAP_NAMELESS;
}

void pc_files_clear(struct pc_files *files)
{
	struct hlist_node *next;
	struct pc_file *known;
	int bucket;

	hash_for_each_safe(files->table, bucket, next, known, link) {
		fput(known->file);
		kfree(known);
	}
}
