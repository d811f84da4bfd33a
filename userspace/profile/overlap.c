// SPDX-License-Identifier: GPL-2.0
#include "profile/overlap.h"

#define SLOT_BITS 14

struct overlap {
	struct origin_slot {
		u64 origin;
		const char *input;
	} slots[1 << SLOT_BITS];
	u64 repeats;
	const char *example[2]; /* the two inputs of the first repeat */
};

struct overlap *overlap_new(void)
{
	return g_new0(struct overlap, 1);
}

void overlap_add(struct overlap *overlap, const struct profile *profile, const char *input)
{
	u64 origin = profile->totals.origin;
	struct origin_slot *slot =
		&overlap->slots[origin * 0x9e3779b97f4a7c15ULL >> (64 - SLOT_BITS)];

	if (!origin)
		return;
	if (slot->origin == origin && slot->input != input && !overlap->repeats++) {
		overlap->example[0] = slot->input;
		overlap->example[1] = input;
	}
	/*
	 * On a collision, the smaller origin keeps the slot. If the latest origin replaced the
	 * earlier, a long input would evict its first origins, and the next input would evict
	 * the rest before it repeated them.
	 */
	if (!slot->origin || origin < slot->origin)
		*slot = (struct origin_slot){ origin, input };
}

void overlap_finish(struct overlap *overlap)
{
	if (overlap->repeats)
		pr_warn("%s repeats trace that is also in %s, so that trace counts twice (repeats seen: %" PRIu64
			"); a device's latest report includes its earlier reports",
			overlap->example[1], overlap->example[0], overlap->repeats);
	g_free(overlap);
}
