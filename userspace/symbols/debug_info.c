// SPDX-License-Identifier: GPL-2.0
/*
 * libdw finds a compilation unit through .debug_aranges, which clang does not write, and then
 * walks the whole unit for each address. So we build our own indexes of the units, the
 * functions and the inlined calls.
 */
#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <unistd.h>

#include "symbols/elf_file.h"

/* Limits the depth of recursion. Template-heavy C++ nests about 100 deep. */
#define MAX_NESTING 1000
/* The attribute for the discriminator of an inlined call, which libdw's dwarf.h lacks. */
#define AT_GNU_DISCRIMINATOR 0x2136

/* A function or an inlined call, in the index. */
struct node {
	struct scope scope;
	Dwarf_Die die;
	bool parsed; /* @scope.name, @scope.first_line and @calls are filled in */
	struct spans calls; /* the calls inlined directly into this scope, as struct node */
	struct spans pieces; /* the function's address ranges; empty for an inlined call */
};

/* A compilation unit. */
struct unit {
	Dwarf_Die die; /* has the addresses and the line table */
	Dwarf_Die full_die; /* has the functions: @die again, or the split unit in a .dwo file */
	bool loaded;
	struct spans functions; /* of struct node */
	Dwarf_Lines *lines;
	size_t nr_lines;
	Dwarf_Files *files;
	bool lacks_discriminators;
	/*
	 * Some linkers move the lines of discarded functions to address 0. This is the address
	 * at which the longest such function ends. Below it, libdw mixes the discarded lines
	 * with the lines of real code.
	 */
	u64 discarded_end;
};

struct debug_info {
	struct elf_file *file;
	Dwarf *dwarf;
	Dwfl *relocator; /* only for a kernel module, and then the owner of @dwarf */
	u64 base; /* the address that @relocator gave to .text */
	struct elf_file *supplementary_file; /* holds the DWARF that dwz moved out of @file */
	Dwarf *supplementary;
	struct spans unit_spans;
	GPtrArray *units;
	GPtrArray *nodes;
	bool warned;
};

static void node_free(gpointer data)
{
	struct node *node = data;

	g_free(node->calls.entries);
	g_free(node->pieces.entries);
	g_free(node);
}

static void unit_free(gpointer data)
{
	struct unit *unit = data;

	g_free(unit->functions.entries);
	g_free(unit);
}

/* Warns only once for each binary: a problem in one unit tends to recur in thousands. */
static void warn_unit(struct debug_info *info, struct unit *unit, const char *problem,
		      const char *detail)
{
	if (!info->warned)
		pr_warn("%s: compilation unit %s: %s: %s", info->file->path,
			dwarf_diename(&unit->full_die) ?: "without a name", problem, detail);
	info->warned = true;
}

static u32 attribute_number(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;

	return dwarf_formudata(attribute, &value) ? 0 : value;
}

static const char *attribute_string(Dwarf_Die *die, int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *symbol_name(Dwarf_Die *die)
{
	const char *mangled = attribute_string(die, DW_AT_linkage_name) ?:
				      attribute_string(die, DW_AT_MIPS_linkage_name);

	return mangled ?: attribute_string(die, DW_AT_name);
}

/*
 * Adds the address ranges of @die to @spans. A range that starts at 0 was discarded by the
 * linker, and is skipped. Returns the highest end of a discarded range, or 0.
 */
static u64 add_ranges(const struct debug_info *info, Dwarf_Die *die, struct spans *spans,
		      void *value)
{
	Dwarf_Addr base, start, end, discarded_end = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (!start)
			discarded_end = MAX(discarded_end, end);
		else if (start < end && start >= info->base)
			spans_add(spans, start - info->base, end - info->base, value);
	}
	return discarded_end;
}

static struct node *node_new(struct debug_info *info, Dwarf_Die *die)
{
	struct node *node = g_new0(struct node, 1);

	node->die = *die;
	g_ptr_array_add(info->nodes, node);
	return node;
}

static void add_function(struct debug_info *info, struct unit *unit, Dwarf_Die *die)
{
	struct node *node = node_new(info, die);
	u64 discarded_end = add_ranges(info, die, &node->pieces, node);

	unit->discarded_end = MAX(unit->discarded_end, discarded_end);
	for (size_t i = 0; i < node->pieces.len; i++)
		spans_add(&unit->functions, node->pieces.entries[i].start,
			  node->pieces.entries[i].end, node);
}

/*
 * clang nests function definitions only in namespaces and modules, so other entries need not
 * be searched. GCC and rustc also nest them in types and in other functions.
 */
static void find_functions(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
			   bool is_clang, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING) {
		warn_unit(info, unit, "some functions are omitted", "they are nested too deeply");
		return;
	}
	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges)))
			add_function(info, unit, &die);
		if (!is_clang || tag == DW_TAG_namespace || tag == DW_TAG_module)
			find_functions(info, unit, &die, is_clang, depth + 1);
	}
}

static bool has_discriminators(const struct unit *unit)
{
	unsigned int discriminator = 0;

	for (size_t i = 0; !discriminator && i < unit->nr_lines; i++)
		dwarf_linediscriminator(dwarf_onesrcline(unit->lines, i), &discriminator);
	return discriminator;
}

static void load_unit(struct debug_info *info, struct unit *unit)
{
	const char *producer;
	bool is_clang;
	u8 type;

	unit->loaded = true;
	if (!dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->full_die, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && !unit->full_die.addr) {
		const char *dwo = attribute_string(&unit->die, DW_AT_dwo_name) ?:
					  attribute_string(&unit->die, DW_AT_GNU_dwo_name);

		unit->full_die = unit->die;
		warn_unit(info, unit, "cannot find its split debug information",
			  dwo ?: "no file is named");
		return;
	}
	if (!unit->full_die.addr)
		unit->full_die = unit->die;
	if (dwarf_getsrclines(&unit->die, &unit->lines, &unit->nr_lines) ||
	    dwarf_getsrcfiles(&unit->die, &unit->files, NULL)) {
		warn_unit(info, unit, "cannot read its line table", dwarf_errmsg(-1));
		return;
	}
	producer = attribute_string(&unit->full_die, DW_AT_producer);
	is_clang = producer && strstr(producer, "clang version");
	unit->lacks_discriminators = is_clang && !has_discriminators(unit);
	find_functions(info, unit, &unit->full_die, is_clang, 0);
	spans_sort(&unit->functions);
}

static void add_call(struct debug_info *info, struct unit *unit, struct node *caller,
		     Dwarf_Die *die)
{
	struct node *node = node_new(info, die);
	struct position *call = &node->scope.call;
	Dwarf_Attribute attribute;

	node->scope.caller = &caller->scope;
	call->line = attribute_number(dwarf_attr(die, DW_AT_call_line, &attribute));
	call->discriminator = attribute_number(dwarf_attr(die, AT_GNU_DISCRIMINATOR, &attribute));
	call->file = dwarf_filesrc(unit->files,
				   attribute_number(dwarf_attr(die, DW_AT_call_file, &attribute)),
				   NULL, NULL);
	add_ranges(info, die, &caller->calls, node);
}

static void find_calls(struct debug_info *info, struct unit *unit, struct node *caller,
		       Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine)
			add_call(info, unit, caller, &die);
		else if (tag == DW_TAG_lexical_block && depth < MAX_NESTING)
			find_calls(info, unit, caller, &die, depth + 1);
	}
}

/*
 * Parses the name and the inlined calls of @node, on first use. Returns false if @node has no
 * name, because no count can then be attributed to it.
 */
static bool parse_node(struct debug_info *info, struct unit *unit, struct node *node)
{
	Dwarf_Attribute attribute;

	if (node->parsed)
		return node->scope.name;
	node->parsed = true;
	node->scope.name = symbol_name(&node->die);
	node->scope.first_line =
		attribute_number(dwarf_attr_integrate(&node->die, DW_AT_decl_line, &attribute));
	find_calls(info, unit, node, &node->die, 0);
	spans_sort(&node->calls);
	return node->scope.name;
}

static struct node *function_at(struct debug_info *info, u64 address, struct unit **unit, u64 *end)
{
	struct node *node;

	*unit = spans_find(&info->unit_spans, address, end);
	if (!*unit)
		return NULL;
	if (!(*unit)->loaded)
		load_unit(info, *unit);
	node = spans_find(&(*unit)->functions, address, end);
	if (node && address < (*unit)->discarded_end) {
		warn_unit(info, *unit, "lines of discarded functions overlap its code",
			  "link with lld, or without --gc-sections");
		*end = MIN(*end, (*unit)->discarded_end);
		return NULL;
	}
	return node && parse_node(info, *unit, node) ? node : NULL;
}

const struct scope *debug_info_function(struct debug_info *info, u64 address,
					const struct spans **pieces)
{
	u64 end = UINT64_MAX;
	struct unit *unit;
	struct node *node = function_at(info, address, &unit, &end);

	if (!node)
		return NULL;
	*pieces = &node->pieces;
	return &node->scope;
}

static u64 row_address(const struct unit *unit, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(unit->lines, index), &address);
	return address;
}

static void find_line(const struct debug_info *info, const struct unit *unit, u64 address,
		      struct location *location)
{
	size_t low = 0, high = unit->nr_lines;
	bool is_end = true;
	Dwarf_Line *row;
	int line = 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (row_address(unit, middle) <= address + info->base)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < unit->nr_lines)
		location->end = MIN(location->end, row_address(unit, low) - info->base);
	row = low ? dwarf_onesrcline(unit->lines, low - 1) : NULL;
	if (dwarf_lineendsequence(row, &is_end) || is_end)
		return;
	dwarf_lineno(row, &line);
	dwarf_linediscriminator(row, &location->position.discriminator);
	location->position.line = line;
	location->position.file = dwarf_linesrc(row, NULL, NULL);
}

bool debug_info_locate(struct debug_info *info, u64 address, struct location *location)
{
	struct node *node, *inner;
	struct unit *unit;

	*location = (struct location){ .end = UINT64_MAX };
	node = function_at(info, address, &unit, &location->end);
	if (!node)
		return false;
	for (int depth = 0; (inner = spans_find(&node->calls, address, &location->end)); depth++) {
		if (depth == MAX_NESTING || !parse_node(info, unit, inner))
			return false;
		node = inner;
	}
	location->scope = &node->scope;
	location->lacks_discriminators = unit->lacks_discriminators;
	find_line(info, unit, address, location);
	return true;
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
static Dwarf *relocate(struct debug_info *info)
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

	info->relocator = dwfl_begin(&callbacks);
	/*
	 * Pass the descriptor, because the path need not name a file of its own. libdwfl maps
	 * the file privately to relocate it, and takes ownership of @fd only on success.
	 */
	fd = fcntl(info->file->fd, F_DUPFD_CLOEXEC, 0);
	module = dwfl_report_offline(info->relocator, "", info->file->path, fd);
	if (!module && fd >= 0)
		close(fd);
	if (!module || dwfl_report_end(info->relocator, NULL, NULL))
		return NULL;
	for (int i = dwfl_module_relocations(module) - 1; i >= 0; i--) {
		if (g_strcmp0(dwfl_module_relocation_info(module, i, &index), ".text") != 0 ||
		    !gelf_getshdr(elf_getscn(dwfl_module_getelf(module, &bias), index), &header))
			continue;
		info->base = header.sh_addr;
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
static int open_supplementary(struct debug_info *info, struct images *images)
{
	struct binary supplementary = {};
	const void *id;
	ssize_t size =
		dwelf_dwarf_gnu_debugaltlink(info->dwarf, (const char **)&supplementary.path, &id);

	if (size <= 0)
		return 0;
	build_id_set(&supplementary.build_id, id, size);
	info->supplementary_file = images_open_altlink(images, info->file, &supplementary);
	if (info->supplementary_file)
		info->supplementary =
			dwarf_begin_elf(info->supplementary_file->elf, DWARF_C_READ, NULL);
	if (!info->supplementary)
		return fail(
			ENOENT,
			"%s: cannot find its supplementary debug file %s; pass that file's directory with --symdir",
			info->file->path, supplementary.path);
	dwarf_setalt(info->dwarf, info->supplementary);
	return check_strings(info->supplementary, supplementary.path);
}

static int index_units(struct debug_info *info)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	int end;

	while (!(end = dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &die, NULL))) {
		struct unit *unit = g_new0(struct unit, 1);

		unit->die = die;
		g_ptr_array_add(info->units, unit);
		add_ranges(info, &die, &info->unit_spans, unit);
	}
	spans_sort(&info->unit_spans);
	return end < 0 ? -EBADMSG : 0;
}

static int fail_unreadable(const struct debug_info *info)
{
	const char *why = info->relocator ? dwfl_errmsg(-1) : dwarf_errmsg(-1);
	GElf_Shdr header;

	/*
	 * libdw decompresses in place each section that it can, and skips the others. So a
	 * section that is still compressed is in a format that libdw does not support.
	 */
	if (elf_file_section(info->file, ".debug_info", &header) &&
	    (header.sh_flags & SHF_COMPRESSED))
		why = "libdw does not support the compression format; run llvm-objcopy --decompress-debug-sections, or build with -gz=zlib";
	return fail(EBADMSG, "%s: cannot read its debug information: %s", info->file->path, why);
}

int debug_info_open(struct images *images, const struct binary *binary, struct debug_info **result)
{
	struct elf_file *file = images_open(images, binary, ".debug_info");
	struct debug_info *info;
	int err;

	*result = NULL;
	if (!file)
		return -ENODATA;
	info = g_new0(struct debug_info, 1);
	info->file = file;
	info->units = g_ptr_array_new_with_free_func(unit_free);
	info->nodes = g_ptr_array_new_with_free_func(node_free);
	/*
	 * libdw reads all the sections that it needs now, so later writes to the file are
	 * harmless.
	 */
	info->dwarf = file->header.e_type == ET_REL ?
			      relocate(info) :
			      dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	err = info->dwarf ? check_strings(info->dwarf, file->path) : fail_unreadable(info);
	if (!err && index_units(info))
		err = fail_unreadable(info);
	if (!err && elf_file_changed(file))
		err = fail(ESTALE, "%s changed while it was being read", file->path);
	err = err ?: open_supplementary(info, images);
	if (err)
		debug_info_close(g_steal_pointer(&info));
	*result = info;
	return err;
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	g_ptr_array_unref(info->nodes);
	g_ptr_array_unref(info->units);
	g_free(info->unit_spans.entries);
	if (info->relocator)
		dwfl_end(info->relocator);
	else
		dwarf_end(info->dwarf);
	dwarf_end(info->supplementary);
	elf_file_close(info->supplementary_file);
	elf_file_close(info->file);
	g_free(info);
}
