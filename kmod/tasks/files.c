// SPDX-License-Identifier: GPL-2.0
#include <linux/blkdev.h>
#include <linux/mount.h>
#include <linux/slab.h>

#include "core/lock_order.h"
#include "core/record.h"
#include "tasks/build_id.h"
#include "tasks/files.h"
#include "tasks/filter.h"

#define MAX_FILES 65536

/*
 * Tells one version of one file from any other. The pointers hold no reference, so the kernel may
 * reuse them for another file, which the remaining fields then give away.
 */
struct file_key {
	const struct vfsmount *mount;
	const struct dentry *dentry;
	u64 name_hash;
	u64 disk; /* differs each time that a loop device is given an image */
	u64 inode;
	u64 size;
	u64 mtime;
	u32 generation;
	u32 device;
};

struct pc_file {
	struct hlist_node link;
	struct file_key key;
	bool described; /* the worker needs no path for it any more */
	u32 id; /* PROFCOLLECT_MAP_NAMELESS unless the filter accepted it */
};

static u64 mtime_of(const struct inode *inode)
{
	struct timespec64 mtime = inode_get_mtime(inode);

	return timespec64_to_ns(&mtime);
}

static struct file_key key_of(struct file *file)
{
	const struct path *path = file_user_path(file);
	const struct inode *inode = file_inode(file);
	const struct super_block *sb = inode->i_sb;

	return (struct file_key){
		.mount = path->mnt,
		.dentry = path->dentry,
		.name_hash = READ_ONCE(path->dentry->d_name.hash_len),
		.disk = sb->s_bdev ? sb->s_bdev->bd_disk->diskseq : 0,
		.inode = inode->i_ino,
		.size = i_size_read(inode),
		.mtime = mtime_of(inode),
		.generation = inode->i_generation,
		.device = sb->s_dev,
	};
}

static struct pc_file *find_or_add(struct pc_files *files, const struct file_key *key)
{
	unsigned long hash = (unsigned long)key->dentry ^ key->mtime;
	struct pc_file *known;

	guard(spinlock)(&files->lock);
	hash_for_each_possible(files->table, known, link, hash)
		if (!memcmp(&known->key, key, sizeof(*key)))
			return known;

	if (files->count == MAX_FILES)
		return NULL;
	known = kzalloc(sizeof(*known), GFP_NOWAIT | __GFP_NOWARN);
	if (!known)
		return NULL;
	known->key = *key;
	hash_add(files->table, &known->link, hash);
	files->count++;
	return known;
}

struct pc_file *pc_files_get(struct pc_files *files, struct file *file, struct path *path)
{
	struct file_key key = key_of(file);
	struct pc_file *known = find_or_add(files, &key);

	if (known && !READ_ONCE(known->described)) {
		*path = *file_user_path(file);
		path_get(path);
	}
	return known;
}

static void write_entry(const struct pc_file *known, struct inode *inode, const char *name)
{
	struct profcollect_file entry = {
		.id = cpu_to_le32(known->id),
		.path_size = cpu_to_le16(strlen(name) + 1),
		.size = cpu_to_le64(known->key.size),
		.mtime = cpu_to_le64(known->key.mtime),
	};
	u8 id[PROFCOLLECT_BUILD_ID_MAX];
	size_t size = pc_build_id_read(inode, id);

	/*
	 * If the file has been rewritten, its build ID belongs to other code. Leave the ID out: the
	 * old size and mtime then match no file.
	 */
	if (known->key.size == i_size_read(inode) && known->key.mtime == mtime_of(inode)) {
		entry.build_id_size = size;
		memcpy(entry.build_id, id, size);
	}
	pc_record_add_named(PROFCOLLECT_RECORD_FILES, &entry, sizeof(entry), name);
}

void pc_files_describe(struct pc_files *files, struct pc_file *known, const struct path *path)
{
	static char buffer[PATH_MAX]; /* only the worker uses it */
	const char *name;

	lockdep_assert_not_held(&files->lock);
	if (known->described)
		return;
	WRITE_ONCE(known->described, true);
	/* Shared anonymous memory and memfds have files too, but no path that could be opened. */
	if (path->mnt->mnt_flags & MNT_INTERNAL)
		return;
	name = pc_filter_path(path, buffer);
	if (!name || !pc_filter_accepts_path(name))
		return;
	known->id = ++files->last_id;
	write_entry(known, d_real_inode(path->dentry), name);
}

u32 pc_file_id(const struct pc_file *known)
{
	return known ? known->id : PROFCOLLECT_MAP_NAMELESS;
}

void pc_files_init(struct pc_files *files)
{
	spin_lock_init(&files->lock);
	pc_lock_set_class(&files->lock, PC_LOCK_FILES);
}

void pc_files_destroy(struct pc_files *files)
{
	struct hlist_node *next;
	struct pc_file *known;
	int bucket;

	hash_for_each_safe(files->table, bucket, next, known, link)
		kfree(known);
}
