// SPDX-License-Identifier: GPL-2.0
#include "export/boxes.h"

#include "profile/selection.h"

struct merging {
	const struct named_stacks *named;
	bool by_name_only;
	struct counts sites; /* (site of @named, depth of inlining) -> the box's site plus 1 */
};

static u32 site_of_frame(struct merging *merging, struct stacks *boxes, u32 node, guint depth)
{
	const struct stacks *stacks = merging->named->stacks;
	const GArray *frames = named_site_of(merging->named, node)->frames;
	const struct site *site = stacks_site(stacks, node);
	u32 index = counts_get(&merging->sites, stacks_node(stacks, node)->site, depth);
	struct site box = { SITE_CODE,
			    .name = g_array_index(frames, struct frame, depth).function };

	if (index)
		return index - 1;
	if (!merging->by_name_only) {
		box.kind = site->binary ? SITE_CODE : site->kind;
		box.binary = site->binary;
		box.number = depth + 1 < frames->len;
	}
	index = stacks_add_site(boxes, &box);
	counts_add(&merging->sites, stacks_node(stacks, node)->site, depth, index + 1);
	return index;
}

/* A stacks_map_fn. */
static u32 add_boxes(void *context, struct stacks *to, u32 parent, const struct stacks *from,
		     u32 node)
{
	struct merging *merging = context;
	const struct site *site = stacks_site(from, node);

	if (site->kind == SITE_PROCESS && merging->by_name_only)
		return stacks_add_child(to, parent,
					&(struct site){ SITE_PROCESS,
							.name = process_short_name(site->name) });
	if (site->kind == SITE_PROCESS)
		return stacks_add_child(to, parent, site);
	for (guint i = named_site_of(merging->named, node)->frames->len; i--;)
		parent = stacks_add_node(to, parent, site_of_frame(merging, to, node, i));
	return parent;
}

struct stacks *boxes_new(const struct named_stacks *named, bool by_name_only)
{
	struct merging merging = { named, by_name_only, {} };
	struct stacks *boxes = stacks_new();

	stacks_copy(boxes, named->stacks, 1, add_boxes, &merging);
	counts_clear(&merging.sites);
	return boxes;
}
