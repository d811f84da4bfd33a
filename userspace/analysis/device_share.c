// SPDX-License-Identifier: GPL-2.0
#include "analysis/device_share.h"

#include <math.h>

#include "analysis/code_totals.h"

struct device {
	const char *id;
	double weight;
};

struct device_shares {
	GHashTable *by_id; /* an interned ID -> struct device */
	GPtrArray *devices;
	double others; /* the weight of the inputs that are not reports */
	double limit;
};

struct device_shares *device_shares_new(void)
{
	struct device_shares *shares = g_new0(struct device_shares, 1);

	shares->by_id = g_hash_table_new(NULL, NULL);
	shares->devices = g_ptr_array_new_with_free_func(g_free);
	shares->limit = INFINITY;
	return shares;
}

void device_shares_free(struct device_shares *shares)
{
	g_ptr_array_unref(shares->devices);
	g_hash_table_unref(shares->by_id);
	g_free(shares);
}

double profile_weight(const struct profile *profile)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	double ranges = 0, branches = 0;

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
			counts_for_each(range, &entry->counts[kind])
				ranges += (double)range->count *
					  (double)instructions_in(range->from, range->to);
		for (int kind = COUNT_DIRECT; kind <= COUNT_SAMPLES; kind++)
			branches += (double)counts_sum(&entry->counts[kind]);
		branches += (double)atom_runs_count_branches(entry->atom_runs);
	}
	/* In an honest profile of trace, the first is the largest. */
	return MAX(MAX(ranges, branches),
		   (double)MAX(stacks_instructions(profile->contexts),
			       stacks_total(profile->stacks, WEIGHT_SAMPLES)));
}

void device_shares_add(struct device_shares *shares, const struct report_info *report,
		       double weight)
{
	struct device *device = report ? g_hash_table_lookup(shares->by_id, report->device) : NULL;

	if (report && !device) {
		device = g_memdup2(&(struct device){ report->device, 0 }, sizeof(*device));
		g_hash_table_insert(shares->by_id, (void *)device->id, device);
		g_ptr_array_add(shares->devices, device);
	}
	*(device ? &device->weight : &shares->others) += weight;
}

static int lightest_first(const void *device_a, const void *device_b)
{
	double a = (*(struct device *const *)device_a)->weight;
	double b = (*(struct device *const *)device_b)->weight;

	return (a > b) - (a < b);
}

/* Tries each device's weight as the limit, from the lightest, until that gives too large a share. */
int device_shares_limit(struct device_shares *shares, unsigned int percent)
{
	double below = shares->others;
	guint left = shares->devices->len;

	g_ptr_array_sort(shares->devices, lightest_first);
	for (struct device **at = (void *)shares->devices->pdata; left; at++, left--) {
		if ((*at)->weight * 100 > percent * (below + left * (*at)->weight))
			break;
		below += (*at)->weight;
	}
	if (!left)
		return 0;
	if (!below)
		return fail(
			EINVAL,
			"--max-device-share %u needs reports from at least %u devices, and there are %u",
			percent, (100 + percent - 1) / percent, left);
	shares->limit = percent * below / (100 - percent * left);
	pr_warn("scaled down the reports of %u devices, of which the heaviest is %s", left,
		((struct device *)shares->devices->pdata[shares->devices->len - 1])->id ?:
			"one with no ID");
	return 0;
}

double device_shares_factor(const struct device_shares *shares, const struct report_info *report)
{
	const struct device *device = report ? g_hash_table_lookup(shares->by_id, report->device) :
					       NULL;

	return device && device->weight > shares->limit ? shares->limit / device->weight : 1;
}
