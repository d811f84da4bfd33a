// SPDX-License-Identifier: GPL-2.0
/* Tests reading and writing branch lists, and reading reports. */
#include "input/branch_list.h"

#include <zlib.h>

#include "commands.h"
#include "export/branch_list.h"
#include "files.h"
#include "input/input.h"
#include "profiles.h"

#include "support.h"

#define ONE_ENTRY(count) \
	"file { path: '/a' start { addr: 16 entry { bits: '\\005' size: 3 count: " #count " } } }"

static GByteArray *export_to_memory(const struct profile *profile, struct export_options options)
{
	char *data;
	size_t size;
	FILE *out = open_memstream(&data, &size);

	assert_int_equal(branch_list_export(profile, &options, out), 0);
	fclose(out);
	return g_byte_array_new_take((u8 *)data, size);
}

static void profiles_survive_a_round_trip(void **state)
{
	for (u32 seed = 0; seed < 40; seed++) {
		struct profile *profile = profile_random(seed), *parsed;
		g_autoptr(GByteArray) bytes =
			export_to_memory(profile, (struct export_options){ .compress = seed % 2 });

		assert_int_equal(branch_list_parse("p", bytes->data, bytes->len, &parsed), 0);
		assert_same_profile(profile, parsed);
		assert_true(parsed->verified);
		profile_free(profile);
		profile_free(parsed);
	}
}

/* A length takes a second byte from 128, and a third from 16,384. A run has three nested lengths. */
static void runs_survive_a_round_trip_where_their_lengths_grow(void **state)
{
	enum { MARGIN = 64, LONGEST = 1 << 14 };
	static const u32 limits[] = { 1 << 7, LONGEST };
	struct profile *profile = profile_new(), *parsed;
	struct binary_profile *entry =
		profile_get_binary(profile, &(struct binary){ .path = "/a" });
	g_autoptr(GByteArray) bytes = NULL;
	static u8 atoms[LONGEST];

	for (size_t i = 0; i < sizeof(atoms); i++)
		atoms[i] = i % 251;
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++)
		for (u32 size = limits[i] - MARGIN; size <= limits[i]; size++)
			atom_runs_add(&entry->atom_runs,
				      &(struct atom_run){ 0, BIT(63) + size, 8 * size, atoms,
							  UINT64_MAX });
	bytes = export_to_memory(profile, (struct export_options){});

	assert_int_equal(branch_list_parse("p", bytes->data, bytes->len, &parsed), 0);
	assert_same_profile(profile, parsed);
	profile_free(profile);
	profile_free(parsed);
}

/* --compat simpleperf writes only the fields that simpleperf reads, which hold atom runs. */
static void simpleperf_mode_writes_only_atom_runs(void **state)
{
	struct profile *profile = profile_new(), *parsed;
	struct binary binary = { .path = "/a" };
	struct binary_profile *entry = profile_get_binary(profile, &binary);
	g_autoptr(GByteArray) bytes = NULL;
	const u8 taken = 1;

	counts_add(&entry->counts[COUNT_TAKEN], 16, 20, 1);
	counts_add(&entry->counts[COUNT_TAKEN], 16, 24, 10);
	counts_add(&entry->counts[COUNT_CUT], 16, 16, 100);
	atom_runs_add(&entry->atom_runs, &(struct atom_run){ 0, 16, 1, &taken, 1000 });
	bytes = export_to_memory(profile, (struct export_options){ .like_simpleperf = true });

	assert_int_equal(branch_list_parse("p", bytes->data, bytes->len, &parsed), 0);
	entry = profile_get_binary(parsed, &binary);
	assert_false(binary_profile_has_counts(entry));
	assert_int_equal(g_tree_nnodes(entry->atom_runs), 1);
	assert_int_equal(atom_runs_count_branches(entry->atom_runs), 1011);
	profile_free(profile);
	profile_free(parsed);
}

/* The one exception is a file truncated just after the magic, which is a valid empty list. */
static void every_truncation_and_bit_flip_is_detected(void **state)
{
	struct profile *profile = profile_random(3), *parsed;
	g_autoptr(GByteArray) bytes = export_to_memory(profile, (struct export_options){});

	for (guint at = 0; at < bytes->len; at++) {
		messages_reset();
		if (at != strlen(LEGACY_START))
			assert_int_equal(branch_list_parse("p", bytes->data, at, &parsed),
					 -EBADMSG);
		bytes->data[at] ^= BIT(at % 8);
		assert_int_not_equal(branch_list_parse("p", bytes->data, bytes->len, &parsed), 0);
		bytes->data[at] ^= BIT(at % 8);
		assert_null(parsed);
		assert_contains(messages(), "profcollectctl: p: ");
	}
	profile_free(profile);
}

static void a_newer_version_is_refused(void **state)
{
	u8 bytes[] = LEGACY_START "\xc0\x3e\x02"
				  "\xfd\x7f????";
	u32 checksum = GUINT32_TO_LE(crc32(0, bytes, sizeof(bytes) - 5));
	struct profile *profile;

	memcpy(bytes + sizeof(bytes) - 5, &checksum, sizeof(checksum));
	messages_reset();
	assert_int_not_equal(branch_list_parse("p", bytes, sizeof(bytes) - 1, &profile), 0);
	assert_contains(messages(), "p: the profile is of version 2");
}

static void only_a_branch_may_go_backwards(void **state)
{
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++) {
		bool is_branch = kind == COUNT_DIRECT || kind == COUNT_INDIRECT ||
				 kind == COUNT_ENTRIES;
		struct profile *profile = profile_new(), *parsed;
		struct binary_profile *entry =
			profile_get_binary(profile, &(struct binary){ .path = "/a" });
		g_autoptr(GByteArray) bytes = NULL;

		counts_add(&entry->counts[kind], 32, 16, 1);
		bytes = export_to_memory(profile, (struct export_options){});
		profile_free(profile);
		messages_reset();
		assert_int_equal(!branch_list_parse("p", bytes->data, bytes->len, &parsed),
				 is_branch);
		if (is_branch)
			profile_free(parsed);
		else
			assert_contains(messages(), "a range ends before it starts");
	}
}

static u64 atoms_in(const char *dir, const char *name)
{
	struct profile *profile = profile_read_back(dir, name);
	u64 atoms = atom_runs_count_branches(
		profile_get_binary(profile, &(struct binary){ .path = "/a" })->atom_runs);

	assert_int_equal(atoms, profile->totals.value[TOTAL_ATOMS]);
	assert_false(profile->verified);
	profile_free(profile);
	return atoms;
}

static void compress_file(const char *dir, const char *from, const char *to)
{
	run_ok(in_dir(dir), "zstd", "-q", "--no-content-size", stdin_from(from), stdout_to(to));
}

/* Writes @name in simpleperf's framed format, with two copies of the file @message. */
static void write_framed(const char *dir, const char *name, const char *message, bool compressed)
{
	static const char magic_and_version[] = "simpleperf:EtmBranchList\1\0\0\0";
	g_autoptr(GString)
		bytes = g_string_new_len(magic_and_version, sizeof(magic_and_version) - 1);
	size_t size = file_size(dir, message);
	u32 size_field = GUINT32_TO_LE(size);

	g_string_append_c(bytes, compressed);
	for (int i = 0; i < 2; i++) {
		g_string_append_len(bytes, (const char *)&size_field, sizeof(size_field));
		g_string_append_len(bytes, read_file(dir, message), size);
	}
	write_file(dir, name, bytes->str, bytes->len);
}

static void plain_compressed_and_framed_lists_are_read(void **state)
{
	const size_t magic_size = strlen(LEGACY_START);
	g_autofree char *dir = scratch_dir();

	write_android_list(dir, "legacy", ONE_ENTRY(7));
	compress_file(dir, "legacy", "legacy.zst");
	/* The messages in a framed file have no magic field. */
	write_file(dir, "message", read_file(dir, "legacy") + magic_size,
		   file_size(dir, "legacy") - magic_size);
	compress_file(dir, "message", "message.zst");
	write_framed(dir, "framed", "message", false);
	write_framed(dir, "framed-compressed", "message.zst", true);

	assert_int_equal(atoms_in(dir, "legacy"), 21);
	assert_int_equal(atoms_in(dir, "legacy.zst"), 21);
	assert_int_equal(atoms_in(dir, "framed"), 42);
	assert_int_equal(atoms_in(dir, "framed-compressed"), 42);
}

static void a_repeated_entry_replaces_the_earlier_entry(void **state)
{
	g_autofree char *dir = scratch_dir();

	/* The second entry differs only in a bit beyond its size, so both have the same atoms. */
	write_android_list(
		dir, "list",
		"file { path: '/a' start { addr: 16 entry { bits: '\\005' size: 3 count: 7 }"
		"entry { bits: '\\025' size: 3 count: 2 } } }");
	assert_int_equal(atoms_in(dir, "list"), 6);
}

static int add_to_sum(void *context, struct profile *profile)
{
	profile_merge(context, profile, 1);
	profile_free(profile);
	return 0;
}

static int read_into(struct profile *sum, const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	messages_reset();
	return input_read(path, &(struct input_reader){ .profile = add_to_sum, .context = sum });
}

/* The error must contain both @name and @why, so @name must not itself contain @why. */
static void assert_refused(const char *dir, const char *name, const char *why)
{
	struct profile *sum = profile_new();

	assert_int_not_equal(read_into(sum, dir, name), 0);
	assert_contains(messages(), name);
	assert_contains(messages(), why);
	assert_int_equal(g_hash_table_size(sum->binaries), 0);
	profile_free(sum);
}

static void invalid_lists_are_refused(void **state)
{
	static const char *const cases[][2] = {
		{ "lbr { sample { binary_id: 1 vaddr: 4 } }", "LBR samples" },
		{ "file { path: '/a' build_id: 'xy' }", "build ID is malformed" },
		{ "file { path: '/a' type: 7 }", "no known type" },
		{ "file { build_id: '00' }", "has no path" },
		{ "file { path: '/a' start { entry { bits: 'a' size: 4294967295 count: 1 } } }",
		  "fewer atoms" },
	};
	g_autofree char *dir = scratch_dir();

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		write_android_list(dir, "list", cases[i][0]);
		assert_refused(dir, "list", cases[i][1]);
	}
	write_text(dir, "text", "text\n");
	compress_file(dir, "text", "text.zst");
	run_ok(in_dir(dir), "truncate", "-s", "99M", "zeros");
	compress_file(dir, "zeros", "bomb");
	compress_file(dir, "list", "prefix.zst");
	truncate_to(dir, "prefix.zst", 30);
	assert_refused(dir, "text.zst", "does not hold a profile");
	assert_refused(dir, "bomb", "decompresses to more");
	assert_refused(dir, "prefix.zst", "truncated");
}

/* The fixture is in version 1 of the format, which every later release must still read. */
static void a_version_1_profile_is_read(void **state)
{
	struct profile *profile = profile_read_back(FIXTURES, "profile-v1.data");
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	const struct binary_profile *app = entries->pdata[0], *kernel = entries->pdata[1];

	assert_int_equal(entries->len, 2);
	assert_string_equal(app->binary->path, "/bin/app");
	assert_int_equal(app->binary->build_id.size, 8);
	assert_int_equal(app->instructions, 99);
	assert_int_equal(counts_get(&app->counts[COUNT_TAKEN], 0x100, 0x108), 1);
	assert_int_equal(counts_get(&app->counts[COUNT_NOT_TAKEN], 0x100, 0x108), 2);
	assert_int_equal(counts_get(&app->counts[COUNT_CUT], 0x100, 0x104), 3);
	assert_int_equal(counts_get(&app->counts[COUNT_DIRECT], 0x108, 0x80), 4);
	assert_int_equal(counts_get(&app->counts[COUNT_INDIRECT], 0x200, 0), 5);
	assert_int_equal(counts_get(&app->counts[COUNT_ENTRIES], 0, 0x100), 6);
	assert_int_equal(counts_get(&app->counts[COUNT_SAMPLES], 0x104, 0x104), 7);
	assert_int_equal(kernel->binary->type, BINARY_KERNEL);
	assert_int_equal(atom_runs_count_branches(kernel->atom_runs), 24);
	assert_int_equal(profile->totals.value[TOTAL_TRACE_BYTES], 4096);
	assert_int_equal(profile->totals.lost[LOSS_OVERFLOWS], 9);
	assert_int_equal(profile->totals.windows_by_trigger[PROFCOLLECT_TRIGGER_EXEC], 1);
	assert_int_equal(profile->totals.origin, 1700000000 * NSEC_PER_SEC);
	profile_free(profile);
}

static void a_report_gives_the_sum_of_its_intact_profiles(void **state)
{
	struct profile *sum = profile_new(), *expected = profile_random(1);
	struct profile *second = profile_random(2);
	g_autofree char *dir = scratch_dir();

	profile_merge(expected, second, 1);
	profile_save(profile_random(1), dir, "1.data");
	profile_save(second, dir, "2.data");
	profile_save(profile_random(3), dir, "3.data");
	write_text(dir, "config.json", "{}\n");
	write_text(dir, "trace.log", "log\n");
	write_text(dir, "._1.data", "mac\n");
	run_ok(in_dir(dir), words("zip -q whole.zip config.json 1.data trace.log 2.data ._1.data"));
	/* 3.data comes first and is not compressed, so offset 200 is inside its data. */
	run_ok(in_dir(dir), words("zip -q0 flipped.zip 3.data"));
	run_ok(in_dir(dir), words("zip -q flipped.zip 1.data 2.data"));
	overwrite_at(dir, "flipped.zip", 200, "XXXX");

	assert_int_equal(read_into(sum, dir, "whole.zip"), 0);
	assert_string_equal(messages(), "");
	assert_same_profile(expected, sum);
	profile_free(sum);

	sum = profile_new();
	assert_int_equal(read_into(sum, dir, "flipped.zip"), 0);
	assert_contains(messages(), "flipped.zip: 3.data: damaged: CRC error");
	expected->totals.lost[LOSS_DAMAGED_PROFILES]++;
	assert_same_profile(expected, sum);
	profile_free(sum);
	profile_free(expected);
}

static void invalid_reports_are_refused(void **state)
{
	g_autofree char *dir = scratch_dir();

	run_ok(in_dir(dir), "truncate", "-s", "40M", "bomb.data");
	run_ok(in_dir(dir), "zip", "-q", "bomb.zip", "bomb.data");
	write_text(dir, "a.txt", "\n");
	run_ok(in_dir(dir), "zip", "-q", "other.zip", "a.txt");
	copy_file(dir, "bomb.zip", "prefix.zip");
	truncate_to(dir, "prefix.zip", 99);

	assert_refused(dir, "bomb.zip", "bomb.data: 41943040 bytes is too much");
	assert_refused(dir, "other.zip", "not a report");
	assert_refused(dir, "prefix.zip", "truncated");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(profiles_survive_a_round_trip),
		cmocka_unit_test(runs_survive_a_round_trip_where_their_lengths_grow),
		cmocka_unit_test(simpleperf_mode_writes_only_atom_runs),
		cmocka_unit_test(every_truncation_and_bit_flip_is_detected),
		cmocka_unit_test(a_newer_version_is_refused),
		cmocka_unit_test(only_a_branch_may_go_backwards),
		cmocka_unit_test(plain_compressed_and_framed_lists_are_read),
		cmocka_unit_test(a_repeated_entry_replaces_the_earlier_entry),
		cmocka_unit_test(invalid_lists_are_refused),
		cmocka_unit_test(a_version_1_profile_is_read),
		cmocka_unit_test(a_report_gives_the_sum_of_its_intact_profiles),
		cmocka_unit_test(invalid_reports_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
