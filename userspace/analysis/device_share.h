/* SPDX-License-Identifier: GPL-2.0 */
/* Scales down the reports of the heaviest devices, so that no device can outweigh a fleet. */
#ifndef ANALYSIS_DEVICE_SHARE_H
#define ANALYSIS_DEVICE_SHARE_H

#include "input/report_info.h"

struct device_shares;

struct device_shares *device_shares_new(void);
void device_shares_free(struct device_shares *shares);

/* Returns how much @profile counts. That is taken from its counts, and not from its own totals. */
double profile_weight(const struct profile *profile);
/* @report is NULL for another kind of input, which is part of the whole but is never scaled. */
void device_shares_add(struct device_shares *shares, const struct report_info *report,
		       double weight);
/* Finds the weight at which no device has over @percent of the whole. Fails if there is none. */
int device_shares_limit(struct device_shares *shares, unsigned int percent);
/* Returns the factor, at most 1, for the counts of @report. */
double device_shares_factor(const struct device_shares *shares, const struct report_info *report);

#endif /* ANALYSIS_DEVICE_SHARE_H */
