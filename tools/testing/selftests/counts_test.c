// SPDX-License-Identifier: GPL-2.0
/* From exec to report: the counts are the known ones, and those that perf decodes. */
#include <elf.h>

#include "load/load.h"
#include "harness.h"
#include "support.h"
#include "tally.h"

#define LONG_NAME "counted-static-under-a-name-of-40-bytes."
#define LOADER "ld-linux-aarch64.so.1"

/* Records one window, which @command's exec begins. Returns what @command printed. */
static char *record(const char *parameters, const char *command)
{
	g_autofree char *all = g_strconcat(QUIET " sampling_period=60000 ", parameters, NULL);
	char *out;

	load_module(all);
	shell_ok("profcollectctl filter 'counted|/ld-linux|/libc\\.so'");
	set_knob("exec_trace_freq", "100");
	out = g_strdup(shell_ok("exec %s", command));
	set_knob("enabled", "0");
	wait_until(get_stat("windows_exec") == 1);
	return out;
}

static struct profile *report(void)
{
	struct load_options options = { .images = images_new() };
	char *out = g_strchomp(g_strdup(shell_ok("profcollectctl report")));
	struct profile *profile;

	if (load_profile(strrchr(out, '\n') + 1, &options, &profile))
		give_up("cannot read the report: %s", out);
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
static u64 launches(const struct profile *profile, const char *file)
{
	const struct binary_profile *entry = find_binary(profile, file);
	g_autofree char *elf = NULL;
	u64 count = 0;

	if (!entry || !g_file_get_contents(entry->binary->path, &elf, NULL, NULL))
		give_up("%s is not in the profile", file);
	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		counts_for_each(range, &entry->counts[kind])
			if (range->from == ((Elf64_Ehdr *)elf)->e_entry)
				count += range->count;
	return count;
}

/* counted_work() of @file was called @calls times, for @rounds in all. */
struct known {
	const char *file;
	u64 calls;
	u64 rounds;
};

static void expect_known(struct __test_metadata *_metadata, const struct tally *tally,
			 const struct known *known)
{
	EXPECT_EQ(known->calls, tally_entries(tally, known->file, "counted_work"));
	EXPECT_EQ(known->rounds * 2 / 3, tally_calls(tally, known->file, "counted_hot"));
	EXPECT_EQ(known->rounds / 3, tally_calls(tally, known->file, "counted_cold"));
	EXPECT_EQ(known->rounds / 10, tally_calls(tally, known->file, "counted_indirect"));
	EXPECT_EQ(known->rounds - known->calls, tally_loops(tally, known->file, "counted_loop"));
}

FIXTURE(exact){};

FIXTURE_VARIANT(exact)
{
	const char *command;
	struct known known[2];
	const char *first; /* the file whose entry point each exec begins at */
	u64 execs;
	/* perf cannot tell two mappings of one address apart, so it gets these one at a time. */
	const char *for_perf;
	bool threaded; /* perf then needs a buffer for each CPU */
};

FIXTURE_SETUP(exact)
{
	shell_ok("cp " PROGRAMS "/counted-static " LONG_NAME);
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
FIXTURE_VARIANT_ADD(exact, five_milliseconds) {
	"./" LONG_NAME " work 30", { { LONG_NAME, 1, 30 } }, LONG_NAME, 1,
};
FIXTURE_VARIANT_ADD(exact, same_address_in_two_processes) {
	"sh -c 'counted-fixed work 300 sleep 200 work 600 & counted-twin work 1200; wait'",
	{ { "counted-fixed", 2, 900 }, { "counted-twin", 1, 1200 } }, "counted-twin", 1,
};
FIXTURE_VARIANT_ADD(exact, same_address_across_exec) {
	"counted-fixed work 900 exec counted-twin work 1200",
	{ { "counted-fixed", 1, 900 }, { "counted-twin", 1, 1200 } }, LOADER, 2,
	"sh -c 'counted-fixed work 900; counted-twin work 1200'",
};
/* clang-format on */

TEST_F(exact, counts)
{
	struct profile *profile;
	struct tally ours, perfs;

	record("flush_period=0", variant->command);
	profile = report();
	EXPECT_EQ(0, profile->totals.lost[LOSS_COPY_GAPS] + profile->totals.lost[LOSS_SINK_WRAPS]);
	EXPECT_EQ(variant->execs, launches(profile, variant->first));

	ours = tally_profile(profile);
	for (size_t i = 0; i < ARRAY_SIZE(variant->known) && variant->known[i].file; i++)
		expect_known(_metadata, &ours, &variant->known[i]);

	perfs = tally_perf(variant->threaded, variant->for_perf ?: variant->command);
	EXPECT_EQ(0, tally_excess(&ours, &perfs, "profcollect"));
	EXPECT_EQ(0, tally_excess(&perfs, &ours, "perf"));
}

/* Long enough that interrupts fall in every block. */
TEST(interrupts_change_no_count)
{
	struct tally tally;

	record("flush_period=0 sink_buffer_size=32M", "counted threads 1500000");
	tally = tally_profile(report());
	expect_known(_metadata, &tally, &(struct known){ "counted", 2, 3000000 });
}

static void expect_at_most(struct __test_metadata *_metadata, const struct tally *tally,
			   const struct known *known)
{
	EXPECT_GE(known->calls, tally_entries(tally, known->file, "counted_work"));
	EXPECT_GE(known->rounds * 2 / 3, tally_calls(tally, known->file, "counted_hot"));
	EXPECT_GE(known->rounds / 3, tally_calls(tally, known->file, "counted_cold"));
	EXPECT_GE(known->rounds / 10, tally_calls(tally, known->file, "counted_indirect"));
	EXPECT_GE(known->rounds - known->calls, tally_loops(tally, known->file, "counted_loop"));
}

TEST(copies_inflate_nothing_and_are_reported)
{
	const u64 rounds = 6000000;
	struct profile *profile;
	struct tally tally;

	record("flush_period=20", "counted threads 3000000 sleep 100");
	profile = report();
	tally = tally_profile(profile);
	expect_at_most(_metadata, &tally, &(struct known){ "counted", 2, rounds });
	EXPECT_LT(rounds / 30, tally_calls(&tally, "counted", "counted_cold"));
	EXPECT_LE(2, get_stat("lost_copy"));
	EXPECT_EQ(get_stat("lost_copy"), profile->totals.lost[LOSS_COPY_GAPS]);
}

TEST(libraries_at_one_address_inflate_nothing)
{
	const char *out = record("flush_period=0", "counted dlopen libcounted.so 900 "
						   "dlopen libcounted-twin.so 1200 work 300");
	g_auto(GStrv) addresses = g_strsplit(out, "\n", -1);
	struct profile *profile = report();
	struct tally tally = tally_profile(profile);

	ASSERT_STREQ(addresses[0], addresses[1]);
	expect_known(_metadata, &tally, &(struct known){ "counted", 1, 300 });
	expect_at_most(_metadata, &tally, &(struct known){ "libcounted.so", 1, 900 });
	expect_at_most(_metadata, &tally, &(struct known){ "libcounted-twin.so", 1, 1200 });
	EXPECT_LE(2, profile->totals.lost[LOSS_AMBIGUOUS]);
}

TEST(replaced_binary_is_refused_by_name)
{
	struct load_options options = { .images = images_new() };
	g_autofree char *dir = g_get_current_dir();
	g_autofree char *path = g_build_filename(dir, "counted-replaced", NULL);
	struct profile *profile;
	struct outcome outcome;
	struct tally tally;

	shell_ok("cp " PROGRAMS "/counted-fixed counted-replaced");
	record("flush_period=0", "./counted-replaced work 900");
	shell_ok("profcollectctl drain && cp " DATA_DIR "/trace/*.etmtrace kept.etmtrace");
	shell_ok("cp " PROGRAMS "/counted-twin counted-replaced");

	outcome = shell("profcollectctl inject -i kept.etmtrace --binary replaced -o out.txt");
	EXPECT_EQ(1, outcome.status);
	expect_contains(outcome.err, path);
	expect_contains(outcome.err, "build ID");

	profile = report();
	EXPECT_EQ(NULL, find_binary(profile, "counted-replaced"));
	EXPECT_LT(0, profile->totals.lost[LOSS_MISMATCHED_BINARY]);

	/* The build that ran still decodes it, wherever it is kept. */
	ASSERT_EQ(0, images_add_dir(options.images, PROGRAMS));
	ASSERT_EQ(0, load_profile("kept.etmtrace", &options, &profile));
	shell_ok("cp " PROGRAMS "/counted-fixed counted-replaced");
	tally = tally_profile(profile);
	expect_known(_metadata, &tally, &(struct known){ "counted-replaced", 1, 900 });
}

TEST_HARNESS_MAIN
