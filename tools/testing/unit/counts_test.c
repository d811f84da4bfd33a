// SPDX-License-Identifier: GPL-2.0
/* Tests the table of counts. */
#include "profile/counts.h"

#include "support.h"

/* Small and large tables are sorted by different methods. */
static void tables_of_any_size_are_sorted(void **state)
{
	static const u64 masks[] = { 0, 0xffc, 0xfffffc, 0x8000000000f00001, UINT64_MAX };
	g_autoptr(GRand) rand = g_rand_new_with_seed(0);

	for (size_t len = 1; len < 10000; len *= 3) {
		for (size_t m = 0; m < ARRAY_SIZE(masks); m++) {
			g_autofree struct count *sorted = NULL;
			struct counts counts = {};

			for (size_t i = 1; i <= len; i++)
				counts_add(&counts,
					   g_rand_int(rand) * 0x9e3779b97f4a7c15ULL & masks[m],
					   g_rand_int(rand), i);
			sorted = counts_sorted(&counts);
			for (size_t i = 0; i < counts.len; i++) {
				assert_int_equal(counts_get(&counts, sorted[i].from, sorted[i].to),
						 sorted[i].count);
				assert_true(!i ||
					    (compare_u64(sorted[i - 1].from, sorted[i].from) ?:
						     compare_u64(sorted[i - 1].to, sorted[i].to)) <
						    0);
			}
			counts_clear(&counts);
		}
	}
}

static void merge_into_an_empty_table_drops_zeros_and_shares_nothing(void **state)
{
	struct counts counts = {}, copy = {}, scaled = {};

	counts_add(&counts, 1, 2, 1);
	counts_add(&counts, 3, 4, 100);
	counts_merge(&copy, &counts, 1);
	counts_add(&copy, 1, 2, 5);
	counts_scale(&counts, 0.1);
	counts_merge(&scaled, &counts, 1);

	assert_int_equal(counts_get(&copy, 1, 2), 6);
	assert_int_equal(counts_get(&copy, 3, 4), 100);
	assert_int_equal(scaled.len, 1);
	assert_int_equal(counts_get(&scaled, 3, 4), 10);
	counts_clear(&counts);
	counts_clear(&copy);
	counts_clear(&scaled);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tables_of_any_size_are_sorted),
		cmocka_unit_test(merge_into_an_empty_table_drops_zeros_and_shares_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
