// SPDX-License-Identifier: GPL-2.0
#include "input/perf_kcore.h"

#include <elf.h>

#include "util/input_file.h"

/* perf writes a segment for the kernel, and one for each range of modules. */
#define SEGMENTS_MAX 256

static int map_segment(const struct input_file *file, const Elf64_Phdr *segment,
		       struct spaces *spaces)
{
	g_autofree char *path = g_canonicalize_filename(file->path, NULL);
	const struct binary binary = {
		.path = path,
		.type = BINARY_KERNEL,
		.is_dump = true,
		.dump_address = segment->p_vaddr - segment->p_offset,
	};
	struct region region = {
		.start = segment->p_vaddr,
		.end = add_saturating(segment->p_vaddr, segment->p_filesz),
		.kind = REGION_BINARY,
		.offset = segment->p_offset,
	};

	if (add_saturating(segment->p_offset, segment->p_filesz) > file->size)
		return fail(EINVAL, "%s: the file is truncated", file->path);
	region.binary = spaces_binary(spaces, &binary);
	space_map(spaces_kernel(spaces), &region, 0);
	return 0;
}

int perf_kcore_map(const char *path, struct spaces *spaces)
{
	g_autoptr(input_file_t) file = NULL;
	Elf64_Ehdr header;
	int err;

	err = input_file_open(path, &file) ?: input_file_read(file, 0, &header, sizeof(header));
	if (err)
		return err;
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_CORE ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > SEGMENTS_MAX)
		return fail(EINVAL, "%s: not a 64-bit core file of at most %d segments", path,
			    SEGMENTS_MAX);
	for (size_t i = 0; i < header.e_phnum && !err; i++) {
		Elf64_Phdr segment;

		err = input_file_read(file, header.e_phoff + i * sizeof(segment), &segment,
				      sizeof(segment));
		if (!err && segment.p_type == PT_LOAD && segment.p_filesz)
			err = map_segment(file, &segment, spaces);
	}
	return err;
}
