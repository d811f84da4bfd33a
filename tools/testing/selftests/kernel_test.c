// SPDX-License-Identifier: GPL-2.0
// slow board: --quirks
// slow board: --quirks --trbe
/* Tests trace of the kernel and its modules. */
#include "board_options.h"
#include "decode/packets.h"
#include "harness.h"
#include "input/input.h"

#define BOARD_MODULES "/usr/local/lib/board"
#define MARKER BOARD_MODULES "/marker.ko"
#define CALLS "/sys/module/marker/parameters/calls"
#define KEY "/sys/module/marker/parameters/key"
#define WHOLE NO_TRIGGERS " sink_buffer_size=32M ring_limit=256M"
#define RECORD CTL, "record", "-o", "trace", "--scope"
#define KERNEL "[kernel.kallsyms]"
#define SLOWER_THAN_ITS_TRACE "with KASAN, each copy makes more trace than it takes"

static u64 query(const char *input, const char *sql)
{
	return strtoull(last_line(run_ok(CTL, "query", "--csv", matches(input), sql)), NULL, 10);
}

static u64 address_of(const char *input, const char *function)
{
	return query(input, argf("SELECT address FROM functions WHERE name = '%s'", function));
}

/* An interrupt can cut a range in two, but only the first part starts at the function. */
static const char *calls_of(const char *function)
{
	return argf("SELECT sum(count) FROM ranges r JOIN functions f "
		    "ON f.id = function_id WHERE f.name = '%s' AND r.first = f.address",
		    function);
}

static u64 nr_calls(const char *input, const char *function)
{
	return query(input, calls_of(function));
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

struct copies {
	u64 latest; /* the time of the latest chunk */
	int nr_without_gap;
	int nr_synchronised; /* of those */
};

static int count_copy(void *context, const struct chunk *chunk)
{
	struct copies *copies = context;

	if (!chunk->gap && chunk->from != copies->latest) {
		copies->nr_without_gap++;
		copies->nr_synchronised += chunk->size >= sizeof(sync_packet) &&
					   !memcmp(chunk->data, sync_packet, sizeof(sync_packet));
	}
	copies->latest = chunk->from;
	return 0;
}

static int count_copies(void *copies, struct capture *capture)
{
	int err = 0;

	for (size_t i = 0; !err && i < capture->nr_streams; i++)
		err = capture->read_stream(capture, i, count_copy, copies, &capture->totals);
	capture->free(capture);
	return err;
}

/* The kernel runs during an exec cut, so a trace unit that does not restart has lost packets. */
TEST(exec_cut_loses_no_packets_of_the_kernel)
{
	struct copies copies = {};

	if (board_has("--trbe"))
		SKIP(return, "every copy of a TRBE begins with a gap");
	load_module(WHOLE);
	run_ok(RECORD, "kernel", "--", "sleep", "0.1");
	ASSERT_EQ(0, input_read("trace", &(struct input_reader){ .capture = count_copies,
								 .context = &copies }));
	EXPECT_LT(0, copies.nr_without_gap);
	EXPECT_EQ(copies.nr_without_gap, copies.nr_synchronised);
}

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
	run_ok("rmmod", "marker");
}

/* Each module is likely to get the address of the one before. */
TEST(module_that_comes_and_goes_between_copies_gives_no_wrong_count)
{
	load_module(WHOLE);
	run_ok("insmod", MARKER);
	run_ok(RECORD, "all", "--file-write-period", "600s", "--", "sh", "-c",
	       "syscalls 100 " CALLS "; rmmod marker; insmod " QUIRKS "; rmmod quirks");
	EXPECT_GE(100, nr_calls("trace", "marker_off"));
	EXPECT_EQ(0, nr_calls("trace", "marker_on"));
	EXPECT_EQ(0, loss("trace", "inconsistent"));
	EXPECT_SYSTEM_CALLS("trace", 100);
}

TEST(module_is_exact_while_it_stays_for_a_whole_copy)
{
	if (has_debug_kernel())
		SKIP(return, SLOWER_THAN_ITS_TRACE);
	load_module(WHOLE);
	run_ok("insmod", MARKER);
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
	run_ok("insmod", MARKER);
	run_ok(CTL, "filter", "/syscalls$");
	set_knob("exec_trace_freq", "100");
	run_ok("syscalls", "100", CALLS);
	end_exec_window();
	run_ok(CTL, "drain");
	EXPECT_SYSTEM_CALLS(TRACES, 100);
	TH_LOG("the window has %" PRIu64 " bytes", file_size(only_file(TRACES)));
	EXPECT_GT(2 << 20, file_size(only_file(TRACES)));
	address = address_of(TRACES, "__arm64_sys_getsid");

	report = make_report();
	run_ok("rmmod", "marker");
	/* A report has no names. These come from the module's file, whose static key is unpatched. */
	EXPECT_EQ(100, strtoull(last_line(run_ok(CTL, "query", "--csv", "--symdir", BOARD_MODULES,
						 report, calls_of("marker_off"))),
				NULL, 10));
	EXPECT_GT(1 << 20, file_size(report));
	EXPECT_EQ(200, query(report, argf("SELECT sum(count) FROM ranges WHERE first = %" PRId64,
					  (s64)address)));
	/* A module is linked at 0, and vmlinux fits in the first half of a 128 MiB block. */
	EXPECT_EQ(0, query(report,
			   "SELECT count(*) FROM branches JOIN binaries b ON b.id = binary_id "
			   "WHERE (path LIKE '%.ko' AND target >> 26) OR (path = '" KERNEL "' "
			   "AND target AND (target >> 26 & 1 OR target >> 26 != source >> 26))"));
}

/* Returns the instructions of the stacks that match the regular expression @pattern. */
static u64 weight_of(const char *folded, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
	g_auto(GStrv) lines = g_strsplit(folded, "\n", -1);
	u64 sum = 0;

	for (char **line = lines; *line; line++)
		if (g_regex_match(regex, *line, 0, NULL))
			sum += strtoull(strrchr(*line, ' '), NULL, 10);
	return sum;
}

static const char *stacks_of(const char *mode)
{
	run_ok(RECORD, "all", "--timestamps", "--file-write-period", "10m", "--", "nested", mode,
	       "10");
	return run_ok(CTL, "inject", "--calls", "--output", "folded", "-o", "-", "trace");
}

/* mark() has one instruction, so the weight of its stack is the number of its calls. */
TEST(stacks_go_through_the_kernel_and_back)
{
	const char *stacks;

	load_module(WHOLE);
	stacks = stacks_of("signals");
	EXPECT_EQ(10, weight_of(stacks, ";main;t_signals;t_raise;.*USR1.*USR2.;t_handler;mark "));
	EXPECT_EQ(1, weight_of(stacks, ";main;t_signals;t_spin;.SIGALRM.;t_handler;mark "));
	EXPECT_LT(0, weight_of(stacks, ";main;t_signals;t_spin;.interrupt.;.*;hrtimer_interrupt "));
	EXPECT_LT(0, weight_of(stacks, ";__libc_start_main;.*;.fault.;.*;handle_mm_fault "));
	EXPECT_EQ(weight_of(stacks, ";__arm64_sys_tgkill "),
		  weight_of(stacks, ";main;t_signals;.*;.system call.;.*;__arm64_sys_tgkill "));

	/* Each of the two threads is switched out, and resumes on the other CPU, at every move. */
	stacks = stacks_of("migrate");
	EXPECT_EQ(10, weight_of(stacks, ";main;t_migrate;t_thread;t_left;t_shared;t_move;mark "));
	EXPECT_EQ(40, weight_of(stacks, ";t_thread;t_right;t_shared;t_move;mark "));
	EXPECT_LT(0, weight_of(stacks, ";t_move;.*;__arm64_sys_sched_setaffinity;.*;__switch_to "));
	EXPECT_EQ(0, weight_of(stacks, "unknown.*;(t_move|__arm64_sys_sched_setaffinity)"));
	EXPECT_LE(60,
		  strtoull(last_line(run_ok(CTL, "query", "--csv", "--calls", "trace",
					    "SELECT count(*) FROM calls WHERE "
					    "function = '[off CPU]' AND caller = '__switch_to'")),
			   NULL, 10));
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
