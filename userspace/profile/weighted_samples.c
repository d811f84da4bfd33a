// SPDX-License-Identifier: GPL-2.0
#include "profile/weighted_samples.h"

void weighted_samples_add(struct binary_profile *entry, u64 address, u64 period)
{
	counts_add(&entry->counts[COUNT_SAMPLES], address, address, 1);
	counts_add(&entry->counts[COUNT_SAMPLES_WITH_PERIOD], address, address, 1);
	counts_add(&entry->counts[COUNT_PERIODS], address, address, period);
}

struct counts weighted_samples(const struct binary_profile *entry)
{
	const struct counts *all = &entry->counts[COUNT_SAMPLES];
	const struct counts *known = &entry->counts[COUNT_SAMPLES_WITH_PERIOD];
	const struct counts *periods = &entry->counts[COUNT_PERIODS];
	const u64 nr_known = counts_sum(known), sum = counts_sum(periods);
	g_autofree struct count *sorted = counts_sorted(all);
	/* Carrying the remainder to the next address keeps the total of each function nearly exact. */
	unsigned __int128 remainder = sum / 2;
	struct counts weighted = {};

	for (size_t i = 0; i < all->len; i++) {
		u64 from = sorted[i].from, to = sorted[i].to, count = sorted[i].count;

		if (sum) {
			remainder += (unsigned __int128)counts_get(periods, from, to) * nr_known;
			count = add_saturating(count - MIN(count, counts_get(known, from, to)),
					       remainder / sum);
			remainder %= sum;
		}
		counts_add(&weighted, from, to, count);
	}
	return weighted;
}
