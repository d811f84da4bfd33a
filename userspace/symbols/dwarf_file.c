// SPDX-License-Identifier: GPL-2.0
#include "symbols/dwarf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */
#define SECTION_SIZE_MAX (16ULL << 30)

static bool is_zstd(Elf_Scn *section)
{
	GElf_Chdr header;

	return gelf_getchdr(section, &header) && header.ch_type == COMPRESS_ZSTD;
}

bool dwarf_has_zstd(Elf *elf)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (is_zstd(section))
			return true;
	return false;
}

/* Appends the contents of @section to @copy, and makes the section's header point to them. */
static bool append_decompressed(const struct elf_file *file, Elf_Scn *section, int copy)
{
	size_t skip = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *raw = elf_rawdata(section, NULL);
	g_autofree void *contents = NULL;
	GElf_Chdr compression;
	ssize_t written;
	GElf_Shdr header;

	if (!raw || !gelf_getshdr(section, &header) || !gelf_getchdr(section, &compression) ||
	    compression.ch_size > SECTION_SIZE_MAX)
		return false;
	contents = g_try_malloc(compression.ch_size + 1);
	if (!contents || ZSTD_decompress(contents, compression.ch_size, (u8 *)raw->d_buf + skip,
					 raw->d_size - skip) != compression.ch_size)
		return false;
	header.sh_flags &= ~SHF_COMPRESSED;
	header.sh_offset = lseek(copy, 0, SEEK_END);
	header.sh_size = compression.ch_size;
	header.sh_addralign = 1;
	for (u64 done = 0; done < header.sh_size; done += written) {
		written = write(copy, (u8 *)contents + done, header.sh_size - done);
		if (written <= 0)
			return false;
	}
	return elf_file_write_section_header(file, elf_ndxscn(section), &header, copy);
}

int dwarf_file_decompress(struct elf_file **file)
{
	struct elf_file *old = *file, *new = NULL;
	bool ok;
	int copy;

	if (!dwarf_has_zstd(old->elf))
		return 0;
	copy = elf_file_copy_to_memory(old);
	ok = copy >= 0;
	for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(old->elf, section));)
		ok = !is_zstd(section) || append_decompressed(old, section, copy);
	if (ok)
		new = elf_file_open(old->path, copy, 0, ELF_FILE_TO_END);
	else if (copy >= 0)
		close(copy);
	if (!new)
		return fail(EBADMSG, "%s: cannot decompress its debug information", old->path);
	elf_file_close(old);
	*file = new;
	return 0;
}

/*
 * Linkers give the lines of a discarded function the address 0. libdw sorts all of a unit's lines
 * by address, and so would mix them with the lines of real code. This moves them out of the way, in
 * libdw's copy of the section, by rewriting each "DW_LNE_set_address 0".
 */
static void move_discarded_lines(const struct dwarf_file *file)
{
	size_t width = gelf_getclass(file->elf->elf) == ELFCLASS64 ? sizeof(u64) : sizeof(u32);
	const u8 set_to_zero[3 + sizeof(u64)] = { 0, 1 + width, DW_LNE_set_address };
	size_t size = 3 + width;
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_file_section(file->elf, ".debug_line", &header) ?:
					     elf_file_section(file->elf, ".zdebug_line", &header),
				     NULL);
	u8 *at = data ? data->d_buf : NULL;

	while (at && (at = memmem(at, (u8 *)data->d_buf + data->d_size - at, set_to_zero, size))) {
		at += size;
		at[-1] = 0xe0;
	}
}

static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			     const char *path, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

/*
 * A kernel module is a relocatable file: all its sections start at address 0, and its DWARF
 * has not been relocated. libdwfl lays the sections out and applies the relocations.
 */
static Dwarf *relocate(struct dwarf_file *file)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_no_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl_Module *module;
	GElf_Shdr header;
	Dwarf_Addr bias;
	GElf_Word index;
	int fd;

	file->relocator = dwfl_begin(&callbacks);
	/*
	 * Pass the descriptor, because the path need not name a file of its own. libdwfl maps
	 * the file privately to relocate it, and takes ownership of @fd only on success.
	 */
	fd = fcntl(file->elf->fd, F_DUPFD_CLOEXEC, 0);
	module = dwfl_report_offline(file->relocator, "", file->elf->path, fd);
	if (!module && fd >= 0)
		close(fd);
	if (!module || dwfl_report_end(file->relocator, NULL, NULL))
		return NULL;
	for (int i = dwfl_module_relocations(module) - 1; i >= 0; i--) {
		if (g_strcmp0(dwfl_module_relocation_info(module, i, &index), ".text") != 0 ||
		    !gelf_getshdr(elf_getscn(dwfl_module_getelf(module, &bias), index), &header))
			continue;
		file->base = header.sh_addr;
		return dwfl_module_getdwarf(module, &bias);
	}
	return NULL;
}

/* libdw 0.188 reads past the end of a section whose last string is unterminated. */
static int check_strings(Dwarf *dwarf, const char *path)
{
	Elf *elf = dwarf_getelf(dwarf);
	Elf_Scn *section = NULL;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	while ((section = elf_nextscn(elf, section))) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;
		Elf_Data *data;

		if (!name || (!strstr(name, "debug_str") && !strstr(name, "debug_line_str")) ||
		    strstr(name, "offsets"))
			continue;
		data = elf_getdata(section, NULL);
		if (data && data->d_buf && data->d_size && ((char *)data->d_buf)[data->d_size - 1])
			return fail(EBADMSG,
				    "%s: the string table of its debug information is truncated",
				    path);
	}
	return 0;
}

/*
 * Opens the supplementary file that .gnu_debugaltlink names, if any. We search for the file
 * ourselves, because libdw would accept any file at the linked path, and would not look in the
 * --symdir trees.
 */
static int open_supplementary(struct dwarf_file *file, struct images *images)
{
	struct binary supplementary = {};
	const void *id;
	ssize_t size =
		dwelf_dwarf_gnu_debugaltlink(file->dwarf, (const char **)&supplementary.path, &id);

	if (size <= 0)
		return 0;
	build_id_set(&supplementary.build_id, id, size);
	file->supplementary_file = images_open_altlink(images, file->elf, &supplementary);
	if (file->supplementary_file)
		file->supplementary =
			dwarf_begin_elf(file->supplementary_file->elf, DWARF_C_READ, NULL);
	if (!file->supplementary)
		return fail(
			ENOENT,
			"%s: cannot find its supplementary debug file %s; pass that file's directory with --symdir",
			file->elf->path, supplementary.path);
	dwarf_setalt(file->dwarf, file->supplementary);
	return check_strings(file->supplementary, supplementary.path);
}

int dwarf_file_fail(const struct dwarf_file *file)
{
	return fail(EBADMSG, "%s: cannot read its debug information: %s", file->elf->path,
		    file->relocator ? dwfl_errmsg(-1) : dwarf_errmsg(-1));
}

int dwarf_file_open(struct dwarf_file *file, struct images *images, const struct binary *binary)
{
	int err;

	file->elf = images_open(images, binary, ".debug_info") ?:
			    images_open(images, binary, ".zdebug_info");
	err = file->elf ? dwarf_file_decompress(&file->elf) : -ENODATA;
	if (err)
		return err;
	/* libdw reads all the sections that it needs now, so later writes to the file are harmless. */
	if (file->elf->header.e_type == ET_REL) {
		file->dwarf = relocate(file);
	} else {
		file->dwarf = dwarf_begin_elf(file->elf->elf, DWARF_C_READ, NULL);
		if (file->dwarf)
			move_discarded_lines(file);
	}
	err = file->dwarf ? check_strings(file->dwarf, file->elf->path) : dwarf_file_fail(file);
	if (!err && elf_file_changed(file->elf))
		err = fail(ESTALE, "%s changed while it was being read", file->elf->path);
	return err ?: open_supplementary(file, images);
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (file->relocator)
		dwfl_end(file->relocator);
	else
		dwarf_end(file->dwarf);
	dwarf_end(file->supplementary);
	elf_file_close(file->supplementary_file);
	elf_file_close(file->elf);
}
