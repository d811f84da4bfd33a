// SPDX-License-Identifier: GPL-2.0
// slow board: --cpus 5 --sinks 5 --bad-sink 1:slow-flush --bad-sink 2:stuck --bad-sink 3:memory-error --bad-sink 4:claimed --append cma=0
/* Tests ETRs that fail. Each CPU has an ETR of its own, and no large buffer can be allocated. */
#include "harness.h"
#include "long_window.h"

enum { GOOD, SLOW_FLUSH, STUCK, MEMORY_ERROR, CLAIMED };

/* Runs a window on the good CPU and on @cpu. It must outlast many copies of both sinks. */
static void expect_good_cpu_unharmed(struct __test_metadata *_metadata, unsigned int cpu)
{
	open_window(argf("provider=etm flush_period=20 cpus=%u,%u", GOOD, cpu));
	run_ok(on_cpu(cpu), "gzip", stdin_from(PROGRAMS "/counted"), stdout_to("/dev/null"));
	wait_until(get_stat("lost_copy") > 10);
	set_knob("flush_period", "0");
	run_ok(on_cpu(GOOD), "counted", "sleep", "200", "work", "900");
	EXPECT_EQ(900, nr_rounds(end_window(), "counted"));
	EXPECT_TRUE(json_is_true(json_object_get(status_of_cpu(GOOD), "traced")));
}

/* With no other CPU, every window fails, and each way of asking must give @reason. */
static void expect_explained(struct __test_metadata *_metadata, unsigned int cpu,
			     const char *reason)
{
	struct outcome doctor;

	assert_contains(json_field_text(status_of_cpu(cpu), "reason"), reason);
	load_module(argf(NO_TRIGGERS " provider=etm cpus=%u", cpu));
	doctor = run(CTL, "doctor");
	EXPECT_EQ(1, doctor.status);
	assert_contains(doctor.out, reason);
	assert_contains(doctor.out, "To fix it");
	assert_contains(get_knob("state"), reason);
	assert_contains(run_ok(CTL, "status"), reason);
}

TEST(slow_flush_is_counted)
{
	expect_good_cpu_unharmed(_metadata, SLOW_FLUSH);
	EXPECT_LT(5, get_stat("lost_sink"));
}

TEST(etr_that_does_not_restart_is_counted_and_explained)
{
	expect_good_cpu_unharmed(_metadata, STUCK);
	EXPECT_EQ(1, get_stat("lost_sink"));
	expect_explained(_metadata, STUCK, "does not become ready");
}

TEST(memory_error_is_counted_and_explained)
{
	expect_good_cpu_unharmed(_metadata, MEMORY_ERROR);
	EXPECT_EQ(1, get_stat("lost_sink"));
	expect_explained(_metadata, MEMORY_ERROR, "cannot write to memory");
}

TEST(claimed_etr_is_explained_and_then_sampled)
{
	expect_good_cpu_unharmed(_metadata, CLAIMED);
	expect_explained(_metadata, CLAIMED, "claimed: ");
	set_knob("provider", "auto");
	wait_until(!run(CTL, "once").status);
	EXPECT_STREQ("sampling", json_field_text(run_json(CTL, "status", "--json"), "provider"));
	EXPECT_TRUE(in_state("claimed"));
}

TEST(buffer_shrinks_until_it_can_be_allocated)
{
	const char *name;
	json_t *sink;
	size_t index;
	u64 size = 0;

	open_window("provider=etm flush_period=0 cpus=0 sink_buffer_size=16M");
	run_ok(on_cpu(GOOD), "counted", "work", "900");
	EXPECT_EQ(900, nr_rounds(end_window(), "counted"));
	name = json_field_text(status_of_cpu(GOOD), "sink");
	json_array_foreach(json_object_get(run_json(CTL, "status", "--json"), "sinks"), index,
			   sink) if (!strcmp(name, json_field_text(sink, "name")))
		size = json_u64(sink, "buffer_size");
	/* This is the largest block of the page allocator. */
	EXPECT_EQ(4 << 20, size);
}

TEST_HARNESS_MAIN
