// SPDX-License-Identifier: GPL-2.0
// more board:
/*
 * Checks the model of the trace hardware with the kernel's drivers and stock perf, because all the
 * other tests rely on the model.
 */
#include "harness.h"
#include "stock_perf.h"

#define SINK DEVICES "/tmc_etr0"
#define UNIT DEVICES "/etm1"

TEST(user_counts_are_exact)
{
	const char *branches;

	hide_kernel_symbols();
	branches = perf_trace_known(1, words("-e cs_etm//u --per-thread"));
	assert_known_counts(branches);
	/* The loop was interrupted. It is one basic block, so that happened only at its start. */
	EXPECT_TRUE(g_regex_match_simple("tr strt.* spin\\+0x0$", branches, G_REGEX_MULTILINE, 0));
	EXPECT_FALSE(g_regex_match_simple(" spin\\+0x[^0]", branches, 0, 0));
	EXPECT_FALSE(g_regex_match_simple(" ffff[0-9a-f]{12} ", branches, 0, 0));
}

/* Having perf dump every packet is slow under emulation, so these cases get a longer timeout. */
#define DUMP_TIMEOUT 400

FIXTURE(dump){};

FIXTURE_SETUP(dump)
{
}

FIXTURE_TEARDOWN(dump)
{
}

TEST_F_TIMEOUT(dump, timestamps_and_branch_broadcast_change_no_count, DUMP_TIMEOUT)
{
	const char *packets;

	hide_kernel_symbols();
	assert_known_counts(
		perf_trace_known(0, words("-e cs_etm/branch_broadcast,timestamp=1,contextid/u")));
	packets = perf_dump_packets();
	EXPECT_LT(0, count_occurrences(packets, "I_TIMESTAMP"));
	EXPECT_LT(0, count_occurrences(packets, "CID="));
}

/* Returns the distinct packet names in @dump, sorted, one on each line. */
static const char *packet_kinds(const char *dump)
{
	g_autoptr(GTree) names = g_tree_new_full((void *)strcmp, NULL, g_free, NULL);
	GString *list = g_string_new(NULL);

	for (const char *at = dump; (at = strstr(at, "I_")); at++) {
		if (at > dump && (g_ascii_isalnum(at[-1]) || at[-1] == '_'))
			continue;
		g_tree_insert(names, g_strndup(at, strspn(at, G_CSET_A_2_Z G_CSET_DIGITS "_")),
			      NULL);
	}
	for (GTreeNode *node = g_tree_node_first(names); node; node = g_tree_node_next(node))
		g_string_append_printf(list, "%s\n", (char *)g_tree_node_key(node));
	return list->str;
}

TEST_F_TIMEOUT(dump, kernel_trace_has_the_same_packet_kinds_as_real_hardware, DUMP_TIMEOUT)
{
	/* Every kind in a Juno board's traces, except overflows, which need --overflows. */
	static const char kinds[] = "I_ADDR_CTXT_L_64IS0\n"
				    "I_ADDR_L_32IS0\n"
				    "I_ADDR_L_64IS0\n"
				    "I_ADDR_MATCH\n"
				    "I_ADDR_S_IS0\n"
				    "I_ASYNC\n"
				    "I_ATOM_F1\n"
				    "I_ATOM_F2\n"
				    "I_ATOM_F3\n"
				    "I_ATOM_F4\n"
				    "I_ATOM_F5\n"
				    "I_ATOM_F6\n"
				    "I_EXCEPT\n"
				    "I_EXCEPT_RTN\n"
				    "I_TRACE_INFO\n"
				    "I_TRACE_ON\n";
	const char *branches;

	if (has_debug_kernel())
		SKIP(return, "emulated perf is too slow to decode the trace of a KASAN kernel");
	/* Without context IDs, newer versions of perf treat all EL1 code as a VM's kernel. */
	branches = perf_trace_known(0, words("-e cs_etm/contextid/ --per-thread"));
	assert_known_counts(branches);
	EXPECT_EQ(branches_to(branches, "__arm64_sys_getpid"), KNOWN_SYSCALL);
	EXPECT_EQ(branches_to(branches, "do_emulate_mrs"), KNOWN_TRAP);
	EXPECT_STREQ(packet_kinds(perf_dump_packets()), kinds);
}

static const char *trace_with_filter(const char *filter)
{
	hide_kernel_symbols();
	return perf_trace_known(0, args("-e", "cs_etm//u", "--per-thread", "--filter", filter));
}

TEST(address_range_selects_one_function)
{
	const char *branches = trace_with_filter("filter odd @ " PROGRAMS "/known");

	EXPECT_EQ(branches_to(branches, "odd"), KNOWN_ODD);
	EXPECT_EQ(branches_to(branches, "even"), 0);
	EXPECT_EQ(branches_to(branches, "spin"), 0);
}

TEST(start_and_stop_addresses_limit_the_trace)
{
	const char *branches =
		trace_with_filter("start odd @ " PROGRAMS "/known, stop even @ " PROGRAMS "/known");

	EXPECT_EQ(branches_to(branches, "odd"), KNOWN_ODD);
	EXPECT_EQ(branches_to(branches, "even"), KNOWN_EVEN / 2);
	EXPECT_EQ(branches_to(branches, "spin"), 0);
}

FIXTURE(sysfs){};

FIXTURE_SETUP(sysfs)
{
	write_file(UNIT "/reset", "1");
	write_file(SINK "/enable_sink", "1");
}

FIXTURE_TEARDOWN(sysfs)
{
	write_file(UNIT "/enable_source", "0");
	write_file(UNIT "/reset", "1");
	write_file(SINK "/enable_sink", "0");
	write_file(SINK "/buffer_size", "0x100000");
}

/* Empties the sink, and returns how many bytes it held. */
static size_t read_sink(void)
{
	g_autofree char *data = NULL;
	size_t size;

	if (!g_file_get_contents("/dev/tmc_etr0", &data, &size, NULL))
		fail_case("cannot read /dev/tmc_etr0");
	return size;
}

TEST_F(sysfs, full_buffer_wraps)
{
	write_file(SINK "/buffer_size", "8192");
	write_file(UNIT "/mode", "0x8000000");
	write_file(UNIT "/enable_source", "1");
	run_ok("taskset", "-c", "1", "known");
	/* Bit 0 of the status says that the write pointer has passed the end. */
	EXPECT_STREQ(read_file(SINK "/mgmt/sts"), "0x1");
	EXPECT_EQ(read_sink(), 8192);
}

/* A trace unit answers a flush with a timestamp, so even an idle unit then produces one frame. */
TEST_F(sysfs, sink_flushes_its_trace_units)
{
	/* Enable timestamps, and trace only the code of "known". */
	write_file(UNIT "/mode", "0x8000800");
	write_file(UNIT "/addr_range", "0x400000 0x402000");
	write_file(UNIT "/enable_source", "1");
	run_ok("taskset", "-c", "1", "known");
	EXPECT_GT(read_sink(), 1000);
	EXPECT_EQ(read_sink(), 16);
}

TEST_HARNESS_MAIN
