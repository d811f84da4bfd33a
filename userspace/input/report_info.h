/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a report comes from, and what it covers. A report keeps this as JSON in its zip comment, so
 * that many reports can be put in order without reading their profiles.
 */
#ifndef INPUT_REPORT_INFO_H
#define INPUT_REPORT_INFO_H

#include "profile/profile.h"

/* The strings are interned. Times are nanoseconds since the epoch. An unknown value is 0 or NULL. */
struct report_info {
	const char *device; /* the node ID, in hex */
	const char *build; /* the build fingerprint, when the report was made */
	u64 sequence; /* counts the device's reports, from 1; unlike its clock, this never goes back */
	u64 created;
	u64 first_window; /* the times at which these windows began */
	u64 last_window;
	u64 nr_windows;
	/*
	 * The time of the first window among the profiles that do not list their windows. Earlier
	 * releases wrote those, and each of their reports had all of them since the last reset.
	 */
	u64 unlisted_origin;
};

/* Takes the device and the build from the text of config.json, if it has them. */
void report_info_set_config(struct report_info *info, const char *text, size_t size);
void report_info_add_profile(struct report_info *info, const struct profile *profile);

/* The caller frees the result. */
char *report_info_format(const struct report_info *info);
/* Returns false, and leaves @info alone, if @text does not come from report_info_format(). */
bool report_info_parse(struct report_info *info, const char *text);

#endif /* INPUT_REPORT_INFO_H */
