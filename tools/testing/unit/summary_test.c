// SPDX-License-Identifier: GPL-2.0
#include "analysis/histogram.h"
#include "scenario.h"

#include "support.h"

#define assert_json(expected, dir, inputs, filter) \
	assert_prints(expected "\n", CD SUMMARY "--json " inputs " | jq -c '" filter "'", dir)

static void test_json(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	assert_json("[376,700,250,250,0]", dir, "trace",
		    "[.trace_bytes, .instructions, .ranges, .taken_branches, .samples]");
	assert_json("[2,1,1,0]", dir, "trace",
		    "[.windows, (.windows_by_trigger | .exec, .periodic, .manual)]");
	assert_json("[1000000000,150000000]", dir, "trace", "[.duration_ns, .untraced_ns]");
	assert_json("[1,2,4096,0]", dir, "trace",
		    ".lost | [.sink_wraps, .ring_drops, .ring_dropped_bytes, .overflows]");
	assert_json("[4,3]", dir, "trace", ".threads | [.total, .with_process]");
	assert_json(
		"[\"01020304\",700,3,2,0.75]", dir, "trace",
		".binaries[] | [.build_id, .instructions, .functions.total, .functions.executed, .agreement]");
	assert_json("[\"spin\",600,\"tick\",100]", dir, "trace",
		    "[.functions[] | .name, .instructions]");
	assert_json("[\"spin\"]", dir, "--top 1 trace", "[.functions[].name]");
	assert_json(
		"[true,true,true]", dir, "trace",
		".activity.trace_bytes | [.[0] > .[59], .[59] > 0, .[4:56] == [range(52) | 0]]");
}

static void test_text(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);
	const char *text = shell_ok(CD SUMMARY "trace", dir);

	assert_contains(text, "Checksums     all correct\n");
	assert_contains(text, "Windows       2: 1 periodic, 1 exec\n");
	assert_contains(text, "Duration      1.00 s, of which 150.0 ms (15.0%) untraced\n");
	assert_contains(text, "|███▂   ");
	assert_contains(text, "9.50 s from 2023-11-14 22:13:21 UTC\n");
	assert_contains(text, "Threads       4, 75.0% with process information\n");
	assert_contains(text, "sink wraps: 1\n                -> raise sink_buffer_size");
	assert_contains(text, "drops from a full ring: 2\n                -> raise ring_limit");
	assert_contains(text, " 2/3  66.7% ");
	assert_contains(text, " 600  85.7%  spin  (loops)\n");
}

static void test_a_profile_keeps_the_totals(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	shell_ok(
		CD INJECT
		"-i trace --output branch-list -o profile && for input in trace profile; do " SUMMARY
		"--json $input | jq 'del(.profiles, .activity, .threads, .binaries[].agreement)' > $input.json;"
		"done && diff trace.json profile.json",
		dir);
	assert_json("[1,null]", dir, "profile", "[.profiles, .binaries[].agreement]");
	assert_json("[2,true]", dir, "profile profile", "[.profiles, .binaries[].agreement == 1]");
}

static void test_damage_shows(void **state)
{
	g_autofree char *dir = scenario_make(FLAWLESS);

	shell_ok(
		CD
		"head -c -7 trace > cut && cp trace flipped && printf X | dd of=flipped bs=1 seek=50 conv=notrunc &&" INJECT
		"-i trace --output branch-list -o - | head -c -1 > profile",
		dir);
	assert_json("[\"damaged\",300]", dir, "flipped", "[.checksums, .instructions]");
	assert_json("[\"damaged\",700]", dir, "cut", "[.checksums, .instructions]");
	assert_json("[\"damaged\",1]", dir, "trace profile", "[.checksums, .skipped_inputs]");
	assert_says(1, "profile: damaged", CD SUMMARY "profile", dir);
}

static void test_empty_fails_after_saying_what_it_can(void **state)
{
	g_autofree char *dir = scenario_make(WITHOUT_MAPS);

	assert_says(1, "no mapping holds", CD SUMMARY "trace", dir);
	assert_json("[2,0,[]]", dir, "trace", "[.windows, .instructions, .binaries]");
}

static void test_timeline_is_bounded_and_loses_nothing(void **state)
{
	struct histogram histogram = {};
	double amounts[4];

	for (u64 second = 0; second < 100000; second++)
		histogram_add(&histogram, second * NSEC_PER_SEC, (second + 1) * NSEC_PER_SEC,
			      second < 75000 ? 1 : 5);
	assert_in_range(histogram.spans.len, 1, 4096);
	histogram_divide(&histogram, amounts, ARRAY_SIZE(amounts));
	assert_in_range(amounts[0], 24900, 25100);
	assert_in_range(amounts[3], 124500, 125500);
	assert_in_range(amounts[0] + amounts[1] + amounts[2] + amounts[3], 199999, 200001);
	histogram_clear(&histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_json),
		cmocka_unit_test(test_text),
		cmocka_unit_test(test_a_profile_keeps_the_totals),
		cmocka_unit_test(test_damage_shows),
		cmocka_unit_test(test_empty_fails_after_saying_what_it_can),
		cmocka_unit_test(test_timeline_is_bounded_and_loses_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
