// SPDX-License-Identifier: GPL-2.0
// slow board: --power-down
/* Tests trace units that lose power with their idle CPU, which the firmware does not mention. */
#include "harness.h"
#include "long_window.h"

#define OS_LOCKED 0x2

static void wait_for_power_down(void)
{
	wait_until(read_u64(DEVICES "/etm1/mgmt/trcoslsr") & OS_LOCKED);
}

TEST(unit_under_the_os_lock_is_usable)
{
	wait_for_power_down();
	load_module(NO_TRIGGERS);
	EXPECT_TRUE(json_is_true(json_object_get(status_of_cpu(1), "traced")));
}

TEST(trace_continues_after_the_cpu_was_idle)
{
	open_window("provider=etm flush_period=0");
	run_ok(on_cpu(1), "counted", "work", "90", "sleep", "500", "work", "900");
	EXPECT_EQ(990, nr_rounds(end_window(), "counted"));
	EXPECT_EQ(0, get_stat("lost_unit"));
	/* Between windows, the CPU may power down again. */
	wait_for_power_down();
}

TEST_HARNESS_MAIN
