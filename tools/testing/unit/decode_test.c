// SPDX-License-Identifier: GPL-2.0
/*
 * Checks the fast path and OpenCSD against each other, against generated paths whose counts are
 * known, and against OpenCSD's published totals.
 */
#include "commands.h"
#include "decode/paths.h"
#include "decode/split_point.h"
#include "files.h"
#include "load/load.h"
#include "profiles.h"
#include "random_run.h"
#include "text.h"
#include "snapshot.h"

#include "support.h"

static struct profile *decode(const char *path, enum decoder decoder, unsigned int jobs)
{
	/* With batches this small, several threads split a stream at most of its split points. */
	struct load_options options = { .images = images_new(),
					.decoder = decoder,
					.jobs = jobs,
					.batch_size = 200 };
	g_autofree char *symdir = g_strconcat(path, "/../symdir", NULL);
	g_autofree char *canonical = g_canonicalize_filename(symdir, NULL);
	struct profile *profile;

	if (g_file_test(canonical, G_FILE_TEST_IS_DIR))
		assert_int_equal(images_add_dir(options.images, canonical), 0);
	messages_reset();
	if (load_profile(path, &options, &profile))
		fail_msg("%s", messages());
	images_free(options.images);
	return profile;
}

/*
 * Decodes @path with the fast path, on one thread and on several, and with OpenCSD alone. The profiles
 * must be equal, apart from the number of bytes that each decoder handled. Returns the first.
 */
static struct profile *decode_each_way(const char *path)
{
	struct profile *fast = decode(path, DECODER_AUTO, 1),
		       *split = decode(path, DECODER_AUTO, 4),
		       *slow = decode(path, DECODER_OPENCSD, 1);
	u64 *value = slow->totals.value;

	assert_same_profile(fast, split);
	profile_free(split);
	assert_int_equal(value[TOTAL_FAST_BYTES], 0);
	value[TOTAL_FAST_BYTES] = fast->totals.value[TOTAL_FAST_BYTES];
	value[TOTAL_OPENCSD_BYTES] -= value[TOTAL_FAST_BYTES];
	assert_same_profile(fast, slow);
	profile_free(slow);
	return fast;
}

/* Returns @usual, unless $SEEDS asks for another number of seeds. */
static u32 nr_seeds(u32 usual)
{
	const char *requested = getenv("SEEDS");

	return requested ? strtoul(requested, NULL, 10) : usual;
}

static void random_paths_are_counted_exactly(void **state)
{
	for (u32 seed = 0; seed < nr_seeds(40); seed++) {
		struct random_run *run = random_run_new(seed, 5000);
		g_autofree char *path = random_run_save(run, run->encoder.bytes, 0);
		struct profile *profile = decode_each_way(path);
		const u64 *value = profile->totals.value;

		assert_true(value[TOTAL_FAST_BYTES] > 10 * value[TOTAL_OPENCSD_BYTES]);
		assert_true(value[TOTAL_OPENCSD_BYTES] > 0);
		for (int loss = 0; loss < NR_LOSSES; loss++)
			assert_int_equal(profile->totals.lost[loss], 0);
		run->truth->totals = profile->totals;
		assert_same_profile(profile, run->truth);
		profile_free(profile);
		random_run_free(run);
	}
}

/* No count in @profile may exceed the true count. */
static void assert_no_excess_counts(const struct profile *profile, struct profile *truth)
{
	struct binary_profile *entry;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, profile->binaries);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&entry)) {
		const struct binary_profile *real = profile_get_binary(truth, entry->binary);

		for (int kind = 0; kind < NR_COUNT_KINDS; kind++)
			counts_for_each(count, &entry->counts[kind])
				if (count->to) /* a gap may hide a target */
					assert_in_range(count->count, 1,
							counts_get(&real->counts[kind], count->from,
								   count->to));
	}
}

static void gaps_add_no_false_counts(void **state)
{
	for (u32 seed = 0; seed < nr_seeds(40); seed++) {
		struct random_run *run = random_run_new(seed, 5000);
		g_autofree char *path = random_run_save(run, run->encoder.bytes, 50);
		struct profile *profile = decode_each_way(path);

		assert_true(profile->totals.lost[LOSS_UNSYNCED_BYTES] > 0);
		assert_no_excess_counts(profile, run->truth);
		profile_free(profile);
		random_run_free(run);
	}
}

static void corrupt(GByteArray *bytes, GRand *rand)
{
	for (int i = 0; i < 150; i++) {
		guint at = g_rand_int_range(rand, 0, (int)bytes->len - 16);

		if (i % 3 == 0)
			bytes->data[at] ^= BIT(g_rand_int_range(rand, 0, 8));
		else if (i % 3 == 1)
			bytes->data[at] = g_rand_int(rand);
		else
			g_byte_array_remove_range(bytes, at, g_rand_int_range(rand, 1, 16));
	}
}

static void both_decoders_agree_on_corrupt_trace(void **state)
{
	struct totals sum = {};

	for (u32 seed = 0; seed < nr_seeds(300); seed++) {
		struct random_run *run = random_run_new(seed, 5000);
		g_autofree char *path = NULL;
		struct profile *profile;

		corrupt(run->encoder.bytes, run->rand);
		path = random_run_save(run, run->encoder.bytes, 5);
		if (getenv("SEEDS"))
			print_message("seed %u: %s\n", seed, path);
		profile = decode_each_way(path);
		totals_merge(&sum, &profile->totals);
		profile_free(profile);
		random_run_free(run);
	}
	assert_true(sum.lost[LOSS_BAD_PACKETS] && sum.lost[LOSS_INCONSISTENT] &&
		    sum.lost[LOSS_UNMAPPED] && sum.lost[LOSS_UNKNOWN_THREAD]);
}

/*
 * Decodes the packets that @write encodes. @write is given the address of two consecutive NOPs in
 * the code of thread 1. Frees @run.
 */
static struct profile *decode_case(struct random_run *run,
				   void (*write)(struct encoder *e, u64 start))
{
	u64 start = 0xaaaa00000100;
	g_autofree char *path = NULL;
	struct profile *profile;

	for (const u32 *word = run->code[0]; word[0] != NOP || word[1] != word[0]; word++)
		start += 4;
	g_byte_array_set_size(run->encoder.bytes, 0);
	encode_sync(&run->encoder);
	write(&run->encoder, start);
	encode_raw(&run->encoder, NULL, 0);
	path = random_run_save(run, run->encoder.bytes, 0);
	profile = decode_each_way(path);
	random_run_free(run);
	return profile;
}

static void exception_far_ahead(struct encoder *e, u64 start)
{
	encode_context(e, start, 1, true);
	encode_exception(e, start + 800, false);
}

static void exception_with_no_address_before(struct encoder *e, u64 start)
{
	encode_context(e, start, 1, true);
	encode_bytes(e, 0x04);
	encode_exception(e, start + 4, false);
}

static void atoms_with_no_context(struct encoder *e, u64 start)
{
	encode_address(e, start);
	encode_atom(e, true);
}

static void atoms_of_an_unknown_thread(struct encoder *e, u64 start)
{
	encode_context(e, start, 77, true);
	encode_atom(e, true);
}

static void atoms_after_an_overflow(struct encoder *e, u64 start)
{
	encode_context(e, start, 1, true);
	encode_bytes(e, 0x00, 0x05);
	encode_atom(e, true);
}

static void atoms_after_a_bad_header(struct encoder *e, u64 start)
{
	encode_context(e, start, 1, true);
	encode_bytes(e, 0x08);
	encode_address(e, start);
	encode_atom(e, true);
}

static void atoms_past_the_end_of_the_file(struct encoder *e, u64 start)
{
	encode_context(e, 0xaaaa00000ff0, 1, true);
	encode_atom(e, true);
}

/* Writes an atom of thread 1, in a 64-bit context with the given level and security bits. */
static void atom_at_level(struct encoder *e, u64 start, u8 level)
{
	encode_context(e, start, 1, true);
	encode_bytes(e, 0x81, 0x10 | level);
	encode_address(e, start);
	encode_atom(e, true);
}

static void atoms_at_el1(struct encoder *e, u64 start)
{
	atom_at_level(e, start, 0x21);
}

static void atoms_at_secure_el0(struct encoder *e, u64 start)
{
	atom_at_level(e, start, 0x00);
}

static void atoms_at_realm_el0(struct encoder *e, u64 start)
{
	atom_at_level(e, start, 0x28);
}

static void undecodable_trace_is_dropped_and_counted(void **state)
{
	static const struct {
		void (*write)(struct encoder *e, u64 start);
		enum loss loss; /* NR_LOSSES for none */
	} cases[] = {
		{ exception_far_ahead, LOSS_INCONSISTENT },
		{ exception_with_no_address_before, NR_LOSSES },
		{ atoms_with_no_context, NR_LOSSES },
		{ atoms_of_an_unknown_thread, LOSS_UNKNOWN_THREAD },
		{ atoms_at_el1, LOSS_FOREIGN_CONTEXT },
		{ atoms_at_secure_el0, LOSS_FOREIGN_CONTEXT },
		{ atoms_at_realm_el0, LOSS_FOREIGN_CONTEXT },
		{ atoms_after_an_overflow, LOSS_OVERFLOWS },
		{ atoms_after_a_bad_header, LOSS_BAD_PACKETS },
		{ atoms_past_the_end_of_the_file, LOSS_INCONSISTENT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct profile *profile = decode_case(random_run_new(0, 0), cases[i].write);

		assert_int_equal(g_hash_table_size(profile->binaries), 0);
		if (cases[i].loss != NR_LOSSES)
			assert_int_equal(profile->totals.lost[cases[i].loss], 1);
		profile_free(profile);
	}
}

static void a_guest_between_two_atoms(struct encoder *e, u64 start)
{
	atom_at_level(e, start, 0x20);
	atoms_at_el1(e, start);
	atom_at_level(e, start, 0x20);
}

static void only_the_foreign_context_is_dropped(void **state)
{
	struct profile *profile = decode_case(random_run_new(0, 0), a_guest_between_two_atoms);
	g_autoptr(GList) binaries = g_hash_table_get_values(profile->binaries);
	const struct binary_profile *entry = binaries->data;
	u64 ranges = 0;

	for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
		counts_for_each(range, &entry->counts[kind])
			ranges += range->count;
	assert_int_equal(ranges, 2);
	assert_int_equal(profile->totals.lost[LOSS_FOREIGN_CONTEXT], 1);
	profile_free(profile);
}

/*
 * The fast path caches the path of a run of atom packets, with a 16-bit length and a 16-bit count.
 * This trace would overflow both.
 */
static void long_and_frequent_runs_are_counted_exactly(void **state)
{
	enum { NR_RETURNS = 200000, NR_PACKETS = 100, LOOP = 1000 };
	g_autoptr(GRand) rand = g_rand_new_with_seed(0);
	g_autofree char *dir = NULL;
	const int instructions = NR_PACKETS * 24 * LOOP + NR_RETURNS;
	u32 code[1 + LOOP] = { RET };
	struct encoder e;

	for (int i = 1; i < LOOP; i++)
		code[i] = NOP;
	code[LOOP] = 0x14000000 | ((1 - LOOP) & 0x3ffffff); /* branch to the first NOP */
	encoder_init(&e, rand);
	encode_sync(&e);
	encode_context(&e, 0x1004, 1, true);
	for (int i = 0; i < NR_PACKETS; i++)
		encode_bytes(&e, 0xd4); /* 24 taken branches */
	for (int i = 0; i < NR_RETURNS; i++) {
		encode_address(&e, 0x1000);
		encode_bytes(&e, 0xf7);
	}
	dir = save_snapshot(&e, code, sizeof(code));

	profile_free(decode_each_way(dir));
	assert_string_equal(pick_json(run_ok(SUMMARY, "--json", dir), "instructions"),
			    argf("[%d]", instructions));
	assert_ends_with(run_ok(QUERY, "--csv", dir, "SELECT instructions FROM threads"),
			 argf("\n%d\n", instructions));
}

static void counts_survive_a_full_table_of_paths(void **state)
{
	enum { NR_BRANCHES = 18, NR_PATHS = PATHS_MAX + 1000, NR_REPEATS = 2 };
	g_autoptr(GRand) rand = g_rand_new_with_seed(0);
	u32 code[NR_BRANCHES + 1] = { [NR_BRANCHES] = RET };
	g_autofree char *dir = NULL;
	struct encoder e;

	for (int i = 0; i < NR_BRANCHES; i++)
		code[i] = 0x54000020; /* b.eq to the next instruction */
	encoder_init(&e, rand);
	encode_sync(&e);
	encode_context(&e, 0x1000, 1, true);
	for (int i = 0; i < NR_PATHS * NR_REPEATS; i++) {
		for (int shift = 0; shift < NR_BRANCHES; shift += 3)
			encode_bytes(&e, 0xf8 | (i / NR_REPEATS >> shift & 7)); /* three atoms */
		encode_bytes(&e, 0xf7);
		encode_address(&e, 0x1000);
	}
	dir = save_snapshot(&e, code, sizeof(code));

	profile_free(decode_each_way(dir));
	assert_string_equal(pick_json(run_ok(SUMMARY, "--json", dir), "instructions"),
			    argf("[%d]", NR_PATHS * NR_REPEATS * (NR_BRANCHES + 1)));
}

/* A placeholder that makes the command's malloc() return non-zero bytes, with or without ASan. */
static const char *with_dirty_heap(void)
{
	return args(with_env("GLIBC_TUNABLES",
			     "glibc.malloc.perturb=65:glibc.malloc.tcache_count=0"),
		    with_env("ASAN_OPTIONS", argf("%s:malloc_fill_byte=190:max_malloc_fill_size=%d",
						  getenv("ASAN_OPTIONS") ?: "", INT_MAX)));
}

/*
 * If a source address comes before any context, OpenCSD would decode the code there with an
 * uninitialised instruction set. Only a snapshot has code that can be read without a context.
 */
static void a_source_address_before_any_context_is_ignored(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(0);
	g_autofree char *dir = NULL;
	const char *summary;
	struct encoder e;

	encoder_init(&e, rand);
	encode_sync(&e);
	encode_source_address(&e, 0x1000);
	encode_context(&e, 0x1000, 1, true);
	encode_bytes(&e, 0xf7);
	dir = save_snapshot(&e, &(u32){ RET }, sizeof(u32));

	summary = run_ok(with_dirty_heap(), SUMMARY, words("--json --decoder opencsd"), dir);
	assert_string_equal(pick_json(summary, "instructions lost.bad_packets"), "[1,0]");
}

static void atoms_before_any_context_end_the_path(void **state)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(0);
	g_autofree char *dir = NULL;
	const u32 code[] = { NOP, NOP, RET };
	const char *summary;
	struct encoder e;

	encoder_init(&e, rand);
	encode_sync(&e);
	encode_address(&e, 0x1000);
	encode_atom(&e, true);
	encode_bytes(&e, 0x81, 0x10); /* a 64-bit context, with no address */
	encode_atom(&e, true);
	encode_address(&e, 0x1008);
	encode_bytes(&e, 0xf7);
	dir = save_snapshot(&e, code, sizeof(code));

	profile_free(decode_each_way(dir));
	summary = run_ok(SUMMARY, words("--json --decoder opencsd"), dir);
	assert_string_equal(pick_json(summary, "instructions"), "[1]");
}

/*
 * Each Mispredict packet comes after the atom has been committed, when OpenCSD's queue holds only
 * an address.
 */
static void mispredicts_after_an_address(struct encoder *e, u64 start)
{
	for (int i = 0; i < 100; i++) {
		encode_context(e, start, 1, true);
		encode_atom(e, true);
		encode_bytes(e, 0x2d, 1);
		encode_address(e, start);
		encode_bytes(e, 0x30);
		encode_sync(e);
	}
}

static void a_mispredict_with_no_atom_is_a_bad_packet(void **state)
{
	struct random_run *run = random_run_new(0, 0);
	struct profile *profile;

	run->speculates = true;
	profile = decode_case(run, mispredicts_after_an_address);
	assert_true(profile->totals.lost[LOSS_BAD_PACKETS] > 0);
	profile_free(profile);
}

/*
 * The totals are OpenCSD's ranges and instructions, as the corpus lists them. The totals of q_elem
 * are the sums of its two buffers.
 */
#define SYNC 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80
#define INFO 0x01, 0x01, 0x00
#define ADDRESS_AND_CONTEXT(info) 0x85, 0x10, 0, 0x40, 0, 0, 0, 0, 0, info
#define TID 7, 0, 0, 0
#define ATOM 0xf7
#define offset_of_split_point(...) \
	find_split_point((u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }))

/* Returns 0 if there is no split point. */
static size_t find_split_point(const u8 *data, size_t size)
{
	const struct trace_unit unit = { .trcconfigr = 0x41, .trcidr1 = 0x400, .trcidr2 = 4 << 5 };
	const struct chunk chunk = { .unit = &unit, .data = data, .size = size };
	struct packet_config config;
	struct split_point point;

	assert_true(packet_config_read(&unit, &config));
	if (!split_point_find(&config, &chunk, &point))
		return 0;
	assert_int_equal(point.scanner.tid, 7);
	assert_int_equal(point.scanner.recent_addresses[0], 0x400040);
	return point.offset;
}

static void split_points_depend_on_no_earlier_trace(void **state)
{
	enum { A64 = 0x30, A32_WITH_TID = 0xa0, A64_WITH_TID = 0xb0 };

	assert_int_equal(offset_of_split_point(SYNC, SYNC, INFO, ADDRESS_AND_CONTEXT(A64_WITH_TID),
					       TID, ATOM),
			 41);
	/* Only one synchronisation, and then one that an address packet runs into. */
	assert_false(
		offset_of_split_point(SYNC, INFO, ADDRESS_AND_CONTEXT(A64_WITH_TID), TID, ATOM));
	assert_false(offset_of_split_point(SYNC, 0x95, SYNC, INFO,
					   ADDRESS_AND_CONTEXT(A64_WITH_TID), TID, ATOM));
	/* No Trace Info, no thread, 32-bit code, and no atom. */
	assert_false(
		offset_of_split_point(SYNC, SYNC, ADDRESS_AND_CONTEXT(A64_WITH_TID), TID, ATOM));
	assert_false(offset_of_split_point(SYNC, SYNC, INFO, ADDRESS_AND_CONTEXT(A64), ATOM));
	assert_false(offset_of_split_point(SYNC, SYNC, INFO, ADDRESS_AND_CONTEXT(A32_WITH_TID), TID,
					   ATOM));
	assert_false(
		offset_of_split_point(SYNC, SYNC, INFO, ADDRESS_AND_CONTEXT(A64_WITH_TID), TID));
}

static void public_snapshots_match_opencsds_totals(void **state)
{
	static const struct {
		const char *name;
		const char *totals;
		bool fast; /* the fast path decodes all of the trace */
	} snapshots[] = {
		{ "opencsd/bugfix-exact-match", "[1740344,7581461]", true },
		{ "opencsd/juno-uname-002", "[5815,31566]", true },
		{ "opencsd/juno_r1_1", "[6733,40246]", true },
		{ "opencsd/trace_file_cid_vmid", "[6958,29127]", true },
		{ "opencsd/src_addr", "[2764,12625]", true },
		{ "opencsd/ete-wfet", "[188,718]", true },
		{ "opencsd/ete_spec_1", "[63,254]", false },
		{ "opencsd/q_elem", "[764,2277]", false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(snapshots); i++) {
		g_autofree char *path = corpus_path(snapshots[i].name);
		struct profile *profile = decode_each_way(path);

		assert_int_equal(!profile->totals.value[TOTAL_OPENCSD_BYTES], snapshots[i].fast);
		assert_string_equal(pick_json(run_ok(SUMMARY, "--json", path),
					      "ranges instructions"),
				    snapshots[i].totals);
		profile_free(profile);
	}
}

static void both_decoders_agree_on_public_perf_data(void **state)
{
	static const char *const names[] = { "simpleperf/perf_etm.data",
					     "simpleperf/perf_kernel.data" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		g_autofree char *path = corpus_path(names[i]);
		struct profile *profile = decode_each_way(path);

		assert_true(profile->totals.value[TOTAL_ATOMS] > 0);
		profile_free(profile);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_paths_are_counted_exactly),
		cmocka_unit_test(gaps_add_no_false_counts),
		cmocka_unit_test(both_decoders_agree_on_corrupt_trace),
		cmocka_unit_test(undecodable_trace_is_dropped_and_counted),
		cmocka_unit_test(only_the_foreign_context_is_dropped),
		cmocka_unit_test(long_and_frequent_runs_are_counted_exactly),
		cmocka_unit_test(counts_survive_a_full_table_of_paths),
		cmocka_unit_test(a_source_address_before_any_context_is_ignored),
		cmocka_unit_test(atoms_before_any_context_end_the_path),
		cmocka_unit_test(a_mispredict_with_no_atom_is_a_bad_packet),
		cmocka_unit_test(split_points_depend_on_no_earlier_trace),
		cmocka_unit_test(public_snapshots_match_opencsds_totals),
		cmocka_unit_test(both_decoders_agree_on_public_perf_data),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
