// SPDX-License-Identifier: GPL-2.0
/* The binary filter, as the kernel runs it. */
#include <bpf/bpf.h>
#include <regex.h>
#include <sys/mman.h>

#include "../unit/regex_cases.h"
#include "harness.h"
#include "etmtrace/reader.h"
#include "kernel/filter.h"
#include "support.h"

#define REJECTED "secret-tool"

/* The filter reads its path from kernel memory, which a BPF array shares with us. */
struct shared_page {
	char *path;
	u64 kernel_address;
};

static struct shared_page share_page(void)
{
	LIBBPF_OPTS(bpf_map_create_opts, mappable, .map_flags = BPF_F_MMAPABLE);
	LIBBPF_OPTS(bpf_test_run_opts, run);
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

	if (page == MAP_FAILED || program < 0 || bpf_prog_test_run_opts(program, &run))
		give_up("cannot share a page with the kernel: %s", g_strerror(errno));
	return (struct shared_page){ page, *(u64 *)page };
}

/* Gives up at the first verdict that is not regexec()'s. Returns how many paths matched. */
static int compare(const char *regex, char *(*make_path)(GRand *), GRand *rand, int nr_paths)
{
	static struct shared_page page;
	int program = filter_load(regex), matches = 0;
	regex_t reference;

	/* Now and then a random one needs too many states, and is refused. */
	if (program == -E2BIG && make_path == random_path)
		return 0;
	if (program < 0 || regcomp(&reference, regex, REG_EXTENDED | REG_NOSUB))
		give_up("cannot compile '%s'", regex);
	if (!page.path)
		page = share_page();

	while (nr_paths--) {
		g_autofree char *path = make_path(rand);
		u64 args[] = { page.kernel_address, g_strlcpy(page.path, path, PATH_MAX) };
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = args, .ctx_size_in = sizeof(args));
		bool expected = !regexec(&reference, path, 0, NULL, 0);

		if (bpf_prog_test_run_opts(program, &run) || !!run.retval != expected)
			give_up("'%s' on '%s': regexec() says %d", regex, path, expected);
		matches += expected;
	}
	regfree(&reference);
	close(program);
	return matches;
}

TEST(verdict_is_regexecs_for_random_regexes)
{
	const int nr_regexes = 100, nr_paths = 60, total = nr_regexes * nr_paths;
	g_autoptr(GRand) rand = g_rand_new_with_seed(5);
	int matches = 0;

	for (int i = 0; i < nr_regexes; i++) {
		g_autofree char *regex = random_regex(rand);

		matches += compare(regex, random_path, rand, nr_paths);
	}
	EXPECT_LT(total / 10, matches);
	EXPECT_GT(total * 9 / 10, matches);
}

TEST(verdict_is_regexecs_for_androids_filters)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(6);

	EXPECT_LT(10, compare(ANDROID_14_FILTER, random_android_path, rand, 3000));
	EXPECT_LT(10, compare(ANDROID_15_FILTER, random_android_path, rand, 3000));
}

static char *longest_path(GRand *rand)
{
	char *path = g_strnfill(PATH_MAX - 1, 'a');

	path[PATH_MAX - 2] = g_rand_boolean(rand) ? 'y' : 'z';
	return path;
}

TEST(last_byte_of_the_longest_path_counts)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(7);

	EXPECT_LT(0, compare("^a+z$", longest_path, rand, 10));
}

/* Whether any drained record holds @text, once decompressed. */
static bool recorded(const char *text)
{
	struct record_iter *iter;
	struct input_file *file;
	struct record record;
	bool found = false;

	shell_ok("profcollectctl drain && cat " DATA_DIR "/trace/*.etmtrace > all.etmtrace");
	if (input_file_open("all.etmtrace", &file) || record_iter_new(file, &iter))
		give_up("cannot read the trace");
	while (!found && record_iter_next(iter, &record) > 0)
		found = memmem(record_iter_body(iter, record.size), record.size, text,
			       strlen(text));
	return found;
}

FIXTURE(filtered){};

FIXTURE_SETUP(filtered)
{
	shell_ok("cp " PROGRAMS "/counted " REJECTED " && cp " PROGRAMS "/libcounted.so " REJECTED
		 ".so");
	load_module(QUIET " sampling_period=60000");
	shell_ok("profcollectctl filter /counted");
	set_knob("exec_trace_freq", "100");
}

FIXTURE_TEARDOWN(filtered)
{
}

/* A program that starts a window is held until it has started, so there is nothing to wait for. */
static bool starts_window(const char *program)
{
	bool started;

	shell_ok("exec %s work 30", program);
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
	json_t *summary;

	shell_ok("counted dlopen ./" REJECTED ".so 900 fork exec ./" REJECTED " threads 900");
	set_knob("enabled", "0");
	wait_until(get_stat("windows_exec") == 1);

	EXPECT_TRUE(recorded(PROGRAMS "/counted"));
	EXPECT_FALSE(recorded(REJECTED));
	EXPECT_FALSE(recorded("libc.so"));
	summary = shell_json("profcollectctl summary --json all.etmtrace");
	EXPECT_EQ(1, json_array_size(json_object_get(summary, "binaries")));
}

TEST_F(filtered, replaced_while_collecting)
{
	shell_ok("counted work 30");
	ASSERT_TRUE(in_state("recording"));
	shell_ok("profcollectctl filter " REJECTED " && ./" REJECTED " work 30");
	set_knob("enabled", "0");
	wait_until(get_stat("windows_exec") == 1);
	EXPECT_TRUE(recorded("/" REJECTED));

	set_knob("enabled", "1");
	EXPECT_FALSE(starts_window("counted"));
	EXPECT_TRUE(starts_window("./" REJECTED));

	shell_ok("profcollectctl filter --clear");
	EXPECT_TRUE(starts_window("counted"));
}

TEST_F(filtered, refused_regex_leaves_the_old_filter)
{
	static const char *const refused[][2] = { { "(ab", "(" }, { "a.{30}b", "states" } };

	for (size_t i = 0; i < ARRAY_SIZE(refused); i++) {
		struct outcome outcome = shell("profcollectctl filter '%s'", refused[i][0]);

		EXPECT_EQ(1, outcome.status);
		expect_contains(outcome.err, refused[i][1]);
	}
	EXPECT_STREQ("/counted\n", shell_ok("profcollectctl filter"));
	EXPECT_FALSE(starts_window("./" REJECTED));
	EXPECT_TRUE(starts_window("counted"));
}

TEST_HARNESS_MAIN
