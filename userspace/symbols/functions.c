// SPDX-License-Identifier: GPL-2.0
#include "symbols/functions.h"

#include <libiberty/demangle.h>

#include "etmtrace/entries.h"
#include "symbols/elf_file.h"
#include "symbols/live_code.h"
#include "symbols/plt.h"
#include "util/kallsyms.h"

#define FLOW_SENSITIVE_SYMBOL "__llvm_fs_discriminator__"

struct symbol {
	struct function function; /* its size is 0 if the symbol table gives none */
	u64 section_end;
	int binding_rank;
};

static int binding_rank(const GElf_Sym *symbol)
{
	switch (GELF_ST_BIND(symbol->st_info)) {
	case STB_GLOBAL:
		return 0;
	case STB_WEAK:
		return 1;
	default:
		return 2;
	}
}

/*
 * Sorts by address. Among aliases at one address, the most familiar name comes first: one that
 * has a size, then the fewest leading underscores, then the strongest binding.
 */
static int compare_symbols(gconstpointer first, gconstpointer second)
{
	const struct symbol *a = first, *b = second;
	const char *a_name = a->function.name, *b_name = b->function.name;
	int order = compare_u64(a->function.address, b->function.address);

	order = order ?: compare_u64(!a->function.size, !b->function.size);
	order = order ?: compare_u64(strspn(a_name, "_"), strspn(b_name, "_"));
	order = order ?: compare_u64(a->binding_rank, b->binding_rank);
	return order ?: strcmp(a_name, b_name);
}

/*
 * Entry points written in assembly often have no symbol type, so untyped symbols count too.
 * The exceptions are local labels, and mapping symbols such as "$x", which only mark where
 * code or data begins.
 */
static bool is_code_symbol(const GElf_Sym *symbol, const char *name)
{
	int type = GELF_ST_TYPE(symbol->st_info);

	return *name && (type == STT_FUNC || type == STT_GNU_IFUNC ||
			 (type == STT_NOTYPE && *name != '$' && *name != '.'));
}

static bool in_code_section(const struct elf_file *file, const GElf_Sym *symbol, GElf_Shdr *header)
{
	size_t names;

	if (symbol->st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), header) ||
	    !(header->sh_flags & SHF_EXECINSTR) ||
	    symbol->st_value - header->sh_addr >= header->sh_size)
		return false;
	/* Every section of a kernel module starts at address 0, and profiles cover only .text. */
	return file->header.e_type != ET_REL ||
	       (!elf_getshdrstrndx(file->elf, &names) &&
		!g_strcmp0(elf_strptr(file->elf, names, header->sh_name), ".text"));
}

static void read_symbols(struct functions *functions, const struct elf_file *file,
			 const char *table, GArray *symbols)
{
	GElf_Shdr header, code;
	Elf_Data *data = elf_getdata(elf_file_section(file, table, &header), NULL);
	GElf_Sym raw;

	functions->pseudo_probes |= !!elf_file_section(file, ".pseudo_probe", &code);
	for (int i = 0; gelf_getsym(data, i, &raw); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, raw.st_name);
		struct symbol symbol = { .binding_rank = binding_rank(&raw) };

		if (!name)
			continue;
		functions->flow_sensitive |= !strcmp(name, FLOW_SENSITIVE_SYMBOL);
		if (!is_code_symbol(&raw, name) || !in_code_section(file, &raw, &code))
			continue;
		/* On 32-bit Arm, bit 0 of a function's address is set to mark Thumb code. */
		symbol.function.address = raw.st_value &
					  ~(file->header.e_machine == EM_ARM ? 1ULL : 0);
		symbol.function.size = raw.st_size;
		symbol.function.name =
			g_string_chunk_insert_len(functions->names, name, strcspn(name, "@"));
		symbol.section_end = code.sh_addr + code.sh_size;
		/*
		 * A symbol without a size is taken to end at the next symbol. In a stripped
		 * binary that would take in the local functions that follow, so the symbol is
		 * skipped.
		 */
		if (raw.st_size || !functions->stripped)
			g_array_append_val(symbols, symbol);
	}
}

/* Builds the table from @symbols, dropping aliases and the labels inside functions. */
static void build_table(struct functions *functions, GArray *symbols)
{
	struct function *last = NULL;
	u64 known_end = 0;

	g_array_sort(symbols, compare_symbols);
	functions->entries = g_renew(struct function, functions->entries, symbols->len);
	functions->len = 0;
	for (guint i = 0; i < symbols->len; i++) {
		const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
		struct function next = symbol->function;

		if (last &&
		    (next.address == last->address || (!next.size && next.address < known_end)))
			continue;
		if (last)
			last->size = MIN(last->size, next.address - last->address);
		known_end = add_saturating(next.address, next.size);
		next.size = next.size ?: symbol->section_end - next.address;
		last = &functions->entries[functions->len++];
		*last = next;
	}
}

static void add_stubs(struct functions *functions, const struct elf_file *file, GArray *symbols)
{
	g_autoptr(GArray) stubs = plt_stubs(file, functions);

	for (guint i = 0; i < stubs->len; i++) {
		struct symbol symbol = { .function = g_array_index(stubs, struct function, i) };

		g_array_append_val(symbols, symbol);
	}
	if (stubs->len)
		build_table(functions, symbols);
}

/* @full is a file that has .symtab, and @code is one that has .text. One of them may be NULL. */
static int read_functions(struct functions *functions, const struct elf_file *full,
			  const struct elf_file *code)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct symbol));
	struct elf_file *embedded = full ? NULL : elf_file_open_embedded(code);
	const struct elf_file *file = full ?: code;

	functions->machine = file->header.e_machine;
	/* The embedded symbol table has only the functions that .dynsym lacks, so read both. */
	if (embedded)
		read_symbols(functions, embedded, ".symtab", symbols);
	functions->stripped = !full && !symbols->len;
	elf_file_close(embedded);
	read_symbols(functions, file, full ? ".symtab" : ".dynsym", symbols);
	build_table(functions, symbols);
	if (code)
		add_stubs(functions, code, symbols);
	if (elf_file_changed(file) || (code && elf_file_changed(code)))
		return fail(ESTALE, "%s changed while it was being read", file->path);
	return 0;
}

struct kernel_dump {
	struct functions *functions;
	const struct image *image;
	GArray *symbols;
};

static void add_kernel_symbol(void *context, u64 address, const char *name, bool is_global)
{
	const struct kernel_dump *dump = context;
	const struct segment *segment = image_segment_at(dump->image, address);
	struct symbol symbol = { .function.address = address, .binding_rank = !is_global };

	if (!segment)
		return;
	symbol.function.name = g_string_chunk_insert(dump->functions->names, name);
	symbol.section_end = segment->address + segment->size;
	g_array_append_val(dump->symbols, symbol);
}

/* Reads the copy of /proc/kallsyms that perf keeps beside its dump of the kernel. */
static int read_kallsyms(struct functions *functions, const struct image *image)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct symbol));
	g_autofree char *dir = g_path_get_dirname(image->path);
	g_autofree char *path = g_build_filename(dir, "kallsyms", NULL);
	int err = kallsyms_read(path, add_kernel_symbol,
				&(struct kernel_dump){ functions, image, symbols });

	if (err)
		return fail(-err, "%s: %s", path, g_strerror(-err));
	functions->machine = EM_AARCH64;
	build_table(functions, symbols);
	return 0;
}

static void read_live_symbols(struct functions *functions, const struct live_code *live)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct symbol));
	struct entry_iter entries;
	union entry entry;

	entry_iter_init(&entries, PROFCOLLECT_RECORD_SYMBOLS, live->symbols, live->symbols_size);
	while (entry_iter_next(&entries, &entry)) {
		struct symbol symbol = {
			.function.address = live->segment.address + entry.symbol.start,
			.function.size = entry.symbol.size,
			.function.name = entry.symbol.name.text,
		};

		if (entry.symbol.size && entry.symbol.start < live->segment.size)
			g_array_append_val(symbols, symbol);
	}
	functions->machine = EM_AARCH64;
	build_table(functions, symbols);
}

int functions_load(struct images *images, const struct binary *binary, struct functions **result)
{
	struct elf_file *full = images_open(images, binary, ".symtab");
	struct elf_file *code = images_open(images, binary, ".text");
	struct functions *functions = functions_new();
	const struct image *image;
	int err = 0;

	if (!full && binary->live) {
		read_live_symbols(functions, binary->live);
	} else if (full || code) {
		err = read_functions(functions, full, code);
	} else {
		err = images_find(images, binary, &image);
		if (!err && binary->is_dump && !binary_is_snapshot_dump(binary))
			err = read_kallsyms(functions, image);
	}
	elf_file_close(code);
	elf_file_close(full);
	if (err)
		functions_free(g_steal_pointer(&functions));
	*result = functions;
	return err;
}

char *demangle(const char *name)
{
	size_t length = strcspn(name, "@");
	g_autofree char *mangled = g_strndup(name, length);
	g_autofree char *plain = cplus_demangle(mangled, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);

	return g_strconcat(plain ?: mangled, name + length, NULL);
}
