// SPDX-License-Identifier: GPL-2.0
// more board:
// slow board: --trbe
/* Checks that each window is drained exactly once, even if drains are killed. */
#include <sched.h>

#include "../unit/killer.h"
#include "harness.h"
#include "store/drain.h"
#include "uapi/profcollect_record.h"

static void add_window(void)
{
	u64 before = get_stat("windows_exec");

	set_knob("exec_trace_freq", "100");
	run_ok("true");
	set_knob("exec_trace_freq", "0");
	wait_until(get_stat("windows_exec") > before);
}

static void drain_in_process(const void *unused)
{
	struct store *store;
	struct drain drain;

	if (store_open(NULL, &store) || drain_begin(&drain, store) || drain_run(&drain))
		fail_case("cannot drain");
	drain_end(&drain);
	store_close(store);
}

/*
 * Adds the new trace files to @contents, removes them, and returns their total size. If they stayed,
 * each drain would make more system calls than the last, and the test would never reach the end.
 */
static u64 take_traces(GHashTable *contents)
{
	const char *const *path = glob_paths(TRACES);
	u64 total = 0;

	if (!*path)
		fail_case("the window was not stored");
	for (; *path; path++) {
		size_t size;
		char *data;

		if (!g_file_get_contents(*path, &data, &size, NULL) || unlink(*path))
			fail_case("cannot read and remove %s", *path);
		g_hash_table_add(contents, g_bytes_new_take(data, size));
		total += size;
	}
	return total;
}

FIXTURE(drain){};

FIXTURE_SETUP(drain)
{
	cpu_set_t cpus;

	/* Each ptrace stop wakes the other process, and waking another emulated CPU is slow. */
	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	load_module(NO_TRIGGERS " sampling_period=1 sink_buffer_size=64K");
}

FIXTURE_TEARDOWN(drain)
{
}

/* The time grows with the square of the number of system calls in a drain. */
TEST_F_TIMEOUT(drain, kill_at_any_system_call_loses_and_repeats_no_window, 300)
{
	g_autoptr(GHashTable) distinct_files = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	unsigned int call = 0;
	u64 stored_bytes = 0;
	bool killed;

	drain_in_process(NULL);
	do {
		add_window();
		killed = run_killed_at(drain_in_process, NULL, call++, KILL_ALL);
		drain_in_process(NULL);
		stored_bytes += take_traces(distinct_files);
	} while (killed);
	TH_LOG("killed at each of %u system calls, over %" PRIu64 " windows", call - 1,
	       get_stat("windows_exec"));
	EXPECT_LT(50, call);
	EXPECT_EQ(0, get_stat("bytes_queued"));
	EXPECT_EQ(get_stat("bytes_produced") +
			  get_stat("windows_exec") * sizeof(struct profcollect_file_header),
		  stored_bytes);
	EXPECT_EQ(get_stat("windows_exec"), g_hash_table_size(distinct_files));
}

TEST_HARNESS_MAIN
