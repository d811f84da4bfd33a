// SPDX-License-Identifier: GPL-2.0
#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

__attribute__((constructor)) static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

/* Takes @fd and @elf. */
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

struct elf_file *elf_file_open_path(const char *path)
{
	struct stat status;
	int fd;

	/* Look first: merely opening a device can have effects. */
	if (stat(path, &status))
		return NULL;
	if (!S_ISREG(status.st_mode)) {
		errno = S_ISDIR(status.st_mode) ? EISDIR : ENOEXEC;
		return NULL;
	}
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (fstat(fd, &status)) {
		close(fd);
		return NULL;
	}
	return elf_file_new(path, fd, &status, elf_begin(fd, ELF_C_READ, NULL));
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
	struct stat now;

	return fstat(file->fd, &now) || now.st_size != file->stat.st_size ||
	       now.st_mtim.tv_sec != file->stat.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != file->stat.st_mtim.tv_nsec;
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
