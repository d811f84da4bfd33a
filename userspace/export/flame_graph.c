// SPDX-License-Identifier: GPL-2.0
#include "export/flame_graph.h"

#include "export/boxes.h"
#include "profile/selection.h"
#include "symbols/functions.h"
#include "util/json.h"

#define EMBED(name, file)                                 \
	__asm__(".pushsection .rodata\n" #name ":\n"      \
		".incbin \"userspace/export/" file "\"\n" \
		".byte 0\n"                               \
		".popsection");                           \
	extern const char name[] __attribute__((visibility("hidden")))

EMBED(flame_graph_page, "flame_graph.html");
EMBED(flame_graph_style, "flame_graph.css");
EMBED(flame_graph_script, "flame_graph.js");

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

/* The names are untrusted. Escapes "<", the only character that could end the script element. */
static void put_sites(const struct stacks *boxes, FILE *out)
{
	for (guint i = 0; i < boxes->sites->len; i++) {
		g_autoptr(json_t) site = site_to_json(boxes->sites->pdata[i]);
		g_autofree char *json = json_dumps(site, JSON_COMPACT | JSON_ENSURE_ASCII);

		fputs(i ? "," : "", out);
		for (const char *c = json; *c; c++)
			if (*c == '<')
				fputs("\\u003c", out);
			else
				fputc(*c, out);
	}
}

/*
 * The nodes are written as one flat list, of parent, site and own count for each node, so that deep
 * stacks do not make deeply nested JSON. A second list has the weight of each own count. There can be
 * millions of these numbers, so they are not built as JSON values first.
 */
static void put_data(const struct named_stacks *named, FILE *out)
{
	struct stacks *boxes = boxes_new(named, false);
	enum weight weight = stacks_best_weight(boxes);

	fprintf(out, "{\"unit\":\"%s\",\"sites\":[",
		named->counts_instructions ? "instruction" : "sample");
	put_sites(boxes, out);
	fputs("],\"nodes\":[", out);
	for (u32 i = STACKS_ROOT + 1; i < boxes->nodes->len; i++) {
		const struct node *node = stacks_node(boxes, i);

		fprintf(out, "%s%u,%u,%" PRIu64, i > 1 ? "," : "", node->parent, node->site,
			stacks_weights(boxes, i)[WEIGHT_SAMPLES]);
	}
	fputs("],\"weights\":[", out);
	for (u32 i = STACKS_ROOT + 1; i < boxes->nodes->len; i++)
		fprintf(out, "%s%" PRIu64, i > 1 ? "," : "", stacks_weights(boxes, i)[weight]);
	fputs("]}", out);
	stacks_free(boxes);
}

/* Writes @page up to @placeholder, and returns what follows the placeholder. */
static const char *put_until(const char *page, const char *placeholder, FILE *out)
{
	const char *found = strstr(page, placeholder);

	fwrite(page, 1, found - page, out);
	return found + strlen(placeholder);
}

int flame_graph_write(const struct named_stacks *named, FILE *out)
{
	const char *page = put_until(flame_graph_page, "@STYLE@", out);

	fputs(flame_graph_style, out);
	page = put_until(page, "@DATA@", out);
	put_data(named, out);
	page = put_until(page, "@SCRIPT@", out);
	fputs(flame_graph_script, out);
	fputs(page, out);
	return 0;
}
