// SPDX-License-Identifier: GPL-2.0
/* Has pprof, protoc and Chromium read the outputs that hold call stacks. */
#include "emulated.h"
#include "files.h"
#include "scenario.h"
#include "text.h"
#include "trace_file.h"

#include "support.h"

#define PROFILE args(in_dir(dir), CTL, "profile", "-i", "trace")
#define PPROF_STACKS args(in_dir(dir), script("pprof-stacks"))
#define LONG_NAME "com.example.a.name.of.more.than.15.characters"
#define MARKUP "</script><img src=x onerror=alert(1)>"
#define BASE 0xaaaa00000000
#define GENERATED 0xbbbb00000000ULL
#define KERNEL 0xffff800080001000

/* Holds the program "shop", the trace file "trace", and the output of "profile" in out/. */
static char *dir;

static u64 address_of(const char *label)
{
	return BASE + symbol_address(dir, "shop", label);
}

/* Appends a record with one entry: the @size bytes at @head, followed by @name and padding. */
static void add_entry_with_name(struct trace_file *t, u16 type, const void *head, size_t size,
				const char *name)
{
	g_autofree u8 *body = g_malloc0(size + PROFCOLLECT_NAME_MAX);

	memcpy(body, head, size);
	g_strlcpy((char *)body + size, name, PROFCOLLECT_NAME_MAX);
	trace_file_record(t, type, body, size + (strlen(name) / 8 + 1) * 8);
}

static void add_process(struct trace_file *t, u32 pid, u32 space, const char *name)
{
	struct profcollect_process process = { .pid = pid,
					       .parent = 1,
					       .name_size = strlen(name) + 1 };

	trace_file_thread(t, 0, pid, space, "worker");
	add_entry_with_name(t, PROFCOLLECT_RECORD_PROCESSES, &process, sizeof(process), name);
}

static void add_samples(struct trace_file *t, int count, struct profcollect_sample head,
			const u64 *stack)
{
	size_t size = (head.nr_kernel + head.nr_user) * sizeof(*stack);
	u8 body[sizeof(head) + 4 * sizeof(*stack)];

	head.tid = head.pid;
	head.period = head.period ?: NSEC_PER_MSEC;
	for (int i = 0; i < count; i++) {
		head.time = 1000 + t->seq;
		memcpy(body, &head, sizeof(head));
		memcpy(body + sizeof(head), stack, size);
		trace_file_record(t, PROFCOLLECT_RECORD_SAMPLES, body, sizeof(head) + size);
	}
}

/*
 * Builds a trace file with these samples, and runs "profile" on the file:
 *  - process 100: 60 in weigh(), which is inlined in price(), a function with no frame record;
 *  - process 100: 20 in checkout();
 *  - process 200: 20 in a kernel function. The process and the function have HTML in their names.
 */
static int make_trace_and_profile(void **state)
{
	struct profcollect_symbol symbol = { KERNEL, 64, sizeof(MARKUP), 0 };
	struct binary binary = { .build_id = { { 0x12, 0x34, 0x56, 0x78 }, 4 } };
	g_autoptr(trace_file_t) t = trace_file_new();
	g_autofree char *path = NULL;
	u64 in_price, in_checkout, in_main;

	dir = scratch_dir();
	run_ok(SAMPLE_CXX, words("-O2 -g -fno-omit-frame-pointer -Wl,--build-id=0x12345678"),
	       SAMPLE_SOURCES "/stacks.cc", "-o", path_in(dir, "shop"));
	in_price = address_of("in_weigh");
	in_checkout = address_of("after_price");
	in_main = address_of("after_checkout");
	binary.path = path = g_strconcat(dir, "/shop", NULL);

	trace_file_begin(t, PROFCOLLECT_TRIGGER_RECORD, 1000);
	trace_file_record(t, PROFCOLLECT_RECORD_SAMPLING,
			  &(struct profcollect_sampling){ PROFCOLLECT_EVENT_CPU_CLOCK, 1000 },
			  sizeof(struct profcollect_sampling));
	trace_file_map(t, (struct profcollect_map){ 0, BASE, BASE + 0x1000, 0, 1,
						    trace_file_binary(t, &binary) });
	add_process(t, 100, 1, "/bin/" LONG_NAME);
	add_process(t, 200, 0, "<b>odd");
	add_entry_with_name(t, PROFCOLLECT_RECORD_SYMBOLS, &symbol, sizeof(symbol), MARKUP);
	add_samples(t, 60,
		    (struct profcollect_sample){ .pid = 100, .link = in_checkout, .nr_user = 2 },
		    (u64[]){ in_price, in_main });
	add_samples(t, 20,
		    (struct profcollect_sample){ .pid = 100, .link = in_checkout, .nr_user = 2 },
		    (u64[]){ in_checkout, in_main });
	add_samples(t, 20, (struct profcollect_sample){ .pid = 200, .nr_kernel = 1 },
		    (u64[]){ KERNEL });
	trace_file_loss(t, (struct profcollect_loss){ 1100, 1200, 0, PROFCOLLECT_LOSS_SAMPLES, 7 });
	trace_file_end(t, 2000);
	write_file(dir, "trace", t->bytes->data, t->bytes->len);
	run_ok(PROFILE, "-o", "out");
	return 0;
}

static void pprof_merges_the_processes(void **state)
{
	assert_string_equal(list_dir(dir, "out"), "_b_odd.200.pb.gz\n" LONG_NAME
						  ".100.pb.gz\nprofile.html\nprofile.pftrace\n");
	assert_prints(" \n 20ms " MARKUP " \n 20ms checkout main \n"
		      " 60ms shop::weigh() (inline) void shop::price<int>(int) checkout main \n",
		      PPROF_STACKS, matches("out/*.pb.gz"));
}

static void a_stored_profile_keeps_the_stacks(void **state)
{
	const char *direct = run_ok(PPROF_STACKS, matches("out/*.pb.gz"));
	const char *summary;

	run_ok(in_dir(dir), INJECT, words("-i trace --output branch-list -o stored"));
	run_ok(in_dir(dir), INJECT, words("-i stored --output pprof -o all.pb.gz"));
	assert_prints(direct, PPROF_STACKS, "all.pb.gz");
	summary = run_ok(in_dir(dir), SUMMARY, "--json", "stored");
	assert_string_equal(pick_json(summary, "samples lost.dropped_samples"), "[100,7]");
	assert_exits(1, "only .etmtrace files hold the times", in_dir(dir), INJECT,
		     words("-i stored --output perfetto -o -"));
}

static void a_moved_binary_is_found_by_option_or_variable(void **state)
{
	make_dir(dir, "away");
	move_file(dir, "shop", "away/renamed");
	assert_contains(run(PROFILE, "-o", "bare").err, "cannot find");
	assert_contains(run_ok(in_dir(dir), words("go tool pprof -symbolize=none -top"),
			       matches("bare/*.pb.gz")),
			"[shop]");

	run_ok(PROFILE, "-o", "by-option", "--symdir", "away");
	run_ok(PROFILE, "-o", "by-variable", with_env("PERFETTO_BINARY_PATH", "away"));
	move_file(dir, "away/renamed", "shop");
	assert_same_files(dir, "out/profile.html", "by-option/profile.html");
	assert_same_files(dir, "out/profile.html", "by-variable/profile.html");
}

static void processes_are_chosen_by_full_or_partial_name(void **state)
{
	run_ok(PROFILE, "-n", LONG_NAME, "-o", "full");
	assert_string_equal(extract(list_dir(dir, "full"), ".*\\.gz$"), LONG_NAME ".100.pb.gz\n");
	assert_exits(0, "'absent' matched no process", PROFILE,
		     words("-p -n more.than,absent -o part"));
	assert_exits(1, "the busiest processes were: " LONG_NAME, PROFILE,
		     words("-n more.than -o none"));
}

static void a_shell_that_execs_gets_no_file_of_its_own(void **state)
{
	static const struct profcollect_sample sample = { .pid = 100, .nr_kernel = 1 };
	g_autoptr(trace_file_t) t = trace_file_new();

	for (int exec = 0; exec < 2; exec++) {
		trace_file_begin(t, PROFCOLLECT_TRIGGER_RECORD, 1000);
		trace_file_record(t, PROFCOLLECT_RECORD_SAMPLING,
				  &(struct profcollect_sampling){ PROFCOLLECT_EVENT_CPU_CLOCK,
								  1000 },
				  sizeof(struct profcollect_sampling));
		add_process(t, 100, 0, exec ? "/bin/gzip" : "/bin/sh");
		add_samples(t, exec ? 9 : 1, sample, (u64[]){ KERNEL });
		trace_file_end(t, 2000);
	}
	write_file(dir, "execs", t->bytes->data, t->bytes->len);
	run_ok(in_dir(dir), CTL, words("profile -i execs -o piped"));
	assert_string_equal(extract(list_dir(dir, "piped"), ".*\\.gz$"), "gzip.100.pb.gz\n");
	assert_prints(" \n 1ms [unknown] \n 9ms [unknown] \n", PPROF_STACKS,
		      matches("piped/*.pb.gz"));
}

static void kernel_threads_keep_their_whole_names(void **state)
{
	static const char *const names[] = { "kworker*", "kworker/u9:0", "[kworker/u9:0]" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *text = run_ok(CTL, "profile", "-i", FIXTURES "/samples-v1.etmtrace",
					  "-n", names[i], "-o", argf("%s/kernel%zu", dir, i));

		assert_string_equal(extract(text, "^pprof:.*/(.*)"), "kworker_u9_0.71.pb.gz\n");
	}
}

/* Returns the Perfetto trace at @path in protobuf's text format. */
static const char *decode_perfetto(const char *path)
{
	return run_ok("protoc", "-I" FIXTURES, "--decode=Trace", "perfetto.proto",
		      stdin_from(path));
}

static void perfetto_has_the_samples(void **state)
{
	const char *text = decode_perfetto(path_in(dir, "out/profile.pftrace"));

	write_text(dir, "perfetto.txt", text);
	assert_string_equal(
		run_ok(in_dir(dir), script("perfetto-stacks"), stdin_from("perfetto.txt")),
		" 20 MODE_KERNEL \"" MARKUP "\"\n 20 MODE_USER \"main\"\"checkout\"\n"
		" 60 MODE_USER \"main\"\"checkout\"\"void shop::price<int>(int)\"\"shop::weigh()\"\n");
	assert_contains(text, "process_name: \"/bin/" LONG_NAME);
	/* protoc prints an unknown field by its number, and there must be no such field. */
	assert_string_equal(extract(text, "^ *[0-9].*"), "");
}

static void perfetto_has_windows_and_losses(void **state)
{
	g_autofree char *traced = scenario_make(FLAW_NONE);
	const char *events;

	run_ok(in_dir(traced), INJECT, words("-i trace --output perfetto -o timeline"));
	/* Put the values of every event's timestamp, type and name on one line. */
	events = decode_perfetto(path_in(traced, "timeline"));
	events = replace_all(extract(events, "^ *(?:timestamp|type|name):( .*)"), "\n", "");
	assert_contains(events, " 1000000000 TYPE_SLICE_BEGIN \"exec");
	assert_contains(events,
			" 1500000000 TYPE_SLICE_END 10000000000 TYPE_SLICE_BEGIN \"periodic");
	assert_contains(events, "TYPE_SLICE_BEGIN \"sink_wraps: 1\"");
	assert_exits(1, "needs call stacks", in_dir(traced), INJECT,
		     words("-i trace --output flamegraph -o -"));
}

/* Starts a window in which process 100 has mapped "shop", and generated code after that. */
static struct trace_file *begin_shop_window(void)
{
	struct trace_file *t = trace_file_new();
	const struct binary binary = { (char *)path_in(dir, "shop"),
				       .build_id = { { 0x12, 0x34, 0x56, 0x78 }, 4 } };

	trace_file_begin(t, PROFCOLLECT_TRIGGER_RECORD, 1000);
	trace_file_record(t, PROFCOLLECT_RECORD_SAMPLING,
			  &(struct profcollect_sampling){ PROFCOLLECT_EVENT_CPU_CYCLES, 1000 },
			  sizeof(struct profcollect_sampling));
	trace_file_map(t, (struct profcollect_map){ 0, BASE, BASE + 0x1000, 0, 1,
						    trace_file_binary(t, &binary) });
	trace_file_map(t, (struct profcollect_map){ 0, GENERATED, GENERATED + 0x1000, 0, 1,
						    PROFCOLLECT_MAP_NAMELESS });
	add_process(t, 100, 1, "shop");
	return t;
}

static void save_window(struct trace_file *t, const char *name)
{
	trace_file_end(t, 2000);
	write_file(dir, name, t->bytes->data, t->bytes->len);
	trace_file_free(t);
}

static void messages_about_samples_do_not_speak_of_decoding(void **state)
{
	struct outcome outcome = run(in_dir(dir), INJECT, words("trace --binary nothing -o -"));

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "left out everything");
	assert_null(strstr(outcome.err, "branches"));
	assert_null(strstr(run_ok(in_dir(dir), SUMMARY, "trace"), "decoded"));

	save_window(begin_shop_window(), "idle");
	assert_exits(1, "no sample was taken", in_dir(dir), SUMMARY, "idle");
}

/* Adds one brief sample to the usual ones, in a function with a very long name. */
static void make_flame_graph(void)
{
	struct profcollect_symbol symbol = { KERNEL, 64, PROFCOLLECT_NAME_MAX, 0 };
	g_autofree char *tail = g_strnfill(PROFCOLLECT_NAME_MAX - sizeof("rare"), 'x');
	struct trace_file *t = trace_file_new();

	trace_file_begin(t, PROFCOLLECT_TRIGGER_RECORD, 1000);
	trace_file_record(t, PROFCOLLECT_RECORD_SAMPLING,
			  &(struct profcollect_sampling){ PROFCOLLECT_EVENT_CPU_CLOCK, 1000 },
			  sizeof(struct profcollect_sampling));
	add_process(t, 200, 0, "<b>odd");
	add_entry_with_name(t, PROFCOLLECT_RECORD_SYMBOLS, &symbol, sizeof(symbol),
			    argf("rare%s", tail));
	add_samples(t, 1, (struct profcollect_sample){ .period = 1, .pid = 200, .nr_kernel = 1 },
		    (u64[]){ KERNEL });
	save_window(t, "rare");
	run_ok(in_dir(dir), INJECT, words("trace rare --output flamegraph -o used.html"));
}

static void the_flame_graph_works_in_chromium(void **state)
{
	const char *page;

	/* The appended script clicks and types, and replaces the page with what it observed. */
	make_flame_graph();
	append_text(dir, "used.html", read_file(FIXTURES, "flame_graph_user.html"));
	page = run_ok(in_dir(dir), with_env("HOME", dir), "timeout", "120",
		      "chromium-headless-shell", "--no-sandbox", "--disable-gpu",
		      "--window-size=500,600", "--host-resolver-rules=MAP * ~NOTFOUND",
		      "--virtual-time-budget=60000", "--dump-dom",
		      argf("file://%s/used.html", dir));
	assert_contains(
		page,
		"weigh is 60% wide, and inlined\n"
		"markup is text\n"
		"0 images, 0 requests\n"
		"user looks inlined: false\n"
		"zoomed, it is 100% wide, callers readable: true\n"
		"100.0% of the zoomed samples match\n"
		"after Escape in the search: 0 \"\" zoomed\n"
		"after another: 0 \"\" whole\n"
		"60.0% of the samples match in 2 boxes\n"
		"(0.1% of the samples match; No function matches\n"
		"back: 1 \"check\" whole\n"
		"back: 0 \"absent\" whole\n"
		"forward: 1 \"check\" zoomed\n"
		"keys lead to 20 samples, 20.0%  |  20.0% in itself  |  (/script)(img src=\n"
		"Enter: 0 \"\" zoomed, focus on kernel\n"
		"a very long name fits: true\n"
		"footer: 80 samples, 100.0\n"
		"75.0% 75.0% shop::weigh(), 25.0% 100.0% checkout, 0% 100.0% main, 0% 75.0% void shop::price\n"
		"0% 100.0% main, 25.0% 100.0% checkout, 0% 75.0% void shop::price, 75.0% 75.0% shop::weigh()\n"
		"row: 1 \"main\" whole, graph hidden: false");
}

static void folded_stacks_and_their_table_count_samples(void **state)
{
	assert_string_equal(
		sort_lines(run_ok(in_dir(dir), INJECT, words("trace --output folded -o -"))),
		"<b>odd;" MARKUP " 20\n" LONG_NAME ";main;checkout 20\n" LONG_NAME
		";main;checkout;void shop::price<int>(int);shop::weigh() 60\n");
	assert_prints(
		"function,caller,samples,total_samples\ncheckout,main,20,80\n", in_dir(dir), QUERY,
		"--csv", "trace",
		"SELECT function, caller, samples, total_samples FROM stacks WHERE depth = 1");
}

static const char *stacks_of(const char *input)
{
	run_ok(in_dir(dir), INJECT, "-i", input, words("--output pprof -o some.pb.gz"));
	return run_ok(PPROF_STACKS, "some.pb.gz");
}

static void a_stack_that_is_cut_short_says_so(void **state)
{
	struct trace_file *t = begin_shop_window();

	add_samples(t, 1, (struct profcollect_sample){ .period = 5, .pid = 100, .nr_user = 2 },
		    (u64[]){ address_of("after_price"), 0x1234 });
	save_window(t, "cut");
	assert_contains(stacks_of("cut"), " 5 checkout [truncated] \n");
}

/* One place has 90 of the samples, but the other has 90% of the cycles. */
static void every_output_weighs_samples_by_their_periods(void **state)
{
	struct trace_file *t = begin_shop_window();
	const char *perfetto;

	add_samples(t, 90, (struct profcollect_sample){ .period = 10, .pid = 100, .nr_user = 1 },
		    (u64[]){ address_of("after_price") });
	add_samples(t, 10, (struct profcollect_sample){ .period = 810, .pid = 100, .nr_user = 1 },
		    (u64[]){ address_of("after_checkout") });
	save_window(t, "uneven");
	run_ok(in_dir(dir), INJECT, words("-i uneven --output branch-list -o uneven.data"));
	assert_contains(run_ok(in_dir(dir), INJECT, words("-i uneven.data --output llvm -o -")),
			"\nmain:360:0\n");
	assert_contains(run_ok(in_dir(dir), INJECT,
			       words("-i uneven.data --output flamegraph -o -")),
			"\"weights\":[0,900,8100]");
	assert_string_equal(extract(run_ok(in_dir(dir), SUMMARY, "uneven.data"),
				    "(\\d+ +[\\d.]+%)  main"),
			    "10  90.0%\n");
	run_ok(in_dir(dir), INJECT, words("-i uneven --output perfetto -o uneven.pftrace"));
	perfetto = decode_perfetto(path_in(dir, "uneven.pftrace"));
	assert_ends_with(extract(perfetto, "timebase_count: (.*)"), "\n8190\n9000\n");
}

static void only_a_regular_perf_map_names_generated_code(void **state)
{
	struct trace_file *t = begin_shop_window();
	g_autofree char *endless = g_strnfill(100000, 'x');

	for (u64 i = 0; i < 3; i++)
		add_samples(
			t, 1,
			(struct profcollect_sample){ .period = i + 1, .pid = 100, .nr_user = 1 },
			(u64[]){ GENERATED + 16 * i });
	save_window(t, "generated");
	write_text(dir, "names",
		   argf("%llx 20 old\n\n0 ffffffffffffffff0 \n0 1 %s\n0X%llX 10 new <b> \r\n%llx",
			GENERATED, endless, GENERATED, GENERATED + 32));
	run_ok(in_dir(dir), words("ln -s names perf-100.map"));
	assert_string_equal(stacks_of("generated"), " \n 6 [unknown] \n");
	move_file(dir, "names", "perf-100.map");
	assert_string_equal(stacks_of("generated"), " \n 1 new <b> \n 2 old \n 3 [unknown] \n");
	remove_file(dir, "perf-100.map");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pprof_merges_the_processes),
		cmocka_unit_test(a_shell_that_execs_gets_no_file_of_its_own),
		cmocka_unit_test(a_stored_profile_keeps_the_stacks),
		cmocka_unit_test(messages_about_samples_do_not_speak_of_decoding),
		cmocka_unit_test(a_moved_binary_is_found_by_option_or_variable),
		cmocka_unit_test(processes_are_chosen_by_full_or_partial_name),
		cmocka_unit_test(kernel_threads_keep_their_whole_names),
		cmocka_unit_test(perfetto_has_the_samples),
		cmocka_unit_test(perfetto_has_windows_and_losses),
		cmocka_unit_test(the_flame_graph_works_in_chromium),
		cmocka_unit_test(folded_stacks_and_their_table_count_samples),
		cmocka_unit_test(a_stack_that_is_cut_short_says_so),
		cmocka_unit_test(every_output_weighs_samples_by_their_periods),
		cmocka_unit_test(only_a_regular_perf_map_names_generated_code),
	};

	return cmocka_run_group_tests(tests, make_trace_and_profile, NULL);
}
