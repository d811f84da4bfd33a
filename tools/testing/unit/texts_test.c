// SPDX-License-Identifier: GPL-2.0
/* Windows of kernel trace, through a module of ten instructions. */
#include "commands.h"
#include "encoder.h"
#include "files.h"
#include "text.h"
#include "trace_file.h"

#include "support.h"

#define START 0xffffa00000001000
#define TID 7
#define NOP 0xd503201f
#define RET 0xd65f03c0
#define ERET 0xd69f03e0
#define ISB 0xd5033fdf
#define BRANCH(words) (0x14000000 | (words))
#define CALL(words) (0x94000000 | (words))

/* The NOP in check() is a static key. far() jumps to another module. swap() switches threads. */
enum { CHECK = 0, KEY = 4, OFF = 8, ON = 12, FAR = 20, HANDLER = 24, AFTER_SWAP = 28, SWAP = 32 };
#define SIZE 40

static const struct {
	u32 code[SIZE / 4];
	struct {
		u64 start;
		u32 size;
		u16 name_size, reserved;
		char name[8];
	} symbols[5];
} contents = {
	{ NOP, NOP, RET, NOP, RET, BRANCH(0x12345), CALL(2), ERET, ISB, RET },
	{ { CHECK, 12, 6, 0, "check" },
	  { ON, 8, 3, 0, "on" },
	  { FAR, 4, 4, 0, "far" },
	  { HANDLER, 8, 8, 0, "handler" },
	  { SWAP, 8, 5, 0, "swap" } },
};

static void add_contents(struct trace_file *file)
{
	const struct profcollect_text_part head = { file->instance, 1, 0, sizeof(contents), 0 };
	g_autoptr(GByteArray) body = g_byte_array_new();

	g_byte_array_append(body, (const u8 *)&head, sizeof(head));
	g_byte_array_append(body, (const u8 *)&contents, sizeof(contents));
	trace_file_record(file, PROFCOLLECT_RECORD_TEXT_PART, body->data, body->len);
	file->seq--;
}

static GRand *choices;
static struct encoder cpu;

/* Begins a window with @tid at @offset, at EL1. */
static void begin_window(struct trace_file *file, const struct profcollect_text_change *change,
			 u32 tid, u64 offset)
{
	const struct profcollect_text text = { .start = START,
					       .size = SIZE,
					       .number = 1,
					       .name = "tiny" };

	trace_file_begin(file, PROFCOLLECT_TRIGGER_RECORD, 100);
	trace_file_sources(file, 1);
	trace_file_record(file, PROFCOLLECT_RECORD_TEXTS, &text, sizeof(text));
	if (change)
		trace_file_record(file, PROFCOLLECT_RECORD_TEXT_CHANGES, change, sizeof(*change));
	encoder_init(&cpu, choices);
	encode_sync(&cpu);
	encode_context(&cpu, START + offset, tid, true);
	cpu.bytes->data[cpu.bytes->len - sizeof(tid) - 1] |= 1;
}

static void take_branches(int count)
{
	while (count--)
		encode_atom(&cpu, true);
}

static void end_window(struct trace_file *file)
{
	encode_raw(&cpu, NULL, 0);
	trace_file_trace(file, (struct profcollect_trace){ 100, 200, 0, PROFCOLLECT_TRACE_F_GAP },
			 cpu.bytes->data, cpu.bytes->len);
	trace_file_end(file, 200);
	encoder_clear(&cpu);
}

static void add_window(struct trace_file *file, const struct profcollect_text_change *change,
		       u32 tid, u64 offset, int nr_branches)
{
	begin_window(file, change, tid, offset);
	take_branches(nr_branches);
	end_window(file);
}

static char *dir;

static int set_up(void **state)
{
	choices = g_rand_new_with_seed(0);
	dir = scratch_dir();
	return 0;
}

static const char *save(const struct trace_file *file, const char *name)
{
	write_file(dir, name, file->bytes->data, file->bytes->len);
	return path_in(dir, name);
}

static const char *one_window(const struct profcollect_text_change *change, u32 tid, u64 offset,
			      int nr_branches)
{
	g_autoptr(trace_file_t) file = trace_file_new();

	add_contents(file);
	add_window(file, change, tid, offset, nr_branches);
	return save(file, "window");
}

#define assert_functions(expected, input)                                    \
	assert_prints("name,instructions\n" expected, QUERY, "--csv", input, \
		      "SELECT name, instructions FROM functions WHERE instructions ORDER BY name")
#define assert_losses(expected, input)                      \
	assert_prints(                                      \
		"n\n" expected "\n", QUERY, "--csv", input, \
		"SELECT 'lost' || coalesce(group_concat(' ' || cause), '') AS n FROM losses")

static void test_each_window_has_its_own_patches(void **state)
{
	const struct profcollect_text_change on = { 1, PROFCOLLECT_TEXT_PATCHED, KEY, BRANCH(2) };
	g_autoptr(trace_file_t) file = trace_file_new();

	add_contents(file);
	add_window(file, NULL, TID, CHECK, 1);
	add_window(file, &on, TID, CHECK, 2);
	add_window(file, NULL, TID, CHECK, 1);
	assert_functions("check,8\non,2\n", save(file, "window"));
}

static void test_decoding_stops_at_a_word_in_doubt(void **state)
{
	const struct profcollect_text_change doubt = { 1, PROFCOLLECT_TEXT_IN_DOUBT, KEY, 4 };
	const char *trace = one_window(&doubt, TID, CHECK, 2);

	assert_functions("check,1\n", trace);
	assert_losses("lost ambiguous", trace);
	assert_functions("on,2\n", one_window(&doubt, TID, ON, 1));
}

static void test_module_is_in_doubt_around_its_unloading(void **state)
{
	const struct profcollect_text_change during = { 1, PROFCOLLECT_TEXT_UNLOADED, 0, 150 };
	const struct profcollect_text_change after = { 1, PROFCOLLECT_TEXT_UNLOADED, 0, 200 };

	assert_losses("lost ambiguous", one_window(&during, TID, ON, 1));
	assert_functions("on,2\n", one_window(&after, TID, ON, 1));
}

static void test_branch_to_another_module_hides_its_target(void **state)
{
	assert_prints("source,hidden\n20,1\n", QUERY, "--csv", one_window(NULL, TID, FAR, 1),
		      "SELECT source, coalesce(target, 0) = 0 AS hidden FROM branches");
}

static void test_own_work_is_neither_counted_nor_lost(void **state)
{
	const char *trace = one_window(NULL, PROFCOLLECT_OWN_WORK_ID, ON, 1);

	assert_prints("instructions\n0\n", QUERY, "--csv", trace,
		      "SELECT instructions FROM windows");
	assert_losses("lost", trace);
}

static void test_contents_are_found_in_the_data_directory(void **state)
{
	g_autoptr(trace_file_t) text = trace_file_new(), window = trace_file_new();
	const char *trace;

	run_ok("mkdir", path_in(dir, "trace"), path_in(dir, "kernel"));
	add_contents(text);
	add_window(window, NULL, TID, ON, 1);
	trace = save(window, "trace/window.etmtrace");
	assert_contains(run(SUMMARY, trace).err, "cannot find the recorded code of tiny.ko");
	save(text, argf("kernel/%016" PRIx64 "-1.text", text->instance));
	assert_functions("on,2\n", trace);
}

static void test_patch_outside_the_code_is_damage(void **state)
{
	const struct profcollect_text_change outside = { 1, PROFCOLLECT_TEXT_PATCHED, SIZE, NOP };

	assert_contains(run(SUMMARY, one_window(&outside, TID, ON, 1)).err, "damaged at byte");
}

static void return_to(u64 offset)
{
	take_branches(1);
	encode_address(&cpu, START + offset);
}

/* Takes an interrupt at @offset, whose handler switches to the thread @next. */
static void preempt(u64 offset, u8 next)
{
	encode_exception(&cpu, START + offset, false);
	encode_address(&cpu, START + HANDLER);
	take_branches(2);
	encode_bytes(&cpu, 0x81, 0xb1, next, 0, 0, 0); /* a context at EL1, with no address */
	return_to(AFTER_SWAP);
}

/* Returns the stacks of the thread @tid in order, without their unknown callers. */
static const char *stacks_of(const char *trace, const char *tid, const char *decoder)
{
	const char *text = run_ok(INJECT, words("--calls --output folded -o - --thread"), tid,
				  "--decoder", decoder, trace);

	return sort_lines(replace_all(text, "^.*\\[unknown\\];", ""));
}

static void test_stacks_survive_interrupts_and_context_switches(void **state)
{
	g_autoptr(trace_file_t) file = trace_file_new();
	const char *trace;

	add_contents(file);
	begin_window(file, NULL, TID, CHECK);
	preempt(KEY, TID + 1);
	return_to(ON);
	preempt(ON + 4, TID);
	return_to(KEY);
	take_branches(1);
	end_window(file);
	trace = save(file, "window");
	for (int i = 0; i < 2; i++) {
		const char *decoder = i ? "opencsd" : "auto";

		assert_string_equal(stacks_of(trace, "7", decoder),
				    "check 3\n"
				    "check;[interrupt];handler 2\n"
				    "check;[interrupt];handler;swap 2\n");
		assert_string_equal(stacks_of(trace, "8", decoder),
				    "handler 1\n"
				    "on 1\n"
				    "on;[interrupt];handler 1\n"
				    "on;[interrupt];handler;swap 1\n"
				    "swap 1\n");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_window_has_its_own_patches),
		cmocka_unit_test(test_decoding_stops_at_a_word_in_doubt),
		cmocka_unit_test(test_module_is_in_doubt_around_its_unloading),
		cmocka_unit_test(test_branch_to_another_module_hides_its_target),
		cmocka_unit_test(test_own_work_is_neither_counted_nor_lost),
		cmocka_unit_test(test_contents_are_found_in_the_data_directory),
		cmocka_unit_test(test_patch_outside_the_code_is_damage),
		cmocka_unit_test(test_stacks_survive_interrupts_and_context_switches),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
