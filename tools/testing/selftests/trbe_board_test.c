// SPDX-License-Identifier: GPL-2.0
// more board: --trbe
// more board: --trbe --el2
// slow board: --trbe --sinks 1 --cpus 9
/* Checks the model of Armv9's ETE and TRBE with the kernel's drivers and stock perf. */
#include "board_options.h"
#include "harness.h"
#include "stock_perf.h"

#define FRECPS 0x4e20fc01 /* as in the loop of "known" */
#define WFE 0xd503205f

static unsigned int last_cpu(void)
{
	return board_cpus() - 1;
}

static u64 read_unit(const char *attribute)
{
	return read_u64(argf(DEVICES "/ete%u/%s", last_cpu(), attribute));
}

/* The values are those of ETE_0_s1.ini in OpenCSD's snapshot q_elem. */
TEST(registers_match_the_snapshots)
{
	EXPECT_EQ(read_unit("mgmt/trcdevarch"), 0x47705a13);
	EXPECT_EQ(read_unit("trcidr/trcidr0"), 0x2801cea1);
	EXPECT_EQ(read_unit("trcidr/trcidr1"), 0x4100fff0);
	EXPECT_EQ(read_unit("trcidr/trcidr2"), 0xd0001088);
	EXPECT_EQ(read_unit("trcidr/trcidr8"), 0);
	/* Reading a register that the model lacks would make the kernel panic. */
	run_ok("cat", matches(argf(DEVICES "/ete%u/mgmt/*", last_cpu())),
	       matches(DEVICES "/ete0/trcidr/*"));
	EXPECT_STREQ(read_file(argf(DEVICES "/trbe%u/align", last_cpu())), "40");
}

/* Makes the command "known" run a copy of that program which has a WFE inside its loop. */
static void add_wait_to_known(void)
{
	g_autofree char *program = NULL;
	char *first;
	size_t size;

	if (!g_file_get_contents(PROGRAMS "/known", &program, &size, NULL))
		fail_case("cannot read " PROGRAMS "/known");
	first = memmem(program, size, &(u32){ FRECPS }, sizeof(u32));
	if (!first)
		fail_case(PROGRAMS "/known has no FRECPS instruction");
	memcpy(first + sizeof(u32), &(u32){ WFE }, sizeof(u32));
	create_file("known", program, size);
	g_setenv("PATH", argf(".:%s", g_getenv("PATH")), true);
}

/* TRCIDR2 says that WFE produces an atom, so the counts would be wrong without that atom. */
TEST(user_counts_are_exact)
{
	const char *packets;

	hide_kernel_symbols();
	add_wait_to_known();
	assert_known_counts(
		perf_trace_known(last_cpu(), words("-e cs_etm/contextid/u --per-thread")));
	/* Bits 15 and 0 are RES1. The driver adds VMID tracing at EL2, and context IDs at EL1. */
	EXPECT_EQ(read_unit("mgmt/trcconfig"), board_has("--el2") ? 0x8081 : 0x8041);

	packets = perf_dump_packets();
	/* The trace has no frames. TRFCR hides the kernel, even the addresses of its vectors. */
	assert_contains(packets, "flags: 0x100 ");
	assert_contains(packets, "I_EXCEPT ");
	EXPECT_EQ(count_occurrences(packets, "Addr=0xFFFF"), 0);

	if (board_has("--sinks 1"))
		assert_known_counts(
			perf_trace_known(last_cpu(), words("-e cs_etm/@tmc_etr0/u --per-thread")));
}

static u64 count_interrupts(void)
{
	const char *name = strstr(read_file("/proc/interrupts"), "arm_trbe");
	char *at = (char *)name;
	u64 total = 0;

	if (!name)
		fail_case("/proc/interrupts has no line for the TRBEs");
	while (*at != ':')
		at--;
	at++;
	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		total += strtoull(at, &at, 10);
	return total;
}

/* The driver ends the buffer at the point where perf wants to be woken, which is half way. */
TEST(full_buffer_interrupts_and_loses_trace)
{
	u64 before = count_interrupts();
	const char *branches;

	hide_kernel_symbols();
	branches = perf_trace_known(last_cpu(),
				    words("-e cs_etm/branch_broadcast/u --per-thread -m,32K"));
	EXPECT_GT(count_interrupts(), before);
	/* The driver sets the collision flag only if the TRBE stopped at the buffer's limit. */
	assert_contains(run_ok("perf", "script", "-i", "perf.data", "-D", "--no-itrace"),
			"flags: 0x108 ");
	EXPECT_GT(branches_to(branches, "even"), 0);
	EXPECT_LT(branches_to(branches, "even") + branches_to(branches, "spin"),
		  KNOWN_EVEN + KNOWN_SPIN);
}

TEST_HARNESS_MAIN
