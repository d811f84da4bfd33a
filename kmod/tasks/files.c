// SPDX-License-Identifier: GPL-2.0
#include <linux/blkdev.h>
#include <linux/mount.h>
#include <linux/slab.h>

#include "core/lock_order.h"
#include "tasks/files.h"
#include "uapi/profcollect_record.h"

#define MAX_FILES 65536
#define MAX_MEMBERS_PER_FILE 1024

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
	bool described; /* as one binary, so the worker needs no path for it any more */
	u32 id; /* of that binary */
	/* If the file is an archive, the members that have been described. */
	struct pc_binary *members;
	u32 nr_members;
};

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
		.mtime = pc_inode_mtime(inode),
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

static struct pc_binary describe(struct pc_files *files, const struct pc_file *known,
				 const struct path *path, u64 offset)
{
	const struct pc_mapped_file file = {
		.path = *path,
		.inode = d_real_inode(path->dentry),
		.size = known->key.size,
		.mtime = known->key.mtime,
	};

	return pc_binaries_describe(&files->binaries, &file, offset);
}

struct pc_binary pc_files_describe(struct pc_files *files, struct pc_file *known,
				   const struct path *path, u64 offset)
{
	const struct pc_binary nameless = { 0, U64_MAX, PROFCOLLECT_MAP_NAMELESS };
	struct pc_binary binary, *members;

	lockdep_assert_not_held(&files->lock);
	for (u32 i = 0; i < known->nr_members; i++)
		if (offset >= known->members[i].start && offset < known->members[i].end)
			return known->members[i];
	if (known->described)
		return (struct pc_binary){ 0, U64_MAX, known->id };
	if (known->nr_members == MAX_MEMBERS_PER_FILE || files->nr_members == MAX_FILES)
		return nameless;

	binary = describe(files, known, path, offset);
	if (binary.end == U64_MAX) {
		known->id = binary.id;
		WRITE_ONCE(known->described, true);
		return binary;
	}
	members =
		krealloc_array(known->members, known->nr_members + 1, sizeof(*members), GFP_KERNEL);
	if (members) {
		known->members = members;
		members[known->nr_members++] = binary;
		files->nr_members++;
	}
	return binary;
}

void pc_files_init(struct pc_files *files)
{
	pc_binaries_init(&files->binaries);
	spin_lock_init(&files->lock);
	pc_lock_set_class(&files->lock, PC_LOCK_FILES);
}

void pc_files_destroy(struct pc_files *files)
{
	struct hlist_node *next;
	struct pc_file *known;
	int bucket;

	hash_for_each_safe(files->table, bucket, next, known, link) {
		kfree(known->members);
		kfree(known);
	}
}
