// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --trbe
/* Tests the filter's BPF program in the kernel, and how the module applies the filter. */
#include <bpf/bpf.h>
#include <regex.h>
#include <sys/mman.h>

#include "../unit/regex_cases.h"
#include "etmtrace/reader.h"
#include "harness.h"
#include "kernel/filter.h"

#define REJECTED "secret-tool"

/* The filter reads the path from kernel memory, so the test writes it to a mapped BPF array. */
struct shared_page {
	char *path;
	u64 kernel_address;
};

static struct shared_page share_page(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, mappable, .map_flags = BPF_F_MMAPABLE);
	LIBBPF_OPTS(bpf_test_run_opts, test_run);
	int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(u32), PATH_MAX, 1, &mappable);
	const struct bpf_insn store_own_address[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, map },
		{},
		{ BPF_STX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};
	int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", store_own_address,
				    ARRAY_SIZE(store_own_address), NULL);
	void *page = mmap(NULL, PATH_MAX, PROT_READ | PROT_WRITE, MAP_SHARED, map, 0);

	if (page == MAP_FAILED || program < 0 || bpf_prog_test_run_opts(program, &test_run))
		fail_case("cannot share a page with the kernel: %s", g_strerror(errno));
	return (struct shared_page){ page, *(u64 *)page };
}

/* Fails the case if the filter and regexec() disagree on a path. Returns how many paths matched. */
static int compare_with_regexec(const char *regex, char *(*make_path)(GRand *), GRand *rand,
				int nr_paths)
{
	static struct shared_page page;
	int program = filter_load(regex), nr_matches = 0;
	regex_t reference;

	/* A few of the random regexes need too many states, and are refused. */
	if (program == -E2BIG && make_path == random_path)
		return 0;
	if (program < 0 || regcomp(&reference, regex, REG_EXTENDED | REG_NOSUB))
		fail_case("cannot compile '%s'", regex);
	if (!page.path)
		page = share_page();

	while (nr_paths--) {
		g_autofree char *path = make_path(rand);
		u64 context[] = { page.kernel_address, g_strlcpy(page.path, path, PATH_MAX) };
		LIBBPF_OPTS(bpf_test_run_opts, test_run, .ctx_in = context,
			    .ctx_size_in = sizeof(context));
		bool expected = !regexec(&reference, path, 0, NULL, 0);

		if (bpf_prog_test_run_opts(program, &test_run) || !!test_run.retval != expected)
			fail_case(
				"'%s' on '%s': the filter disagrees with regexec(), which gives %d",
				regex, path, expected);
		nr_matches += expected;
	}
	regfree(&reference);
	close(program);
	return nr_matches;
}

TEST(filter_agrees_with_regexec_on_random_regexes)
{
	const int nr_regexes = 100, nr_paths = 60, total = nr_regexes * nr_paths;
	g_autoptr(GRand) rand = g_rand_new_with_seed(5);
	int nr_matches = 0;

	for (int i = 0; i < nr_regexes; i++) {
		g_autofree char *regex = random_regex(rand);

		nr_matches += compare_with_regexec(regex, random_path, rand, nr_paths);
	}
	EXPECT_LT(total / 10, nr_matches);
	EXPECT_GT(total * 9 / 10, nr_matches);
}

TEST(filter_agrees_with_regexec_on_android_filters)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(6);
	const char *const regexes[] = { ANDROID_14_FILTER, ANDROID_15_FILTER };

	for (size_t i = 0; i < ARRAY_SIZE(regexes); i++) {
		int nr_matches = compare_with_regexec(regexes[i], random_android_path, rand, 3000);

		EXPECT_LT(10, nr_matches);
		EXPECT_GT(3000 - 10, nr_matches);
	}
}

static char *longest_path(GRand *rand)
{
	char *path = g_strnfill(PATH_MAX - 1, 'a');

	path[PATH_MAX - 2] = g_rand_boolean(rand) ? 'y' : 'z';
	return path;
}

TEST(filter_reads_the_last_byte_of_the_longest_path)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(7);
	int nr_matches = compare_with_regexec("^a+z$", longest_path, rand, 10);

	EXPECT_LT(0, nr_matches);
	EXPECT_GT(10, nr_matches);
}

/* Drains the one window in the ring, and returns the path of its trace file. */
static const char *drain_window(void)
{
	run_ok(CTL, "drain");
	return only_file(TRACES);
}

/* Whether the decompressed body of any record in a trace file contains @text. */
static bool trace_contains(const char *path, const char *text)
{
	struct record_iter *iter;
	struct input_file *file;
	struct record record;
	int result;

	if (input_file_open(path, &file) || record_iter_new(file, &iter))
		fail_case("cannot open %s", path);
	while ((result = record_iter_next(iter, &record)) > 0)
		if (memmem(record_iter_body(iter, record.size), record.size, text, strlen(text)))
			return true;
	if (result)
		fail_case("cannot read %s", path);
	return false;
}

FIXTURE(filtered){};

FIXTURE_SETUP(filtered)
{
	copy_file(PROGRAMS "/counted", REJECTED);
	copy_file(PROGRAMS "/libcounted.so", REJECTED ".so");
	load_module(NO_TRIGGERS " sampling_period=600000");
	run_ok(CTL, "filter", "/counted");
	set_knob("exec_trace_freq", "100");
}

FIXTURE_TEARDOWN(filtered)
{
}

/* The module holds a task until the window that it triggered is running, so no wait is needed. */
static bool starts_window(const char *program)
{
	bool started;

	run_ok(program, "work", "30");
	started = in_state("recording");
	set_knob("enabled", "0");
	wait_until(!in_state("recording"));
	set_knob("enabled", "1");
	return started;
}

TEST_F(filtered, rejected_binary_starts_no_window)
{
	EXPECT_FALSE(starts_window("./" REJECTED));
	EXPECT_EQ(0, get_stat("windows_exec"));
	EXPECT_TRUE(starts_window("counted"));
}

TEST_F(filtered, rejected_binary_is_in_no_record)
{
	const char *trace;
	json_t *summary;

	run_ok(words("counted dlopen ./" REJECTED ".so 900 fork exec ./" REJECTED " threads 900"));
	end_exec_window();

	trace = drain_window();
	EXPECT_TRUE(trace_contains(trace, PROGRAMS "/counted"));
	EXPECT_FALSE(trace_contains(trace, REJECTED));
	EXPECT_FALSE(trace_contains(trace, "libc.so"));
	summary = run_json(CTL, "summary", "--json", trace);
	EXPECT_EQ(1, json_array_size(json_object_get(summary, "binaries")));
}

TEST_F(filtered, filter_can_be_replaced_during_a_window)
{
	run_ok("counted", "work", "30");
	ASSERT_TRUE(in_state("recording"));
	run_ok(CTL, "filter", REJECTED);
	run_ok("./" REJECTED, "work", "30");
	end_exec_window();
	EXPECT_TRUE(trace_contains(drain_window(), "/" REJECTED));

	set_knob("enabled", "1");
	EXPECT_FALSE(starts_window("counted"));
	EXPECT_TRUE(starts_window("./" REJECTED));

	run_ok(CTL, "filter", "--clear");
	EXPECT_TRUE(starts_window("counted"));
}

TEST_F(filtered, refused_regex_leaves_the_old_filter)
{
	assert_refused("never closed", CTL, "filter", "(ab");
	assert_refused("states", CTL, "filter", "a.{30}b");
	EXPECT_STREQ("/counted\n", run_ok(CTL, "filter"));
	EXPECT_FALSE(starts_window("./" REJECTED));
	EXPECT_TRUE(starts_window("counted"));
}

TEST_HARNESS_MAIN
