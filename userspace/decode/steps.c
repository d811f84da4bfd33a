// SPDX-License-Identifier: GPL-2.0
#include "decode/steps.h"
#include "util/hash.h"

static guint step_hash(gconstpointer key)
{
	const struct step *step = key;
	u64 hash = ((uintptr_t)step->binary + step->first) * 31 + step->last;

	return hash_64(hash * 31 + step->target_address + step->counts_as, 32);
}

static gboolean step_equal(gconstpointer key_a, gconstpointer key_b)
{
	const struct step *a = key_a, *b = key_b;

	return a->binary == b->binary && a->first == b->first && a->last == b->last &&
	       a->target == b->target && a->target_address == b->target_address &&
	       a->instructions == b->instructions && a->counts_as == b->counts_as &&
	       a->kind == b->kind;
}

struct steps *steps_new(void)
{
	struct steps *steps = g_new0(struct steps, 1);

	steps->by_index = g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_set_size(steps->by_index, (int)step_index(STEP_FIRST));
	steps->numbers = g_hash_table_new(step_hash, step_equal);
	steps->binaries = g_hash_table_new_full(binary_hash, binary_equal_in_layout,
						(GDestroyNotify)binary_free, NULL);
	return steps;
}

void steps_free(struct steps *steps)
{
	sequences_clear(&steps->sequences);
	g_hash_table_unref(steps->binaries);
	g_hash_table_unref(steps->numbers);
	g_ptr_array_unref(steps->by_index);
	g_free(steps);
}

const struct binary *steps_binary(struct steps *steps, const struct binary *binary)
{
	struct binary *copy = g_hash_table_lookup(steps->binaries, binary);

	if (!copy) {
		copy = binary_copy(binary);
		g_hash_table_add(steps->binaries, copy);
	}
	return copy;
}

u32 steps_add(struct steps *steps, const struct step *step)
{
	u32 number = GPOINTER_TO_UINT(g_hash_table_lookup(steps->numbers, step));
	u32 index = steps->by_index->len;
	struct step *copy;

	if (number)
		return number;
	/* An indirect branch may have any number of targets, so spread those over both values. */
	number = 2 * index + (step->instructions ? step->counts_as == COUNT_TAKEN : index % 2);
	copy = g_memdup2(step, sizeof(*step));
	g_ptr_array_add(steps->by_index, copy);
	g_hash_table_insert(steps->numbers, copy, GUINT_TO_POINTER(number));
	return number;
}
