// SPDX-License-Identifier: GPL-2.0
#include "sampled_stacks.h"

#include "load/load.h"
#include "support.h"

u64 samples_matching(const struct named_stacks *named, const char *glob)
{
	const struct stacks *stacks = named->stacks;
	u64 sum = 0;

	for (u32 leaf = STACKS_ROOT + 1; leaf < stacks->nodes->len; leaf++) {
		g_autoptr(GString) path = g_string_new(NULL);
		u64 samples = stacks_weights(stacks, leaf)[WEIGHT_SAMPLES];

		for (u32 node = leaf; samples && node != STACKS_ROOT;
		     node = stacks_node(stacks, node)->parent) {
			const GArray *frames = named_site_of(named, node)->frames;

			for (guint i = 0; i < frames->len; i++)
				g_string_prepend(g_string_prepend_c(path, ';'),
						 g_array_index(frames, struct frame, i).function);
			if (stacks_site(stacks, node)->kind == SITE_PROCESS)
				g_string_prepend(g_string_prepend_c(path, ';'),
						 stacks_site(stacks, node)->name);
		}
		sum += g_pattern_match_simple(glob, path->str) ? samples : 0;
	}
	return sum;
}

struct named_stacks *read_stacks(const char *path)
{
	struct load_options options = { .images = images_new() };
	struct profile *profile;

	if (load_profile(path, &options, &profile) || !profile->stacks)
		fail_case("cannot read stacks from %s", path);
	return named_stacks_new(profile->stacks, options.images);
}
