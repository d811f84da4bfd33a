// SPDX-License-Identifier: GPL-2.0
#include "export/flame_graph.h"

#include "export/boxes.h"
#include "profile/selection.h"
#include "symbols/functions.h"
#include "util/json.h"

#define DATA_PLACEHOLDER "@DATA@"

__asm__(".pushsection .rodata\n"
	"flame_graph_page: .incbin \"userspace/export/flame_graph.html\"\n"
	".byte 0\n"
	".popsection");
extern const char flame_graph_page[] __attribute__((visibility("hidden")));

static json_t *site_to_json(const struct site *site)
{
	g_autofree char *name = NULL;

	if (site->kind == SITE_PROCESS && site->number)
		name = g_strdup_printf("%s (%" PRIu64 ")", process_short_name(site->name),
				       site->number);
	else if (site->kind == SITE_PROCESS)
		name = g_strdup(process_short_name(site->name));
	else
		name = demangle(site->name);
	return json_pack("[o, s, o]", json_text(name),
			 site->kind == SITE_PROCESS ? "process" :
			 site->kind == SITE_KERNEL  ? "kernel" :
			 site->kind == SITE_LABEL   ? "unknown" :
			 site->number		    ? "inlined" :
						      "user",
			 json_text(site->binary		      ? site->binary->path :
				   site->kind == SITE_PROCESS ? site->name :
								""));
}

/*
 * The nodes are written as one flat list, of parent, site and own samples for each node, so
 * that deep stacks do not make deeply nested JSON. A second list has the weight of those samples.
 */
static char *to_json(const struct stacks *boxes, const char *unit)
{
	json_t *sites = json_array(), *nodes = json_array(), *weights = json_array();
	g_autoptr(json_t) data =
		json_pack("{s:s, s:o, s:o, s:o}", "unit", unit, "sites", sites, "nodes", nodes, "weights", weights);
	enum weight weight = stacks_best_weight(boxes);

	for (guint i = 0; i < boxes->sites->len; i++)
		json_array_append_new(sites, site_to_json(boxes->sites->pdata[i]));
	for (u32 i = STACKS_ROOT + 1; i < boxes->nodes->len; i++) {
		const struct node *node = stacks_node(boxes, i);

		json_array_append_new(nodes, json_count(node->parent));
		json_array_append_new(nodes, json_count(node->site));
		json_array_append_new(nodes, json_count(node->weights[WEIGHT_SAMPLES]));
		json_array_append_new(weights, json_count(node->weights[weight]));
	}
	return json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII);
}

int flame_graph_write(const struct named_stacks *named, FILE *out)
{
	const char *placeholder = strstr(flame_graph_page, DATA_PLACEHOLDER);
	struct stacks *boxes = boxes_new(named, false);
	g_autofree char *json = NULL;

	json = to_json(boxes, named->counts_instructions ? "instruction" : "sample");
	stacks_free(boxes);

	fwrite(flame_graph_page, 1, placeholder - flame_graph_page, out);
	/*
	 * The JSON holds untrusted names. Escape "<", the only character that could end the
	 * script element.
	 */
	for (const char *c = json; *c; c++)
		if (*c == '<')
			fputs("\\u003c", out);
		else
			fputc(*c, out);
	fputs(placeholder + strlen(DATA_PLACEHOLDER), out);
	return 0;
}
