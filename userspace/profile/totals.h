/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Statistics of a profile: how much trace went into it, and how much was lost at each stage.
 * Merging profiles adds their totals.
 */
#ifndef PROFILE_TOTALS_H
#define PROFILE_TOTALS_H

#include "uapi/profcollect_record.h"
#include "util/util.h"

/* These values are stored in profiles, so add new ones only at the end. */
enum total {
	TOTAL_WINDOWS,
	TOTAL_DURATION_NS,
	TOTAL_UNTRACED_NS, /* the part of the duration during which trace was being lost */
	TOTAL_TRACE_BYTES, /* bytes of trace in the input, after decompression */
	TOTAL_FAST_BYTES, /* bytes of packets that the fast path decoded */
	TOTAL_OPENCSD_BYTES, /* bytes of packets that OpenCSD decoded */
	TOTAL_ATOMS, /* all atoms in the trace, whether or not their code was found */
	TOTAL_EXCLUDED_INSTRUCTIONS, /* decoded, then excluded by a command-line filter */
	TOTAL_SAMPLES, /* all samples, including those in the kernel and in unknown code */
	TOTAL_EXCLUDED_SAMPLES, /* samples excluded by a command-line filter */
	/* ranges that ran from one binary into the next; each is stored as two */
	TOTAL_SPLIT_RANGES,
	NR_TOTALS,
};

/*
 * Each loss counts occurrences, unless its name ends in BYTES. These values are stored in
 * profiles, so add new ones only at the end.
 */
enum loss {
	LOSS_COPY_GAPS,
	LOSS_SINK_WRAPS,
	LOSS_RING_DROPS,
	LOSS_RING_DROPPED_BYTES,
	LOSS_UNRECORDED_MAPS,
	LOSS_SINK_ERRORS,
	LOSS_DAMAGED_RECORDS,
	LOSS_DAMAGED_WINDOWS,
	LOSS_TRUNCATED, /* a window or a perf AUX block that ends early */
	LOSS_MISSING_BYTES, /* trace that perf.data reports but does not contain */
	LOSS_UNSYNCED_BYTES, /* skipped while waiting for a synchronisation packet */
	LOSS_OVERFLOWS,
	LOSS_BAD_PACKETS,
	/* Each loss from here to LOSS_INCONSISTENT is a reason why an address was not decoded. */
	LOSS_UNKNOWN_THREAD,
	LOSS_UNMAPPED,
	LOSS_NAMELESS, /* the module's filter rejected the file, or no file backs the mapping */
	LOSS_AMBIGUOUS, /* the address could belong to either of two mappings */
	LOSS_MISSING_BINARY,
	LOSS_MISMATCHED_BINARY,
	LOSS_INCONSISTENT, /* the code at the address cannot have produced the trace */
	LOSS_DAMAGED_PROFILES, /* entries of a report that could not be read */
	LOSS_DROPPED_SAMPLES,
	LOSS_STOPPED_UNITS,
	LOSS_GUEST_DROPS,
	LOSS_FOREIGN_CONTEXT, /* addresses in a window that are outside its scope */
	LOSS_THINNED_WINDOWS,
	LOSS_THINNED_BYTES,
	LOSS_PRUNED_PATHS, /* call paths that became "[rare]", to bound a profile */
	NR_LOSSES,
};

struct totals {
	u64 value[NR_TOTALS];
	u64 lost[NR_LOSSES];
	u64 windows_by_trigger[__PROFCOLLECT_TRIGGER_COUNT];
	/*
	 * Identifies one of the captures in the profile, or is 0 if unknown. For the module's
	 * windows, this is the wall-clock time of the earliest window. Two profiles with the
	 * same origin contain some of the same trace.
	 */
	u64 origin;
	u64 last_window; /* the wall-clock time of the latest window, or 0 if unknown */
	/*
	 * These two only explain an empty profile, and are not stored. The second says that the
	 * user has chosen binaries with an option, and that a capture maps one of them.
	 */
	bool has_capture;
	bool chosen_binary_mapped;
};

/* Whether @totals->origin is a time. */
static inline bool totals_have_time(const struct totals *totals)
{
	return totals->origin && totals->origin < BIT(63) && totals->value[TOTAL_WINDOWS];
}

/* Whether TOTAL_TRACE_BYTES counts the bytes of samples, which go through no decoder. */
static inline bool totals_are_of_samples(const struct totals *totals)
{
	return totals->value[TOTAL_SAMPLES] && !totals->value[TOTAL_ATOMS];
}

void totals_merge(struct totals *totals, const struct totals *other);
/* Returns the number of losses that the right binary, or an undamaged trace file, would avoid. */
u64 totals_recoverable_losses(const struct totals *totals);

/* Returns the share of the trace that thinning kept, which is 1 if no window was thinned. */
double totals_traced_share(const struct totals *totals);

/* Converts an enum profcollect_loss_cause. Returns NR_LOSSES for a cause from a later version. */
enum loss loss_of_cause(u32 cause);
/* Returns the name of @loss in JSON and SQL output. */
const char *loss_name(enum loss loss);
/* Returns the name of @trigger, which is also its tag in file names. */
const char *trigger_name(enum profcollect_trigger trigger);
/* Returns perf's name for @event. */
const char *event_name(enum profcollect_event event);
/* Returns the name of @scope, as the "trace_scope" knob spells it, or NULL if it has none. */
const char *scope_name(unsigned int scope);
/* Returns the name of @provider, as the "provider" knob spells it. */
const char *provider_name(enum profcollect_provider provider);

#endif /* PROFILE_TOTALS_H */
