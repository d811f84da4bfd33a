// SPDX-License-Identifier: GPL-2.0
#include "symbols/image.h"

#include <fcntl.h>
#include <unistd.h>

#include "profile/a64.h"
#include "symbols/elf_file.h"

/* The opcode bits of B and BL, and the offset field that branches furthest backwards. */
#define A64_BRANCH_OPCODE 0xfc000000U
#define A64_BRANCH_MAX_BACKWARD 0x02000000U

static bool add_segment(struct image *image, const struct elf_file *file, u64 address, u64 offset,
			u64 size)
{
	struct segment segment = { .address = address, .offset = offset, .size = size };

	if (image->nr_segments) {
		const struct segment *last = &image->segments[image->nr_segments - 1];

		/*
		 * ELF requires segments in order of address. Requiring the same of their
		 * offsets keeps the total that we copy within the size of the file.
		 */
		if (address < last->address + last->size || offset < last->offset + last->size)
			return false;
	}
	if (address + size < address)
		return false;
	segment.code = elf_file_read(file, offset, size);
	if (!segment.code)
		return false;
	image->segments = g_renew(struct segment, image->segments, image->nr_segments + 1);
	image->segments[image->nr_segments++] = segment;
	return true;
}

static bool read_segments(struct image *image, const struct elf_file *file)
{
	bool first = true;
	GElf_Phdr header;
	size_t count;

	if (elf_getphdrnum(file->elf, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!gelf_getphdr(file->elf, i, &header))
			return false;
		if (header.p_type != PT_LOAD)
			continue;
		if (first)
			image->first_load_address = header.p_vaddr;
		first = false;
		if ((header.p_flags & PF_X) && header.p_filesz &&
		    !add_segment(image, file, header.p_vaddr, header.p_offset, header.p_filesz))
			return false;
	}
	return true;
}

/*
 * In a kernel module's file, a branch that has not been relocated points to itself. Relocate
 * the branches whose targets are in .text. The other branches leave the module at run time, so
 * point them outside the image.
 */
static void relocate_branches(const struct segment *text, const struct elf_file *file,
			      size_t text_index)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".rela.text", &header);
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols;
	GElf_Rela rela;
	GElf_Sym symbol;

	if (!relocations)
		return;
	symbols = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);
	for (int i = 0; gelf_getrela(relocations, i, &rela); i++) {
		u32 type = GELF_R_TYPE(rela.r_info), distance = A64_BRANCH_MAX_BACKWARD, word;

		if ((type != R_AARCH64_CALL26 && type != R_AARCH64_JUMP26) ||
		    add_saturating(rela.r_offset, sizeof(word)) > text->size)
			continue;
		if (gelf_getsym(symbols, GELF_R_SYM(rela.r_info), &symbol) &&
		    symbol.st_shndx == text_index)
			distance = (symbol.st_value + rela.r_addend - rela.r_offset) / sizeof(word);
		memcpy(&word, text->code + rela.r_offset, sizeof(word));
		word = (word & A64_BRANCH_OPCODE) | (distance & ~A64_BRANCH_OPCODE);
		memcpy((u8 *)text->code + rela.r_offset, &word, sizeof(word));
	}
}

/*
 * A separate debug file keeps the binary's program headers, although the code that they
 * describe has been removed. Only the section headers show that.
 */
static bool is_debug_only(const struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)))
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR) &&
		    header.sh_type == SHT_NOBITS)
			return true;
	return false;
}

/* Returns NULL on success, or the reason for failure as image_read() describes it. */
static const char *read_elf(struct image *image, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *text;

	if (!file->elf)
		return "is not an ELF file";
	image->machine = file->header.e_machine;
	image->entry = file->header.e_entry;
	image->fixed = file->header.e_type == ET_EXEC;
	image->is_go = elf_file_section(file, ".go.buildinfo", &header);
	text = elf_file_section(file, ".text", &header);
	if (text)
		image->text_address = header.sh_addr;
	else if (is_debug_only(file))
		return "holds debug information and no code";

	if (file->header.e_type != ET_REL) {
		if (!read_segments(image, file))
			return "is truncated or damaged";
	} else if (text && header.sh_size) {
		if (!add_segment(image, file, header.sh_addr, header.sh_offset, header.sh_size))
			return "is truncated or damaged";
		if (image->machine == EM_AARCH64)
			relocate_branches(image->segments, file, elf_ndxscn(text));
	}
	return image->nr_segments ? NULL : "holds no code";
}

struct image *image_read(const struct elf_file *file, const struct binary *binary, const char **why)
{
	struct image *image = g_new0(struct image, 1);

	image->path = g_strdup(file->path);
	image->fd = -1;
	image->build_id = file->build_id;
	image->file_size = file->stat.st_size;
	image->file_mtime = elf_file_mtime(file);
	if (!binary->is_dump) {
		*why = read_elf(image, file);
	} else {
		image->first_load_address = image->text_address = binary->dump_address;
		*why = add_segment(image, file, binary->dump_address, 0, file->stat.st_size) ?
			       NULL :
			       "is empty or cannot be read";
	}
	if (elf_file_changed(file))
		*why = "changed while it was being read";
	if (!*why)
		return image;
	image_free(image);
	return NULL;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	for (size_t i = 0; i < image->nr_segments; i++)
		g_free((u8 *)image->segments[i].code);
	g_free(image->segments);
	g_free(image->path);
	if (image->fd >= 0)
		close(image->fd);
	g_free(image);
}

/* Returns a path of @file that does not go through /proc, or NULL if it has none. */
static char *plain_path(const struct elf_file *file)
{
	g_autofree char *path = realpath(file->path, NULL);
	struct stat status;

	if (!path || stat(path, &status) || status.st_dev != file->stat.st_dev ||
	    status.st_ino != file->stat.st_ino)
		return NULL;
	return g_steal_pointer(&path);
}

void image_keep_open(struct image *image, const struct elf_file *file)
{
	char *path = plain_path(file);

	if (!path)
		image->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	/* With the PID in place of "self", the path also works in the programs that we run. */
	if (image->fd >= 0)
		path = g_strdup_printf("/proc/%d/fd/%d", getpid(), image->fd);
	if (!path)
		return;
	g_free(image->path);
	image->path = path;
}

const struct segment *image_segment_at(const struct image *image, u64 address)
{
	for (size_t i = 0; i < image->nr_segments; i++)
		if (address - image->segments[i].address < image->segments[i].size)
			return &image->segments[i];
	return NULL;
}

const struct segment *image_segment_at_offset(const struct image *image, u64 offset)
{
	for (size_t i = 0; i < image->nr_segments; i++)
		if (offset - image->segments[i].offset < image->segments[i].size)
			return &image->segments[i];
	return NULL;
}

u32 image_a64_word(const struct image *image, u64 address)
{
	const struct segment *segment = image ? image_segment_at(image, address) : NULL;

	if (!segment || address - segment->address + A64_SIZE > segment->size)
		return 0;
	return a64_read(segment->code + (address - segment->address));
}

static const struct segment *locate_address(const struct image *image, u64 address,
					    u64 *segment_offset)
{
	const struct segment *segment = image_segment_at(image, address);

	if (segment)
		*segment_offset = address - segment->address;
	return segment;
}

const struct segment *image_locate(const struct image *image, const struct binary *binary,
				   u64 offset, u64 *segment_offset)
{
	const struct segment *segment;

	if (binary->type != BINARY_ELF && !binary->is_dump)
		return locate_address(image, image->text_address + offset, segment_offset);
	binary_for_each_placement(ran, binary)
		if (offset - ran->offset < ran->size)
			return locate_address(image, ran->address + offset - ran->offset,
					      segment_offset);
	segment = binary->layout ? NULL : image_segment_at_offset(image, offset);
	if (segment)
		*segment_offset = offset - segment->offset;
	return segment;
}

const struct segment *image_locate_mapped(const struct image *image, const struct binary *binary,
					  u64 offset, u64 address, u64 *segment_offset)
{
	if (image->fixed && binary->type == BINARY_ELF && !binary->layout &&
	    image_segment_at(image, address))
		return locate_address(image, address, segment_offset);
	return image_locate(image, binary, offset, segment_offset);
}

/*
 * A tool that only makes room for headers may move or split the start of a segment, but keeps the
 * address of its end. A tool that has changed that address, such as prelink, has moved the code.
 */
bool image_fits_layout(const struct image *image, const struct binary *binary)
{
	binary_for_each_placement(ran, binary) {
		u64 end = ran->address + ran->size;
		const struct segment *segment = image_segment_at(image, end - 1);

		if (!segment || segment->address + segment->size != end)
			return false;
	}
	return true;
}
