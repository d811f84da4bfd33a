/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An open file, or a byte range of one, that may be in ELF format. These functions read the
 * file and never map it, so data that has been read stays valid if another process rewrites
 * or truncates the file. They print no messages.
 */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <sys/stat.h>

#include "profile/binary.h"

/* A size for elf_file_open(): everything from the offset to the end of the file. */
#define ELF_FILE_TO_END UINT64_MAX

struct elf_file {
	char *path; /* the name that was given to elf_file_open() */
	int fd; /* holds exactly the range that was opened, from offset 0 */
	struct stat stat; /* of @fd, when it was opened */
	Elf *elf; /* NULL if the contents are not ELF */
	GElf_Ehdr header;
	struct build_id build_id;
};

/*
 * Opens the @size bytes at @offset in the regular file @fd as a file called @name, which has
 * the modification time of @fd. A range that is not the whole file is copied into memory.
 * Takes ownership of @fd, even on failure.
 *
 * Returns NULL and sets errno on failure: ERANGE if the range goes beyond the end of the file,
 * and ESTALE if the file changed while the range was being copied.
 */
struct elf_file *elf_file_open(const char *name, int fd, u64 offset, u64 size);
/*
 * Opens the whole regular file at @path, or the member of a zip archive that a @path of the form
 * "ARCHIVE!/MEMBER" names. Never blocks, even if @path is a FIFO. Returns NULL and sets errno on
 * failure.
 */
struct elf_file *elf_file_open_path(const char *path);
/*
 * Opens the compressed ELF file in the .gnu_debugdata section of @file, where Android and Fedora
 * keep the symbols of a stripped binary. Returns NULL if there is no such section.
 */
struct elf_file *elf_file_open_embedded(const struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* Returns the modification time, in nanoseconds since the epoch. */
u64 elf_file_mtime(const struct elf_file *file);
/* Returns the CRC-32 of the contents, which is the checksum that .gnu_debuglink records. */
u32 elf_file_crc(const struct elf_file *file);
/* Whether the contents have changed since @file was opened. Call this after reading them. */
bool elf_file_changed(const struct elf_file *file);
/* Returns a copy of @size bytes for the caller to free, or NULL if they cannot all be read. */
void *elf_file_read(const struct elf_file *file, u64 offset, u64 size);
/*
 * Copies the file into the empty file @to, with its modification time. Leaves holes in place of
 * its DWARF sections. Returns 0 or a negative errno.
 */
int elf_file_copy_without_dwarf(const struct elf_file *file, int to);
/* Returns how many bytes elf_file_copy_without_dwarf() writes. */
u64 elf_file_size_without_dwarf(const struct elf_file *file);
/* Returns the section called @name and fills in @header, or NULL if it is absent or SHT_NOBITS. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

/* Returns the descriptor of an anonymous copy of the file, or a negative errno. */
int elf_file_copy_to_memory(const struct elf_file *file);
/* Overwrites the header of the section @index in such a @copy of @file. */
bool elf_file_write_section_header(const struct elf_file *file, size_t index,
				   const GElf_Shdr *header, int copy);

#endif /* SYMBOLS_ELF_FILE_H */
