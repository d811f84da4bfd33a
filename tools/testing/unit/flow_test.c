// SPDX-License-Identifier: GPL-2.0
/* Ordered flow events: their sums, their continuity, and their exact form for a known path. */
#include "decode/events.h"
#include "load/load.h"
#include "profiles.h"
#include "random_run.h"
#include "snapshot.h"

#include "support.h"

#define MAX_CPUS 16
#define BASE 0x1000 /* where the snapshot fixture loads its code */

/* A consumer that shares no code with the loader's own tally. */
struct observer {
	struct flow_consumer consumer;
	struct profile *sum;
	struct flow_event previous[MAX_CPUS]; /* a count of 0 until the CPU's first event */
	bool checks_continuity;
	u64 nr_by_kind[FLOW_GAP + 1];
	u64 instructions_since_part;
	GString *log; /* may be NULL */
	int result; /* what take() returns */
};

static void add(struct observer *observer, const struct binary *binary, enum count_kind kind,
		u64 from, u64 to, u64 count)
{
	if (binary && kind != COUNT_NOTHING)
		counts_add(&profile_get_binary(observer->sum, binary)->counts[kind], from, to,
			   count);
}

static void add_to_sum(struct observer *observer, const struct flow_event *event)
{
	if (event->kind == FLOW_RANGE) {
		add(observer, event->binary, event->counts_as, event->from, event->to,
		    event->count);
		profile_get_binary(observer->sum, event->binary)->instructions +=
			event->instructions * event->count;
		observer->instructions_since_part += event->instructions * event->count;
	} else if (event->target == event->binary) {
		add(observer, event->binary, event->counts_as, event->from, event->to,
		    event->count);
	} else if (event->counts_as == COUNT_INDIRECT) {
		add(observer, event->binary, COUNT_INDIRECT, event->from, 0, event->count);
		add(observer, event->target, COUNT_ENTRIES, 0, event->to, event->count);
	}
}

static bool is_branch(const struct flow_event *event)
{
	return event->kind == FLOW_JUMP || event->kind == FLOW_CALL || event->kind == FLOW_RETURN;
}

/* Each event must start where the previous event of its CPU left off. */
static void assert_continues(const struct flow_event *previous, const struct flow_event *event)
{
	if (!previous->count) {
		assert_int_equal(event->kind, FLOW_GAP);
	} else if (previous->kind == FLOW_RANGE && previous->counts_as == COUNT_TAKEN) {
		assert_true(is_branch(event));
		assert_ptr_equal(event->binary, previous->binary);
		assert_int_equal(event->from, previous->to);
		assert_int_equal(event->origin.tid, previous->origin.tid);
	} else if (is_branch(event)) {
		assert_null(event->binary);
		assert_int_equal(previous->kind, FLOW_GAP);
	} else if (event->kind == FLOW_GAP) {
		assert_int_not_equal(previous->kind, FLOW_GAP);
	} else if (event->kind == FLOW_RANGE && is_branch(previous)) {
		assert_ptr_equal(event->binary, previous->target);
		assert_int_equal(event->from, previous->to);
	} else if (event->kind == FLOW_RANGE && previous->kind == FLOW_RANGE) {
		assert_ptr_equal(event->binary, previous->binary);
		assert_int_equal(event->from, previous->to + sizeof(u32));
	}
}

static void log_event(GString *log, const struct flow_event *event)
{
	static const char *const names[] = {
		"range", "jump", "call", "return", "exception", "gap"
	};

	g_string_append(log, names[event->kind]);
	if (event->binary)
		g_string_append_printf(log, " %" PRIx64 " %" PRIx64 " tid=%u", event->from,
				       event->to, event->origin.tid);
	if (event->origin.timestamp)
		g_string_append_printf(log, " at %" PRIx64, event->origin.timestamp);
	g_string_append_c(log, '\n');
}

static int take(struct flow_consumer *consumer, const struct flow_event *events, size_t nr_events)
{
	struct observer *observer = (struct observer *)consumer;

	for (const struct flow_event *event = events; event < events + nr_events; event++) {
		assert_in_range(event->origin.cpu, 0, MAX_CPUS - 1);
		assert_in_range(event->count, 1, consumer->ordered ? 1 : UINT64_MAX);
		if (observer->checks_continuity)
			assert_continues(&observer->previous[event->origin.cpu], event);
		if (observer->log)
			log_event(observer->log, event);
		observer->previous[event->origin.cpu] = *event;
		observer->nr_by_kind[event->kind] += event->count;
		add_to_sum(observer, event);
	}
	return observer->result;
}

/* A part must come after all of its own events, and before those of the next capture. */
static int check_part(void *context, const struct input_part *part)
{
	g_autoptr(GPtrArray) entries = profile_sorted(part->profile);
	struct observer *observer = context;

	for (guint i = 0; i < entries->len; i++)
		observer->instructions_since_part -=
			((struct binary_profile *)entries->pdata[i])->instructions;
	assert_int_equal(observer->instructions_since_part, 0);
	memset(observer->previous, 0, sizeof(observer->previous));
	return 0;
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

/* Gives @path's events to @observer, and checks that they add up to the fast path's profile. */
static void observe(const char *path, const regex_t *kept_binaries, struct observer *observer)
{
	struct load_options options = options_for(path);
	struct profile *fast;

	options.exclusions.kept_binaries = kept_binaries;
	assert_int_equal(load_profile(path, &options, &fast), 0);

	observer->consumer.take = take;
	observer->sum = profile_new();
	options.flow = &observer->consumer;
	assert_int_equal(load_parts(path, &options, check_part, observer), 0);

	observer->sum->totals = fast->totals;
	assert_same_profile(observer->sum, fast);
	profile_free(observer->sum);
	profile_free(fast);
	images_free(options.images);
}

/* Returns how many gaps there were. */
static u64 observe_both_forms(const char *path, const regex_t *kept_binaries, bool continuous)
{
	struct observer ordered = { .consumer.ordered = true, .checks_continuity = continuous };
	struct observer sums = {};

	observe(path, kept_binaries, &ordered);
	observe(path, kept_binaries, &sums);
	assert_true(ordered.nr_by_kind[FLOW_RANGE] > 0);
	for (enum flow_kind kind = FLOW_RANGE; kind <= FLOW_RETURN; kind++)
		assert_int_equal(sums.nr_by_kind[kind], ordered.nr_by_kind[kind]);
	assert_int_equal(sums.nr_by_kind[FLOW_EXCEPTION] + sums.nr_by_kind[FLOW_GAP], 0);
	return ordered.nr_by_kind[FLOW_GAP];
}

static void test_random_paths_are_continuous_and_add_up(void **state)
{
	regex_t first_binary;

	assert_int_equal(regcomp(&first_binary, "binary0$", REG_NOSUB), 0);
	for (u32 seed = 0; seed < 12; seed++) {
		struct random_run *run = random_run_new(seed, 3000);
		g_autofree char *whole = random_run_save(run, run->encoder.bytes, 0);
		g_autofree char *with_gaps = random_run_save(run, run->encoder.bytes, 30);
		u64 nr_gaps = observe_both_forms(whole, NULL, true);

		/* Tracing stops in the kernel, which the path enters after 3% to 5% of its blocks. */
		assert_in_range(nr_gaps, 50, 300);
		observe_both_forms(with_gaps, NULL, true);
		observe_both_forms(whole, &first_binary, true);
		random_run_free(run);
	}
	regfree(&first_binary);
}

static void test_public_traces_add_up(void **state)
{
	static const char *const names[] = {
		"opencsd/bugfix-exact-match",  "opencsd/juno-uname-002", "opencsd/juno_r1_1",
		"opencsd/trace_file_cid_vmid", "opencsd/src_addr",	 "opencsd/ete-wfet",
		"opencsd/ete_spec_1",	       "opencsd/q_elem",	 "simpleperf/perf_etm.data",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		g_autofree char *path = corpus_path(names[i]);

		/* The snapshots' ranges can run from one memory dump, or binary, into the next. */
		observe_both_forms(path, NULL, g_str_has_prefix(names[i], "simpleperf/"));
	}
}

static char *make_known_path(void)
{
	static const u32 code[] = {
		0x94000005, /* 1000: bl 1014 */
		0xd63f0020, /* 1004: blr x1 */
		0xb4000040, /* 1008: cbz x0, 1010 */
		0xd61f0200, /* 100c: br x16 */
		NOP, /* 1010 */
		NOP, /* 1014 */
		RET, /* 1018 */
		0xd65f0bff, /* 101c: retaa */
	};
	g_autoptr(GRand) rand = g_rand_new_with_seed(0);
	struct encoder e;

	encoder_init(&e, rand);
	encode_sync(&e);
	encode_context(&e, BASE, 7, true);
	encode_atom(&e, true);
	encode_atom(&e, true);
	encode_address(&e, BASE + 0x4);
	/* A timestamp of all 64 bits, and later one that replaces the low 14 bits. */
	encode_bytes(&e, 0x02, 0xff, 0xff, 0x83, 0x80, 0x80, 0x80, 0x80, 0x80, 0xab);
	encode_atom(&e, true);
	encode_address(&e, BASE + 0x1c);
	encode_atom(&e, true);
	encode_address(&e, BASE + 0x8);
	encode_bytes(&e, 0x02, 0x85, 0x02);
	encode_atom(&e, false);
	encode_atom(&e, true);
	encode_address(&e, BASE + 0x10);
	encode_exception(&e, BASE + 0x14, false);
	encode_bytes(&e, 0x04); /* Trace On */
	encode_context(&e, BASE + 0x14, 8, true);
	encode_atom(&e, true);
	encode_raw(&e, NULL, 0); /* writes the last atom */
	return save_snapshot(&e, code, sizeof(code));
}

static void test_known_path_gives_each_event_in_order(void **state)
{
	g_autoptr(GString) log = g_string_new(NULL);
	g_autofree char *dir = make_known_path();

	observe(dir, NULL, &(struct observer){ .consumer.ordered = true, .log = log });
	assert_string_equal(log->str, "gap\n"
				      "range 1000 1000 tid=7\n"
				      "call 1000 1014 tid=7\n"
				      "range 1014 1018 tid=7\n"
				      "return 1018 1004 tid=7\n"
				      "range 1004 1004 tid=7 at ab0000000000ffff\n"
				      "call 1004 101c tid=7 at ab0000000000ffff\n"
				      "range 101c 101c tid=7 at ab0000000000ffff\n"
				      "return 101c 1008 tid=7 at ab0000000000ffff\n"
				      "range 1008 1008 tid=7 at ab0000000000c105\n"
				      "range 100c 100c tid=7 at ab0000000000c105\n"
				      "jump 100c 1010 tid=7 at ab0000000000c105\n"
				      "range 1010 1010 tid=7 at ab0000000000c105\n"
				      "exception at ab0000000000c105\n"
				      "gap at ab0000000000c105\n"
				      "range 1014 1018 tid=8 at ab0000000000c105\n"
				      "return 1018 0 tid=8 at ab0000000000c105\n");
}

static int fail_on_part(void *context, const struct input_part *part)
{
	fail_msg("a part was delivered after its consumer had failed");
}

static void test_consumer_error_stops_the_load(void **state)
{
	struct random_run *run = random_run_new(0, 3000);
	g_autofree char *path = random_run_save(run, run->encoder.bytes, 0);

	for (int ordered = 0; ordered <= 1; ordered++) {
		struct observer observer = { .consumer = { .ordered = ordered, .take = take },
					     .sum = profile_new(),
					     .result = -ENOSPC };
		struct load_options options = options_for(path);

		options.flow = &observer.consumer;
		assert_int_equal(load_parts(path, &options, fail_on_part, NULL), -ENOSPC);
		if (ordered)
			assert_in_range(observer.nr_by_kind[FLOW_RANGE], 1, EVENT_BATCH_SIZE);
		profile_free(observer.sum);
		images_free(options.images);
	}
	random_run_free(run);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_random_paths_are_continuous_and_add_up),
		cmocka_unit_test(test_public_traces_add_up),
		cmocka_unit_test(test_known_path_gives_each_event_in_order),
		cmocka_unit_test(test_consumer_error_stops_the_load),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
