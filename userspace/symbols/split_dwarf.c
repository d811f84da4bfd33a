// SPDX-License-Identifier: GPL-2.0
#include "symbols/split_dwarf.h"

#include <unistd.h>

#include "symbols/elf_file.h"
#include "symbols/functions.h"

#define PACKAGES_MAX 8

struct split_dwarf {
	struct functions *functions;
	/* One for each package that may be the right one, or else a single one for .dwo files. */
	GPtrArray *symbolizers;
};

/*
 * llvm-symbolizer prefers a symbol's name to the name in DWARF. That would be wrong for aliases,
 * and for parts such as "f.cold". Returns a descriptor, or a negative errno.
 */
static int copy_without_symbols(const struct elf_file *file)
{
	int copy = elf_file_copy_to_memory(file);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; copy >= 0 && (section = elf_nextscn(file->elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;
		header.sh_type = SHT_PROGBITS;
		if (!elf_file_write_section_header(file, elf_ndxscn(section), &header, copy)) {
			close(copy);
			return -EIO;
		}
	}
	return copy;
}

static void start_symbolizer(struct split_dwarf *split, int fd, const char *dir,
			     const char *package)
{
	struct llvm_symbolizer *symbolizer = llvm_symbolizer_start(fd, dir, package);

	if (symbolizer)
		g_ptr_array_add(split->symbolizers, symbolizer);
}

struct split_dwarf *split_dwarf_open(struct images *images, const struct binary *binary,
				     const struct elf_file *file)
{
	g_autoptr(GPtrArray) packages = images_find_packages(images, binary, file);
	g_autofree char *dir = g_path_get_dirname(file->path);
	struct split_dwarf *split = g_new0(struct split_dwarf, 1);
	int copy = file->header.e_type == ET_REL ? -ENOTSUP : copy_without_symbols(file);
	/* A relative path of a .dwo file is most likely to work from the binary's directory. */
	const char *start_in = g_file_test(dir, G_FILE_TEST_IS_DIR) ? dir : NULL;

	split->symbolizers = g_ptr_array_new_with_free_func((GDestroyNotify)llvm_symbolizer_stop);
	if (copy >= 0) {
		for (guint i = 0; i < MIN(packages->len, PACKAGES_MAX); i++)
			start_symbolizer(split, copy, start_in, packages->pdata[i]);
		if (!packages->len)
			start_symbolizer(split, copy, start_in, NULL);
		close(copy);
	}
	if (!split->symbolizers->len || functions_load(images, binary, &split->functions))
		split_dwarf_close(g_steal_pointer(&split));
	return split;
}

void split_dwarf_close(struct split_dwarf *split)
{
	if (!split)
		return;
	functions_free(split->functions);
	g_ptr_array_unref(split->symbolizers);
	g_free(split);
}

static void take_outermost(void *function, u64 address, const GArray *frames)
{
	if (frames->len)
		*(struct llvm_frame *)function = g_array_index(frames, struct llvm_frame, 0);
}

void split_dwarf_list_functions(struct split_dwarf *split, u64 start, u64 end,
				void (*fn)(void *context, struct llvm_symbolizer *symbolizer,
					   const struct llvm_frame *function, u64 start, u64 end),
				void *context)
{
	for (u64 at = start; at < end; at = functions_next(split->functions, at)) {
		const struct function *symbol = functions_at(split->functions, at);
		struct llvm_frame function = {};

		/* A package of another build has no unit with the right ID, and knows nothing. */
		for (guint i = 0; symbol && !function.name && i < split->symbolizers->len; i++) {
			llvm_symbolizer_ask(split->symbolizers->pdata[i], at, at + 1, 1,
					    take_outermost, &function);
			if (function.name)
				fn(context, split->symbolizers->pdata[i], &function, at,
				   MIN(end, symbol->address + symbol->size));
		}
	}
}
