// SPDX-License-Identifier: GPL-2.0
#include <linux/exportfs.h>
#include <linux/slab.h>

#include "core/record.h"
#include "tasks/binaries.h"
#include "tasks/elf.h"
#include "tasks/filter.h"
#include "tasks/zip.h"

/* How many headers of archives a window may examine. A large APK has about 30,000 members. */
#define ZIP_BUDGET (4 << 20)
#define MEMBER_SEPARATOR "!/"
#define MEMFD_PREFIX "memfd:"

#define ENTRY_MAX                                                                                 \
	(sizeof(struct profcollect_binary) +                                                      \
	 PROFCOLLECT_SEGMENTS_MAX * sizeof(struct profcollect_segment) + PROFCOLLECT_HANDLE_MAX + \
	 PATH_MAX)

struct unwritten_entry {
	struct list_head link;
	size_t size;
	u8 bytes[];
};

/* Only the worker uses these. The first has room for the name of a member after a path. */
static char name_buffer[2 * PATH_MAX];
static u8 entry_buffer[ENTRY_MAX] __aligned(PROFCOLLECT_RECORD_ALIGN);

void pc_binaries_init(struct pc_binaries *binaries)
{
	binaries->last_id = 0;
	binaries->vdso_id = 0;
	binaries->zip_budget = ZIP_BUDGET;
	INIT_LIST_HEAD(&binaries->unwritten);
}

/* Returns the number of executable segments, or 0 if there are too many to record. */
static size_t read_layout(const struct pc_elf *elf, struct profcollect_segment *segments)
{
	Elf64_Phdr header;
	size_t count = 0;

	for (int i = 0; pc_elf_segment(elf, i, &header); i++) {
		if (!pc_segment_has_code(&header))
			continue;
		if (count == PROFCOLLECT_SEGMENTS_MAX)
			return 0;
		segments[count++] = (struct profcollect_segment){
			.offset = cpu_to_le64(header.p_offset),
			.address = cpu_to_le64(header.p_vaddr),
			.size = cpu_to_le64(header.p_filesz),
		};
	}
	return count;
}

/* Writes the handle of @dentry to @to, and returns its size. */
static size_t encode_handle(struct dentry *dentry, void *to, __le32 *type)
{
	int words = PROFCOLLECT_HANDLE_MAX / sizeof(u32), result;

	if (!IS_BUILTIN(CONFIG_EXPORTFS) || !dentry->d_sb->s_export_op)
		return 0;
	result = exportfs_encode_fh(dentry, to, &words, 0);
	if (result < 0 || result == FILEID_INVALID)
		return 0;
	*type = cpu_to_le32(result);
	return words * sizeof(u32);
}

/* Zeroes the padding after the @size bytes at @start, and returns its end. */
static void *pad(void *start, size_t size)
{
	size_t padded = ALIGN(size, PROFCOLLECT_RECORD_ALIGN);

	memset(start + size, 0, padded - size);
	return start + padded;
}

/*
 * Appends to @entry, at @end, where @inode is stored. With that, the helper finds a file that has
 * been renamed, or whose mount namespace has gone. Returns the new end of the entry.
 */
static void *append_origin(struct profcollect_binary *entry, void *end, struct inode *inode)
{
	struct dentry *dentry = d_find_any_alias(inode);
	const char *path = dentry ? dentry_path_raw(dentry, name_buffer, PATH_MAX) : NULL;
	size_t size = dentry ? encode_handle(dentry, end, &entry->handle_type) : 0;

	dput(dentry);
	entry->major = cpu_to_le32(MAJOR(inode->i_sb->s_dev));
	entry->minor = cpu_to_le32(MINOR(inode->i_sb->s_dev));
	entry->handle_size = cpu_to_le16(size);
	end = pad(end, size);

	size = strscpy(end, IS_ERR_OR_NULL(path) ? "" : path, PATH_MAX) + 1;
	entry->path_size = cpu_to_le16(size);
	return pad(end, size);
}

static void save_entry(struct pc_binaries *binaries, const void *entry, size_t size)
{
	struct unwritten_entry *saved = kmalloc(struct_size(saved, bytes, size), GFP_KERNEL);

	if (!saved) {
		pc_record_abandon(PROFCOLLECT_LOSS_MAPS);
		return;
	}
	saved->size = size;
	memcpy(saved->bytes, entry, size);
	list_add_tail(&saved->link, &binaries->unwritten);
}

void pc_binaries_flush(struct pc_binaries *binaries)
{
	struct unwritten_entry *entry, *next;

	list_for_each_entry_safe(entry, next, &binaries->unwritten, link) {
		pc_record_add(PROFCOLLECT_RECORD_BINARIES, entry->bytes, entry->size);
		kfree(entry);
	}
	INIT_LIST_HEAD(&binaries->unwritten);
}

/* @elf is NULL if the file cannot be read as ELF. Returns the ID. Overwrites name_buffer. */
static u32 add_binary(struct pc_binaries *binaries, const struct pc_mapped_file *file,
		      const struct pc_elf *elf, const char *name)
{
	struct profcollect_binary *details = (void *)entry_buffer;
	u32 id = ++binaries->last_id;
	struct profcollect_file entry = {
		.id = cpu_to_le32(id),
		.path_size = cpu_to_le16(strlen(name) + 1),
		.size = cpu_to_le64(elf ? elf->contents.size : file->size),
		.mtime = cpu_to_le64(file->mtime),
	};
	size_t nr_segments = elf ? read_layout(elf, details->segments) : 0;
	void *end;

	entry.build_id_size = elf ? pc_elf_build_id(elf, entry.build_id) : 0;
	/*
	 * If the file has been rewritten, what we have read belongs to other code. Leave it out:
	 * the old size and mtime then match no file.
	 */
	if (!pc_mapped_file_is_unchanged(file)) {
		memset(entry.build_id, 0, sizeof(entry.build_id));
		entry.build_id_size = 0;
		nr_segments = 0;
	}
	pc_record_add_named(PROFCOLLECT_RECORD_FILES, &entry, sizeof(entry), name);

	*details = (struct profcollect_binary){ .file = entry.id,
						.nr_segments = cpu_to_le16(nr_segments) };
	end = append_origin(details, details->segments + nr_segments, file->inode);
	save_entry(binaries, details, end - (void *)details);
	return id;
}

/* Returns the path of @file, at the start of name_buffer. */
static char *name_of(const struct pc_mapped_file *file)
{
	const char *path = pc_filter_path(&file->path, name_buffer);

	if (path)
		return memmove(name_buffer, path, strlen(path) + 1);
	/* The path is too long. The file's origin can still lead to it. */
	snprintf(name_buffer, PATH_MAX, "/.../%pd", file->path.dentry);
	return name_buffer;
}

static bool append_member_name(char *name, const struct pc_contents *archive,
			       const struct pc_zip_member *member)
{
	size_t length = strlcat(name, MEMBER_SEPARATOR, sizeof(name_buffer));

	if (length + member->name_size >= PATH_MAX ||
	    !pc_contents_read(archive, member->name_at, name + length, member->name_size))
		return false;
	name[length + member->name_size] = '\0';
	return true;
}

/* The filter may choose a library by its own name, or by the path of its archive. */
static struct pc_binary describe_member(struct pc_binaries *binaries,
					const struct pc_mapped_file *file,
					const struct pc_contents *archive,
					const struct pc_zip_member *member)
{
	const struct pc_contents *contents = &member->contents;
	struct pc_binary binary = { contents->start, contents->start + contents->size };
	char *name = name_of(file);
	bool accepted = pc_filter_accepts_path(name);
	struct pc_elf elf;

	if (append_member_name(name, archive, member) &&
	    (accepted || pc_filter_accepts_path(name)) && pc_elf_open(&elf, contents))
		binary.id = add_binary(binaries, file, &elf, name);
	return binary;
}

u32 pc_binaries_vdso(struct pc_binaries *binaries)
{
	struct profcollect_file entry = { .path_size = cpu_to_le16(sizeof(PROFCOLLECT_VDSO_PATH)) };

	if (!binaries->vdso_id) {
		binaries->vdso_id = ++binaries->last_id;
		entry.id = cpu_to_le32(binaries->vdso_id);
		pc_record_add_named(PROFCOLLECT_RECORD_FILES, &entry, sizeof(entry),
				    PROFCOLLECT_VDSO_PATH);
	}
	return binaries->vdso_id;
}

static bool is_memfd(const struct pc_mapped_file *file)
{
	return pc_file_is_pathless(&file->path) &&
	       str_has_prefix(file->path.dentry->d_name.name, MEMFD_PREFIX);
}

struct pc_binary pc_binaries_describe(struct pc_binaries *binaries,
				      const struct pc_mapped_file *file, u64 offset)
{
	const struct pc_contents contents = { file->inode, 0, file->size };
	struct pc_binary binary = { 0, U64_MAX, PROFCOLLECT_MAP_NAMELESS };
	struct pc_zip_member member;
	struct pc_elf elf;
	const char *name;
	bool is_elf;

	if (pc_file_is_pathless(&file->path) && !is_memfd(file))
		return binary;
	is_elf = pc_elf_open(&elf, &contents);
	if (!is_elf && pc_zip_find(&contents, offset, &binaries->zip_budget, &member))
		return describe_member(binaries, file, &contents, &member);
	/* A memfd that is not ELF holds generated code. */
	if (!is_elf && is_memfd(file))
		return binary;
	name = name_of(file);
	if (pc_filter_accepts_path(name))
		binary.id = add_binary(binaries, file, is_elf ? &elf : NULL, name);
	return binary;
}
