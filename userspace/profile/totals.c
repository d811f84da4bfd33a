// SPDX-License-Identifier: GPL-2.0
#include "profile/totals.h"

#include "uapi/profcollect_netlink.h"

static const char *const loss_names[NR_LOSSES] = {
	[LOSS_COPY_GAPS] = "copy_gaps",
	[LOSS_SINK_WRAPS] = "sink_wraps",
	[LOSS_RING_DROPS] = "ring_drops",
	[LOSS_RING_DROPPED_BYTES] = "ring_dropped_bytes",
	[LOSS_UNRECORDED_MAPS] = "unrecorded_maps",
	[LOSS_SINK_ERRORS] = "sink_errors",
	[LOSS_DAMAGED_RECORDS] = "damaged_records",
	[LOSS_DAMAGED_WINDOWS] = "damaged_windows",
	[LOSS_TRUNCATED] = "truncated",
	[LOSS_MISSING_BYTES] = "missing_bytes",
	[LOSS_UNSYNCED_BYTES] = "unsynced_bytes",
	[LOSS_OVERFLOWS] = "overflows",
	[LOSS_BAD_PACKETS] = "bad_packets",
	[LOSS_UNKNOWN_THREAD] = "unknown_thread",
	[LOSS_UNMAPPED] = "unmapped",
	[LOSS_NAMELESS] = "nameless",
	[LOSS_AMBIGUOUS] = "ambiguous",
	[LOSS_MISSING_BINARY] = "missing_binary",
	[LOSS_MISMATCHED_BINARY] = "mismatched_binary",
	[LOSS_INCONSISTENT] = "inconsistent",
	[LOSS_DAMAGED_PROFILES] = "damaged_profiles",
	[LOSS_DROPPED_SAMPLES] = "dropped_samples",
	[LOSS_STOPPED_UNITS] = "stopped_units",
	[LOSS_GUEST_DROPS] = "guest_drops",
	[LOSS_FOREIGN_CONTEXT] = "foreign_context",
	[LOSS_THINNED_WINDOWS] = "thinned_windows",
	[LOSS_THINNED_BYTES] = "thinned_bytes",
	[LOSS_PRUNED_PATHS] = "pruned_paths",
};

static const char *const trigger_names[__PROFCOLLECT_TRIGGER_COUNT] = {
	[PROFCOLLECT_TRIGGER_PERIODIC] = "periodic", [PROFCOLLECT_TRIGGER_MANUAL] = "manual",
	[PROFCOLLECT_TRIGGER_EXEC] = "exec",	     [PROFCOLLECT_TRIGGER_APPLAUNCH] = "applaunch",
	[PROFCOLLECT_TRIGGER_RECORD] = "record",
};

static const char *const provider_names[] = {
	[PROFCOLLECT_PROVIDER_NONE] = "none",
	[PROFCOLLECT_PROVIDER_ETM] = "etm",
	[PROFCOLLECT_PROVIDER_SAMPLING] = "sampling",
};

u64 totals_recoverable_losses(const struct totals *totals)
{
	const u64 *lost = totals->lost;

	return lost[LOSS_MISSING_BINARY] + lost[LOSS_MISMATCHED_BINARY] +
	       lost[LOSS_DAMAGED_RECORDS] + lost[LOSS_DAMAGED_WINDOWS];
}

enum loss loss_of_cause(u32 cause)
{
	static const enum loss losses[__PROFCOLLECT_LOSS_COUNT] = {
		[PROFCOLLECT_LOSS_COPY] = LOSS_COPY_GAPS,
		[PROFCOLLECT_LOSS_WRAP] = LOSS_SINK_WRAPS,
		[PROFCOLLECT_LOSS_RING_FULL] = LOSS_RING_DROPS,
		[PROFCOLLECT_LOSS_MAPS] = LOSS_UNRECORDED_MAPS,
		[PROFCOLLECT_LOSS_SINK] = LOSS_SINK_ERRORS,
		[PROFCOLLECT_LOSS_SAMPLES] = LOSS_DROPPED_SAMPLES,
		[PROFCOLLECT_LOSS_UNIT] = LOSS_STOPPED_UNITS,
		[PROFCOLLECT_LOSS_GUEST] = LOSS_GUEST_DROPS,
		[PROFCOLLECT_LOSS_THINNED] = LOSS_THINNED_WINDOWS,
	};

	return cause < ARRAY_SIZE(losses) ? losses[cause] : NR_LOSSES;
}

const char *loss_name(enum loss loss)
{
	return loss_names[loss];
}

const char *trigger_name(enum profcollect_trigger trigger)
{
	return trigger < ARRAY_SIZE(trigger_names) ? trigger_names[trigger] : "unknown";
}

const char *event_name(enum profcollect_event event)
{
	return event == PROFCOLLECT_EVENT_CPU_CYCLES ? "cpu-cycles" : "cpu-clock";
}

const char *scope_name(unsigned int scope)
{
	static const char *const names[] = {
		[PROFCOLLECT_SCOPE_USER] = "user",
		[PROFCOLLECT_SCOPE_KERNEL] = "kernel",
		[PROFCOLLECT_SCOPE_ALL] = "all",
	};

	return scope < ARRAY_SIZE(names) ? names[scope] : NULL;
}

const char *provider_name(enum profcollect_provider provider)
{
	return provider < ARRAY_SIZE(provider_names) ? provider_names[provider] : "unknown";
}

static void add_each(u64 *sums, const u64 *terms, size_t len)
{
	for (size_t i = 0; i < len; i++)
		sums[i] = add_saturating(sums[i], terms[i]);
}

void totals_merge(struct totals *totals, const struct totals *other)
{
	totals->has_capture |= other->has_capture;
	totals->chosen_binary_mapped |= other->chosen_binary_mapped;
	add_each(totals->value, other->value, NR_TOTALS);
	add_each(totals->lost, other->lost, NR_LOSSES);
	add_each(totals->windows_by_trigger, other->windows_by_trigger,
		 __PROFCOLLECT_TRIGGER_COUNT);
	if (!totals->origin || (other->origin && other->origin < totals->origin))
		totals->origin = other->origin;
	totals->last_window = MAX(totals->last_window, other->last_window);
}

double totals_traced_share(const struct totals *totals)
{
	double kept = (double)totals->value[TOTAL_TRACE_BYTES];
	double thinned = (double)totals->lost[LOSS_THINNED_BYTES];

	return thinned ? kept / (kept + thinned) : 1;
}
