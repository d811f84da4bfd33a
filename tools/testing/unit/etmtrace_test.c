// SPDX-License-Identifier: GPL-2.0
/* Tests how a recording writes trace files, and how much of a damaged trace file can be read. */
#include "commands.h"
#include "data_dir.h"
#include "etmtrace/reader.h"
#include "files.h"
#include "store/trace_writer.h"
#include "text.h"
#include "trace_file.h"

#include "support.h"

#define NR_WINDOWS 3
#define NR_CHUNKS 3
#define ITERATIONS 24 /* of the loop in each chunk, which has one atom packet */
#define HEADER_SIZE sizeof(struct profcollect_file_header)
#define BASE 0x7000000

static struct trace_file *make_windows(int nr_windows)
{
	static struct spinner *spinner;
	struct trace_file *t = trace_file_new();
	u64 start;

	spinner = spinner ?: spinner_build();
	start = BASE + spinner->segment.offset + spinner->segment.size - sizeof(u32);
	for (int i = 0; i < nr_windows; i++) {
		const u8 packets[] = { [11] = 0x80,
				       0x01,
				       0x00,
				       0x82,
				       start >> 2 & 0x7f,
				       start >> 9 & 0x7f,
				       start >> 16,
				       start >> 24,
				       0xb0,
				       1,
				       0,
				       0,
				       0,
				       0xd4 };

		trace_file_begin(t, PROFCOLLECT_TRIGGER_RECORD, 1 + i);
		trace_file_sources(t, 1);
		trace_file_binary(t, &spinner->binary);
		trace_file_thread(t, 0, 1, 1, "spinner");
		trace_file_map(t, (struct profcollect_map){ 0, BASE, start + 0x1000, 0, 1, 1 });
		for (int chunk = 0; chunk < NR_CHUNKS; chunk++)
			trace_file_trace(t, (struct profcollect_trace){ .until = 9 }, packets,
					 sizeof(packets));
		trace_file_end(t, 10);
	}
	return t;
}

static const struct profcollect_record *record_at(const struct trace_file *t, guint index)
{
	return (const void *)(t->bytes->data + g_array_index(t->offsets, guint, index));
}

/*
 * Returns the number of loop iterations in the trace file @path, or 0 if the file is refused. Sets
 * @damaged if the file is refused or the profile counts any damage.
 */
static u64 iterations_in(const char *path, bool *damaged)
{
	struct binary_profile *entry;
	struct profile *profile;
	GHashTableIter iter;
	const u64 *lost;
	u64 sum = 0;

	messages_reset();
	*damaged = true;
	if (load_profile(path, default_load_options(), &profile)) {
		assert_contains(messages(), path);
		return 0;
	}
	lost = profile->totals.lost;
	*damaged = lost[LOSS_TRUNCATED] || lost[LOSS_DAMAGED_RECORDS] || lost[LOSS_DAMAGED_WINDOWS];
	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry))
		sum += counts_sum(&entry->counts[COUNT_TAKEN]);
	profile_free(profile);
	return sum;
}

static void truncation_at_any_byte_keeps_the_whole_records(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(NR_WINDOWS);
	g_autofree char *path = trace_file_save(t);

	for (size_t size = 0; size <= t->bytes->len; size++) {
		bool ends_at_a_window_end = size == HEADER_SIZE, damaged;
		u64 expected = 0;

		for (guint i = 0; i < t->offsets->len; i++) {
			size_t end =
				g_array_index(t->offsets, guint, i) + record_size(record_at(t, i));

			if (end <= size && record_at(t, i)->type == PROFCOLLECT_RECORD_TRACE)
				expected += ITERATIONS;
			ends_at_a_window_end |= end == size &&
						record_at(t, i)->type ==
							PROFCOLLECT_RECORD_WINDOW_END;
		}
		write_file(".", path, t->bytes->data, size);
		assert_int_equal(iterations_in(path, &damaged), expected);
		if (size != HEADER_SIZE)
			assert_int_equal(damaged, !ends_at_a_window_end);
	}
}

static void a_corrupt_byte_loses_at_most_its_window(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(NR_WINDOWS);
	g_autofree char *path = trace_file_save(t);
	const u64 per_window = NR_CHUNKS * ITERATIONS;

	for (size_t at = HEADER_SIZE; at < t->bytes->len; at++) {
		bool damaged;

		t->bytes->data[at] ^= BIT(at % 8);
		write_file(".", path, t->bytes->data, t->bytes->len);
		assert_in_range(iterations_in(path, &damaged), (NR_WINDOWS - 1) * per_window,
				NR_WINDOWS * per_window);
		assert_true(damaged);
		t->bytes->data[at] ^= BIT(at % 8);
	}
}

static void a_newer_version_is_refused(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(1);
	g_autofree char *path = NULL;

	((struct profcollect_file_header *)t->bytes->data)->version++;
	path = trace_file_save(t);
	assert_exits(1, "version 2", SUMMARY, path);
}

/*
 * The fixtures were recorded on the board, in version 1 of the format. The traced binaries are not
 * available, so only the report has instruction counts.
 */
static void version_1_files_are_read(void **state)
{
	static const struct {
		const char *name;
		const char *values;
		int status; /* of "summary", which fails if an input has no counts */
	} files[] = {
		{ "etm-v1.etmtrace", "[\"ok\",1,7397,5176,0,0]", 1 },
		{ "samples-v1.etmtrace", "[\"ok\",1,1648,0,13,0]", 0 },
		{ "report-v1.zip", "[\"ok\",2,9045,5176,13,11519]", 0 },
	};
	const char *keys = "checksums windows trace_bytes atoms samples instructions";

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct outcome outcome = run(SUMMARY, "--json", path_in(FIXTURES, files[i].name));

		assert_string_equal(pick_json(outcome.out, keys), files[i].values);
		assert_int_equal(outcome.status, files[i].status);
	}
	assert_contains(run_ok(INJECT, "-i", FIXTURES "/report-v1.zip",
			       words("--output flamegraph -o -")),
			"[\"busy\",\"process\",\"busy\"],[\"el0t_64_sync\",\"kernel\"");
}

static int write_all(struct trace_writer *writer, const struct trace_file *t, const char *path,
		     struct trace_limits limits)
{
	int err = trace_writer_open(writer, path, &limits);

	for (guint i = 0; !err && i < t->offsets->len; i++)
		err = trace_writer_add(writer, record_at(t, i), record_size(record_at(t, i)));
	return trace_writer_close(writer) ?: err;
}

static void a_size_limit_is_respected_and_leaves_a_valid_file(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(NR_WINDOWS);
	g_autofree char *path = trace_file_save(t);
	struct trace_writer writer;
	u64 before = 0;

	for (u64 limit = TRACE_SIZE_MIN; limit <= t->bytes->len;
	     limit += PROFCOLLECT_RECORD_ALIGN) {
		bool damaged;
		u64 iterations;

		assert_int_equal(
			write_all(&writer, t, path, (struct trace_limits){ .max_size = limit }), 0);
		assert_in_range(file_size(".", path), limit - 256, limit);
		assert_int_equal(writer.full, limit < t->bytes->len);
		iterations = iterations_in(path, &damaged);
		assert_false(damaged);
		assert_true(iterations >= before);
		before = iterations;
	}
	assert_int_equal(before, NR_WINDOWS * NR_CHUNKS * ITERATIONS);
}

static void rotation_keeps_the_newest_files_and_overwrites_none(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(9);
	g_autofree char *dir = scratch_dir(), *path = g_strconcat(dir, "/long.etmtrace", NULL);
	struct trace_limits limits = { .rotate_size = 1, .keep = 2 };
	struct trace_writer writer;
	const char *summary;

	write_text(dir, "long.000002.etmtrace", "earlier\n");
	assert_int_equal(write_all(&writer, t, path, limits), 0);
	assert_string_equal(list_dir(dir, "."),
			    "long.000002.etmtrace\nlong.000009.etmtrace\nlong.000010.etmtrace\n");
	assert_string_equal(read_file(dir, "long.000002.etmtrace"), "earlier\n");
	summary = run_ok(in_dir(dir), SUMMARY, "--json", "long.000010.etmtrace");
	assert_string_equal(pick_json(summary, "ranges"), "[72]");
}

static void a_full_disk_is_reported(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(1);
	struct trace_writer writer;

	messages_reset();
	assert_int_equal(write_all(&writer, t, "/dev/full", (struct trace_limits){}), -ENOSPC);
	assert_contains(messages(), "/dev/full: No space left");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(truncation_at_any_byte_keeps_the_whole_records),
		cmocka_unit_test(a_corrupt_byte_loses_at_most_its_window),
		cmocka_unit_test(a_newer_version_is_refused),
		cmocka_unit_test(version_1_files_are_read),
		cmocka_unit_test(a_size_limit_is_respected_and_leaves_a_valid_file),
		cmocka_unit_test(rotation_keeps_the_newest_files_and_overwrites_none),
		cmocka_unit_test(a_full_disk_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
