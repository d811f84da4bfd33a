// SPDX-License-Identifier: GPL-2.0
/* Windows of kernel trace, through a module of six instructions. */
#include "commands.h"
#include "encoder.h"
#include "files.h"
#include "trace_file.h"

#include "support.h"

#define START 0xffffa00000001000
#define TID 7
#define NOP 0xd503201f
#define RET 0xd65f03c0
#define BRANCH(words) (0x14000000 | (words))

/* The NOP in check() is a static key. far() jumps to another module. */
enum { CHECK = 0, KEY = 4, OFF = 8, ON = 12, FAR = 20, SIZE = 24 };

static const struct {
	u32 code[SIZE / 4];
	struct {
		u64 start;
		u32 size;
		u16 name_size, reserved;
		char name[8];
	} symbols[3];
} contents = {
	{ NOP, NOP, RET, NOP, RET, BRANCH(0x12345) },
	{ { CHECK, 12, 6, 0, "check" }, { ON, 8, 3, 0, "on" }, { FAR, 4, 4, 0, "far" } },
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

/* Adds a window in which @tid takes @nr_branches branches from @offset on, at EL1. */
static void add_window(struct trace_file *file, const struct profcollect_text_change *change,
		       u32 tid, u64 offset, int nr_branches)
{
	const struct profcollect_text text = { .start = START,
					       .size = SIZE,
					       .number = 1,
					       .name = "tiny" };
	g_autoptr(GRand) choices = g_rand_new_with_seed(0);
	struct encoder cpu;

	trace_file_begin(file, PROFCOLLECT_TRIGGER_RECORD, 100);
	trace_file_sources(file, 1);
	trace_file_record(file, PROFCOLLECT_RECORD_TEXTS, &text, sizeof(text));
	if (change)
		trace_file_record(file, PROFCOLLECT_RECORD_TEXT_CHANGES, change, sizeof(*change));
	encoder_init(&cpu, choices);
	encode_sync(&cpu);
	encode_context(&cpu, START + offset, tid, true);
	cpu.bytes->data[cpu.bytes->len - sizeof(tid) - 1] |= 1;
	while (nr_branches--)
		encode_atom(&cpu, true);
	encode_raw(&cpu, NULL, 0);
	trace_file_trace(file, (struct profcollect_trace){ 100, 200, 0, PROFCOLLECT_TRACE_F_GAP },
			 cpu.bytes->data, cpu.bytes->len);
	trace_file_end(file, 200);
	encoder_clear(&cpu);
}

static char *dir;

static int make_scratch_dir(void **state)
{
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
	};

	return cmocka_run_group_tests(tests, make_scratch_dir, NULL);
}
