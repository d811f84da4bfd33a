// SPDX-License-Identifier: GPL-2.0
/* Everything else is judged on the board, so the board is judged by the drivers and by perf. */
#include "harness.h"
#include "stock_perf.h"

#define DEVICES "/sys/bus/coresight/devices"

TEST(user_counts_are_exact)
{
	const char *branches = perf_trace_known(1, "-e cs_etm//u --per-thread");

	expect_known_counts(branches);
	/* The loop was interrupted, and, being one block, only at its start. */
	EXPECT_TRUE(g_regex_match_simple("tr strt.* spin\\+0x0$", branches, G_REGEX_MULTILINE, 0));
	EXPECT_FALSE(g_regex_match_simple(" spin\\+0x[^0]", branches, 0, 0));
	EXPECT_FALSE(g_regex_match_simple(" ffff[0-9a-f]{12} ", branches, 0, 0));
}

TEST(timestamps_and_branch_broadcast_change_no_count)
{
	const char *packets;

	expect_known_counts(
		perf_trace_known(0, "-e cs_etm/branch_broadcast,timestamp=1,contextid/u"));
	packets = shell_ok("perf script -D --itrace=e | grep -e I_TIMESTAMP -e CID=");
	expect_contains(packets, "I_TIMESTAMP");
	expect_contains(packets, "CID=");
}

TEST(kernel_is_traced_in_the_packets_of_real_hardware)
{
	/* All that a Juno board's traces hold, but for overflows, which are an option. */
	static const char *const kinds[] = {
		"I_ADDR_CTXT_L_64IS0\n",
		"I_ADDR_L_32IS0\n",
		"I_ADDR_L_64IS0\n",
		"I_ADDR_MATCH\n",
		"I_ADDR_S_IS0\n",
		"I_ASYNC\n",
		"I_ATOM_F1\n",
		"I_ATOM_F2\n",
		"I_ATOM_F3\n",
		"I_ATOM_F4\n",
		"I_ATOM_F5\n",
		"I_ATOM_F6\n",
		"I_EXCEPT\n",
		"I_EXCEPT_RTN\n",
		"I_TRACE_INFO\n",
		"I_TRACE_ON\n",
		NULL,
	};
	const char *branches, *packets;

	if (has_debug_kernel())
		SKIP(return,
			   "perf is too slow, under emulation, for the trace of a kernel with KASAN");
	/* Without context IDs, a newer perf takes all that runs at EL1 for a guest's kernel. */
	branches = perf_trace_known(0, "-e cs_etm/contextid/ --per-thread");
	expect_known_counts(branches);
	EXPECT_EQ(arrivals(branches, "__arm64_sys_getpid"), KNOWN_SYSCALL);
	EXPECT_EQ(arrivals(branches, "do_emulate_mrs"), KNOWN_TRAP);

	packets =
		shell_ok("perf script -D --itrace=e | grep -ow 'I_[A-Z0-9_]*' | LC_ALL=C sort -u");
	EXPECT_STREQ(packets, g_strjoinv("", (char **)kinds));
}

TEST(address_range_selects_one_function)
{
	const char *branches = perf_trace_known(
		0, "-e cs_etm//u --per-thread --filter 'filter odd @ " PROGRAMS "/known'");

	EXPECT_EQ(arrivals(branches, "odd"), KNOWN_ODD);
	EXPECT_EQ(arrivals(branches, "even"), 0);
	EXPECT_EQ(arrivals(branches, "spin"), 0);
}

TEST(start_and_stop_points_bracket_the_trace)
{
	const char *branches = perf_trace_known(
		0, "-e cs_etm//u --per-thread --filter 'start odd @ " PROGRAMS "/known, "
		   "stop even @ " PROGRAMS "/known'");

	EXPECT_EQ(arrivals(branches, "odd"), KNOWN_ODD);
	EXPECT_EQ(arrivals(branches, "even"), KNOWN_EVEN / 2);
	EXPECT_EQ(arrivals(branches, "spin"), 0);
}

FIXTURE(sysfs){};

FIXTURE_SETUP(sysfs)
{
	shell_ok("cd " DEVICES " && echo 1 > etm1/reset && echo 1 > tmc_etr0/enable_sink");
}

FIXTURE_TEARDOWN(sysfs)
{
	shell_ok("cd " DEVICES " && echo 0 > etm1/enable_source && echo 1 > etm1/reset && "
		 "echo 0 > tmc_etr0/enable_sink && echo 0x100000 > tmc_etr0/buffer_size");
}

static unsigned long read_sink(void)
{
	return strtoul(shell_ok("wc -c < /dev/tmc_etr0"), NULL, 10);
}

TEST_F(sysfs, buffer_wraps)
{
	shell_ok("cd " DEVICES " && echo 8192 > tmc_etr0/buffer_size && "
		 "echo 0x8000000 > etm1/mode && echo 1 > etm1/enable_source && taskset -c 1 known");
	/* Bit 0 of the status says that the write pointer has passed the end. */
	EXPECT_STREQ(shell_ok("cat " DEVICES "/tmc_etr0/mgmt/sts"), "0x1\n");
	EXPECT_EQ(read_sink(), 8192);
}

/* A trace unit answers a flush with a timestamp, which shows when it has nothing else to say. */
TEST_F(sysfs, sink_flushes_its_sources)
{
	/* Timestamps, and no code but that of known. */
	shell_ok("cd " DEVICES "/etm1 && echo 0x8000800 > mode && "
		 "echo 0x400000 0x402000 > addr_range && echo 1 > enable_source && "
		 "taskset -c 1 known");
	EXPECT_GT(read_sink(), 1000);
	EXPECT_EQ(read_sink(), 16);
}

TEST_HARNESS_MAIN
