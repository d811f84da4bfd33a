// SPDX-License-Identifier: GPL-2.0
/*
 * libdw finds a compilation unit through .debug_aranges, which clang does not write, and then
 * walks the whole unit for each address. So we build our own indexes of the units, the
 * functions and the inlined calls.
 */
#include "symbols/debug_info.h"

#include <dwarf.h>

#include "profile/a64.h"
#include "symbols/dwarf_file.h"
#include "symbols/split_dwarf.h"

/* Limits the depth of recursion. Template-heavy C++ nests about 100 deep. */
#define MAX_NESTING 1000
/* The attribute for the discriminator of an inlined call, which libdw's dwarf.h lacks. */
#define AT_GNU_DISCRIMINATOR 0x2136

/* A function or an inlined call, in the index. */
struct node {
	struct scope scope;
	Dwarf_Die die;
	struct llvm_symbolizer *symbolizer; /* for a function that only LLVM can read, or NULL */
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
};

struct debug_info {
	struct images *images;
	struct binary *binary;
	struct dwarf_file file;
	bool tried_split;
	struct split_dwarf *split; /* NULL until a unit needs it, or if it cannot be opened */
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
		pr_warn("%s: compilation unit %s: %s: %s", info->file.elf->path,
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

/* Adds the address ranges of @die to @spans. A range that starts at 0 was discarded by the linker. */
static void add_ranges(const struct debug_info *info, Dwarf_Die *die, struct spans *spans,
		       void *value)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start && start < end && start >= info->file.base)
			spans_add(spans, start - info->file.base, end - info->file.base, value);
}

static struct node *node_new(struct debug_info *info, Dwarf_Die *die)
{
	struct node *node = g_new0(struct node, 1);

	if (die)
		node->die = *die;
	g_ptr_array_add(info->nodes, node);
	return node;
}

static void add_function(struct debug_info *info, struct unit *unit, Dwarf_Die *die)
{
	struct node *node = node_new(info, die);

	add_ranges(info, die, &node->pieces, node);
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

struct split_unit {
	struct debug_info *info;
	struct unit *unit;
	GHashTable *parted; /* name -> struct node, for the functions that have several parts */
};

static void add_split_function(void *context, struct llvm_symbolizer *symbolizer,
			       const struct llvm_frame *function, u64 start, u64 end)
{
	const struct split_unit *split = context;
	struct node *node =
		function->is_contiguous ? NULL : g_hash_table_lookup(split->parted, function->name);

	if (!node) {
		node = node_new(split->info, NULL);
		node->symbolizer = symbolizer;
		node->scope.name = function->name;
		node->scope.first_line = function->first_line;
	}
	if (!function->is_contiguous)
		g_hash_table_insert(split->parted, (void *)function->name, node);
	spans_add(&node->pieces, start, end, node);
	spans_add(&split->unit->functions, start, end, node);
}

static void find_split_functions(struct debug_info *info, struct unit *unit)
{
	const char *dwo = attribute_string(&unit->die, DW_AT_dwo_name) ?:
				  attribute_string(&unit->die, DW_AT_GNU_dwo_name);
	g_autoptr(GHashTable) parted = g_hash_table_new(NULL, NULL);
	g_autofree char *advice = NULL;
	struct spans ranges = {};

	if (!info->tried_split)
		info->split = split_dwarf_open(info->images, info->binary, info->file.elf);
	info->tried_split = true;
	add_ranges(info, &unit->die, &ranges, unit);
	for (size_t i = 0; info->split && i < ranges.len; i++)
		split_dwarf_list_functions(info->split, ranges.entries[i].start,
					   ranges.entries[i].end, add_split_function,
					   &(struct split_unit){ info, unit, parted });
	g_free(ranges.entries);
	if (unit->functions.len)
		return;
	advice = g_strdup_printf(
		"%s; %s", dwo ?: "no file is named",
		info->split ?
			"put that file or the .dwp package beside the binary" :
			"a .dwp package, or a file that is compressed with zstd, needs llvm-symbolizer");
	warn_unit(info, unit, "cannot find its split debug information", advice);
}

/* Sets @unit->full_die. Returns false if it is only a skeleton, because libdw cannot do better. */
static bool find_full_unit(struct unit *unit)
{
	bool is_split;
	u8 type;

	is_split = !dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &unit->full_die, NULL, NULL,
				  NULL) &&
		   type == DW_UT_skeleton;
	if (is_split && unit->full_die.addr &&
	    !dwarf_has_zstd(dwarf_getelf(dwarf_cu_getdwarf(unit->full_die.cu))))
		return true;
	unit->full_die = unit->die;
	return !is_split;
}

static void load_unit(struct debug_info *info, struct unit *unit)
{
	bool is_full = find_full_unit(unit), is_clang;
	const char *producer;

	unit->loaded = true;
	if (dwarf_getsrclines(&unit->die, &unit->lines, &unit->nr_lines) ||
	    dwarf_getsrcfiles(&unit->die, &unit->files, NULL)) {
		warn_unit(info, unit, "cannot read its line table", dwarf_errmsg(-1));
		return;
	}
	producer = attribute_string(&unit->full_die, DW_AT_producer);
	is_clang = producer && strstr(producer, "clang version");
	unit->lacks_discriminators = is_clang && !has_discriminators(unit);
	if (is_full)
		find_functions(info, unit, &unit->full_die, is_clang, 0);
	else
		find_split_functions(info, unit);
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

struct split_function {
	struct debug_info *info;
	struct node *node;
	u64 step;
};

/* Extends the last inlined call of @caller to @address if it is the same call, or else adds one. */
static struct node *add_split_call(const struct split_function *function, struct node *caller,
				   const struct llvm_frame *from, u64 address)
{
	struct span *last = caller->calls.len ? &caller->calls.entries[caller->calls.len - 1] :
						NULL;
	struct node *node = last && last->end == address ? last->value : NULL;
	const struct llvm_frame *callee = from + 1;

	if (node && node->scope.name == callee->name && node->scope.call.line == from->line &&
	    node->scope.call.discriminator == from->discriminator) {
		last->end += function->step;
		return node;
	}
	node = node_new(function->info, NULL);
	node->parsed = true;
	node->scope = (struct scope){ callee->name,
				      callee->first_line,
				      &caller->scope,
				      { from->file, from->line, from->discriminator } };
	spans_add(&caller->calls, address, address + function->step, node);
	return node;
}

static void add_split_calls(void *context, u64 address, const GArray *frames)
{
	const struct split_function *function = context;
	struct node *node = function->node;

	for (guint i = 0; i + 1 < frames->len; i++)
		node = add_split_call(function, node, &g_array_index(frames, struct llvm_frame, i),
				      address);
}

/* LLVM does not tell where an inlined call ends, so ask about every instruction. */
static void find_split_calls(struct debug_info *info, struct node *node)
{
	bool is_a64 = info->file.elf->header.e_machine == EM_AARCH64;
	struct split_function function = { info, node, is_a64 ? A64_SIZE : 1 };

	for (size_t i = 0; i < node->pieces.len; i++)
		llvm_symbolizer_ask(node->symbolizer, node->pieces.entries[i].start,
				    node->pieces.entries[i].end, function.step, add_split_calls,
				    &function);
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
	if (node->symbolizer) {
		find_split_calls(info, node);
	} else {
		node->scope.name = symbol_name(&node->die);
		node->scope.first_line = attribute_number(
			dwarf_attr_integrate(&node->die, DW_AT_decl_line, &attribute));
		find_calls(info, unit, node, &node->die, 0);
	}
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

		if (row_address(unit, middle) <= address + info->file.base)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < unit->nr_lines)
		location->end = MIN(location->end, row_address(unit, low) - info->file.base);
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

static int index_units(struct debug_info *info)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	int end;

	while (!(end = dwarf_get_units(info->file.dwarf, cu, &cu, NULL, NULL, &die, NULL))) {
		struct unit *unit = g_new0(struct unit, 1);

		unit->die = die;
		g_ptr_array_add(info->units, unit);
		add_ranges(info, &die, &info->unit_spans, unit);
	}
	spans_sort(&info->unit_spans);
	return end < 0 ? -EBADMSG : 0;
}

int debug_info_open(struct images *images, const struct binary *binary, struct debug_info **result)
{
	struct debug_info *info = g_new0(struct debug_info, 1);
	int err = dwarf_file_open(&info->file, images, binary);

	info->images = images;
	info->binary = binary_copy(binary);
	info->units = g_ptr_array_new_with_free_func(unit_free);
	info->nodes = g_ptr_array_new_with_free_func(node_free);
	if (!err && index_units(info))
		err = dwarf_file_fail(&info->file);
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
	split_dwarf_close(info->split);
	dwarf_file_close(&info->file);
	binary_free(info->binary);
	g_free(info);
}
