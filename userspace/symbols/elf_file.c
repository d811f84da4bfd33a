// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/archive.h"

__attribute__((constructor)) static void init_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* Takes ownership of @fd and @elf. */
static struct elf_file *elf_file_new(const char *path, int fd, const struct stat *status, Elf *elf)
{
	struct elf_file *file = g_new(struct elf_file, 1);
	const void *id;
	ssize_t size;

	*file = (struct elf_file){ .path = g_strdup(path), .fd = fd, .stat = *status, .elf = elf };
	if (!gelf_getehdr(file->elf, &file->header)) {
		elf_end(g_steal_pointer(&file->elf));
		return file;
	}
	size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (size > 0)
		build_id_set(&file->build_id, id, size);
	return file;
}

static bool changed_since(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) || now.st_size != before->st_size ||
	       now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

static int check_regular(const struct stat *status)
{
	if (S_ISREG(status->st_mode))
		return 0;
	return S_ISDIR(status->st_mode) ? -EISDIR : -ENOEXEC;
}

static int copy_range(int to, int from, off_t offset, u64 size)
{
	while (size) {
		ssize_t copied = sendfile(to, from, &offset, size);

		if (copied <= 0)
			return copied ? -errno : -ESTALE;
		size -= copied;
	}
	return 0;
}

/*
 * Replaces *@fd and *@status with those of an anonymous file that holds a copy of the range.
 * libelf and libdwfl cannot be told to read only part of a descriptor. With a copy, neither
 * they nor we have an offset to add, and nothing can read beyond the range.
 */
static int extract_range(int *fd, struct stat *status, u64 offset, u64 size)
{
	const struct timespec times[] = { status->st_atim, status->st_mtim };
	int copy = memfd_create("elf", MFD_CLOEXEC), err;

	if (copy < 0)
		return -errno;
	err = copy_range(copy, *fd, offset, size);
	if (!err && changed_since(*fd, status))
		err = -ESTALE;
	if (!err && (futimens(copy, times) || fstat(copy, status)))
		err = -errno;
	close(*fd);
	*fd = copy;
	return err;
}

/* Makes *@fd hold exactly the range, and fills in its @status. */
static int select_range(int *fd, struct stat *status, u64 offset, u64 size)
{
	int err = fstat(*fd, status) ? -errno : check_regular(status);
	u64 file_size;

	if (err)
		return err;
	file_size = status->st_size;
	if (offset > file_size)
		return -ERANGE;
	if (size == ELF_FILE_TO_END)
		size = file_size - offset;
	if (size > file_size - offset)
		return -ERANGE;
	return size == file_size ? 0 : extract_range(fd, status, offset, size);
}

struct elf_file *elf_file_open(const char *name, int fd, u64 offset, u64 size)
{
	struct stat status;
	int err = select_range(&fd, &status, offset, size);

	if (err) {
		close(fd);
		errno = -err;
		return NULL;
	}
	return elf_file_new(name, fd, &status, elf_begin(fd, ELF_C_READ, NULL));
}

/* Returns a descriptor, or a negative errno. */
static int open_regular(const char *path)
{
	struct stat status;
	/* Check the type first, because opening a device can have side effects. */
	int fd = stat(path, &status) ? -errno : check_regular(&status);

	if (fd)
		return fd;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

struct elf_file *elf_file_open_path(const char *path)
{
	const char *member = archive_member(path);
	int fd = open_regular(path);

	if (fd == -ENOENT && member) {
		g_autofree char *archive = archive_path(path);

		fd = open_regular(archive);
		fd = fd < 0 ? fd : archive_extract(fd, member);
	}
	if (fd >= 0)
		return elf_file_open(path, fd, 0, ELF_FILE_TO_END);
	errno = -fd;
	return NULL;
}

struct elf_file *elf_file_open_embedded(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(elf_file_section(file, ".gnu_debugdata", &header), NULL);
	int fd = data ? memfd_create("symbols", MFD_CLOEXEC) : -1;
	struct stat status;

	if (fd < 0)
		return NULL;
	if (write(fd, data->d_buf, data->d_size) != (ssize_t)data->d_size || fstat(fd, &status)) {
		close(fd);
		return NULL;
	}
	return elf_file_new(file->path, fd, &status, dwelf_elf_begin(fd));
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	elf_end(file->elf);
	close(file->fd);
	g_free(file->path);
	g_free(file);
}

u64 elf_file_mtime(const struct elf_file *file)
{
	return file->stat.st_mtim.tv_sec * NSEC_PER_SEC + file->stat.st_mtim.tv_nsec;
}

u32 elf_file_crc(const struct elf_file *file)
{
	u8 block[1 << 16];
	u32 crc = 0;
	ssize_t got;

	for (off_t at = 0; (got = pread(file->fd, block, sizeof(block), at)) > 0; at += got)
		crc = crc32(crc, block, got);
	return crc;
}

bool elf_file_changed(const struct elf_file *file)
{
	return changed_since(file->fd, &file->stat);
}

void *elf_file_read(const struct elf_file *file, u64 offset, u64 size)
{
	g_autofree u8 *bytes = NULL;

	if (add_saturating(offset, size) > (u64)file->stat.st_size)
		return NULL;
	bytes = g_try_malloc(size);
	for (u64 done = 0; bytes && done < size;) {
		ssize_t got = pread(file->fd, bytes + done, size - done, offset + done);

		if (got <= 0)
			return NULL;
		done += got;
	}
	return g_steal_pointer(&bytes);
}

struct extent {
	u64 start;
	u64 end;
};

/* Returns the parts of @file that are not DWARF sections, in order. */
static GArray *extents_without_dwarf(const struct elf_file *file)
{
	GArray *extents = g_array_new(false, false, sizeof(struct extent));
	struct extent rest = { 0, file->stat.st_size };
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	while (!elf_getshdrstrndx(file->elf, &names) &&
	       (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header)) {
		const char *name = elf_strptr(file->elf, names, header.sh_name);
		struct extent before = { rest.start, header.sh_offset };

		if (!name || !g_str_has_prefix(name, ".debug_") || (header.sh_flags & SHF_ALLOC) ||
		    header.sh_type == SHT_NOBITS || header.sh_offset < rest.start ||
		    add_saturating(header.sh_offset, header.sh_size) > rest.end)
			continue;
		g_array_append_val(extents, before);
		rest.start = header.sh_offset + header.sh_size;
	}
	return g_array_append_val(extents, rest);
}

u64 elf_file_size_without_dwarf(const struct elf_file *file)
{
	g_autoptr(GArray) extents = extents_without_dwarf(file);
	const struct extent *extent = (struct extent *)extents->data;
	u64 size = 0;

	for (guint i = 0; i < extents->len; i++)
		size += extent[i].end - extent[i].start;
	return size;
}

int elf_file_copy_without_dwarf(const struct elf_file *file, int to)
{
	const struct timespec times[] = { file->stat.st_atim, file->stat.st_mtim };
	g_autoptr(GArray) extents = extents_without_dwarf(file);
	const struct extent *extent = (struct extent *)extents->data;
	int err = ftruncate(to, file->stat.st_size) ? -errno : 0;

	for (guint i = 0; i < extents->len && !err; i++)
		err = lseek(to, (off_t)extent[i].start, SEEK_SET) < 0 ?
			      -errno :
			      copy_range(to, file->fd, (off_t)extent[i].start,
					 extent[i].end - extent[i].start);
	if (!err && elf_file_changed(file))
		err = -ESTALE;
	return err ?: futimens(to, times) ? -errno : 0;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
		    !g_strcmp0(elf_strptr(file->elf, names, header->sh_name), name))
			return section;
	return NULL;
}

int elf_file_copy_to_memory(const struct elf_file *file)
{
	int copy = memfd_create("elf", MFD_CLOEXEC);
	int err = copy < 0 ? -errno : copy_range(copy, file->fd, 0, file->stat.st_size);

	if (err && copy >= 0)
		close(copy);
	return err ?: copy;
}

bool elf_file_write_section_header(const struct elf_file *file, size_t index,
				   const GElf_Shdr *header, int copy)
{
	const Elf32_Shdr narrow = { header->sh_name,   header->sh_type,	  header->sh_flags,
				    header->sh_addr,   header->sh_offset, header->sh_size,
				    header->sh_link,   header->sh_info,	  header->sh_addralign,
				    header->sh_entsize };
	bool is_wide = gelf_getclass(file->elf) == ELFCLASS64;
	ssize_t size = is_wide ? sizeof(*header) : sizeof(narrow);

	return file->header.e_ident[EI_DATA] == ELFDATA2LSB &&
	       pwrite(copy, is_wide ? (const void *)header : &narrow, size,
		      (off_t)(file->header.e_shoff + index * size)) == size;
}
