// SPDX-License-Identifier: GPL-2.0
/* The outputs of call stacks, in the hands of pprof, protoc and Chromium. */
#include "emulated.h"
#include "profiles.h"
#include "scenario.h"
#include "trace_file.h"

#include "support.h"

#define PROFILE "$PROFCOLLECTCTL profile -i trace "
#define PPROF "go tool pprof -symbolize=none "
#define LONG_NAME "com.example.a.name.of.more.than.15.characters"
#define MARKUP "</script><img src=x onerror=alert(1)>"
#define BASE 0xaaaa00000000
#define KERNEL 0xffff800080001000

static char *dir;

static u64 address_of(const char *label)
{
	return BASE + strtoull(shell_ok(CD "llvm-nm-19 shop | grep -w %s", dir, label), NULL, 16);
}

static void add_named(struct trace_file *t, u16 type, const void *head, size_t size,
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
	add_named(t, PROFCOLLECT_RECORD_PROCESSES, &process, sizeof(process), name);
}

static void add_samples(struct trace_file *t, int count, struct profcollect_sample head,
			const u64 *stack)
{
	size_t size = (head.nr_kernel + head.nr_user) * sizeof(*stack);
	u8 body[sizeof(head) + 4 * sizeof(*stack)];

	head.tid = head.pid;
	head.period = NSEC_PER_MSEC;
	for (int i = 0; i < count; i++) {
		head.time = 1000 + t->seq;
		memcpy(body, &head, sizeof(head));
		memcpy(body + sizeof(head), stack, size);
		trace_file_record(t, PROFCOLLECT_RECORD_SAMPLES, body, sizeof(head) + size);
	}
}

/*
 * Process 100: 60 samples in weigh(), inlined in price(), which makes no frame; 20 in checkout().
 * Process 200: 20 samples in a kernel function. Both of those are named with markup.
 */
static int record(void **state)
{
	struct profcollect_symbol symbol = { KERNEL, 64, sizeof(MARKUP), 0 };
	struct binary binary = { .build_id = { { 0x12, 0x34, 0x56, 0x78 }, 4 } };
	g_autoptr(trace_file_t) t = trace_file_new();
	g_autofree char *path = NULL, *saved = NULL;
	u64 in_price, in_checkout, in_main;

	dir = scratch_dir();
	shell_ok(SAMPLE_CXX " -O2 -g -fno-omit-frame-pointer -Wl,--build-id=0x12345678 "
			    "tools/testing/unit/programs/stacks.cc -o %s/shop",
		 dir);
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
	add_named(t, PROFCOLLECT_RECORD_SYMBOLS, &symbol, sizeof(symbol), MARKUP);
	add_samples(t, 60,
		    (struct profcollect_sample){ .pid = 100, .link = in_checkout, .nr_user = 3 },
		    (u64[]){ in_price, in_main, 0x1234 });
	add_samples(t, 20,
		    (struct profcollect_sample){ .pid = 100, .link = in_checkout, .nr_user = 2 },
		    (u64[]){ in_checkout, in_main });
	add_samples(t, 20, (struct profcollect_sample){ .pid = 200, .nr_kernel = 1 },
		    (u64[]){ KERNEL });
	trace_file_loss(t, (struct profcollect_loss){ 1100, 1200, 0, PROFCOLLECT_LOSS_SAMPLES, 7 });
	trace_file_end(t, 2000);
	saved = trace_file_save(t);
	shell_ok(CD "mv %s trace && " PROFILE "-o out", dir, saved);
	return 0;
}

/* Each stack as its weight and its functions from the leaf, on one line. */
#define TRACES                                                                              \
	"-traces %s | sed '1,/^---/d; /^ *\\(process\\|thread\\):/d' | tr -s ' \\n' ' ' | " \
	"sed 's/-*+-*/\\n/g' | sort"

static void test_pprof_merges_the_processes(void **state)
{
	assert_prints("b_odd.200.pb.gz\n" LONG_NAME ".100.pb.gz\nprofile.html\nprofile.pftrace\n",
		      CD "LC_ALL=C ls out | sed 's/^_//'", dir);
	assert_prints(" \n 20ms " MARKUP " \n 20ms checkout main \n"
		      " 60ms shop::weigh() (inline) void shop::price<int>(int) checkout main \n",
		      CD "export LC_ALL=C; " PPROF TRACES, dir, "out/*.pb.gz");
}

static void test_a_stored_profile_keeps_the_stacks(void **state)
{
	g_autofree char *direct = g_strdup(shell_ok(CD PPROF TRACES, dir, "out/*.pb.gz"));

	shell_ok(CD INJECT "-i trace --output branch-list -o stored && " INJECT
			   "-i stored --output pprof -o all.pb.gz",
		 dir);
	assert_prints(direct, CD PPROF TRACES, dir, "all.pb.gz");
	assert_prints("[100,7]\n",
		      CD SUMMARY "--json stored | jq -c '[.samples, .lost.dropped_samples]'", dir);
	assert_says(1, "only .etmtrace files hold the times",
		    CD INJECT "-i stored --output perfetto -o -", dir);
}

static void test_symbols_can_come_later(void **state)
{
	struct outcome outcome =
		shell(CD "mkdir away && mv shop away/renamed && " PROFILE "-o bare", dir);

	assert_contains(outcome.err, "cannot find");
	assert_contains(shell_ok(CD PPROF "-top bare/*.pb.gz", dir), "[shop]");
	shell_ok(CD PROFILE "-o one --symdir away && PERFETTO_BINARY_PATH=away " PROFILE
			    "-o two && "
			    "mv away/renamed shop && cmp one/profile.html out/profile.html && "
			    "cmp two/profile.html out/profile.html",
		 dir);
}

static void test_choosing_processes(void **state)
{
	assert_prints("1\n",
		      CD PROFILE "-n " LONG_NAME " -o full > /dev/null && ls full/*.gz | wc -l",
		      dir);
	assert_says(0, "'absent' matched no process", CD PROFILE "-p -n more.than,absent -o part",
		    dir);
	assert_says(1, "the busiest were: " LONG_NAME, CD PROFILE "-n more.than -o none", dir);
}

static const char *decoded(const char *in, const char *file, const char *then)
{
	return shell_ok("protoc -I" FIXTURES " --decode=Trace perfetto.proto < %s/%s | %s", in,
			file, then);
}

static void test_kernel_threads_keep_their_whole_names(void **state)
{
	static const char *const names[] = { "kworker*", "kworker/u9:0", "[kworker/u9:0]" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_prints(
			"kworker_u9_0.71.pb.gz\n",
			"$PROFCOLLECTCTL profile -i tools/testing/unit/fixtures/samples-v1.etmtrace "
			"-n '%s' -o %s/kernel%zu | sed -n 's|^pprof:.*/||p'",
			names[i], dir, i);
}

static void test_perfetto_has_the_samples(void **state)
{
	/* Follows the IDs as Perfetto does: each must have been defined by the time it is used. */
	const char *stacks =
		"awk '/iid:/ && !/callstack/ { id = $2 } /str:/ { sub(/.*str: /, \"\"); text[id] = $0 } "
		"/function_name_id:/ { text[id] = text[$2] } /frame_ids:/ { text[id] = text[id] text[$2] } "
		"/callstack_iid:/ { id = $2 } /cpu_mode:/ { print $2, text[id] }' | LC_ALL=C sort | uniq -c | tr -s ' '";

	assert_string_equal(
		decoded(dir, "out/profile.pftrace", stacks),
		" 20 MODE_KERNEL \"" MARKUP "\"\n 20 MODE_USER \"main\"\"checkout\"\n"
		" 60 MODE_USER \"main\"\"checkout\"\"void shop::price<int>(int)\"\"shop::weigh()\"\n");
	assert_contains(decoded(dir, "out/profile.pftrace", "cat"),
			"process_name: \"/bin/" LONG_NAME);
	/* protoc prints a field that it does not know by its number. */
	assert_string_equal(decoded(dir, "out/profile.pftrace", "sed -n '/^ *[0-9]/p'"), "");
}

static void test_perfetto_has_windows_and_losses(void **state)
{
	g_autofree char *traced = scenario_make(FLAWLESS);
	const char *events;

	shell_ok(CD INJECT "-i trace --output perfetto -o timeline", traced);
	events = decoded(traced, "timeline",
			 "awk '/timestamp|type:|  name:/ { $1 = \"\"; printf \"%s\", $0 }'");
	assert_contains(events, " 1000000000 TYPE_SLICE_BEGIN \"exec");
	assert_contains(events,
			" 1500000000 TYPE_SLICE_END 10000000000 TYPE_SLICE_BEGIN \"periodic");
	assert_contains(events, "TYPE_SLICE_BEGIN \"sink_wraps: 1\"");
	assert_says(1, "needs call stacks", CD INJECT "-i trace --output flamegraph -o -", traced);
}

static void test_flame_graph_in_chromium(void **state)
{
	shell_ok("cat %s/out/profile.html " FIXTURES "/flame_graph_user.html > %s/used.html", dir,
		 dir);
	assert_contains(
		shell_ok(
			CD
			"HOME=$PWD timeout 120 chromium-headless-shell --no-sandbox --disable-gpu --window-size=1200,600 "
			"--host-resolver-rules='MAP * ~NOTFOUND' "
			"--dump-dom file://$PWD/used.html",
			dir),
		"weigh is 60% wide, and inlined\n"
		"markup is text\n"
		"0 images, 0 requests\n"
		"zoomed, it is 100% wide\n"
		"after Escape it is 60% wide\n"
		"2 boxes, and 60.0% of the samples match\n"
		"(b)odd (200): 20 samples shows (b)odd (200) ) (/script)(img src=x onerror=alert(1))");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_pprof_merges_the_processes),
		cmocka_unit_test(test_a_stored_profile_keeps_the_stacks),
		cmocka_unit_test(test_symbols_can_come_later),
		cmocka_unit_test(test_choosing_processes),
		cmocka_unit_test(test_kernel_threads_keep_their_whole_names),
		cmocka_unit_test(test_perfetto_has_the_samples),
		cmocka_unit_test(test_perfetto_has_windows_and_losses),
		cmocka_unit_test(test_flame_graph_in_chromium),
	};

	return cmocka_run_group_tests(tests, record, NULL);
}
