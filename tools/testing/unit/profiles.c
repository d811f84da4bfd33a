// SPDX-License-Identifier: GPL-2.0
#include "profiles.h"

#include "commands.h"
#include "export/branch_list.h"
#include "input/branch_list.h"

#include "support.h"

static const struct binary random_binaries[] = {
	{ "/absent/app", .build_id = { { 1, 2, 3, [19] = 4 }, 20 } },
	{ "/absent/lib/\xff caf\xc3\xa9\n.so", .build_id = { { 9, 8, 7 }, 16 } },
	{ "/absent/no-id", .size = 12345, .mtime = 67890 },
	{ "/absent/no-id", .size = 12345, .mtime = 67891 },
	{ "dump.bin", .is_dump = true },
	{ "[kernel.kallsyms]", BINARY_KERNEL, .build_id = { { 5, [19] = 5 }, 20 } },
	{ "/absent/driver.ko", BINARY_MODULE, .build_id = { { 6 }, 8 } },
};

static void fill_randomly(struct binary_profile *entry, GRand *rand)
{
	bool kernel = entry->binary->type == BINARY_KERNEL;
	u64 base = kernel ? 0xffffffc008000000 : 0;

	entry->instructions = g_rand_int(rand);
	for (int i = 0; i < 40; i++) {
		int kind = g_rand_int_range(rand, 0, NR_COUNT_KINDS);
		u64 from = base + 4ULL * g_rand_int_range(rand, 0, 32);
		u64 to = (kind < NR_RANGE_KINDS ? from : 0) + 4ULL * g_rand_int_range(rand, 0, 3);

		counts_add(&entry->counts[kind], from, kind >= COUNT_SAMPLES ? from : to,
			   g_rand_int(rand));
	}
	for (int i = 0; i < 6; i++) {
		u32 nr_atoms = g_rand_int_range(rand, 1, 4);
		u8 atoms = g_rand_int(rand) % BIT(nr_atoms);
		struct atom_run run = { kernel ? base * (i % 2) + 0x1000ULL * (i % 3) : 0,
					base + 4ULL * g_rand_int_range(rand, 0, 8), nr_atoms,
					&atoms, g_rand_int_range(rand, 1, 1000) };

		atom_runs_add(&entry->atom_runs, &run);
	}
}

struct profile *profile_random(u32 seed)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
	struct profile *profile = profile_new();

	for (size_t i = 0; i < ARRAY_SIZE(random_binaries); i++)
		if (!seed || g_rand_int_range(rand, 0, 4))
			fill_randomly(profile_get_binary(profile, &random_binaries[i]), rand);
	for (int i = 0; i < NR_TOTALS; i++)
		profile->totals.value[i] = g_rand_int(rand);
	for (int i = 0; i < NR_LOSSES; i++)
		profile->totals.lost[i] = g_rand_int_range(rand, 0, 3);
	profile->totals.windows_by_trigger[seed % __PROFCOLLECT_TRIGGER_COUNT] = 1;
	profile->totals.origin = seed + 1;
	return profile;
}

void profile_save(struct profile *profile, const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	FILE *out = fopen(path, "we");

	g_assert(out);
	branch_list_write(profile, out);
	assert_int_equal(fclose(out), 0);
	profile_free(profile);
}

struct profile *profile_read_back(const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	g_autofree char *data = NULL;
	struct profile *profile;
	gsize size;

	assert_true(g_file_get_contents(path, &data, &size, NULL));
	assert_int_equal(branch_list_parse(path, data, size, &profile), 0);
	return profile;
}

void write_android_list(const char *dir, const char *name, const char *text)
{
	run_ok("protoc", "-I" FIXTURES, "legacy.proto", "--encode=List",
	       stdin_text(argf("magic: 'simpleperf:EtmBranchList' %s", text)),
	       stdout_to(argf("%s/%s", dir, name)));
}

void assert_same_counts(const struct counts *a, const struct counts *b)
{
	assert_int_equal(a->len, b->len);
	counts_for_each(entry, a)
		assert_int_equal(entry->count, counts_get(b, entry->from, entry->to));
}

static void assert_same_entry(const struct binary_profile *a, const struct binary_profile *b)
{
	assert_non_null(b);
	assert_string_equal(a->binary->path, b->binary->path);
	assert_int_equal(a->binary->type, b->binary->type);
	assert_int_equal(a->binary->is_dump, b->binary->is_dump);
	assert_int_equal(a->binary->build_id.size, b->binary->build_id.size);
	assert_int_equal(a->instructions, b->instructions);
	for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
		assert_same_counts(&a->counts[kind], &b->counts[kind]);
	assert_int_equal(atom_runs_count_branches(a->atom_runs),
			 atom_runs_count_branches(b->atom_runs));
	atom_runs_for_each(run, a->atom_runs) {
		const struct atom_run *other = g_tree_lookup(b->atom_runs, run);

		assert_int_equal(run->count, other ? other->count : 0);
	}
}

void assert_same_profile(const struct profile *a, const struct profile *b)
{
	g_autoptr(GPtrArray) entries = profile_sorted(a);

	assert_int_equal(entries->len, g_hash_table_size(b->binaries));
	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];

		assert_same_entry(entry, g_hash_table_lookup(b->binaries, entry->binary));
	}
	assert_memory_equal(&a->totals, &b->totals, sizeof(a->totals));
}
