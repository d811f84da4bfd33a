// SPDX-License-Identifier: GPL-2.0
#include "input/branch_list.h"

#include <zlib.h>

#include "export/branch_list.h"
#include "profiles.h"

#include "support.h"

#define ONE_ENTRY(count) \
	"file { path: '/a' start { addr: 16 entry { bits: '\\005' size: 3 count: " #count " } } }"

static GByteArray *stored(const struct profile *profile, struct export_options options)
{
	char *data;
	size_t size;
	FILE *out = open_memstream(&data, &size);

	assert_int_equal(branch_list_export(profile, &options, out), 0);
	fclose(out);
	return g_byte_array_new_take((u8 *)data, size);
}

static void test_round_trip(void **state)
{
	for (u32 seed = 0; seed < 40; seed++) {
		struct profile *profile = profile_random(seed), *back;
		g_autoptr(GByteArray)
			bytes = stored(profile, (struct export_options){ .compress = seed % 2 });

		assert_int_equal(branch_list_parse("p", bytes->data, bytes->len, &back), 0);
		assert_same_profile(profile, back);
		assert_true(back->verified);
		profile_free(profile);
		profile_free(back);
	}
}

/* What simpleperf would read of a file of ours, which is all that --compat writes. */
static void test_legacy_part(void **state)
{
	struct profile *profile = profile_new(), *back;
	struct binary binary = { .path = "/a" };
	struct binary_profile *entry = profile_binary(profile, &binary);
	g_autoptr(GByteArray) bytes = NULL;
	const u8 taken = 1;

	counts_add(&entry->counts[COUNT_TAKEN], 16, 20, 1);
	counts_add(&entry->counts[COUNT_TAKEN], 16, 24, 10);
	counts_add(&entry->counts[COUNT_CUT], 16, 16, 100);
	atom_runs_add(&entry->atom_runs, &(struct atom_run){ 0, 16, 1, &taken, 1000 });
	bytes = stored(profile, (struct export_options){ .like_simpleperf = true });

	assert_int_equal(branch_list_parse("p", bytes->data, bytes->len, &back), 0);
	entry = profile_binary(back, &binary);
	assert_false(binary_profile_has_counts(entry));
	assert_int_equal(g_tree_nnodes(entry->atom_runs), 1);
	assert_int_equal(atom_runs_count_branches(entry->atom_runs), 1011);
	profile_free(profile);
	profile_free(back);
}

/* Refused, unless the cut leaves the magic alone, which is an empty list. */
static void test_every_cut_and_flip_is_noticed(void **state)
{
	struct profile *profile = profile_random(3), *back;
	g_autoptr(GByteArray) bytes = stored(profile, (struct export_options){});

	for (guint at = 0; at < bytes->len; at++) {
		messages_reset();
		if (at != strlen(LEGACY_START))
			assert_int_equal(branch_list_parse("p", bytes->data, at, &back), -EBADMSG);
		bytes->data[at] ^= BIT(at % 8);
		assert_int_not_equal(branch_list_parse("p", bytes->data, bytes->len, &back), 0);
		bytes->data[at] ^= BIT(at % 8);
		assert_null(back);
		assert_contains(messages(), "profcollectctl: p: ");
	}
	profile_free(profile);
}

static void test_newer_version_is_refused(void **state)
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

static u64 atoms_in(const char *dir, const char *name)
{
	struct profile *profile = profile_fetch(dir, name);
	u64 atoms = atom_runs_count_branches(
		profile_binary(profile, &(struct binary){ .path = "/a" })->atom_runs);

	assert_int_equal(atoms, profile->totals.value[TOTAL_ATOMS]);
	assert_false(profile->verified);
	profile_free(profile);
	return atoms;
}

static void test_android_containers(void **state)
{
	g_autofree char *dir = scratch_dir();

	android_list(dir, "legacy", ONE_ENTRY(7));
	/* Framed messages have no magic. These are under 256 bytes long. */
	shell_ok(
		"cd %s && zstd -q < legacy > zst && tail -c +27 legacy > 0 && zstd -q < 0 > 1 &&"
		"for z in 0 1; do { printf 'simpleperf:EtmBranchList\\1\\0\\0\\0\\'$z;"
		"for _ in 1 2; do printf \"\\\\$(printf %%o $(wc -c < $z))\\0\\0\\0\"; cat $z; done;"
		"} > framed$z; done",
		dir);
	assert_int_equal(atoms_in(dir, "legacy"), 21);
	assert_int_equal(atoms_in(dir, "zst"), 21);
	assert_int_equal(atoms_in(dir, "framed0"), 42);
	assert_int_equal(atoms_in(dir, "framed1"), 42);
}

static void test_repeated_entry_replaces(void **state)
{
	g_autofree char *dir = scratch_dir();

	/* The second has a stray bit beyond its size. */
	android_list(dir, "list",
		     "file { path: '/a' start { addr: 16 entry { bits: '\\005' size: 3 count: 7 }"
		     "entry { bits: '\\025' size: 3 count: 2 } } }");
	assert_int_equal(atoms_in(dir, "list"), 6);
}

static int count_profile(void *context, struct profile *profile)
{
	profile_merge(context, profile, 1);
	profile_free(profile);
	return 0;
}

static int read_into(struct profile *sum, const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);

	messages_reset();
	return input_read(path, &(struct input_reader){ .profile = count_profile, .context = sum });
}

static void assert_refused(const char *dir, const char *name, const char *why)
{
	struct profile *sum = profile_new();

	assert_int_not_equal(read_into(sum, dir, name), 0);
	assert_contains(messages(), name);
	assert_contains(messages(), why);
	assert_int_equal(g_hash_table_size(sum->binaries), 0);
	profile_free(sum);
}

static void test_bad_lists(void **state)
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
		android_list(dir, "list", cases[i][0]);
		assert_refused(dir, "list", cases[i][1]);
	}
	shell_ok(
		"cd %s && echo text | zstd -q > text.zst && head -c 99M /dev/zero | zstd -q > bomb &&"
		"zstd -q < list | head -c 30 > cut",
		dir);
	assert_refused(dir, "text.zst", "does not hold a profile");
	assert_refused(dir, "bomb", "decompresses to more");
	assert_refused(dir, "cut", "cut short");
}

/* Written by version 1. Every later one must read it as it is. */
static void test_version_1(void **state)
{
	struct profile *profile = profile_fetch(FIXTURES, "profile-v1.data");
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

static void test_report(void **state)
{
	struct profile *sum = profile_new(), *expected = profile_random(1);
	struct profile *second = profile_random(2);
	g_autofree char *dir = scratch_dir();

	profile_merge(expected, second, 1);
	profile_store(profile_random(1), dir, "1.data");
	profile_store(second, dir, "2.data");
	profile_store(profile_random(3), dir, "3.data");
	shell_ok("cd %s && echo {} > config.json && echo log > trace.log && echo mac > ._1.data &&"
		 "zip -q whole.zip config.json 1.data trace.log 2.data ._1.data &&"
		 "zip -q0 flipped.zip 3.data && zip -q flipped.zip 1.data 2.data &&"
		 "printf XXXX | dd of=flipped.zip bs=1 seek=200 conv=notrunc 2> /dev/null",
		 dir);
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

static void test_bad_reports(void **state)
{
	g_autofree char *dir = scratch_dir();

	shell_ok(
		"cd %s && truncate -s 40M bomb.data && zip -q bomb.zip bomb.data && echo > a.txt &&"
		"zip -q other.zip a.txt && head -c 99 bomb.zip > cut.zip",
		dir);
	assert_refused(dir, "bomb.zip", "bomb.data: 41943040 bytes is too much");
	assert_refused(dir, "other.zip", "not a report");
	assert_refused(dir, "cut.zip", "cut short");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_round_trip),
		cmocka_unit_test(test_legacy_part),
		cmocka_unit_test(test_every_cut_and_flip_is_noticed),
		cmocka_unit_test(test_newer_version_is_refused),
		cmocka_unit_test(test_android_containers),
		cmocka_unit_test(test_repeated_entry_replaces),
		cmocka_unit_test(test_bad_lists),
		cmocka_unit_test(test_version_1),
		cmocka_unit_test(test_report),
		cmocka_unit_test(test_bad_reports),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
