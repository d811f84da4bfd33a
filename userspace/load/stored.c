// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "profile/a64.h"
#include "load/stored.h"

/*
 * Counts the range and the branch of one atom, and advances @address, to UINT64_MAX after an
 * indirect branch. Returns false if the code cannot have produced the atom.
 */
static bool follow_atom(struct binary_profile *entry, const struct image *image, u64 *address,
			bool taken, u64 count)
{
	const struct segment *segment = image_segment_at(image, *address);
	u64 offset, length, last, target;
	enum branch branch;

	if (!segment || *address % A64_SIZE)
		return false;
	offset = *address - segment->address;
	length = a64_scan(segment->code + offset,
			  MIN((segment->size - offset) / A64_SIZE, BLOCK_LENGTH_MAX), false,
			  &branch);
	if (!branch || (!taken && (branch == BRANCH_ALWAYS || branch == BRANCH_INDIRECT)))
		return false;

	last = *address + (length - 1) * A64_SIZE;
	taken &= branch != BRANCH_BARRIER;
	counts_add(&entry->counts[taken ? COUNT_TAKEN : COUNT_NOT_TAKEN], *address, last, count);
	entry->instructions = add_saturating(entry->instructions, mul_saturating(length, count));
	target = last + a64_branch_offset(a64_read(segment->code + (last - segment->address)));
	if (!taken) {
		*address = last + A64_SIZE;
	} else if (branch == BRANCH_INDIRECT) {
		counts_add(&entry->counts[COUNT_INDIRECT], last, 0, count);
		*address = UINT64_MAX;
	} else if (target == last && entry->binary->type == BINARY_MODULE) {
		return false;
	} else {
		counts_add(&entry->counts[COUNT_DIRECT], last, target, count);
		*address = target;
	}
	return true;
}

static bool follow_run(struct binary_profile *entry, const struct image *image,
		       const struct atom_run *run)
{
	u64 address = run->address;

	if (run->kernel_start)
		address += image->text_address - run->kernel_start;
	for (u32 i = 0; i < run->nr_atoms; i++)
		if (!follow_atom(entry, image, &address, run->atoms[i / 8] >> (i % 8) & 1,
				 run->count))
			return false;
	return true;
}

static void expand(struct binary_profile *entry, struct images *images, struct totals *totals)
{
	u64 *lost = &totals->lost[LOSS_INCONSISTENT];
	const struct image *image;

	if (images_find(images, entry->binary, &image) || image->machine != EM_AARCH64)
		return;
	atom_runs_for_each(run, entry->atom_runs)
		if (!follow_run(entry, image, run))
			*lost = add_saturating(*lost, run->count);
	g_clear_pointer(&entry->atom_runs, g_tree_unref);
}

static void exclude_counts(struct stacks *contexts, const struct exclusions *exclusions)
{
	g_autofree bool *is_excluded = g_new0(bool, contexts->sites->len);
	struct counts kept = {};

	for (guint i = 0; i < contexts->sites->len; i++) {
		const struct site *site = contexts->sites->pdata[i];

		is_excluded[i] = site->binary && binary_is_excluded(exclusions, site->binary);
	}
	counts_for_each(count, &contexts->counts)
		if (!is_excluded[count->to])
			counts_add(&kept, count->from, count->to, count->count);
	counts_clear(&contexts->counts);
	contexts->counts = kept;
}

void stored_profile_prepare(struct profile *profile, const struct load_options *options)
{
	u64 *value = profile->totals.value;
	struct binary_profile *entry;
	GHashTableIter iter;

	if (profile->contexts &&
	    (options->exclusions.kept_binaries || options->exclusions.kept_build))
		exclude_counts(profile->contexts, &options->exclusions);
	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry)) {
		if (!binary_is_excluded(&options->exclusions, entry->binary)) {
			if (entry->atom_runs)
				expand(entry, options->images, &profile->totals);
			continue;
		}
		/* Each atom stands for at least one instruction. */
		value[TOTAL_EXCLUDED_INSTRUCTIONS] =
			add_saturating(value[TOTAL_EXCLUDED_INSTRUCTIONS],
				       add_saturating(entry->instructions,
						      atom_runs_count_branches(entry->atom_runs)));
		value[TOTAL_EXCLUDED_SAMPLES] = add_saturating(
			value[TOTAL_EXCLUDED_SAMPLES], counts_sum(&entry->counts[COUNT_SAMPLES]));
		g_hash_table_iter_remove(&iter);
	}
}
