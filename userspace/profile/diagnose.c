// SPDX-License-Identifier: GPL-2.0
#include "profile/diagnose.h"

/*
 * The descriptions of the losses that loss_of_cause() returns are also track names in Perfetto
 * output, so changing one changes that output.
 */
static const struct {
	const char *description;
	const char *advice;
} losses[NR_LOSSES] = {
	[LOSS_COPY_GAPS] = { "gaps while a sink was copied",
			     "raise sink_buffer_size and flush_period, so that sinks are copied less often" },
	[LOSS_SINK_WRAPS] = { "sink wraps",
			      "raise sink_buffer_size or lower flush_period, so that trace is copied before the sink is full" },
	[LOSS_RING_DROPS] = { "drops from a full ring",
			      "raise ring_limit and max_trace_limit, or drain more often" },
	[LOSS_RING_DROPPED_BYTES] = { "bytes dropped from a full ring",
				      "raise ring_limit and max_trace_limit, or drain more often" },
	[LOSS_UNRECORDED_MAPS] = { "mappings that were not recorded",
				   "lower sampling_period, or free some memory" },
	[LOSS_SINK_ERRORS] = { "failures to read a sink",
			       "check 'profcollectctl status' and the kernel log" },
	[LOSS_DAMAGED_RECORDS] = { "damaged records", "copy the file from the device again" },
	[LOSS_DAMAGED_WINDOWS] = { "damaged windows", "copy the file from the device again" },
	[LOSS_TRUNCATED] = { "truncated windows or perf AUX blocks",
			     "check that the whole file was copied; with perf, record with a larger AUX buffer" },
	[LOSS_MISSING_BYTES] = { "bytes of trace that the file lists but does not contain",
				 "record again with a larger AUX buffer" },
	[LOSS_UNSYNCED_BYTES] = { "bytes skipped before a synchronisation packet",
				  "some bytes are skipped after every gap; raise sink_buffer_size to have fewer gaps" },
	[LOSS_OVERFLOWS] = { "trace unit overflows",
			     "the trace bus is too slow: trace fewer CPUs, or lower their clock frequency" },
	[LOSS_BAD_PACKETS] = { "bad packets",
			       "check whether the file was damaged in transfer, or the trace hardware is faulty" },
	[LOSS_UNKNOWN_THREAD] = { "addresses in unknown threads",
				  "use a kernel with CONFIG_PID_IN_CONTEXTIDR" },
	[LOSS_UNMAPPED] = { "addresses outside any mapping",
			    "make sure that the code's mapping is recorded; for a snapshot, add a memory dump of the code" },
	[LOSS_NAMELESS] = { "addresses in code that the filter rejected or that no file backs",
			    "if you need a rejected binary, change the filter with 'profcollectctl filter'" },
	[LOSS_AMBIGUOUS] = { "addresses that could belong to either of two mappings",
			     "lower flush_period; with perf, record again or use --per-thread" },
	[LOSS_MISSING_BINARY] = { "addresses in missing binaries",
				  "pass the directory of the binaries with --symdir" },
	[LOSS_MISMATCHED_BINARY] = { "addresses in binaries with the wrong build ID",
				     "pass the directory of the builds that ran with --symdir" },
	[LOSS_INCONSISTENT] = { "mismatches between the trace and the code",
				"supply the code exactly as it ran, including any run-time patches" },
	[LOSS_DAMAGED_PROFILES] = { "damaged profiles in reports",
				    "copy the report from the device again" },
	[LOSS_DROPPED_SAMPLES] = { "samples dropped from a full buffer",
				   "lower sample_frequency, or lower flush_period" },
	[LOSS_STOPPED_UNITS] = { "trace units that stopped during a window",
				 "check whether a debugger, a sysfs user or a CPU's power-down stopped them" },
	[LOSS_GUEST_DROPS] = { "drops of trace from a CPU that ran a virtual machine",
			       "keep virtual machines off the CPUs that you want traced, or use TRBE" },
	[LOSS_FOREIGN_CONTEXT] = { "addresses outside non-secure user space",
				   "the trace unit also traces a guest's kernel or the firmware: collect while no virtual machine runs" },
	[LOSS_THINNED_WINDOWS] = { "thinned windows",
				   "their counts are estimates; for exact counts, use 'profcollectctl record'" },
	[LOSS_THINNED_BYTES] = { "bytes left out by thinning",
				 "to keep more, raise window_limit and ring_limit, or drain more often" },
	[LOSS_PRUNED_PATHS] = { "rare call paths that were merged into [rare]",
				"to keep them, use 'report --new' or 'upload' more often" },
};

const char *loss_description(enum loss loss)
{
	return losses[loss].description;
}

const char *loss_advice(enum loss loss)
{
	return losses[loss].advice;
}

/*
 * A loss that can leave a profile empty, and the cause to report for it. Each list below ends
 * with an empty entry.
 */
struct empty_cause {
	enum loss loss;
	const char *cause;
};

static const struct empty_cause capture_causes[] = {
	{ LOSS_DAMAGED_PROFILES, "the input is damaged" },
	{ LOSS_DAMAGED_RECORDS, "the input is damaged" },
	{ LOSS_DAMAGED_WINDOWS, "the input is damaged" },
	{ LOSS_MISSING_BYTES, "its trace was lost" },
	{ LOSS_RING_DROPS, "its trace was lost" },
	{ LOSS_SINK_ERRORS, "its trace was lost" },
	{ LOSS_STOPPED_UNITS, "its trace was lost" },
	{ LOSS_GUEST_DROPS, "its trace was lost" },
	{ LOSS_THINNED_BYTES, "thinning kept none of its trace" },
	{},
};

static const struct empty_cause binary_causes[] = {
	{ LOSS_MISMATCHED_BINARY, "the binaries are not the builds that ran" },
	{ LOSS_MISSING_BINARY, "the binaries were not found" },
	{},
};

static const struct empty_cause address_causes[] = {
	{ LOSS_NAMELESS, "the module's filter rejected all the code that ran" },
	{ LOSS_UNKNOWN_THREAD, "none of the traced threads is known" },
	{ LOSS_UNMAPPED, "no mapping contains the trace's addresses" },
	{ LOSS_AMBIGUOUS, "every address could belong to more than one mapping" },
	{ LOSS_INCONSISTENT, "the trace does not match the code" },
	{ LOSS_FOREIGN_CONTEXT, "none of the trace is of this machine's user space" },
	{},
};

/* The losses that can drop all the trace of a binary that is mapped and has been found. */
static const struct empty_cause chosen_binary_causes[] = {
	{ LOSS_AMBIGUOUS, "the chosen binaries shared their addresses with other code" },
	{ LOSS_INCONSISTENT, "the trace does not match the code of the chosen binaries" },
	{},
};

/* Describes the most frequent loss in a list, or returns NULL if none of them happened. */
static char *describe_worst_loss(const struct totals *totals, const struct empty_cause *candidate)
{
	const struct empty_cause *worst = candidate;

	for (; candidate->cause; candidate++)
		if (totals->lost[candidate->loss] > totals->lost[worst->loss])
			worst = candidate;
	if (!totals->lost[worst->loss])
		return NULL;
	return g_strdup_printf("%s (%" PRIu64 " %s): %s", worst->cause, totals->lost[worst->loss],
			       loss_description(worst->loss), loss_advice(worst->loss));
}

/* Explains why nothing is left of a profile from which options have excluded something. */
static char *explain_exclusion(const struct totals *totals)
{
	static const char options[] = "--binary and the --exclude options left out everything";
	g_autofree char *dropped = describe_worst_loss(totals, chosen_binary_causes);

	if (totals->chosen_binary_mapped)
		return g_steal_pointer(&dropped) ?:
			       g_strdup("the chosen binaries were mapped, but did not run while "
					"trace was kept, or ran only in excluded processes");
	/* A stored profile does not list the binaries whose trace was dropped. */
	if (dropped && !totals->has_capture)
		return g_strdup_printf(
			"no binary with counts was chosen; either none has that path or build ID, or %s",
			dropped);
	return g_strdup(options);
}

static char *find_cause(const struct totals *totals, bool has_atom_runs)
{
	if (has_atom_runs)
		return g_strdup(
			"a branch list cannot be decoded without its binaries: pass their directory with --symdir");
	/*
	 * Report missing binaries before blaming the filters. A binary counts as missing only
	 * if it passed the filters, so it is a binary that the user wanted.
	 */
	if (totals->lost[LOSS_MISSING_BINARY] || totals->lost[LOSS_MISMATCHED_BINARY])
		return describe_worst_loss(totals, binary_causes);
	if (totals->value[TOTAL_EXCLUDED_INSTRUCTIONS] || totals->value[TOTAL_EXCLUDED_SAMPLES])
		return explain_exclusion(totals);
	if (totals->value[TOTAL_SAMPLES])
		return describe_worst_loss(totals, address_causes) ?:
			       g_strdup("every sample is in the kernel");
	if (totals->value[TOTAL_ATOMS])
		return describe_worst_loss(totals, address_causes) ?:
			       g_strdup("the trace contains no address");
	if (totals->value[TOTAL_TRACE_BYTES])
		return g_strdup(
			"the trace holds no branches: record for longer, or while the CPUs are busier");
	return describe_worst_loss(totals, capture_causes) ?:
		       g_strdup("no trace was captured, and no sample was taken");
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
	bool has_atom_runs = false;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry)) {
		if (binary_profile_has_counts(entry))
			return 0;
		has_atom_runs |= entry->atom_runs != NULL;
	}
	cause = find_cause(&profile->totals, has_atom_runs);
	if (totals_are_of_samples(&profile->totals))
		return fail(ENODATA, "%s: the profile is empty: %s", name, cause);
	pr_err("%s: the profile is empty: %s", name, cause);
	return fail(ENODATA,
		    "%s: captured %" PRIu64 " bytes, decoded %" PRIu64 " branches, mapped %" PRIu64
		    " instructions, and kept 0 after filtering",
		    name, value[TOTAL_TRACE_BYTES], value[TOTAL_ATOMS],
		    value[TOTAL_EXCLUDED_INSTRUCTIONS]);
}
