// SPDX-License-Identifier: GPL-2.0
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>

#include "tasks/contents.h"

/*
 * Returns whether it is safe to start I/O on @inode. A network server or a user's FUSE daemon could
 * block the worker for ever, so such files are read only from the page cache.
 */
static bool is_on_disk(const struct inode *inode)
{
	const struct super_block *sb = inode->i_sb;

	return (sb->s_type->fs_flags & FS_REQUIRES_DEV) && sb->s_magic != FUSE_SUPER_MAGIC &&
	       inode->i_mapping->a_ops->read_folio;
}

static struct folio *get_folio(struct inode *inode, pgoff_t index)
{
	/* The read_folio() of UDF finds the inode through the file, so the file cannot be NULL. */
	static struct file file;

	if (!is_on_disk(inode))
		return filemap_get_folio(inode->i_mapping, index);
	file.f_inode = inode;
	file.f_mapping = inode->i_mapping;
	return read_mapping_folio(inode->i_mapping, index, &file);
}

/* The bytes must lie within one page. */
static bool read_in_page(struct inode *inode, u64 offset, void *to, size_t size)
{
	struct folio *folio = get_folio(inode, offset >> PAGE_SHIFT);
	bool valid;

	/* Linux 6.1 gives NULL for a miss. */
	if (IS_ERR_OR_NULL(folio))
		return false;
	valid = folio_test_uptodate(folio);
	if (valid) {
		void *from = kmap_local_folio(folio, offset_in_folio(folio, offset));

		memcpy(to, from, size);
		kunmap_local(from);
	}
	folio_put(folio);
	return valid;
}

static bool is_within(u64 offset, u64 size, u64 limit)
{
	return offset <= limit && size <= limit - offset;
}

bool pc_contents_read(const struct pc_contents *contents, u64 offset, void *to, size_t size)
{
	struct inode *inode = contents->inode;

	if (!S_ISREG(inode->i_mode) || !is_within(offset, size, contents->size) ||
	    !is_within(contents->start, offset + size, i_size_read(inode)))
		return false;
	for (offset += contents->start; size;) {
		size_t length = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));

		if (!read_in_page(inode, offset, to, length))
			return false;
		to += length;
		offset += length;
		size -= length;
	}
	return true;
}
