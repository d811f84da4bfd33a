// SPDX-License-Identifier: GPL-2.0
/* Calling contexts and call events of random and public traces, and contexts in stored profiles. */
#include "commands.h"
#include "decode/paths.h"
#include "decode/sequences.h"
#include "files.h"
#include "load/load.h"
#include "profile/stored_stacks.h"
#include "profiles.h"
#include "random_run.h"
#include "snapshot.h"
#include "text.h"

#include "support.h"

/* Checks that the events of each thread describe a stack, and sums them up. */
struct observer {
	struct call_consumer consumer;
	GHashTable *stacks; /* struct call_thread -> GPtrArray of struct call_function */
	GChecksum *digest;
	u64 nr_calls;
};

static void ignore_span(struct call_consumer *consumer, const struct call_span *span)
{
}

static void check_event(GPtrArray *stack, const struct call_event *event)
{
	assert_int_equal(event->kind == CALL_BEGIN, !stack->len);
	if (stack->len)
		assert_ptr_equal(event->from, stack->pdata[stack->len - 1]);
	if (event->kind == CALL_ENTER)
		assert_int_equal(event->depth, stack->len);
	else if (event->kind == CALL_RETURN && stack->len > 1)
		assert_ptr_equal(event->to, stack->pdata[stack->len - 2]);
	else if (event->kind == CALL_TAIL)
		assert_int_equal(event->depth, stack->len - 1);
	g_ptr_array_set_size(stack, (int)event->depth);
	if (event->kind != CALL_END)
		g_ptr_array_add(stack, (void *)event->to);
}

static void take(struct call_consumer *consumer, const struct call_event *events, size_t nr_events)
{
	struct observer *observer = (struct observer *)consumer;

	for (const struct call_event *event = events; event < events + nr_events; event++) {
		const u64 fields[] = { event->kind, event->depth, event->time, event->thread->tid };

		if (!g_hash_table_contains(observer->stacks, event->thread))
			g_hash_table_insert(observer->stacks, (void *)event->thread,
					    g_ptr_array_new());
		check_event(g_hash_table_lookup(observer->stacks, event->thread), event);
		g_checksum_update(observer->digest, (const u8 *)fields, sizeof(fields));
		observer->nr_calls += event->kind == CALL_ENTER;
	}
}

static struct load_options options_for(const char *path)
{
	struct load_options options = { .images = images_new(), .jobs = 2 };
	g_autofree char *symdir = g_canonicalize_filename("../symdir", path);

	if (g_file_test(symdir, G_FILE_TEST_IS_DIR))
		assert_int_equal(images_add_dir(options.images, symdir), 0);
	messages_reset();
	return options;
}

/* Each range of @flat must have run as often in all of @contexts together. */
static void assert_adds_up(const struct stacks *contexts, struct profile *flat)
{
	g_autoptr(GPtrArray) entries = profile_sorted(flat);
	struct profile *sum = profile_new();

	assert_non_null(contexts);
	counts_for_each(count, &contexts->counts) {
		const struct site *site = contexts->sites->pdata[count->to];
		struct binary_profile *entry = profile_get_binary(sum, site->binary);

		counts_add(&entry->counts[site->counts_as], site->number, site->to, count->count);
		entry->instructions += site->instructions * count->count;
	}
	for (guint i = 0; i < entries->len; i++) {
		const struct binary_profile *entry = entries->pdata[i];
		const struct binary_profile *summed = profile_get_binary(sum, entry->binary);

		assert_int_equal(summed->instructions, entry->instructions);
		for (int kind = 0; kind < NR_RANGE_KINDS; kind++)
			assert_same_counts(&summed->counts[kind], &entry->counts[kind]);
		assert_int_equal(counts_sum(&summed->counts[COUNT_INDIRECT]),
				 counts_sum(&entry->counts[COUNT_INDIRECT]));
	}
	profile_free(sum);
}

/* Returns a digest of the events. Decoding in order must change no count. */
static const char *follow(const char *path, enum decoder decoder, const regex_t *kept_binaries)
{
	g_autoptr(GHashTable)
		stacks = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA1);
	struct observer observer = { { ignore_span, take, 0 }, stacks, digest, 0 };
	struct load_options options = options_for(path);
	struct profile *flat, *ordered;

	options.decoder = decoder;
	options.exclusions.kept_binaries = kept_binaries;
	assert_int_equal(load_profile(path, &options, &flat), 0);
	options.calls.keeps_contexts = true;
	/* The stacks take another path through the code when they have a consumer. */
	for (int i = 0; i < 2; i++) {
		assert_int_equal(load_profile(path, &options, &ordered), 0);
		assert_same_profile(ordered, flat);
		assert_adds_up(ordered->contexts, flat);
		profile_free(ordered);
		options.calls.consumer = &observer.consumer;
	}
	assert_true(observer.nr_calls);
	profile_free(flat);
	images_free(options.images);
	return argf("%s", g_checksum_get_string(digest));
}

static void test_random_paths_add_up_with_both_decoders(void **state)
{
	regex_t first_binary;

	assert_int_equal(regcomp(&first_binary, "binary0$", REG_NOSUB), 0);
	for (u32 seed = 0; seed < 12; seed++) {
		struct random_run *run = random_run_new(seed, 3000);
		g_autofree char *whole = random_run_save(run, run->encoder.bytes, 0);
		g_autofree char *with_gaps = random_run_save(run, run->encoder.bytes, 30);

		follow(whole, DECODER_AUTO, NULL);
		follow(whole, DECODER_OPENCSD, NULL);
		follow(with_gaps, DECODER_AUTO, NULL);
		follow(whole, DECODER_AUTO, &first_binary);
		random_run_free(run);
	}
	regfree(&first_binary);
}

static void test_public_traces_add_up(void **state)
{
	static const char *const names[] = {
		"opencsd/juno-uname-002",   "opencsd/juno_r1_1",  "opencsd/trace_file_cid_vmid",
		"opencsd/src_addr",	    "opencsd/ete_spec_1", "opencsd/q_elem",
		"simpleperf/perf_etm.data",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		g_autofree char *path = corpus_path(names[i]);

		follow(path, DECODER_AUTO, NULL);
	}
}

/* A compiler ran on a Juno board, with system calls and no gap. Each of its returns is checked. */
static void test_stack_of_hardware_trace_never_breaks(void **state)
{
	g_autofree char *path = corpus_path("opencsd/bugfix-exact-match");
	g_autofree char *dir = scratch_dir();

	assert_string_equal(follow(path, DECODER_AUTO, NULL), follow(path, DECODER_OPENCSD, NULL));
	run_ok(in_dir(dir), INJECT, path, words("--output call-trace -o calls"));
	assert_prints("1\n", in_dir(dir), "grep", "-c", " gap ", "calls");
}

/*
 * A loop calls a function that has more paths than the table of paths holds, and more than can have
 * a sequence. The second pass meets paths that have left the table but kept their sequences.
 */
static void test_stacks_survive_more_paths_than_are_kept(void **state)
{
	enum { NR_BRANCHES = 18, STEPS_PER_PATH = NR_BRANCHES + 4, NR_PASSES = 2, NR_REPEATS = 3 };
	const u32 nr_paths = MAX(PATHS_MAX, SEQUENCE_STEPS_MAX / STEPS_PER_PATH) + 1000;
	u32 code[2 + NR_BRANCHES + 1] = {
		0x94000002, /* bl to the function */
		0x17ffffff, /* b to the bl */
		[2 + NR_BRANCHES] = RET,
	};
	g_autoptr(GRand) rand = g_rand_new_with_seed(0);
	g_autofree char *dir = NULL;
	struct encoder e;

	for (int i = 0; i < NR_BRANCHES; i++)
		code[2 + i] = 0x54000020; /* b.eq to the next instruction */
	encoder_init(&e, rand);
	encode_sync(&e);
	encode_context(&e, 0x1004, 1, true);
	for (u32 i = 0; i < NR_PASSES * nr_paths * NR_REPEATS; i++) {
		u32 atoms = 3 | (i / NR_REPEATS % nr_paths) << 2 | BIT(2 + NR_BRANCHES);

		for (; atoms; atoms >>= 3)
			encode_bytes(&e, 0xf8 | (atoms & 7)); /* three atoms */
		encode_address(&e, 0x1004);
	}
	dir = save_snapshot(&e, code, sizeof(code));

	follow(dir, DECODER_AUTO, NULL);
}

static struct profile *load_random(u32 seed)
{
	struct random_run *run = random_run_new(seed, 3000);
	g_autofree char *path = random_run_save(run, run->encoder.bytes, 0);
	struct load_options options = options_for(path);
	struct profile *profile;

	options.calls.keeps_contexts = true;
	assert_int_equal(load_profile(path, &options, &profile), 0);
	images_free(options.images);
	random_run_free(run);
	return profile;
}

static void test_stored_contexts_merge_in_any_order(void **state)
{
	g_autofree char *dir = scratch_dir();
	struct profile *merged;

	for (u32 seed = 0; seed < 3; seed++)
		profile_save(load_random(seed), dir, argf("%u", seed));
	run_ok(in_dir(dir), INJECT, words("0 1 2 --output branch-list -o forwards"));
	run_ok(in_dir(dir), INJECT, words("2 1 --output branch-list -o part"));
	run_ok(in_dir(dir), INJECT, words("part 0 --output branch-list -o backwards"));
	assert_same_files(dir, "forwards", "backwards");
	merged = profile_read_back(dir, "forwards");
	assert_adds_up(merged->contexts, merged);
	profile_free(merged);
}

static void test_pruned_contexts_lose_no_count(void **state)
{
	struct profile *profile = load_random(1);
	size_t size = profile->contexts->nodes->len + profile->contexts->counts.len;
	g_autoptr(GByteArray) bytes = stacks_pack(profile->contexts, size / 2, &(u64){ 0 });
	struct stacks *pruned = NULL;

	assert_true(contexts_unpack(&pruned, bytes->data, bytes->len));
	assert_in_range(pruned->nodes->len, 4, profile->contexts->nodes->len / 2);
	assert_adds_up(pruned, profile);
	stacks_free(pruned);
	profile_free(profile);
}

/* Every path has one sample, so all of them tie. */
static void test_pruning_keeps_as_many_paths_as_fit(void **state)
{
	struct stacks *all = stacks_new(), *kept = NULL;
	u32 process =
		stacks_add_child(all, STACKS_ROOT, &(struct site){ SITE_PROCESS, .name = "a" });
	g_autoptr(GByteArray) bytes = NULL;
	u64 nr_pruned = 0;

	for (int i = 0; i < 1000; i++)
		stacks_add_weights(
			all,
			stacks_add_child(all, process,
					 &(struct site){ SITE_KERNEL, .name = argf("%d", i) }),
			(u64[NR_WEIGHTS]){ 1 }, 1);
	bytes = stacks_pack(all, 500, &nr_pruned);
	assert_true(stacks_unpack(&kept, bytes->data, bytes->len));
	assert_in_range(kept->nodes->len, 250, 500);
	assert_int_equal(nr_pruned, all->nodes->len - kept->nodes->len);
	assert_int_equal(stacks_total(kept, WEIGHT_SAMPLES), 1000);
	stacks_free(kept);
	stacks_free(all);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_random_paths_add_up_with_both_decoders),
		cmocka_unit_test(test_public_traces_add_up),
		cmocka_unit_test(test_stack_of_hardware_trace_never_breaks),
		cmocka_unit_test(test_stacks_survive_more_paths_than_are_kept),
		cmocka_unit_test(test_stored_contexts_merge_in_any_order),
		cmocka_unit_test(test_pruned_contexts_lose_no_count),
		cmocka_unit_test(test_pruning_keeps_as_many_paths_as_fit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
