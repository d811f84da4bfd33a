// SPDX-License-Identifier: GPL-2.0
/* Trace files: what a recording writes, and what is left of one after damage. */
#include <sys/stat.h>
#include <unistd.h>

#include "data_dir.h"
#include "etmtrace/reader.h"
#include "profiles.h"
#include "scenario.h"
#include "store/trace_writer.h"
#include "trace_file.h"

#include "support.h"

#define NR_WINDOWS 3
#define NR_CHUNKS 3
#define TURNS 24 /* in each chunk, which has one atom packet */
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

/* The turns of the loop in @path, or 0 if it is refused. Sets @damaged if any damage was reported. */
static u64 turns_in(const char *path, bool *damaged)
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

static void save(const char *path, const GByteArray *bytes, size_t size)
{
	/* Without a temporary file, GLib 2.74 leaves the tail of a longer one. */
	assert_int_equal(truncate(path, 0), 0);
	assert_true(g_file_set_contents_full(path, (char *)bytes->data, size,
					     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void test_truncation_at_any_byte(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(NR_WINDOWS);
	g_autofree char *path = trace_file_save(t);

	for (size_t size = 0; size <= t->bytes->len; size++) {
		bool whole = size == HEADER_SIZE, damaged;
		u64 expected = 0;

		for (guint i = 0; i < t->offsets->len; i++) {
			size_t end =
				g_array_index(t->offsets, guint, i) + record_size(record_at(t, i));

			expected += end <= size && record_at(t, i)->type ==
							    PROFCOLLECT_RECORD_TRACE ?
					    TURNS :
					    0;
			whole |= end == size &&
				 record_at(t, i)->type == PROFCOLLECT_RECORD_WINDOW_END;
		}
		save(path, t->bytes, size);
		assert_int_equal(turns_in(path, &damaged), expected);
		if (size != HEADER_SIZE)
			assert_int_equal(damaged, !whole);
	}
}

static void test_a_bad_byte_costs_at_most_its_window(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(NR_WINDOWS);
	g_autofree char *path = trace_file_save(t);
	const u64 each = NR_CHUNKS * TURNS;

	for (size_t at = HEADER_SIZE; at < t->bytes->len; at++) {
		bool damaged;

		t->bytes->data[at] ^= BIT(at % 8);
		save(path, t->bytes, t->bytes->len);
		assert_in_range(turns_in(path, &damaged), (NR_WINDOWS - 1) * each,
				NR_WINDOWS * each);
		assert_true(damaged);
		t->bytes->data[at] ^= BIT(at % 8);
	}
}

static void test_a_newer_version_is_refused(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(1);
	g_autofree char *path = NULL;

	((struct profcollect_file_header *)t->bytes->data)->version++;
	path = trace_file_save(t);
	assert_says(1, "version 2", SUMMARY "%s", path);
}

/* The module and the helper wrote these on the board. The traces' binaries are not at hand. */
static void test_version_1(void **state)
{
	static const char *const files[][2] = {
		{ "etm-v1.etmtrace", "[\"ok\",1,7397,5176,0,0]\n" },
		{ "samples-v1.etmtrace", "[\"ok\",1,1648,0,13,0]\n" },
		{ "report-v1.zip", "[\"ok\",2,9045,5176,13,11519]\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_prints(
			files[i][1],
			SUMMARY
			"--json " FIXTURES "/%s | jq -c "
			"'[.checksums, .windows, .trace_bytes, .atoms, .samples, .instructions]'",
			files[i][0]);
	assert_contains(shell_ok(INJECT "-i " FIXTURES "/report-v1.zip --output flamegraph -o -"),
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

static void test_the_cap_is_never_passed_and_the_file_is_whole(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(NR_WINDOWS);
	g_autofree char *path = trace_file_save(t);
	struct trace_writer writer;
	u64 before = 0;

	for (u64 cap = TRACE_SIZE_MIN; cap <= t->bytes->len; cap += PROFCOLLECT_RECORD_ALIGN) {
		struct stat status;
		bool damaged;
		u64 now;

		assert_int_equal(
			write_all(&writer, t, path, (struct trace_limits){ .max_size = cap }), 0);
		assert_int_equal(stat(path, &status), 0);
		assert_in_range(status.st_size, cap - 256, cap);
		assert_int_equal(writer.full, cap < t->bytes->len);
		now = turns_in(path, &damaged);
		assert_false(damaged);
		assert_true(now >= before);
		before = now;
	}
	assert_int_equal(before, NR_WINDOWS * NR_CHUNKS * TURNS);
}

static void test_rotation_keeps_the_last_and_replaces_nothing(void **state)
{
	g_autoptr(trace_file_t) t = make_windows(9);
	g_autofree char *dir = scratch_dir(), *path = g_strconcat(dir, "/long.etmtrace", NULL);
	struct trace_limits limits = { .rotate_size = 1, .keep = 2 };
	struct trace_writer writer;

	shell_ok(CD "echo earlier > long.000002.etmtrace", dir);
	assert_int_equal(write_all(&writer, t, path, limits), 0);
	assert_prints("long.000002.etmtrace\nlong.000009.etmtrace\nlong.000010.etmtrace\nearlier\n",
		      CD "ls && cat long.000002.etmtrace", dir);
	assert_prints("72\n", CD SUMMARY "--json long.000010.etmtrace | jq .ranges", dir);
}

static void test_a_full_disk_is_named(void **state)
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
		cmocka_unit_test(test_truncation_at_any_byte),
		cmocka_unit_test(test_a_bad_byte_costs_at_most_its_window),
		cmocka_unit_test(test_a_newer_version_is_refused),
		cmocka_unit_test(test_version_1),
		cmocka_unit_test(test_the_cap_is_never_passed_and_the_file_is_whole),
		cmocka_unit_test(test_rotation_keeps_the_last_and_replaces_nothing),
		cmocka_unit_test(test_a_full_disk_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
