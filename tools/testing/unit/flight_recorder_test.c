// SPDX-License-Identifier: GPL-2.0
/* What the flight recorder keeps of a long recording. */
#include "commands.h"
#include "etmtrace/record.h"
#include "files.h"
#include "store/flight_recorder.h"
#include "text.h"
#include "trace_file.h"

#include "support.h"

#define SIZE (100 << 10)
#define RECORD_BYTES 4000
#define COPY_NS (100 * NSEC_PER_MSEC)
#define TARGET 7

/* Adds a copy that begins at @time. Its trace does not compress. */
static void add_copy(struct trace_file *t, u64 time, const unsigned int *nr_records_by_cpu)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(time);
	u32 data[RECORD_BYTES / sizeof(u32)];

	for (u32 cpu = 0; cpu < 2; cpu++) {
		for (unsigned int i = 0; i < nr_records_by_cpu[cpu]; i++) {
			for (size_t word = 0; word < ARRAY_SIZE(data); word++)
				data[word] = g_rand_int(rand);
			trace_file_trace(t,
					 (struct profcollect_trace){ time, time + COPY_NS, cpu, 0 },
					 data, sizeof(data));
		}
	}
}

static void begin_window(struct trace_file *t, u64 time)
{
	trace_file_begin(t, PROFCOLLECT_TRIGGER_RECORD, time);
	trace_file_sources(t, 2);
	trace_file_record(t, PROFCOLLECT_RECORD_TARGET, &(struct profcollect_target){ TARGET, 0 },
			  sizeof(struct profcollect_target));
	trace_file_thread(t, time, TARGET, 1, "app");
}

/* Returns the dump of what is kept of @t, which must be intact and within its size. */
static const char *fly(const struct trace_file *t)
{
	g_autofree char *dir = scratch_dir();
	const char *path = path_in(dir, "last");
	struct flight_recorder *flight = flight_recorder_new(SIZE, path, NULL, NULL);
	struct trace_writer writer;

	for (guint i = 0; i < t->offsets->len; i++)
		flight_recorder_add(flight,
				    (void *)(t->bytes->data + g_array_index(t->offsets, guint, i)));
	assert_int_equal(trace_writer_open(&writer, path, &(struct trace_limits){}), 0);
	assert_int_equal(flight_recorder_write(flight, &writer), 0);
	assert_int_equal(trace_writer_close(&writer), 0);
	flight_recorder_free(flight);

	assert_in_range(file_size(dir, "last"), SIZE - 2 * RECORD_BYTES, SIZE + 64);
	assert_string_equal(pick_json(run(SUMMARY, "--json", path).out,
				      "lost.damaged_records lost.damaged_windows lost.truncated"),
			    "[0,0,0]");
	return run_ok(INJECT, "--dump", path);
}

static void test_latest_trace_is_kept_with_its_descriptions(void **state)
{
	g_autoptr(trace_file_t) t = trace_file_new();
	const char *dump;

	for (u64 window = 1; window <= 100; window++) {
		begin_window(t, window * NSEC_PER_SEC);
		add_copy(t, window * NSEC_PER_SEC, (unsigned int[]){ 10, 6 });
		trace_file_end(t, (window + 1) * NSEC_PER_SEC);
	}
	dump = fly(t);
	assert_string_equal(extract(dump, "^threads .* window=(\\d+)"), "99\n100\n");
	assert_int_equal(count_lines(extract(dump, "^trace .* window=100 ")), 16);
}

static void test_busy_cpu_does_not_push_out_the_other(void **state)
{
	g_autoptr(trace_file_t) t = trace_file_new();

	begin_window(t, 0);
	add_copy(t, 0, (unsigned int[]){ 5, 5 });
	add_copy(t, COPY_NS, (unsigned int[]){ 3, 200 });
	trace_file_end(t, 2 * COPY_NS);
	assert_string_equal(extract(fly(t), "from=(\\d+) .* cpu=0 bytes"),
			    "100000000\n100000000\n100000000\n");
}

static void kill_target(struct trace_file *t, u64 time)
{
	const struct profcollect_thread_event killed = {
		time,
		.tid = TARGET,
		.kind = PROFCOLLECT_THREAD_KILLED,
		.signal = 11,
	};

	trace_file_record(t, PROFCOLLECT_RECORD_THREAD_EVENTS, &killed, sizeof(killed));
}

static void test_trace_after_the_fatal_signal_is_ignored(void **state)
{
	g_autoptr(trace_file_t) t = trace_file_new();

	begin_window(t, 0);
	kill_target(t, COPY_NS / 2);
	add_copy(t, 0, (unsigned int[]){ 50, 0 });
	add_copy(t, COPY_NS, (unsigned int[]){ 0, 50 });
	trace_file_end(t, 2 * COPY_NS);
	assert_string_equal(extract(fly(t), "cpu=1 bytes"), "");
}

static void test_crash_is_kept_if_another_cpu_was_copied_late(void **state)
{
	g_autoptr(trace_file_t) t = trace_file_new();

	begin_window(t, 0);
	add_copy(t, 0, (unsigned int[]){ 50, 0 });
	kill_target(t, COPY_NS + 1);
	add_copy(t, COPY_NS + COPY_NS / 2, (unsigned int[]){ 50, 0 });
	add_copy(t, COPY_NS, (unsigned int[]){ 0, 2 });
	trace_file_end(t, 3 * COPY_NS);
	assert_string_equal(extract(fly(t), "from=([1-9]\\d+) .* bytes"), "100000000\n100000000\n");
}

static void test_fatal_signal_outlives_its_window(void **state)
{
	g_autoptr(trace_file_t) t = trace_file_new();

	begin_window(t, 0);
	kill_target(t, COPY_NS + 1);
	add_copy(t, 0, (unsigned int[]){ 5, 0 });
	trace_file_end(t, COPY_NS);
	begin_window(t, COPY_NS);
	add_copy(t, COPY_NS, (unsigned int[]){ 50, 0 });
	trace_file_end(t, 2 * COPY_NS);
	assert_string_equal(extract(fly(t), "^thread_events .* window=(\\d+)"), "2\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_latest_trace_is_kept_with_its_descriptions),
		cmocka_unit_test(test_busy_cpu_does_not_push_out_the_other),
		cmocka_unit_test(test_trace_after_the_fatal_signal_is_ignored),
		cmocka_unit_test(test_crash_is_kept_if_another_cpu_was_copied_late),
		cmocka_unit_test(test_fatal_signal_outlives_its_window),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
