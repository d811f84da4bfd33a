// SPDX-License-Identifier: GPL-2.0
#include "profile/diagnose.h"

static const struct {
	const char *description;
	const char *cure;
} losses[NR_LOSSES] = {
	[LOSS_COPY_GAPS] = { "gaps while a sink was copied",
			     "raise sink_buffer_size and flush_period for fewer copies" },
	[LOSS_SINK_WRAPS] = { "sink wraps", "raise sink_buffer_size, or lower flush_period" },
	[LOSS_RING_DROPS] = { "drops from a full ring",
			      "raise ring_limit and max_trace_limit, or drain more often" },
	[LOSS_RING_DROPPED_BYTES] = { "bytes dropped from a full ring",
				      "raise ring_limit and max_trace_limit, or drain more often" },
	[LOSS_UNRECORDED_MAPS] = { "mappings that were not recorded",
				   "lower sampling_period, or free some memory" },
	[LOSS_SINK_ERRORS] = { "failures to read a sink", "see 'status' and the kernel's log" },
	[LOSS_DAMAGED_RECORDS] = { "damaged records", "copy the file from the device again" },
	[LOSS_DAMAGED_WINDOWS] = { "damaged windows", "copy the file from the device again" },
	[LOSS_TRUNCATED] = { "windows or AUX blocks cut short",
			     "copy the whole file; give perf a larger AUX buffer" },
	[LOSS_MISSING_BYTES] = { "bytes announced but not in the file",
				 "record again with a larger AUX buffer" },
	[LOSS_UNSYNCED_BYTES] = { "bytes before a synchronisation packet",
				  "some follow every gap; raise sink_buffer_size for fewer" },
	[LOSS_OVERFLOWS] = { "trace unit overflows",
			     "the trace bus is too slow: trace fewer CPUs, or lower their clock" },
	[LOSS_BAD_PACKETS] = { "bad packets",
			       "look for damage in transfer, or a faulty trace path" },
	[LOSS_UNKNOWN_THREAD] = { "addresses in unknown threads",
				  "use a kernel with CONFIG_PID_IN_CONTEXTIDR" },
	[LOSS_UNMAPPED] = { "addresses outside any mapping",
			    "record that code's mapping, or add its dump to the snapshot" },
	[LOSS_NAMELESS] = { "addresses in filtered or generated code",
			    "widen 'profcollectctl filter' if that code matters" },
	[LOSS_AMBIGUOUS] = { "addresses that two mappings could own", "lower flush_period" },
	[LOSS_MISSING_BINARY] = { "addresses in missing binaries",
				  "name their directory with --symdir" },
	[LOSS_MISMATCHED_BINARY] = { "addresses in binaries with the wrong build ID",
				     "name the directory of the builds that ran with --symdir" },
	[LOSS_INCONSISTENT] = { "places where trace and code disagree",
				"supply the code as it ran, with any run-time patches" },
	[LOSS_DAMAGED_PROFILES] = { "damaged profiles in reports",
				    "copy the report from the device again" },
	[LOSS_DROPPED_SAMPLES] = { "samples dropped from a full buffer",
				   "lower sample_frequency, or lower flush_period" },
};

const char *loss_description(enum loss loss)
{
	return losses[loss].description;
}

const char *loss_advice(enum loss loss)
{
	return losses[loss].cure;
}

/* In each list, the loss that happened most often is the one to blame. */
struct suspect {
	enum loss loss;
	const char *cause;
};

static const struct suspect before_decoding[] = {
	{ LOSS_DAMAGED_PROFILES, "the input is damaged" },
	{ LOSS_DAMAGED_RECORDS, "the input is damaged" },
	{ LOSS_DAMAGED_WINDOWS, "the input is damaged" },
	{ LOSS_MISSING_BYTES, "its trace was lost" },
	{ LOSS_RING_DROPS, "its trace was lost" },
	{ LOSS_SINK_ERRORS, "its trace was lost" },
	{},
};

static const struct suspect after_decoding[] = {
	{ LOSS_MISMATCHED_BINARY, "the binaries are not the builds that ran" },
	{ LOSS_MISSING_BINARY, "the binaries were not found" },
	{},
};

static const struct suspect unplaced[] = {
	{ LOSS_NAMELESS, "the kernel's filter rejected all the code that ran" },
	{ LOSS_UNKNOWN_THREAD, "no thread of the trace is known" },
	{ LOSS_UNMAPPED, "no mapping holds the trace's addresses" },
	{ LOSS_AMBIGUOUS, "no address has one certain mapping" },
	{ LOSS_INCONSISTENT, "the trace does not fit the code" },
	{},
};

static char *blame(const struct totals *totals, const struct suspect *suspect)
{
	const struct suspect *worst = suspect;

	for (; suspect->cause; suspect++)
		if (totals->lost[suspect->loss] > totals->lost[worst->loss])
			worst = suspect;
	if (!totals->lost[worst->loss])
		return NULL;
	return g_strdup_printf("%s (%" PRIu64 " %s): %s", worst->cause, totals->lost[worst->loss],
			       loss_description(worst->loss), loss_advice(worst->loss));
}

static char *find_cause(const struct totals *totals, bool has_runs)
{
	if (has_runs)
		return g_strdup(
			"a branch list means nothing without its binaries: name their directory with --symdir");
	/* A filter leaves alone the binaries that it keeps, so their absence comes first. */
	if (totals->lost[LOSS_MISSING_BINARY] || totals->lost[LOSS_MISMATCHED_BINARY])
		return blame(totals, after_decoding);
	if (totals->value[TOTAL_EXCLUDED_INSTRUCTIONS] || totals->value[TOTAL_EXCLUDED_SAMPLES])
		return g_strdup("--binary and the --exclude options left out everything");
	if (totals->value[TOTAL_SAMPLES])
		return blame(totals, unplaced) ?: g_strdup("every sample is in the kernel");
	if (totals->value[TOTAL_ATOMS])
		return blame(totals, unplaced) ?: g_strdup("the trace never gives an address");
	if (totals->value[TOTAL_TRACE_BYTES])
		return g_strdup("the trace holds no branches: record for longer, or a busier CPU");
	return blame(totals, before_decoding) ?: g_strdup("no trace was captured");
}

int profile_require_content(const struct profile *profile, const char *name)
{
	return stacks_total(profile->stacks, WEIGHT_SAMPLES) ?
		       0 :
		       profile_require_counts(profile, name);
}

int profile_require_counts(const struct profile *profile, const char *name)
{
	const u64 *value = profile->totals.value;
	struct binary_profile *entry;
	g_autofree char *cause = NULL;
	bool has_runs = false;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry)) {
		if (binary_profile_has_counts(entry))
			return 0;
		has_runs |= entry->atom_runs != NULL;
	}
	cause = find_cause(&profile->totals, has_runs);
	pr_err("%s: the profile is empty: %s", name, cause);
	return fail(ENODATA,
		    "%s: captured %" PRIu64 " bytes, decoded %" PRIu64 " branches, mapped %" PRIu64
		    " instructions, kept by the filter 0",
		    name, value[TOTAL_TRACE_BYTES], value[TOTAL_ATOMS],
		    value[TOTAL_EXCLUDED_INSTRUCTIONS]);
}
