// SPDX-License-Identifier: GPL-2.0
#include "symbols/function_table.h"

struct functions *functions_new(void)
{
	struct functions *functions = g_new0(struct functions, 1);

	functions->names = g_string_chunk_new(1 << 16);
	return functions;
}

void functions_free(struct functions *functions)
{
	if (!functions)
		return;
	g_string_chunk_free(functions->names);
	g_free(functions->entries);
	g_free(functions);
}

/* Returns the number of functions that start at or below @address. */
static size_t count_at_or_below(const struct functions *functions, u64 address)
{
	size_t low = 0, high = functions->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (functions->entries[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct function *functions_at(const struct functions *functions, u64 address)
{
	size_t below = count_at_or_below(functions, address);
	const struct function *function = below ? &functions->entries[below - 1] : NULL;

	return function && address - function->address < function->size ? function : NULL;
}

u64 functions_next(const struct functions *functions, u64 address)
{
	size_t below = count_at_or_below(functions, address);

	return below < functions->len ? functions->entries[below].address : UINT64_MAX;
}

bool function_is_toolchain_code(const struct function *function)
{
	static const char *const patterns[] = {
		"_start",	   "_init",	   "_fini",
		"call_weak_fn",	   "frame_dummy",  "*register_tm_clones",
		"__do_global_*",   "__do_init",	   "__do_fini",
		"__libc_csu_*",	   "__wrap_main",  "__aarch64_*",
		"init_have_lse_*", "__init_cpu_*", "__AArch64*Thunk_*",
		"__*_veneer",	   "atexit",	   "_dl_relocate_static_pie",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (g_pattern_match_simple(patterns[i], function->name))
			return true;
	return function->is_stub;
}
