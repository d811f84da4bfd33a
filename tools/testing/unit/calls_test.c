// SPDX-License-Identifier: GPL-2.0
/* The calls of paths through programs/calls.S that are short enough to follow by hand. */
#include "emulated.h"
#include "encoder.h"
#include "files.h"
#include "text.h"
#include "trace_file.h"

#include "support.h"

#define BASE 0x410000
#define TID 7
#define WINDOW_NS 1000000
#define CPU_TIMESTAMPS BIT(11)

/* Offsets in the program, and one outside it. */
enum {
	START = 0x00,
	AFTER_LEFT = 0x04,
	AFTER_RIGHT = 0x08,
	IN_LEFT = 0x10,
	IN_RIGHT = 0x18,
	AFTER_SVC = 0x20,
	LEAF = 0x24,
	MISSING = 0x5000,
};

static char *dir;
static struct trace_file *file;
static GRand *choices;
static struct encoder cpus[2], *cpu;

static int build_program(void **state)
{
	dir = scratch_dir();
	choices = g_rand_new_with_seed(0);
	run_ok("aarch64-linux-gnu-gcc", "-nostdlib", "-static",
	       argf("-Wl,-e,start,-Ttext=%#x,--build-id=0x01020304", BASE),
	       SAMPLE_SOURCES "/calls.S", "-o", path_in(dir, "app"));
	return 0;
}

static u64 window_start(void)
{
	return (u64)file->window * WINDOW_NS;
}

static void begin_window(u32 trcconfigr)
{
	const struct binary app = { (char *)path_in(dir, "app"),
				    .build_id = { { 1, 2, 3, 4 }, 4 } };

	file = file ?: trace_file_new();
	file->trcconfigr = trcconfigr;
	trace_file_begin(file, PROFCOLLECT_TRIGGER_RECORD, window_start() + WINDOW_NS);
	trace_file_sources(file, ARRAY_SIZE(cpus));
	trace_file_thread(file, 0, TID, 1, "app");
	trace_file_map(file, (struct profcollect_map){ 0, BASE, BASE + 0x1000, 0x10000, 1,
						       trace_file_binary(file, &app) });
}

static void end_window(u32 flags)
{
	for (u32 i = 0; i < ARRAY_SIZE(cpus); i++) {
		struct profcollect_trace head = { window_start(), window_start() + WINDOW_NS, i,
						  flags };

		if (!cpus[i].bytes)
			continue;
		encode_raw(&cpus[i], NULL, 0);
		trace_file_trace(file, head, cpus[i].bytes->data, cpus[i].bytes->len);
		g_byte_array_set_size(cpus[i].bytes, 0);
	}
	trace_file_end(file, window_start() + WINDOW_NS);
}

static void save(void)
{
	write_file(dir, "trace", file->bytes->data, file->bytes->len);
	g_clear_pointer(&file, trace_file_free);
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		if (cpus[i].bytes)
			encoder_clear(&cpus[i]);
	memset(cpus, 0, sizeof(cpus));
}

static void end_and_save(void)
{
	end_window(PROFCOLLECT_TRACE_F_GAP);
	save();
}

static void resume(int number, u64 offset)
{
	cpu = &cpus[number];
	if (!cpu->bytes) {
		encoder_init(cpu, choices);
		encode_sync(cpu);
	}
	encode_bytes(cpu, 0x04); /* Trace On */
	encode_context(cpu, BASE + offset, TID, true);
}

static void branches(int count)
{
	while (count--)
		encode_atom(cpu, true);
}

static void branch_to(u64 offset)
{
	branches(1);
	encode_address(cpu, BASE + offset);
}

static void interrupt(u64 offset)
{
	encode_exception(cpu, BASE + offset, false);
}

static void system_call(u64 offset)
{
	encode_bytes(cpu, 0x06, 0x05);
	encode_address(cpu, BASE + offset);
}

static void timestamp(unsigned int ticks)
{
	encode_bytes(cpu, 0x02, 0x80 | (ticks & 0x7f), ticks >> 7);
}

/* Follows start() until wait() makes its system call for left(). */
static void run_to_first_wait(void)
{
	branches(2);
	system_call(AFTER_SVC);
}

/* Goes on from there, through a call of leaf(), until wait() makes its system call for right(). */
static void run_to_second_wait(void)
{
	branch_to(IN_LEFT);
	branch_to(AFTER_LEFT);
	branches(1);
	branch_to(LEAF);
	branch_to(IN_RIGHT);
	branches(1);
	system_call(AFTER_SVC);
}

#define WHOLE_STACKS                                                                \
	"app;start 2\napp;start;left 2\napp;start;left;wait 2\napp;start;right 2\n" \
	"app;start;right;leaf 2\napp;start;wait 2\n"

#define folded(...)                                                                         \
	sort_lines(run_ok(in_dir(dir), INJECT, words("trace --calls --output folded -o -"), \
			  __VA_ARGS__))

/* Returns the lines without their heading, thread and alignment. */
#define call_trace(...)                                                                           \
	replace_all(run_ok(in_dir(dir), INJECT, words("trace --output call-trace"), __VA_ARGS__), \
		    "^#.*\n|^ +|(?<= ) +|(?<=\\d) +7(?= )", "")

static void record_whole_path(void)
{
	begin_window(0);
	resume(0, START);
	run_to_first_wait();
	resume(0, AFTER_SVC);
	run_to_second_wait();
	resume(0, AFTER_SVC);
	branch_to(AFTER_RIGHT);
	end_and_save();
}

static void test_tail_call_takes_the_place_of_its_caller(void **state)
{
	record_whole_path();
	assert_string_equal(folded(NULL), WHOLE_STACKS);
	assert_string_equal(folded("--decoder", "opencsd"), WHOLE_STACKS);
	assert_string_equal(call_trace(NULL), "0 start start\n"
					      "1 call start -> left\n"
					      "2 call left -> wait\n"
					      "4 return wait -> left\n"
					      "5 return left -> start\n"
					      "6 call start -> right\n"
					      "7 call right -> leaf\n"
					      "9 return leaf -> right\n"
					      "10 jump right -> wait\n"
					      "12 return wait -> start\n");
	assert_contains(run_ok(in_dir(dir), INJECT, words("trace --output call-trace")),
			"no timestamps, so times count");
}

static void test_calls_are_chosen_by_span_thread_and_duration(void **state)
{
	record_whole_path();
	assert_string_equal(call_trace("--from", "6", "--until", "9"),
			    "6 call start -> right\n7 call right -> leaf\n");
	assert_string_equal(folded("--from", "6", "--until", "9", "--thread", "3,7"),
			    "app;start;right 1\napp;start;right;leaf 2\n");
	assert_prints("function,caller,start,duration,complete\n"
		      "start,,0,12,0\nleft,start,1,4,1\nright,start,6,4,1\n",
		      in_dir(dir), QUERY, words("--calls --csv --min-duration 3 trace"),
		      "SELECT function, caller, start, duration, complete FROM calls ORDER BY id");
	assert_exits(1, "no call matches", in_dir(dir), INJECT,
		     words("trace --output call-trace --thread 8"));
	assert_exits(1, "--from takes a whole number of instructions here", in_dir(dir), INJECT,
		     words("trace --output call-trace --from 2ms"));
	assert_exits(2, "--until takes a time", INJECT, words("--output call-trace --until 1.2.3"));
	assert_exits(2, "need --calls", INJECT, words("--output folded --thread 7"));
	assert_exits(2, "--calls is for --output", INJECT, words("--calls --output bolt"));
}

static void test_trace_that_begins_deep_learns_its_callers(void **state)
{
	begin_window(0);
	resume(0, AFTER_SVC);
	run_to_second_wait();
	end_and_save();
	assert_string_equal(folded(NULL), "app;[unknown];left 1\n"
					  "app;[unknown];start 1\n"
					  "app;[unknown];start;right 2\n"
					  "app;[unknown];start;right;leaf 2\n"
					  "app;[unknown];start;wait 1\n"
					  "app;[unknown];wait 1\n");
}

static void test_return_to_the_wrong_place_forgets_the_stack(void **state)
{
	begin_window(0);
	resume(0, START);
	branches(2);
	branch_to(IN_RIGHT);
	branches(1);
	end_and_save();
	assert_ends_with(call_trace(NULL), "4 gap [unknown] -> right\n5 jump right -> wait\n");
}

static void test_missing_code_calls_back_and_returns(void **state)
{
	begin_window(0);
	resume(0, START);
	branches(2);
	branch_to(IN_LEFT);
	branch_to(AFTER_LEFT);
	branches(1);
	branch_to(MISSING);
	branches(3);
	system_call(MISSING + 8);
	resume(0, MISSING + 8);
	branch_to(LEAF);
	branch_to(MISSING + 16);
	branch_to(IN_RIGHT);
	branches(1);
	branch_to(AFTER_RIGHT);
	end_and_save();
	assert_string_equal(folded(NULL),
			    sort_lines(replace_all(WHOLE_STACKS, ";leaf", ";[missing code];leaf")));
}

static void test_migration_is_followed_by_its_addresses(void **state)
{
	begin_window(0);
	resume(1, START);
	run_to_first_wait();
	resume(0, AFTER_SVC);
	branch_to(IN_LEFT);
	interrupt(IN_LEFT);
	resume(1, IN_LEFT);
	branch_to(AFTER_LEFT);
	branches(1);
	branch_to(LEAF);
	branch_to(IN_RIGHT);
	branches(1);
	branch_to(AFTER_RIGHT);
	end_and_save();
	assert_string_equal(folded(NULL), WHOLE_STACKS);
}

/* The thread leaves CPU 0 at the address at which it later comes back. */
static void record_round_trip_with_switches(u32 trcconfigr, u64 off_cpu, u64 on_cpu)
{
	const unsigned int ticks[] = { 100, 200, 300, 600, 700, 800 }, *next = ticks;
	const struct profcollect_thread_event events[] = {
		{ WINDOW_NS + off_cpu, .tid = TID, .kind = PROFCOLLECT_THREAD_OFF_CPU },
		{ WINDOW_NS + on_cpu, .tid = TID, .cpu = 1, .kind = PROFCOLLECT_THREAD_ON_CPU },
	};
	const struct profcollect_clock clocks[] = { { WINDOW_NS, 0 },
						    { 2ULL * WINDOW_NS, WINDOW_NS / 10 } };

	begin_window(trcconfigr);
	for (int part = 0; part < 3; part++) {
		resume(part % 2, part ? AFTER_SVC : START);
		timestamp(*next++);
		if (part < 2)
			(part ? run_to_second_wait : run_to_first_wait)();
		else
			branch_to(AFTER_RIGHT);
		timestamp(*next++);
	}
	trace_file_record(file, PROFCOLLECT_RECORD_THREAD_EVENTS, events, sizeof(events));
	trace_file_record(file, PROFCOLLECT_RECORD_CLOCK, clocks, sizeof(clocks));
	end_and_save();
}

static void record_round_trip(u32 trcconfigr)
{
	record_round_trip_with_switches(trcconfigr, 2200, 2900);
}

static void test_migration_in_doubt_is_not_guessed(void **state)
{
	record_round_trip(0);
	assert_string_equal(extract(folded(NULL), "^app;start.*"),
			    "app;start 1\napp;start;left 1\napp;start;left;wait 1\n");
	assert_exits(0, "record with timestamps", in_dir(dir), INJECT,
		     words("trace --output call-trace"));
}

static void test_timestamps_order_the_cpus_and_spread_time(void **state)
{
	record_round_trip(CPU_TIMESTAMPS);
	assert_string_equal(folded(NULL), WHOLE_STACKS);
	assert_starts_with(call_trace(NULL), "0.001001000 start start\n"
					     "0.001001333 call start -> left\n"
					     "0.001001666 call left -> wait\n"
					     "0.001002200 pause [kernel] for 0.000000200\n"
					     "0.001002900 pause [off CPU] for 0.000000700\n"
					     "0.001003000 pause [kernel] for 0.000000100\n"
					     "0.001003375 return wait -> left\n");
	assert_string_equal(call_trace("--from", "+2us", "--until", "0.0010034"),
			    "0.001003000 pause [kernel] for 0.000000100\n"
			    "0.001003375 return wait -> left\n");

	run_ok(in_dir(dir), INJECT,
	       words("trace --calls --output perfetto --min-duration 2us -o slices"));
	assert_string_equal(extract(run_ok("protoc", "-I" FIXTURES, "--decode=Trace",
					   "perfetto.proto", stdin_from(path_in(dir, "slices"))),
				    "^ *(?:str: \"(\\w+)\"|[0-9].*)"),
			    "start\nleft\nwait\n");
}

/* The thread seems to leave its CPU before the first of its two pauses has ended. */
static void test_sleep_is_off_cpu_if_trace_time_is_late(void **state)
{
	record_round_trip_with_switches(CPU_TIMESTAMPS, 2900, 6900);
	assert_string_equal(extract(call_trace(NULL), "pause (.*)"), "[kernel] for 0.000001000\n"
								     "[off CPU] for 0.000000900\n"
								     "[kernel] for 0.000000100\n");
}

/* The second window begins with a call, and synchronises only after it. */
static void record_two_windows(u32 flags)
{
	begin_window(0);
	resume(0, START);
	branches(1);
	end_window(PROFCOLLECT_TRACE_F_GAP);
	begin_window(0);
	branches(1);
	encode_sync(cpu);
	encode_context(cpu, BASE + AFTER_SVC - 4, TID, true);
	branch_to(IN_LEFT);
	end_window(flags);
	save();
}

static void test_stack_continues_into_a_window_unless_trace_was_lost(void **state)
{
	/* The call in between is on the stack, but is not counted, just as in the flat profile. */
	record_two_windows(PROFCOLLECT_TRACE_F_GAP | PROFCOLLECT_TRACE_F_NO_LOSS);
	assert_string_equal(folded(NULL), "app;start 1\napp;start;left;wait 2\n");
	assert_string_equal(
		pick_json(run_ok(in_dir(dir), SUMMARY, "--json", "trace"), "instructions"), "[3]");
	record_two_windows(PROFCOLLECT_TRACE_F_GAP);
	assert_string_equal(folded(NULL), "app;[unknown];wait 2\napp;start 1\n");
}

static void test_signals_are_named(void **state)
{
	const struct profcollect_thread_event events[] = {
		{ WINDOW_NS,
		  { BASE + AFTER_SVC },
		  BASE + LEAF,
		  TID,
		  0,
		  PROFCOLLECT_THREAD_SIGNAL,
		  10 },
		{ WINDOW_NS, { BASE + IN_LEFT }, 0, TID, 0, PROFCOLLECT_THREAD_KILLED, 11 },
	};

	begin_window(0);
	resume(0, START);
	run_to_first_wait();
	resume(0, LEAF);
	branch_to(MISSING);
	system_call(MISSING + 8);
	/* The interrupted system call is made again. */
	resume(0, AFTER_SVC - 4);
	branch_to(IN_LEFT);
	interrupt(IN_LEFT);
	trace_file_record(file, PROFCOLLECT_RECORD_THREAD_EVENTS, events, sizeof(events));
	end_and_save();
	assert_ends_with(call_trace(NULL), "3 signal SIGUSR1 in wait\n"
					   "3 call [SIGUSR1] -> leaf\n"
					   "5 return leaf -> [SIGUSR1]\n"
					   "5 sigreturn [SIGUSR1] -> wait\n"
					   "7 return wait -> left\n"
					   "7 killed SIGSEGV in left\n");
}

static void test_fatal_signal_has_no_place_if_the_trace_ends_early(void **state)
{
	const struct profcollect_thread_event killed = {
		WINDOW_NS, { BASE + IN_RIGHT }, 0, TID, 0, PROFCOLLECT_THREAD_KILLED, 11
	};

	begin_window(0);
	resume(0, START);
	branches(2);
	trace_file_record(file, PROFCOLLECT_RECORD_THREAD_EVENTS, &killed, sizeof(killed));
	end_and_save();
	assert_ends_with(call_trace(NULL), "2 call left -> wait\n2 killed SIGSEGV in [unknown]\n");
}

/*
 * The run that leads from one CPU to @fatal_cpu is missing. If @seems_first, the crash is at the
 * address at which the other CPU's trace begins. The thread gets its signal on @signal_cpu, at
 * @time.
 */
static void record_crash_after_migration(int fatal_cpu, int signal_cpu, bool seems_first, u64 time)
{
	const struct profcollect_thread_event killed = {
		time, { BASE + IN_LEFT }, 0, TID, signal_cpu, PROFCOLLECT_THREAD_KILLED, 11
	};

	begin_window(0);
	resume(!fatal_cpu, seems_first ? IN_LEFT : START);
	if (seems_first)
		branch_to(AFTER_LEFT);
	else
		branches(1);
	interrupt(seems_first ? AFTER_LEFT : IN_LEFT - 4);
	resume(fatal_cpu, AFTER_SVC);
	branch_to(IN_LEFT);
	interrupt(IN_LEFT);
	trace_file_record(file, PROFCOLLECT_RECORD_THREAD_EVENTS, &killed, sizeof(killed));
	end_and_save();
}

static void test_crash_comes_last_if_the_order_of_cpus_is_unclear(void **state)
{
	/* The second time is after the copy that has the crash. */
	static const u64 times[] = { WINDOW_NS, 3 * WINDOW_NS };

	for (int i = 0; i < 16; i++) {
		record_crash_after_migration(i % 2, i / 2 % 2, i / 4 % 2, times[i / 8]);
		assert_ends_with(replace_all(call_trace(NULL), "^\\d+ ", ""),
				 "return wait -> left\nkilled SIGSEGV in left\n");
	}
}

static void test_stored_profile_has_the_same_stacks(void **state)
{
	record_whole_path();
	run_ok(in_dir(dir), INJECT, words("trace --output branch-list -o flat"));
	run_ok(in_dir(dir), INJECT, words("trace --calls --output branch-list -o stored"));
	move_file(dir, "stored", "trace");
	assert_string_equal(folded(NULL), WHOLE_STACKS);
	assert_prints("sum(instructions),max(total_instructions)\n12,12\n", in_dir(dir), QUERY,
		      words("--calls --csv trace"),
		      "SELECT sum(instructions), max(total_instructions) FROM stacks");
	run_ok(in_dir(dir), INJECT, words("trace --calls --output pprof -o stacks.pb.gz"));
	assert_contains(run_ok(in_dir(dir), script("pprof-stacks"), "stacks.pb.gz"),
			" 2 leaf right start \n");

	assert_exits(0, "left out 12 instructions", in_dir(dir), INJECT,
		     words("trace flat --calls --output folded -o -"));
	assert_exits(1, "there are no calling contexts", in_dir(dir), INJECT,
		     words("flat --calls --output folded -o -"));
	assert_exits(1, "only trace has the order of calls", in_dir(dir), INJECT,
		     words("trace --output call-trace"));
}

/* The programs of these files are not available. */
static void test_stored_fixtures_open(void **state)
{
	assert_prints("sum(instructions)\n1326\n", QUERY, "--calls", "--csv",
		      FIXTURES "/contexts-v1.data", "SELECT sum(instructions) FROM stacks");
	assert_contains(run_ok(INJECT, "--output", "call-trace",
			       FIXTURES "/timestamps-v1.etmtrace"),
			"9.603546742     172 gap       [unknown] -> [missing code]");
}

static void order_has_each_function_once(void **state)
{
	record_whole_path();
	assert_prints("start\nleft\nwait\nright\nleaf\n", in_dir(dir), INJECT,
		      words("trace --output order"));
	run_ok(in_dir(dir), INJECT, words("trace --output branch-list -o profile"));
	assert_contains(run(in_dir(dir), INJECT, words("profile --output order")).err,
			"reports have no order");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(order_has_each_function_once),
		cmocka_unit_test(test_tail_call_takes_the_place_of_its_caller),
		cmocka_unit_test(test_calls_are_chosen_by_span_thread_and_duration),
		cmocka_unit_test(test_trace_that_begins_deep_learns_its_callers),
		cmocka_unit_test(test_return_to_the_wrong_place_forgets_the_stack),
		cmocka_unit_test(test_missing_code_calls_back_and_returns),
		cmocka_unit_test(test_migration_is_followed_by_its_addresses),
		cmocka_unit_test(test_migration_in_doubt_is_not_guessed),
		cmocka_unit_test(test_timestamps_order_the_cpus_and_spread_time),
		cmocka_unit_test(test_sleep_is_off_cpu_if_trace_time_is_late),
		cmocka_unit_test(test_stack_continues_into_a_window_unless_trace_was_lost),
		cmocka_unit_test(test_signals_are_named),
		cmocka_unit_test(test_fatal_signal_has_no_place_if_the_trace_ends_early),
		cmocka_unit_test(test_crash_comes_last_if_the_order_of_cpus_is_unclear),
		cmocka_unit_test(test_stored_profile_has_the_same_stacks),
		cmocka_unit_test(test_stored_fixtures_open),
	};

	return cmocka_run_group_tests(tests, build_program, NULL);
}
