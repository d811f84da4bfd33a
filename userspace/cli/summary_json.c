// SPDX-License-Identifier: GPL-2.0
#include "cli/summary_json.h"

#include <math.h>

#include "profile/diagnose.h"
#include "symbols/functions.h"
#include "util/json.h"

static void set_count(json_t *object, const char *key, u64 count)
{
	json_object_set_new(object, key, json_count(count));
}

static void set_executed(json_t *object, const struct code_totals *executed)
{
	set_count(object, "instructions", executed->instructions);
	set_count(object, "ranges", executed->ranges);
	set_count(object, "taken_branches", executed->taken_branches);
	set_count(object, "samples", executed->samples);
}

static json_t *share_to_json(double share)
{
	return json_real(round(share * 1e6) / 1e6);
}

static json_t *binary_identity(const struct binary *binary)
{
	g_autofree char *id = build_id_to_hex(&binary->build_id);

	return json_pack("{s:o, s:s}", "path", json_text(binary->path), "build_id", id);
}

static json_t *binary_to_json(const struct binary_summary *summary)
{
	json_t *object = binary_identity(summary->binary);
	json_t *functions = json_null(), *unexpanded = json_null();

	if (summary->nr_functions) {
		functions = json_pack("{s:b}", "stripped", summary->stripped);
		set_count(functions, "total", summary->nr_functions);
		set_count(functions, "executed", summary->nr_executed);
	}
	if (summary->unexpanded.entries) {
		unexpanded = json_object();
		set_count(unexpanded, "addresses", summary->unexpanded.addresses);
		set_count(unexpanded, "entries", summary->unexpanded.entries);
		set_count(unexpanded, "count", summary->unexpanded.count);
		set_count(unexpanded, "branches", summary->unexpanded.branches);
	}
	set_executed(object, &summary->executed);
	json_object_set_new(object, "functions", functions);
	json_object_set_new(object, "agreement",
			    summary->agreement < 0 ? json_null() :
						     share_to_json(summary->agreement));
	json_object_set_new(object, "unexpanded", unexpanded);
	return object;
}

static json_t *function_to_json(const struct function_summary *summary)
{
	g_autofree char *address = g_strdup_printf("0x%" PRIx64, summary->address);
	g_autofree char *name = demangle(summary->symbol);
	json_t *object = json_pack("{s:o, s:o, s:s}", "name", json_text(name), "symbol",
				   json_text(summary->symbol), "address", address);

	json_object_update_new(object, binary_identity(summary->binary));
	set_count(object, "instructions", summary->instructions);
	set_count(object, "samples", summary->samples);
	return object;
}

static json_t *activity_to_json(const struct histogram *activity)
{
	double buckets[SUMMARY_ACTIVITY_BUCKETS];
	json_t *bytes;

	if (!activity->until)
		return json_null();
	bytes = json_array();
	histogram_divide(activity, buckets, ARRAY_SIZE(buckets));
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		json_array_append_new(bytes, json_count(llround(buckets[i])));
	return json_pack("{s:o, s:o, s:o}", "from_ns", json_count(activity->from), "until_ns",
			 json_count(activity->until), "trace_bytes", bytes);
}

static void set_overview(json_t *object, const struct summary *summary)
{
	static const char *const verdicts[] = {
		[CHECKSUMS_NONE] = "none",
		[CHECKSUMS_OK] = "ok",
		[CHECKSUMS_DAMAGED] = "damaged",
	};
	const struct totals *totals = &summary->sum->totals;
	json_t *triggers = json_object(), *decoders = json_object(), *threads = json_object();

	for (int i = 0; i < __PROFCOLLECT_TRIGGER_COUNT; i++)
		set_count(triggers, trigger_name(i), totals->windows_by_trigger[i]);
	set_count(decoders, "fast", totals->value[TOTAL_FAST_BYTES]);
	set_count(decoders, "opencsd", totals->value[TOTAL_OPENCSD_BYTES]);
	set_count(threads, "total", summary->nr_threads);
	set_count(threads, "with_process", summary->nr_known_threads);

	set_count(object, "inputs", summary->nr_inputs);
	set_count(object, "skipped_inputs", summary->nr_skipped);
	set_count(object, "profiles", summary->nr_profiles);
	json_object_set_new(object, "checksums", json_string(verdicts[summary->checksums]));
	set_count(object, "windows", totals->value[TOTAL_WINDOWS]);
	json_object_set_new(object, "windows_by_trigger", triggers);
	set_count(object, "duration_ns", totals->value[TOTAL_DURATION_NS]);
	set_count(object, "untraced_ns", totals->value[TOTAL_UNTRACED_NS]);
	json_object_set_new(object, "activity", activity_to_json(&summary->activity));
	json_object_set_new(object, "threads", threads);
	set_count(object, "trace_bytes", totals->value[TOTAL_TRACE_BYTES]);
	json_object_set_new(object, "traced_share", share_to_json(totals_traced_share(totals)));
	json_object_set_new(object, "decoder_bytes", decoders);
	set_count(object, "atoms", totals->value[TOTAL_ATOMS]);
}

void summary_print_json(const struct summary *summary)
{
	json_t *lost = json_object(), *advice = json_object();
	json_t *binaries = json_array(), *functions = json_array();
	g_autoptr(json_t) object = json_object();

	for (int loss = 0; loss < NR_LOSSES; loss++) {
		set_count(lost, loss_name(loss), summary->sum->totals.lost[loss]);
		if (summary->sum->totals.lost[loss])
			json_object_set_new(advice, loss_name(loss),
					    json_string(loss_advice(loss)));
	}
	for (guint i = 0; i < summary->ranking.binaries->len; i++)
		json_array_append_new(binaries,
				      binary_to_json(&g_array_index(summary->ranking.binaries,
								    struct binary_summary, i)));
	for (guint i = 0; i < summary->ranking.functions->len; i++)
		json_array_append_new(functions,
				      function_to_json(&g_array_index(summary->ranking.functions,
								      struct function_summary, i)));

	set_overview(object, summary);
	set_executed(object, &summary->executed);
	json_object_set_new(object, "lost", lost);
	json_object_set_new(object, "advice", advice);
	json_object_set_new(object, "binaries", binaries);
	json_object_set_new(object, "functions", functions);
	json_print(object);
}
