// SPDX-License-Identifier: GPL-2.0
// board: --cpus 4 --sinks 2 --links --scatter-gather --el2 --no-etm 1 --locked-etm 2 --quirks
// slow board: --trbe --quirks
// slow board: --trbe --sinks 1 --quirks
/* Tests the module with the names that vendors' kernels give to CoreSight devices. */
#include "board_options.h"
#include "harness.h"
#include "long_window.h"

#define ETE_DEVARCH "0x47705a13"

static void rename_devices(void)
{
	run_ok("insmod", QUIRKS, "rename=1");
}

TEST(renamed_devices_give_exact_counts)
{
	rename_devices();
	open_window("flush_period=0");
	run_ok(on_cpu(0), "counted", "work", "900");
	run_ok(on_cpu(board_cpus() - 1), "counted", "work", "90");
	EXPECT_EQ(990, nr_rounds(end_window(), "counted"));
	/* Without this register, OpenCSD would take an ETE for an ETMv4. */
	EXPECT_EQ(board_has("--trbe"),
		  !!strstr(run_ok(CTL, "inject", "--dump", only_file(TRACES)), ETE_DEVARCH));
}

TEST(sinks_knob_takes_a_vendors_name)
{
	const char *sink;

	rename_devices();
	load_module(NO_TRIGGERS " sampling_period=10");
	sink = json_field_text(status_of_cpu(0), "sink");
	assert_contains(sink, "coresight-");
	set_knob("sinks", argf("other,%s", g_ascii_strup(sink, -1)));
	EXPECT_STREQ(argf("other,%s", sink), get_knob("sinks"));
	EXPECT_EQ(board_has("--sinks 1") ? BIT(0) | BIT(1) : BIT(0), cpus_of_next_window());

	set_knob("sinks", "trbe");
	EXPECT_EQ(board_has("--trbe"), json_is_true(json_object_get(status_of_cpu(0), "traced")));
}

TEST_HARNESS_MAIN
