/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An open file that may be ELF. It is read and never mapped, so that what we
 * hold of it stays as it was whatever happens to the file. Prints nothing.
 */
#ifndef SYMBOLS_ELF_FILE_H
#define SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <sys/stat.h>

#include "profile/binary.h"

struct elf_file {
	char *path;
	int fd;
	struct stat stat;
	Elf *elf; /* NULL if it is not ELF */
	GElf_Ehdr header;
	struct build_id build_id;
};

/* NULL, with errno set, unless it is a regular file that can be read. Never blocks. */
struct elf_file *elf_file_open_path(const char *path);
/* The symbols that Android and Fedora leave in stripped files, as compressed ELF. NULL if none. */
struct elf_file *elf_file_open_embedded(const struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* In nanoseconds since the epoch. */
u64 elf_file_mtime(const struct elf_file *file);
/* Of the whole file, as .gnu_debuglink gives it. */
u32 elf_file_crc(const struct elf_file *file);
/* Whether it was written to since it was opened. Ask after reading. */
bool elf_file_changed(const struct elf_file *file);
/* A copy of some of its bytes, or NULL if they are not all there. */
void *elf_file_read(const struct elf_file *file, u64 offset, u64 size);
/* NULL if there is no such section, or if its contents were left out of the file. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);

#endif /* SYMBOLS_ELF_FILE_H */
