// SPDX-License-Identifier: GPL-2.0
#include "symbols/symbolizer.h"

#include "symbols/debug_info.h"
#include "symbols/functions.h"

/* Each member is NULL if it could not be loaded. */
struct symbolizer {
	struct functions *functions;
	struct debug_info *info;
};

struct symbolizer *symbolizer_new(struct images *images, const struct binary *binary)
{
	struct symbolizer *symbolizer = g_new0(struct symbolizer, 1);

	if (!functions_load(images, binary, &symbolizer->functions))
		debug_info_open(images, binary, &symbolizer->info);
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	debug_info_close(symbolizer->info);
	functions_free(symbolizer->functions);
	g_free(symbolizer);
}

bool symbolizer_lacks_lines(const struct symbolizer *symbolizer)
{
	return symbolizer->functions && symbolizer->functions->len && !symbolizer->info;
}

static void add_inline_stack(const struct location *location, GArray *frames)
{
	const struct position *at = &location->position;

	for (const struct scope *scope = location->scope; scope; scope = scope->caller) {
		struct frame frame = { scope->name, at->file, at->line, scope->first_line };

		g_array_append_val(frames, frame);
		at = &scope->call;
	}
}

u64 symbolize(struct symbolizer *symbolizer, u64 address, GArray *frames)
{
	struct location location = { .end = UINT64_MAX };
	const struct function *function;
	struct frame frame = {};

	g_array_set_size(frames, 0);
	if (symbolizer->info && debug_info_locate(symbolizer->info, address, &location)) {
		add_inline_stack(&location, frames);
		return location.end;
	}
	if (!symbolizer->functions)
		return location.end;
	function = functions_at(symbolizer->functions, address);
	if (!function)
		return MIN(location.end, functions_next(symbolizer->functions, address));
	frame.function = function->name;
	g_array_append_val(frames, frame);
	return MIN(location.end, add_saturating(function->address, function->size));
}
