// SPDX-License-Identifier: GPL-2.0
#include "tasks/elf.h"

/* Any user can craft a binary, so bound the work. Real binaries have a few dozen at most. */
#define MAX_SEGMENTS 64
#define MAX_SECTIONS 128
#define MAX_NOTES 32

#ifndef NT_GNU_BUILD_ID
#define NT_GNU_BUILD_ID 3
#endif

/* Reads a field from a union of the two classes of a structure. */
#define field(elf, both, name) ((elf)->is_32_bit ? (both).elf32.name : (both).elf64.name)

bool pc_elf_open(struct pc_elf *elf, const struct pc_contents *contents)
{
	union {
		Elf32_Ehdr elf32;
		Elf64_Ehdr elf64;
	} header;

	if (!pc_contents_read(contents, 0, &header, sizeof(header)) ||
	    memcmp(header.elf64.e_ident, ELFMAG, SELFMAG))
		return false;
	elf->contents = *contents;
	elf->is_32_bit = header.elf64.e_ident[EI_CLASS] == ELFCLASS32;
	elf->segments_at = field(elf, header, e_phoff);
	elf->sections_at = field(elf, header, e_shoff);
	elf->nr_segments = min_t(u16, field(elf, header, e_phnum), MAX_SEGMENTS);
	elf->nr_sections = min_t(u16, field(elf, header, e_shnum), MAX_SECTIONS);
	return true;
}

bool pc_elf_segment(const struct pc_elf *elf, int index, Elf64_Phdr *segment)
{
	union {
		Elf32_Phdr elf32;
		Elf64_Phdr elf64;
	} raw;
	size_t size = elf->is_32_bit ? sizeof(raw.elf32) : sizeof(raw.elf64);

	if (index >= elf->nr_segments ||
	    !pc_contents_read(&elf->contents, elf->segments_at + index * size, &raw, size))
		return false;
	*segment = (Elf64_Phdr){
		.p_type = field(elf, raw, p_type),
		.p_flags = field(elf, raw, p_flags),
		.p_offset = field(elf, raw, p_offset),
		.p_vaddr = field(elf, raw, p_vaddr),
		.p_filesz = field(elf, raw, p_filesz),
		.p_align = field(elf, raw, p_align),
	};
	return true;
}

static bool read_section(const struct pc_elf *elf, int index, Elf64_Shdr *section)
{
	union {
		Elf32_Shdr elf32;
		Elf64_Shdr elf64;
	} raw;
	size_t size = elf->is_32_bit ? sizeof(raw.elf32) : sizeof(raw.elf64);

	if (index >= elf->nr_sections ||
	    !pc_contents_read(&elf->contents, elf->sections_at + index * size, &raw, size))
		return false;
	*section = (Elf64_Shdr){
		.sh_type = field(elf, raw, sh_type),
		.sh_offset = field(elf, raw, sh_offset),
		.sh_size = field(elf, raw, sh_size),
		.sh_addralign = field(elf, raw, sh_addralign),
	};
	return true;
}

static size_t search_notes(const struct pc_elf *elf, u64 offset, u64 size, u64 align, u8 *id)
{
	u64 at = 0;

	align = align == 8 ? 8 : 4;
	for (int i = 0; i < MAX_NOTES && at < size; i++) {
		struct {
			Elf64_Nhdr header;
			char name[sizeof("GNU")];
		} note;
		size_t length;

		if (!pc_contents_read(&elf->contents, offset + at, &note, sizeof(note)))
			break;
		at = ALIGN(at + sizeof(note.header) + note.header.n_namesz, align);
		length = min_t(size_t, note.header.n_descsz, PROFCOLLECT_BUILD_ID_MAX);
		if (note.header.n_type == NT_GNU_BUILD_ID &&
		    note.header.n_namesz == sizeof(note.name) &&
		    !memcmp(note.name, "GNU", sizeof(note.name)))
			return pc_contents_read(&elf->contents, offset + at, id, length) ? length :
											   0;
		at = ALIGN(at + note.header.n_descsz, align);
	}
	return 0;
}

size_t pc_elf_build_id(const struct pc_elf *elf, u8 id[PROFCOLLECT_BUILD_ID_MAX])
{
	Elf64_Phdr segment;
	Elf64_Shdr section;
	size_t size = 0;

	for (int i = 0; !size && pc_elf_segment(elf, i, &segment); i++)
		if (segment.p_type == PT_NOTE)
			size = search_notes(elf, segment.p_offset, segment.p_filesz,
					    segment.p_align, id);
	/* Go's linker can leave the note outside every PT_NOTE segment. */
	for (int i = 0; !size && read_section(elf, i, &section); i++)
		if (section.sh_type == SHT_NOTE)
			size = search_notes(elf, section.sh_offset, section.sh_size,
					    section.sh_addralign, id);
	return size;
}
