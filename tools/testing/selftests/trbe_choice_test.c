// SPDX-License-Identifier: GPL-2.0
// slow board: --trbe --sinks 1
// slow board: --trbe --append kpti=1
// slow board: --trbe --midr 0x410fd460
// slow board: --trbe-problem owned
// slow board: --trbe-problem unlisted
// slow board: --trbe-problem absent
// slow board: --trbe --no-drivers
// slow board: --trbe --append isolcpus=1
/* Tests when the module does not use TRBE, and that it says why. */
#include "board_options.h"
#include "harness.h"
#include "long_window.h"

static const struct {
	const char *option;
	const char *reason;
	const char *advice;
} refusals[] = {
	{ "--append kpti=1", "does not work with KPTI", "boot with kpti=0" },
	{ "--midr 0x410fd460", "erratum 1902691", "use an ETR" },
	{ "--trbe-problem owned", "owned by the firmware or a hypervisor", "use firmware that" },
	{ "--trbe-problem unlisted", "not described by the firmware", "to the device tree" },
	{ "--trbe-problem absent", "has no TRBE or a hypervisor hides it", "modprobe -a" },
	{ "--no-drivers", "has not been probed", "modprobe coresight-trbe" },
};

static void expect_refusal(struct __test_metadata *_metadata)
{
	struct outcome outcome = run(CTL, "doctor");
	size_t i = 0;

	while (!board_has(refusals[i].option)) {
		ASSERT_LT(++i, ARRAY_SIZE(refusals));
	}
	EXPECT_EQ(1, outcome.status);
	assert_contains(outcome.out, refusals[i].reason);
	assert_contains(outcome.out, refusals[i].advice);
	EXPECT_STREQ("sampling", json_field_text(run_json(CTL, "status", "--json"), "provider"));
}

static void expect_etr_unless_told_otherwise(struct __test_metadata *_metadata)
{
	EXPECT_STREQ("tmc_etr0", json_field_text(status_of_cpu(1), "sink"));
	assert_contains(run_ok(CTL, "doctor"), "ok    a test capture decodes");
	/* A start-up script has given the ETR to some other source of trace. */
	write_file(DEVICES "/tmc_etr0/enable_sink", "1");
	EXPECT_EQ(BIT(0) | BIT(1), cpus_of_next_window());
	EXPECT_STREQ("trbe1", json_field_text(status_of_cpu(1), "sink"));
	write_file(DEVICES "/tmc_etr0/enable_sink", "0");
	set_knob("sinks", "trbe");
	EXPECT_STREQ("trbe1", json_field_text(status_of_cpu(1), "sink"));
	assert_contains(run_ok(CTL, "doctor"), "ok    a test capture decodes");
}

static void expect_isolated_cpu_only_on_request(struct __test_metadata *_metadata)
{
	assert_contains(json_field_text(status_of_cpu(1), "reason"), "isolated");
	set_knob("cpus", "0-1");
	EXPECT_STREQ("trbe1", json_field_text(status_of_cpu(1), "sink"));
}

TEST(module_chooses_the_right_sink_or_says_why_there_is_none)
{
	if (board_has("--no-drivers"))
		run_ok("modprobe", "coresight-etm4x");
	load_module(NO_TRIGGERS);
	if (board_has("--sinks 1"))
		expect_etr_unless_told_otherwise(_metadata);
	else if (board_has("--append isolcpus=1"))
		expect_isolated_cpu_only_on_request(_metadata);
	else
		expect_refusal(_metadata);
}

TEST_HARNESS_MAIN
