// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --linux 6.1
// slow board: --trbe
/* Traces workloads from exec to report, and compares the counts with known values and with perf. */
#include <elf.h>

#include "board_options.h"
#include "code_counts.h"
#include "harness.h"
#include "load/load.h"
#include "long_window.h"

#define LONG_NAME "counted-static-under-a-name-of-40-bytes."
#define LOADER "ld-linux-aarch64.so.1"

/* Records one window, which the exec of @command triggers. Returns @command's output. */
static const char *record_command(const char *parameters, const char *command)
{
	const char *out;

	load_module(argf(NO_TRIGGERS " sampling_period=600000 %s", parameters));
	run_ok(CTL, "filter", "counted|/ld-linux|/libc\\.so");
	set_knob("exec_trace_freq", "100");
	out = run_ok(words(command));
	end_exec_window();
	return out;
}

static struct profile *load_report(void)
{
	struct load_options options = { .images = images_new() };
	const char *path = make_report();
	struct profile *profile;

	if (load_profile(path, &options, &profile))
		fail_case("cannot read the report %s", path);
	return profile;
}

static const struct binary_profile *find_binary(const struct profile *profile, const char *file)
{
	g_autoptr(GPtrArray) entries = profile_sorted(profile);

	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		if (!strcmp(strrchr(entry->binary->path, '/') + 1, file))
			return entry;
	}
	return NULL;
}

/* How often the instruction at the ELF entry point ran. */
static u64 nr_launches(const struct profile *profile, const char *file)
{
	const struct binary_profile *entry = find_binary(profile, file);
	g_autofree char *elf = NULL;
	u64 count = 0;

	if (!entry || !g_file_get_contents(entry->binary->path, &elf, NULL, NULL))
		fail_case("%s is not in the profile", file);
	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		counts_for_each(range, &entry->counts[kind])
			if (range->from == ((Elf64_Ehdr *)elf)->e_entry)
				count += range->count;
	return count;
}

/* What a workload did: it called counted_work() in @file @calls times, for @rounds in total. */
struct work {
	const char *file;
	u64 calls;
	u64 rounds;
};

static void expect_exactly(struct __test_metadata *_metadata, const struct code_counts *counts,
			   const struct work *work)
{
	EXPECT_EQ(work->calls, nr_entries(counts, work->file, "counted_work"));
	EXPECT_EQ(work->rounds * 2 / 3, nr_calls(counts, work->file, "counted_hot"));
	EXPECT_EQ(work->rounds / 3, nr_calls(counts, work->file, "counted_cold"));
	EXPECT_EQ(work->rounds / 10, nr_calls(counts, work->file, "counted_indirect"));
	EXPECT_EQ(work->rounds - work->calls, nr_loop_branches(counts, work->file, "counted_loop"));
}

FIXTURE(exact){};

FIXTURE_VARIANT(exact)
{
	const char *command;
	struct work work[2];
	const char *entry_file; /* the file at whose entry point each exec starts */
	u64 execs;
	/* Replaces @command for perf, which confuses two mappings at one address in one process. */
	const char *perf_command;
	bool threaded; /* perf then needs a buffer for each CPU */
};

FIXTURE_SETUP(exact)
{
	copy_file(PROGRAMS "/counted-static", LONG_NAME);
}

FIXTURE_TEARDOWN(exact)
{
}

/* clang-format off */
FIXTURE_VARIANT_ADD(exact, static) {
	"counted-static work 900", { { "counted-static", 1, 900 } }, "counted-static", 1,
};
FIXTURE_VARIANT_ADD(exact, pie) {
	"counted work 900 work 300", { { "counted", 2, 1200 } }, LOADER, 1,
};
FIXTURE_VARIANT_ADD(exact, shared_library) {
	"counted-linked work 900", { { "libcounted.so", 1, 900 } }, LOADER, 1,
};
FIXTURE_VARIANT_ADD(exact, dlopen_then_dlclose) {
	"counted dlopen libcounted.so 900 work 300",
	{ { "libcounted.so", 1, 900 }, { "counted", 1, 300 } }, LOADER, 1,
};
FIXTURE_VARIANT_ADD(exact, threads_on_two_cpus) {
	"counted threads 900", { { "counted", 2, 1800 } }, LOADER, 1, NULL, true,
};
FIXTURE_VARIANT_ADD(exact, fork_and_exec) {
	"counted work 300 fork work 600 exec counted-linked work 1200",
	{ { "counted", 2, 900 }, { "libcounted.so", 1, 1200 } }, LOADER, 2,
};
FIXTURE_VARIANT_ADD(exact, short_run_with_a_long_name) {
	"./" LONG_NAME " work 30", { { LONG_NAME, 1, 30 } }, LONG_NAME, 1,
};
FIXTURE_VARIANT_ADD(exact, same_address_in_two_processes) {
	"twins-in-parallel.sh",
	{ { "counted-fixed", 2, 900 }, { "counted-twin", 1, 1200 } }, "counted-twin", 1,
};
FIXTURE_VARIANT_ADD(exact, same_address_across_exec) {
	"counted-fixed work 900 exec counted-twin work 1200",
	{ { "counted-fixed", 1, 900 }, { "counted-twin", 1, 1200 } }, LOADER, 2,
	"twins-in-sequence.sh",
};
/* clang-format on */

TEST_F(exact, counts_match_the_workload_and_perf)
{
	struct profile *profile;
	struct code_counts ours, by_perf;

	record_command("flush_period=0", variant->command);
	profile = load_report();
	EXPECT_EQ(0, profile->totals.lost[LOSS_COPY_GAPS] + profile->totals.lost[LOSS_SINK_WRAPS]);
	EXPECT_EQ(variant->execs, nr_launches(profile, variant->entry_file));

	ours = count_in_profile(profile);
	for (size_t i = 0; i < ARRAY_SIZE(variant->work) && variant->work[i].file; i++)
		expect_exactly(_metadata, &ours, &variant->work[i]);

	by_perf = count_with_perf(variant->threaded, variant->perf_command ?: variant->command);
	EXPECT_EQ(0, report_excess(&ours, &by_perf, "profcollect"));
	EXPECT_EQ(0, report_excess(&by_perf, &ours, "perf"));
}

#define RECORD CTL, "record", "--file-write-period", "10m", "-o", "trace"

static struct profile *load_recording(void)
{
	struct load_options options = { .images = images_new() };
	struct profile *profile;

	if (load_profile("trace", &options, &profile))
		fail_case("cannot read the recording");
	return profile;
}

TEST(record_has_all_of_a_command_and_nothing_else)
{
	struct job *bystander = start_job("launch-forever.sh");
	struct code_counts counts;
	struct profile *profile;

	load_module(NO_TRIGGERS " flush_period=0 sink_buffer_size=32M");
	run_ok(RECORD, "--",
	       words("counted-fixed work 300 fork work 600 exec counted-linked work 1200"));
	finish_job(bystander, SIGKILL);
	profile = load_recording();
	counts = count_in_profile(profile);
	expect_exactly(_metadata, &counts, &(struct work){ "counted-fixed", 2, 900 });
	expect_exactly(_metadata, &counts, &(struct work){ "libcounted.so", 1, 1200 });
	EXPECT_EQ(2, nr_launches(profile, LOADER));
	EXPECT_EQ(NULL, find_binary(profile, "busy"));
	EXPECT_EQ(NULL, find_binary(profile, CTL));
	EXPECT_EQ(0, profile->totals.lost[LOSS_UNKNOWN_THREAD]);
}

TEST(record_of_a_process_has_its_old_and_new_descendants)
{
	struct job *process, *recorder;
	struct code_counts counts;

	load_module(NO_TRIGGERS " flush_period=0 sink_buffer_size=32M");
	run_ok("mkfifo", "go");
	process = start_job(words("counted work 30 fork await go work 600 fork work 900"));
	wait_until(!run("pgrep", "-P", argf("%d", process->pid)).status);
	recorder = start_job(RECORD, "-p", argf("%d", process->pid));
	wait_until(in_state("recording"));
	run_ok("counted", "work", "3000");
	write_file("go", "");
	assert_job_succeeds(recorder, 0);
	counts = count_in_profile(load_recording());
	expect_exactly(_metadata, &counts, &(struct work){ "counted", 2, 1500 });
}

/* The workload runs long enough for interrupts to arrive in every basic block. */
TEST(interrupts_change_no_count)
{
	struct code_counts counts;

	/* The debug kernel can take longer to allocate these buffers than a launch is held. */
	open_window("flush_period=0 sink_buffer_size=32M");
	run_ok("counted", "threads", "1500000");
	end_exec_window();
	counts = count_in_profile(load_report());
	expect_exactly(_metadata, &counts, &(struct work){ "counted", 2, 3000000 });
}

static void expect_at_most(struct __test_metadata *_metadata, const struct code_counts *counts,
			   const struct work *work)
{
	EXPECT_GE(work->calls, nr_entries(counts, work->file, "counted_work"));
	EXPECT_GE(work->rounds * 2 / 3, nr_calls(counts, work->file, "counted_hot"));
	EXPECT_GE(work->rounds / 3, nr_calls(counts, work->file, "counted_cold"));
	EXPECT_GE(work->rounds / 10, nr_calls(counts, work->file, "counted_indirect"));
	EXPECT_GE(work->rounds - work->calls, nr_loop_branches(counts, work->file, "counted_loop"));
}

static int save_losses(void *losses, const struct input_part *part)
{
	const GArray *found = part->capture->window->losses;

	g_array_append_vals(losses, found->data, found->len);
	return 0;
}

static bool overlaps_a_loss(const GArray *losses, u64 from, u64 until)
{
	for (guint i = 0; i < losses->len; i++) {
		const struct loss_entry *loss = &g_array_index(losses, struct loss_entry, i);

		if (from <= loss->until && loss->from <= until)
			return true;
	}
	return false;
}

/* Counts the calls that ran outside all the losses of a trace file. @times is from "counted timed". */
static u64 nr_calls_outside_losses(const char *trace, const char *times)
{
	g_autoptr(GArray) losses = g_array_new(false, false, sizeof(struct loss_entry));
	u64 calls = 0;

	if (load_parts(trace, &(struct load_options){ .images = images_new() }, save_losses,
		       losses))
		fail_case("cannot read %s", trace);
	for (char *at = (char *)times; *at; at++) {
		u64 from = g_ascii_strtoull(at, &at, 10);
		u64 until = g_ascii_strtoull(at, &at, 10);

		calls += !overlaps_a_loss(losses, from, until);
	}
	return calls;
}

TEST(copies_lose_only_the_trace_that_they_report)
{
	const u64 calls_per_thread = 2000, rounds_per_call = 600;
	const struct work work = { "counted", 2 * calls_per_thread,
				   2 * calls_per_thread * rounds_per_call };
	u64 traced_calls, unsynced_bytes, decoded_rounds;
	struct profile *profile;
	struct code_counts counts;
	const char *times;

	if (board_has("--trbe"))
		SKIP(return, "a copy of a TRBE loses nothing; trbe_test checks that");
	/* The sink can hold the whole trace, because the size of a loss by wrapping is unknown. */
	times = record_command("flush_period=20 sink_buffer_size=32M",
			       argf("counted timed %" PRIu64 " %" PRIu64 " sleep 100",
				    calls_per_thread, rounds_per_call));
	run_ok(CTL, "drain");
	traced_calls = nr_calls_outside_losses(only_file(TRACES), times);
	profile = load_report();
	counts = count_in_profile(profile);
	expect_at_most(_metadata, &counts, &work);
	EXPECT_LE(2, get_stat("lost_copy"));
	EXPECT_EQ(get_stat("lost_copy"), profile->totals.lost[LOSS_COPY_GAPS]);
	EXPECT_EQ(0, profile->totals.lost[LOSS_SINK_WRAPS]);

	/*
	 * After each copy, the decoder also skips trace up to the next synchronisation. Each round
	 * contains a return, which takes an atom packet and an address packet: at least two bytes.
	 */
	unsynced_bytes = profile->totals.lost[LOSS_UNSYNCED_BYTES];
	decoded_rounds = nr_calls(&counts, "counted", "counted_hot") +
			 nr_calls(&counts, "counted", "counted_cold");
	TH_LOG("%" PRIu64 " of %" PRIu64 " rounds decoded; %" PRIu64 " ran outside losses; %" PRIu64
	       " bytes skipped",
	       decoded_rounds, work.rounds, traced_calls * rounds_per_call, unsynced_bytes);
	EXPECT_LE(traced_calls * rounds_per_call, decoded_rounds + unsynced_bytes / 2);
	/* The bound above would mean nothing if the losses covered nearly the whole run. */
	EXPECT_LT(work.rounds / 10 + unsynced_bytes / 2, traced_calls * rounds_per_call);
}

TEST(libraries_at_one_address_are_told_apart)
{
	const char *out = record_command("flush_period=0",
					 "counted dlopen libcounted.so 900 "
					 "dlopen libcounted-twin.so 1200 work 300");
	g_auto(GStrv) addresses = g_strsplit(out, "\n", -1);
	struct profile *profile = load_report();
	struct code_counts counts = count_in_profile(profile);

	ASSERT_STREQ(addresses[0], addresses[1]);
	expect_exactly(_metadata, &counts, &(struct work){ "counted", 1, 300 });
	expect_exactly(_metadata, &counts, &(struct work){ "libcounted.so", 1, 900 });
	expect_exactly(_metadata, &counts, &(struct work){ "libcounted-twin.so", 1, 1200 });
	EXPECT_EQ(1, get_stat("exec_cuts"));
}

/* The module makes only so many cuts, and the order of the later libraries is then not known. */
TEST(libraries_beyond_the_budget_for_cuts_are_dropped_and_counted)
{
	g_autoptr(GString) command = g_string_new("counted");
	struct code_counts counts;
	struct profile *profile;

	if (has_debug_kernel())
		SKIP(return, "the debug kernel is too slow to use up the budget");
	for (int i = 0; i < 100; i++)
		g_string_append(command, " dlopen libcounted.so 30 dlopen libcounted-twin.so 60");
	record_command("flush_period=0 sink_buffer_size=16M", command->str);
	profile = load_report();
	counts = count_in_profile(profile);
	EXPECT_LT(0, get_stat("exec_cuts_refused"));
	EXPECT_LT(0, profile->totals.lost[LOSS_AMBIGUOUS]);
	expect_at_most(_metadata, &counts, &(struct work){ "libcounted.so", 100, 3000 });
	expect_at_most(_metadata, &counts, &(struct work){ "libcounted-twin.so", 100, 6000 });
}

TEST(code_that_moves_to_anonymous_memory_is_followed)
{
	struct code_counts counts;

	record_command("flush_period=0", "counted work 300 move work 600 fork work 1200");
	counts = count_in_profile(load_report());
	expect_exactly(_metadata, &counts, &(struct work){ "counted", 3, 2100 });
}

TEST(other_code_in_the_place_of_a_file_is_not_credited_to_it)
{
	struct code_counts counts;
	struct profile *profile;

	record_command("flush_period=0", "counted work 300 forge work 600");
	profile = load_report();
	counts = count_in_profile(profile);
	expect_exactly(_metadata, &counts, &(struct work){ "counted", 1, 300 });
	EXPECT_LT(0, profile->totals.lost[LOSS_NAMELESS]);
}

TEST(replaced_binary_is_named_and_not_decoded)
{
	struct load_options options = { .images = images_new() };
	g_autofree char *dir = g_get_current_dir();
	g_autofree char *path = g_build_filename(dir, "counted-replaced", NULL);
	struct profile *profile;
	struct outcome outcome;
	struct code_counts counts;

	copy_file(PROGRAMS "/counted-fixed", "counted-replaced");
	record_command("flush_period=0", "./counted-replaced work 900");
	run_ok(CTL, "drain");
	copy_file(only_file(TRACES), "kept.etmtrace");
	copy_file(PROGRAMS "/counted-twin", "counted-replaced");

	outcome =
		run(CTL, "inject", "-i", "kept.etmtrace", "--binary", "replaced", "-o", "out.txt");
	EXPECT_EQ(1, outcome.status);
	assert_contains(outcome.err, path);
	assert_contains(outcome.err, "build ID");

	profile = load_report();
	EXPECT_EQ(NULL, find_binary(profile, "counted-replaced"));
	EXPECT_LT(0, profile->totals.lost[LOSS_MISMATCHED_BINARY]);

	/* The trace still decodes with the build that ran, even from another directory. */
	ASSERT_EQ(0, images_add_dir(options.images, PROGRAMS));
	ASSERT_EQ(0, load_profile("kept.etmtrace", &options, &profile));
	copy_file(PROGRAMS "/counted-fixed", "counted-replaced");
	counts = count_in_profile(profile);
	expect_exactly(_metadata, &counts, &(struct work){ "counted-replaced", 1, 900 });
}

TEST_HARNESS_MAIN
