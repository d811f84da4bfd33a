// SPDX-License-Identifier: GPL-2.0
#include "export/folded.h"

#include "export/boxes.h"
#include "symbols/functions.h"

/* The format has no quoting, so a name must not hold its separator. */
static char *name_of(const struct site *site)
{
	g_autofree char *name = site->kind == SITE_PROCESS ? g_strdup(site->name) :
							     demangle(site->name);

	return g_strdelimit(printable(*name ? name : "[unnamed]"), ";", ':');
}

int folded_write(const struct named_stacks *named, FILE *out)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) path = g_ptr_array_new();
	struct stacks *boxes = boxes_new(named, true);

	for (guint i = 0; i < boxes->sites->len; i++)
		g_ptr_array_add(names, name_of(boxes->sites->pdata[i]));
	for (u32 leaf = STACKS_ROOT + 1; leaf < boxes->nodes->len; leaf++) {
		u64 count = stacks_weights(boxes, leaf)[WEIGHT_SAMPLES];

		if (!count)
			continue;
		g_ptr_array_set_size(path, 0);
		for (u32 node = leaf; node != STACKS_ROOT; node = stacks_node(boxes, node)->parent)
			g_ptr_array_add(path, names->pdata[stacks_node(boxes, node)->site]);
		for (guint i = path->len; i--;) {
			fputs_unlocked(path->pdata[i], out);
			fputc_unlocked(i ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", count);
	}
	stacks_free(boxes);
	return 0;
}
