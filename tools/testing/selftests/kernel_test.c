// SPDX-License-Identifier: GPL-2.0
// slow board: --quirks
// slow board: --quirks --trbe
/* Tests trace of the kernel and its modules. */
#include "board_options.h"
#include "harness.h"

#define MARKER "/usr/local/lib/board/marker.ko"
#define CALLS "/sys/module/marker/parameters/calls"
#define KEY "/sys/module/marker/parameters/key"
#define WHOLE NO_TRIGGERS " sink_buffer_size=32M ring_limit=256M"
#define RECORD CTL, "record", "-o", "trace", "--scope"
#define KERNEL "[kernel.kallsyms]"

static u64 query(const char *input, const char *sql)
{
	return strtoull(last_line(run_ok(CTL, "query", "--csv", matches(input), sql)), NULL, 10);
}

static u64 address_of(const char *input, const char *function)
{
	return query(input, argf("SELECT address FROM functions WHERE name = '%s'", function));
}

/* An interrupt can cut a range in two, but only the first part starts at the function. */
static u64 nr_calls(const char *input, const char *function)
{
	return query(input,
		     argf("SELECT sum(count) FROM ranges r JOIN functions f "
			  "ON f.id = function_id WHERE f.name = '%s' AND r.first = f.address",
			  function));
}

static u64 loss(const char *input, const char *cause)
{
	return summary_loss(run_json(CTL, "summary", "--json", matches(input)), cause);
}

#define EXPECT_SYSTEM_CALLS(input, count)                                      \
	do {                                                                   \
		EXPECT_EQ(count, nr_calls(input, "__arm64_sys_getpgid"));      \
		EXPECT_EQ(2 * (count), nr_calls(input, "__arm64_sys_getsid")); \
		EXPECT_EQ(3 * (count), nr_calls(input, "__arm64_sys_umask"));  \
	} while (0)

TEST(recording_has_exact_calls_of_the_kernel_and_a_module)
{
	load_module(WHOLE);
	run_ok("insmod", MARKER);
	run_ok(RECORD, "all", "--", "sh", "-c", "echo 700 > " CALLS "; exec syscalls 100");
	EXPECT_SYSTEM_CALLS("trace", 100);
	EXPECT_EQ(700, nr_calls("trace", "marker_off"));
	EXPECT_EQ(1, nr_calls("trace", "main"));
	EXPECT_EQ(0, loss("trace", "inconsistent"));

	/* The module has copied the code by now, so the next window has to carry this patch. */
	write_file(KEY, "1");
	run_ok(RECORD, "kernel", "--", "sh", "-c", "echo 300 > " CALLS "; exec syscalls 50");
	EXPECT_SYSTEM_CALLS("trace", 50);
	EXPECT_EQ(300, nr_calls("trace", "marker_on"));
	EXPECT_EQ(0, nr_calls("trace", "marker_off"));
	EXPECT_EQ(0, nr_calls("trace", "main"));
	run_ok("rmmod", "marker");
}

TEST(code_that_changes_in_a_window_gives_no_wrong_count)
{
	load_module(WHOLE);
	run_ok("insmod", MARKER);
	/* The code is the same at the end as at the start. */
	run_ok(RECORD, "all", "--file-write-period", "600s", "--", "sh", "-c",
	       "echo 1 > " KEY "; echo 300 > " CALLS "; echo 0 > " KEY "; exec syscalls 100");
	EXPECT_EQ(0, nr_calls("trace", "marker_off"));
	EXPECT_GE(300, nr_calls("trace", "marker_on"));
	EXPECT_LE(300, loss("trace", "ambiguous"));
	EXPECT_EQ(0, loss("trace", "inconsistent"));
	EXPECT_SYSTEM_CALLS("trace", 100);

	/* Each module is likely to get the address of the one before. The pause lets a copy pass. */
	run_ok(RECORD, "all", "--", "sh", "-c",
	       "rmmod marker; insmod " QUIRKS "; rmmod quirks; insmod " MARKER "; sleep 3; "
	       "echo 200 > " CALLS "; sleep 3; rmmod marker; exec syscalls 100");
	EXPECT_EQ(200, nr_calls("trace", "marker_off"));
	EXPECT_EQ(0, nr_calls("trace", "marker_on"));
	EXPECT_EQ(0, loss("trace", "inconsistent"));
	EXPECT_SYSTEM_CALLS("trace", 100);
}

TEST(report_has_link_time_counts_and_no_code)
{
	const char *report;
	u64 address;

	load_module(WHOLE " trace_scope=all flush_period=0 sampling_period=600000");
	run_ok(CTL, "filter", "/syscalls$");
	set_knob("exec_trace_freq", "100");
	run_ok("syscalls", "100");
	end_exec_window();
	run_ok(CTL, "drain");
	EXPECT_SYSTEM_CALLS(TRACES, 100);
	TH_LOG("the window has %" PRIu64 " bytes", file_size(only_file(TRACES)));
	EXPECT_GT(2 << 20, file_size(only_file(TRACES)));
	address = address_of(TRACES, "__arm64_sys_getsid");

	report = make_report();
	EXPECT_GT(1 << 20, file_size(report));
	EXPECT_EQ(200, query(report, argf("SELECT sum(count) FROM ranges WHERE first = %" PRId64,
					  (s64)address)));
	/* A module is linked at 0, and vmlinux fits in the first half of a 128 MiB block. */
	EXPECT_EQ(0, query(report,
			   "SELECT count(*) FROM branches JOIN binaries b ON b.id = binary_id "
			   "WHERE (path LIKE '%.ko' AND target >> 26) OR (path = '" KERNEL "' "
			   "AND target AND (target >> 26 & 1 OR target >> 26 != source >> 26))"));
}

TEST(own_copying_is_left_out)
{
	struct job *workload = start_gzip();

	load_module(WHOLE);
	run_ok(RECORD, "all", "--duration", "2s");
	finish_job(workload, SIGKILL);
	EXPECT_GT(query("trace", "SELECT sum(instructions) / 100 FROM functions"),
		  query("trace", "SELECT sum(f.instructions) FROM functions f JOIN binaries b "
				 "ON b.id = binary_id WHERE path NOT LIKE '/%' AND "
				 "(f.name LIKE 'LZ4%' OR f.name = 'pc_deformat')"));
}

TEST_HARNESS_MAIN
