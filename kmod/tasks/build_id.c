// SPDX-License-Identifier: GPL-2.0
#include <linux/elf.h>
#include <linux/highmem.h>
#include <linux/magic.h>
#include <linux/pagemap.h>

#include "tasks/build_id.h"

/* Any user can craft a binary, so bound the work. Real binaries have about a dozen of each. */
#define MAX_SEGMENTS 64
#define MAX_NOTES 32

#ifndef NT_GNU_BUILD_ID
#define NT_GNU_BUILD_ID 3
#endif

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
	if (!is_on_disk(inode))
		return filemap_get_folio(inode->i_mapping, index);
	return read_mapping_folio(inode->i_mapping, index, NULL);
}

static bool read_at(struct inode *inode, u64 offset, void *to, size_t size)
{
	u64 file_size = i_size_read(inode);

	if (offset > file_size || size > file_size - offset)
		return false;
	while (size) {
		struct folio *folio = get_folio(inode, offset >> PAGE_SHIFT);
		size_t length = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));
		bool valid;

		if (IS_ERR(folio))
			return false;
		valid = folio_test_uptodate(folio);
		if (valid)
			memcpy_from_folio(to, folio, offset_in_folio(folio, offset), length);
		folio_put(folio);
		if (!valid)
			return false;
		to += length;
		offset += length;
		size -= length;
	}
	return true;
}

static size_t search_notes(struct inode *inode, const Elf64_Phdr *segment, u8 *id)
{
	u64 align = segment->p_align == 8 ? 8 : 4;
	u64 at = 0;

	for (int i = 0; i < MAX_NOTES && at < segment->p_filesz; i++) {
		struct {
			Elf64_Nhdr header;
			char name[sizeof("GNU")];
		} note;
		size_t size;

		if (!read_at(inode, segment->p_offset + at, &note, sizeof(note)))
			break;
		at = ALIGN(at + sizeof(note.header) + note.header.n_namesz, align);
		size = min_t(size_t, note.header.n_descsz, PROFCOLLECT_BUILD_ID_MAX);
		if (note.header.n_type == NT_GNU_BUILD_ID &&
		    note.header.n_namesz == sizeof(note.name) &&
		    !memcmp(note.name, "GNU", sizeof(note.name)))
			return read_at(inode, segment->p_offset + at, id, size) ? size : 0;
		at = ALIGN(at + note.header.n_descsz, align);
	}
	return 0;
}

static bool read_segment32(struct inode *inode, const Elf32_Ehdr *elf, int index,
			   Elf64_Phdr *segment)
{
	Elf32_Phdr segment32;

	if (index >= elf->e_phnum || !read_at(inode, elf->e_phoff + index * sizeof(segment32),
					      &segment32, sizeof(segment32)))
		return false;
	*segment = (Elf64_Phdr){
		.p_type = segment32.p_type,
		.p_offset = segment32.p_offset,
		.p_filesz = segment32.p_filesz,
	};
	return true;
}

static bool read_segment(struct inode *inode, const Elf64_Ehdr *elf, int index, Elf64_Phdr *segment)
{
	if (elf->e_ident[EI_CLASS] == ELFCLASS32)
		return read_segment32(inode, (const Elf32_Ehdr *)elf, index, segment);
	return index < elf->e_phnum &&
	       read_at(inode, elf->e_phoff + index * sizeof(*segment), segment, sizeof(*segment));
}

size_t pc_build_id_read(struct inode *inode, u8 id[PROFCOLLECT_BUILD_ID_MAX])
{
	Elf64_Phdr segment;
	Elf64_Ehdr elf;
	size_t size = 0;

	if (!S_ISREG(inode->i_mode) || !read_at(inode, 0, &elf, sizeof(elf)) ||
	    memcmp(elf.e_ident, ELFMAG, SELFMAG))
		return 0;
	for (int i = 0; !size && i < MAX_SEGMENTS && read_segment(inode, &elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			size = search_notes(inode, &segment, id);
	return size;
}
